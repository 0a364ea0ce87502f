#include "tool/secret_names.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace opledger {

bool names_a_secret(std::string_view name) {
  static const std::vector<std::string> signs{"auth", "authorization", "key",       "apikey",    "pat",
                                              "pass", "cookie",        "signature", "credential"},
      plain_keys{"sort", "partition", "primary", "public", "cache", "idempotency", "project"},
      plain_ends{"path", "file", "dir", "url", "id", "name", "type", "mode"};
  std::string spaced = lowercase(name);
  std::replace_if(spaced.begin(), spaced.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  const auto words = split(spaced, ' ');
  if (words.empty() || contains(plain_ends, words.back())) return false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "key" && i > 0 && contains(plain_keys, words[i - 1])) continue;
    if (contains(signs, words[i]) || words[i].ends_with("token") || words[i].ends_with("secret") ||
        words[i].ends_with("password"))
      return true;
  }
  return false;
}

}  // namespace opledger
