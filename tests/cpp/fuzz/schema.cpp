#include "fuzz.hpp"
#include "model/strict.hpp"

using namespace opledger;

// The input is [schema, value].
void fuzz(std::string_view input) {
  const Json pair = Json::parse(input);
  const Schema schema{Field(pair.at("/0"))};
  (void)make_strict(schema.source(), Dialect::openai, "");
  (void)schema.validate(schema.conform(pair.at("/1")));
}
