#pragma once

#include <cstdint>
#include <string_view>

#include "base/text.hpp"
#include "json/text.hpp"
#include "opledger/error.hpp"

/// Each target defines this. An Error is a proper refusal; anything else that escapes is a finding.
void fuzz(std::string_view input);

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const opledger::Error&) {
    return 0;
  }
  return 0;
}
