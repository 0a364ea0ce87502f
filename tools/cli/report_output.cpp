// The report of a rehearsal, for people.

#include <set>

#include "output.hpp"

namespace opledger {
namespace {

constexpr std::size_t value_bytes_shown = 60, bytes_before_difference = 20;

// From shortly before where it departs from the other.
std::string cell(const Json& value, const Json& other) {
  if (value.is_null()) return "-";
  const std::string text = value.dump(), beside = other.dump();
  auto start = static_cast<std::size_t>(std::mismatch(text.begin(), text.end(), beside.begin(), beside.end()).first -
                                        text.begin());
  start = text == beside || start < value_bytes_shown - bytes_before_difference ? 0 : start - bytes_before_difference;
  while ((text[start] & 0xC0) == 0x80) --start;
  return concat(start > 0 ? "…" : "", excerpt(text.substr(start), value_bytes_shown));
}

void print_side_by_side(const Json& found) {
  const Json &earlier = found["earlier"], &call = found["call"];
  std::vector<std::vector<std::string>> rows{{"", "earlier", "later"}};
  print(printable(concat("  Earlier: ", earlier["place"].text(), ". Later: ", call["place"].text(), '.')));
  if (earlier["tool"] != call["tool"]) rows.push_back({"  tool", earlier["tool"].text(), call["tool"].text()});
  Json names = earlier["arguments"];
  for (const auto& [name, value] : call["arguments"].members()) names.set(name, value);
  for (const auto& member : names.members()) {
    const Json &one = earlier["arguments"][member.first], &other = call["arguments"][member.first];
    const auto& differing = found["differs"].items();
    const bool differs = std::find(differing.begin(), differing.end(), Json(member.first)) != differing.end();
    rows.push_back({concat(differs ? "* " : "  ", member.first), cell(one, other), cell(other, one)});
  }
  rows.push_back({"  (its result)", excerpt(earlier["result"].text(), value_bytes_shown),
                  excerpt(call["result"].text(), value_bytes_shown)});
  print_table(rows);
}

std::string heading_of(const Json& found) {
  const std::string& kind = found["kind"].string();
  if (kind == "review") return concat(found["count"].text(), " would go to a person after: ", found["error"].text());
  if (kind == "near_repeat") return "a near repeat would run.";
  return concat("a call that succeeded would be ", kind, kind == "refused" ? " as " : "", found["code"].text(), '.');
}

void print_suggestion(const Json& suggestion, std::set<std::string>& printed) {
  if (const std::string lines = suggestion["lines"].dump(); !printed.insert(lines).second)
    return print(printable("  This would change it, as above: " + lines));
  print("  This would change it:");
  for (const auto& [tool, keys] : suggestion["lines"].members()) {
    const auto colon = tool.find(':');
    print(printable(concat("    ", tool.substr(colon + 1), ':',
                           colon == std::string::npos ? ""
                                                      : concat("   # under mcp_servers.", tool.substr(0, colon),
                                                               ".tools, if it is wrapped"))));
    for (const auto& [key, value] : keys.members()) print(printable(concat("      ", key, ": ", value.dump())));
  }
  const Json& elsewhere = suggestion["elsewhere"];
  std::string cost = concat("    Of the other calls that succeeded, it would stop ", elsewhere["stopped"].text(),
                            " more and let ", elsewhere["run"].text(), " more run.");
  if (const auto fewer = suggestion["fewer_reviews"].integer().value_or(0); fewer != 0)
    append(cost, ' ', std::abs(fewer), fewer > 0 ? " fewer" : " more", " would go to a person.");
  print(cost);
  if (!suggestion["caution"].is_null()) print("    " + suggestion["caution"].text());
}

void print_case(const Json& found, std::set<std::string>& printed) {
  const auto line_for = [](const Json& call) {
    return printable(
        concat(call["tool"].text(), ' ', excerpt(call["arguments"].dump(), 200), " (", call["place"].text(), ')'));
  };
  print("");
  print(printable(concat(found["tool"].text(), ": ", heading_of(found))));
  found["earlier"].is_null() ? print("  " + line_for(found["call"])) : print_side_by_side(found);
  if (found["kind"].is("review")) print(printable("  " + found["call"]["result"].text()));
  if (!found["reason"].is_null()) print(printable("  The model would be told: " + found["reason"].text()));
  for (const auto& write : found["between"].items()) print("  Between them: " + line_for(write));
  for (const auto& suggestion : found["suggestions"].items()) print_suggestion(suggestion, printed);
  if (found["suggestions"].items().empty()) print("  No edit that was rehearsed changes it.");
}

}  // namespace

void print_report(const Json& report) {
  if (report["tools"].members().empty()) return print("There are no calls to report on.");
  Json rows = Json::array();
  for (auto [name, counts] : report["tools"].members()) {
    counts.set("tool", name);
    rows.push(std::move(counts));
  }
  print_columns(rows, {"tool", "calls", "sent", "replayed", "refused", "approvals", "reviews", "near_repeats"});
  if (!report["only_since"].is_null())
    print(concat("Only the latest calls fit, from ", report["only_since"].text(), " on."));
  std::set<std::string> printed;
  for (const auto& found : report["cases"].items()) print_case(found, printed);
  if (report["cases_left_out"].integer() > 0)
    print(concat("\n", report["cases_left_out"].text(), " more cases are counted, and not shown."));
}

}  // namespace opledger
