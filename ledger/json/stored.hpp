#pragma once

// Every call reads a record and every event is indexed, and a general parser costs four times as much as these.

#include <string>
#include <string_view>
#include <vector>

namespace opledger {

/// Steps through JSON that we wrote ourselves, which has no spaces. Throws `store_unavailable` if it is damaged.
class StoredText {
 public:
  explicit StoredText(std::string_view text) : rest_(text) {}

  static void expect(bool holds);
  [[nodiscard]] std::string_view rest() const { return rest_; }

  /// These two move on only if that comes next.
  bool take(std::string_view mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(mark.size());
    return true;
  }
  [[gnu::always_inline]] bool take_name(std::string_view name) {
    if (rest_.size() < name.size() + 3 || rest_[name.size() + 1] != '"' || rest_[1] != name.front() ||
        rest_.substr(1, name.size()) != name)
      return false;
    rest_.remove_prefix(name.size() + 3);
    return true;
  }

  /// One value, as it is written.
  std::string_view take_value();
  std::string take_string();
  std::int64_t take_integer();

 private:
  [[nodiscard]] std::size_t end_of_string(std::size_t start) const;

  std::string_view rest_;
};

/// The members of an object that we wrote ourselves, left unparsed. Any other value has none. `text` must outlive it.
class StoredObject {
 public:
  explicit StoredObject(std::string_view text);

  /// As it is written; empty if there is no such member.
  [[nodiscard]] std::string_view operator[](std::string_view name) const;
  /// Empty unless the member is a string.
  [[nodiscard]] std::string string(std::string_view name) const;

 private:
  std::vector<std::pair<std::string_view, std::string_view>> members_;
};

}  // namespace opledger
