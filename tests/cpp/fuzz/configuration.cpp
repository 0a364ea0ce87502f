#include "configuration/settings.hpp"
#include "fuzz.hpp"

using namespace opledger;

// It only reads the configuration: nothing is opened, started or sent.
void fuzz(std::string_view input) {
  static IoLoop loop;
  static HttpClient http(loop);
  static Surroundings surroundings{loop, http, "."};
  (void)Declarations::build(Settings::from(Document::parse("input", std::string(input)), "."), surroundings);
}
