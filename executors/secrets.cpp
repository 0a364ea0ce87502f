#include "secrets.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "http/client.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

constexpr auto nowhere = std::string_view::npos;
// Shorter values, such as a region's name, would be struck out of innocent text.
constexpr std::size_t secret_bytes_min = 8;

struct Escape {
  std::size_t length = 0;  // Zero if the text does not start with one.
  std::string meaning;
};

// Text that was passed on may have been escaped twice, as in %252F or \\/.
Escape escape_at(std::string_view text) {
  if (text[0] == '%') {
    const std::size_t start =
        text.starts_with("%25") && text.size() >= 5 && parse_integer(text.substr(3, 2), 16) ? 3 : 1;
    const auto byte = parse_integer(text.substr(start, 2), 16);
    return byte && text.size() >= start + 2 ? Escape{start + 2, {static_cast<char>(*byte)}} : Escape();
  }
  const std::size_t start = text.substr(0, 8).find_first_not_of('\\');
  if (start == nowhere) return {};
  if (text[start] != 'u') return {start + 1, {text[start] == 'n' ? '\n' : text[start] == 't' ? '\t' : text[start]}};
  const auto code = text.size() >= start + 5 ? parse_integer(text.substr(start + 1, 4), 16) : std::nullopt;
  if (!code || *code < 0 || (*code >= 0xD800 && *code < 0xE000)) return {};
  if (*code < 0x80) return {start + 5, {static_cast<char>(*code)}};
  return {start + 5, Json::parse(concat("\"\\", text.substr(start, 5), '"')).string()};
}

// Where `secret` ends if it starts at `at`. Encoders differ in what they escape, so each character may be either way.
std::size_t end_of(std::string_view secret, std::string_view text, std::size_t at) {
  for (; !secret.empty(); secret.remove_prefix(1), ++at) {
    if (at >= text.size()) return nowhere;
    if (text[at] == '%' || text[at] == '\\') {
      const std::string_view rest = text.substr(at);
      const Escape itself = rest.starts_with("%25")    ? Escape{3, "%"}
                            : rest.starts_with("\\\\") ? Escape{2, "\\"}
                                                       : Escape();
      for (const Escape& escape : {escape_at(rest), itself}) {
        if (escape.length == 0 || !secret.starts_with(escape.meaning)) continue;
        if (const auto end = end_of(secret.substr(escape.meaning.size()), text, at + escape.length); end != nowhere)
          return end;
      }
    }
    if (text[at] != secret[0] && (text[at] != '+' || secret[0] != ' ')) return nowhere;
  }
  return at;
}

// The start and the end of the first at or after `from`.
std::pair<std::size_t, std::size_t> find_secret(std::string_view secret, std::string_view text, std::size_t from) {
  for (std::size_t at = from; at < text.size(); ++at) {
    if (text[at] != secret[0] && text[at] != '%' && text[at] != '\\') continue;
    if (const auto end = end_of(secret, text, at); end != nowhere) return {at, end};
  }
  return {nowhere, nowhere};
}

}  // namespace

void Secrets::add(std::string_view secret, bool may_be_public) {
  secret = trimmed(secret);
  const auto is_known = [&](const Form& form) { return form.text == secret && (may_be_public || !form.may_be_public); };
  if (secret.size() < secret_bytes_min || std::any_of(forms_.begin(), forms_.end(), is_known)) return;
  forms_.push_back({std::string(secret), may_be_public});
  // Inside longer base64 it has one of three spellings, less the characters that it shares with its neighbours.
  for (const std::size_t before : {0, 1, 2}) {
    const std::size_t first = (before * 8 + 5) / 6, end = (before + secret.size()) * 8 / 6;
    forms_.push_back(
        {base64_encoded(concat(std::string(before, ' '), secret)).substr(first, end - first), may_be_public});
  }
  std::sort(forms_.begin(), forms_.end(), [](const Form& a, const Form& b) { return a.text.size() > b.text.size(); });
}

void Secrets::add_authorization(std::string_view value) {
  const std::string_view token = value.substr(value.rfind(' ') + 1);
  add(token);
  if (!lowercase(value).starts_with("basic ")) return;
  // With no password, the key stands as the user.
  const std::string pair = base64_decoded(token);
  add(pair.ends_with(':') ? pair.substr(0, pair.size() - 1) : pair.substr(pair.find(':') + 1));
}

void Secrets::add_named(const std::vector<std::string>& references, const Bindings& bindings) {
  for (const auto& name : references) {
    if (const Reference reference{name}; reference.is_secret() && names_a_secret(name))
      add(reference.resolve(bindings).text());
  }
}

bool Secrets::are_in(std::string_view text) const {
  return std::any_of(forms_.begin(), forms_.end(),
                     [&](const Form& form) { return find_secret(form.text, text, 0).first != nowhere; });
}

std::string Secrets::struck_out(std::string text, bool is_identifier) const {
  for (const auto& [form, may_be_public] : forms_) {
    if (is_identifier && may_be_public) continue;
    std::string kept;
    std::size_t from = 0;
    for (auto found = find_secret(form, text, 0); found.first != nowhere; found = find_secret(form, text, from)) {
      append(kept, std::string_view(text).substr(from, found.first - from), "[secret]");
      from = found.second;
    }
    if (from > 0) text = excerpt(kept.append(text, from), SIZE_MAX);
  }
  return text;
}

void Secrets::strike_out_parts(Json& value) const {
  if (value.is_array()) {
    for (auto& item : value.edit_items()) strike_out_parts(item);
  } else if (value.is_object()) {
    for (auto& [name, member] : value.edit_members()) {
      name = struck_out(name, true);
      strike_out_parts(member);
    }
  } else if (are_in(value.text())) {
    value = struck_out(value.text());
  }
}

void Secrets::strike_out(Json& value) const {
  if (!forms_.empty() && are_in(value.dump())) strike_out_parts(value);
  value = packed(std::move(value));
}

void Secrets::strike_out(Verdict& verdict) const {
  verdict.message = excerpt(struck_out(std::move(verdict.message)), 1000);
  verdict.outcome_id = struck_out(std::move(verdict.outcome_id), true);
  strike_out(verdict.result);
}

}  // namespace opledger
