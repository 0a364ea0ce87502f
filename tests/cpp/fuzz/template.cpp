#include "fuzz.hpp"
#include "http/request.hpp"

using namespace opledger;

// The input is [http declaration, arguments].
void fuzz(std::string_view input) {
  const Json pair = Json::parse(input);
  const HttpRequest request = RequestTemplate(Field(pair.at("/0")), ".").render({.arguments = pair.at("/1")});
  for (const auto& [name, value] : request.headers) require(!contains(name + value, "\n"), "a header is one line");
}
