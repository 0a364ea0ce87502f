#pragma once

#include "http/client.hpp"

namespace opledger {

/// What executors are built with. It outlives them.
struct Surroundings {
  IoLoop& loop;
  HttpClient& http;
  std::string folder;              // Relative paths start here.
  bool checks_environment = true;  // False for commands that only read the ledger, and so need no credentials.
};

}  // namespace opledger
