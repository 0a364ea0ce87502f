// Large values that are kept as text. A tree takes up to twenty times the memory, and as much longer to copy.

#include <atomic>
#include <mutex>
#include <thread>

#include "json/stored.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

constexpr std::size_t packed_bytes_min = 4 << 10, slow_to_free_bytes = 1 << 20;

}  // namespace

struct Json::Packed {
  using Owner = std::shared_ptr<const std::string>;

  Packed(Owner its_owner, std::string_view its_text) : owner(std::move(its_owner)), text(its_text) {}

  // Freeing a large tree takes a good part of the time that building it did, and must not fall to the deciding thread.
  ~Packed() {
    static thread_local bool is_freeing = false;
    if (!is_unpacked || text.size() < slow_to_free_bytes || is_freeing) return;
    try {
      std::thread([tree = std::move(level)]() mutable {
        is_freeing = true;
        tree = nullptr;
      }).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): it has been freed here instead.
    }
  }

  // `part` lies in `owner`, if there is one.
  static Json value_of(std::string_view part, const Owner& owner) {
    if (part.starts_with('"')) return StoredText(part).take_string();
    if (part == "null") return {};
    if (part == "true" || part == "false") return part == "true";
    StoredText::expect(!part.empty());
    if (part[0] != '[' && part[0] != '{') return number(std::string(part));
    if (part.size() < packed_bytes_min) return level_of(part, nullptr);
    const Owner kept = owner ? owner : std::make_shared<const std::string>(part);
    Json packed;
    packed.value_ = std::make_shared<const Packed>(kept, owner ? part : *kept);
    return packed;
  }

  static Json level_of(std::string_view container, const Owner& owner) {
    StoredText reader(container.substr(1));
    const bool is_array = container[0] == '[';
    const std::string_view end = is_array ? "]" : "}";
    Json level = is_array ? array() : object();
    for (bool more = reader.rest() != end; more; more = reader.take(",")) {
      if (is_array) {
        level.push(value_of(reader.take_value(), owner));
      } else {
        std::string name = reader.take_string();
        StoredText::expect(reader.take(":"));
        level.edit_members().emplace_back(std::move(name), value_of(reader.take_value(), owner));
      }
    }
    StoredText::expect(reader.rest() == end);
    return level;
  }

  Owner owner;
  std::string_view text;
  // Copies share these, and may be on other threads.
  mutable std::mutex unpacking;
  mutable std::atomic<bool> is_unpacked = false;
  mutable Json level;
};

Json Json::from_dump(std::string_view text) { return Packed::value_of(text, nullptr); }

std::string_view Json::packed_text() const {
  const auto* packed = std::get_if<std::shared_ptr<const Packed>>(&value_);
  return packed != nullptr && *packed ? (*packed)->text : std::string_view();
}

const Json& Json::unpacked() const {
  const auto* pointer = std::get_if<std::shared_ptr<const Packed>>(&value_);
  if (pointer == nullptr || !*pointer) return *this;
  const Packed& packed = **pointer;
  if (packed.is_unpacked) return packed.level;
  const std::lock_guard lock(packed.unpacking);
  if (!packed.is_unpacked) packed.level = Packed::level_of(packed.text, packed.owner);
  packed.is_unpacked = true;
  return packed.level;
}

Json packed(Json value) {
  return value.size_in_bytes() < packed_bytes_min ? std::move(value) : Json::from_dump(value.dump());
}

}  // namespace opledger
