#include "fuzz.hpp"

using namespace opledger;

void fuzz(std::string_view input) {
  const Json value = Json::parse(input);
  require(try_parse_json(value.dump()) == value, "JSON reads back as it was written");
  require(canonical_form(parse_stored(canonical_form(value))) == canonical_form(value), "the canonical form is stable");
}
