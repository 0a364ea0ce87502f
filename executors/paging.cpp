#include "paging.hpp"

#include "base/text.hpp"
#include "opledger/error.hpp"
#include "tool/keys.hpp"

namespace opledger {

Paging::Paging(const Field& lookup) {
  const Field pages = lookup["pages"];

  if (!pages) pages.refuse("is required with `items`. Write `single` only if the provider never pages this list.");
  if (!pages.json().is_object()) {
    follows_links_ = pages.one_of({"single", "link_header"}) == "link_header";
    return;
  }
  pages.allow_only(config_keys::pages);
  parameter_ = pages.required("param").text();
  cursor_ = pages["cursor"].json_pointer();
  if (cursor_.empty()) after_ = pages.required("after").json_pointer();
  more_ = cursor_.empty() ? pages.required("more").json_pointer() : pages["more"].json_pointer();
}

std::optional<std::string> Paging::next_cursor(const Json& page, const Json& items) const {
  if (parameter_.empty()) return std::nullopt;
  if (!more_.empty() && !page.at(more_).is_bool())
    throw Error(Code::bad_request, concat("The reply does not say at ", more_, " whether there are more pages."));
  if (!more_.empty() && !page.at(more_).is_true()) return std::nullopt;
  const std::string cursor = !cursor_.empty()        ? page.at(cursor_).text()
                             : items.items().empty() ? ""
                                                     : items.items().back().at(after_).text();
  if (cursor.empty() && !more_.empty())
    throw Error(Code::bad_request, "There are more pages, but no way to ask for the next.");
  return cursor.empty() ? std::nullopt : std::optional(cursor);
}

}  // namespace opledger
