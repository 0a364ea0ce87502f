// What a schema adds to the meaning of a value, beyond which values it accepts.

#include "base/text.hpp"
#include "schema/node.hpp"

namespace opledger {
namespace {

using Nodes = std::set<const SchemaNode*>;

std::string folded_moment(const std::string& text) {
  constexpr std::size_t seconds_end = 19;
  const std::size_t zone = text.find_first_of("Zz+-", seconds_end);
  std::string fraction = text.substr(seconds_end, zone - seconds_end);
  fraction.erase(fraction.find_last_not_of("0.") + 1);
  const Duration moment = *parse_time(text.substr(0, seconds_end) + text.substr(zone));
  return concat(format_time(moment).substr(0, seconds_end), fraction, 'Z');
}

std::string folded_text(std::string_view format, const std::string& text) {
  if (format == "date-time") return folded_moment(text);
  // What comes before the @ is the receiving server's to interpret.
  const std::size_t domain = format == "email" ? text.find('@') : 0;
  return text.substr(0, domain) + without_case(text.substr(domain));
}

void add_with_branches(Nodes& nodes, const SchemaNode* node) {
  if (node == nullptr || !nodes.insert(node).second) return;
  for (const auto* branches : {&node->all_of, &node->any_of, &node->one_of}) {
    for (const auto* branch : *branches) add_with_branches(nodes, branch);
  }
}

// It follows all branches at once, so that alternatives in a recursive schema cannot multiply the work.
void fold_value(const Nodes& nodes, Json& value, SchemaBudget& budget) {
  if (nodes.empty()) return;
  budget.spend(nodes.size() * (1 + value.members().size() + value.items().size()));
  std::set<std::string_view> formats;
  for (const auto* node : nodes) {
    if (value.is_string() && node->folds()) formats.insert(node->format);
  }
  for (const auto format : formats) {
    if (has_format(format, value.string())) value = folded_text(format, value.string());
  }
  for (std::size_t i = 0; i < value.items().size(); ++i) {
    Nodes children;
    for (const auto* node : nodes) add_with_branches(children, node->item(i));
    fold_value(children, value.edit_items()[i], budget);
  }
  if (!value.is_object()) return;
  for (auto& [name, member] : value.edit_members()) {
    Nodes children;
    for (const auto* node : nodes) {
      const auto property = node->properties.find(name);
      const auto* other = node->pattern_properties.empty() ? node->other_properties : nullptr;
      add_with_branches(children, property != node->properties.end() ? property->second : other);
    }
    fold_value(children, member, budget);
  }
}

class ReadingWriter {
 public:
  explicit ReadingWriter(bool formats) : formats_(formats) {}

  void write(const SchemaNode& node, const std::vector<std::string>& only) {
    if (node.types != json_type::any && node.types != 0) append(text, 't', node.types);
    if (node.standard != nullptr) append(text, '=', node.standard->dump());
    if (formats_ && node.folds()) append(text, '~', node.format);
    for (const auto& [name, child] : node.properties) {
      if (only.empty() || contains(only, name)) write_child(Json(name).dump(), child, {});
    }
    for (std::size_t i = 0; i < node.prefix_items.size(); ++i) write_child(std::to_string(i), node.prefix_items[i], {});
    write_child("items", node.other_items, {});
    write_child("others", node.other_properties, {});
    for (const auto* child : node.all_of) write_child("all", child, only);
    for (const auto* child : node.any_of) write_child("any", child, only);
    for (const auto* child : node.one_of) write_child("one", child, only);
  }

  std::string text;

 private:
  using Visited = std::pair<const SchemaNode*, bool>;

  void write_child(std::string_view label, const SchemaNode* child, const std::vector<std::string>& only) {
    if (child == nullptr || silent_.contains({child, only.empty()})) return;
    const std::size_t start = text.size();
    append(text, label, '(');
    const std::size_t inside = text.size();
    const auto [seen, is_new] = numbers_.try_emplace({child, only.empty()}, numbers_.size());
    is_new ? write(*child, only) : append(text, '#', seen->second);
    text.size() == inside ? text.resize(start) : text.push_back(')');
    if (text.size() == start) silent_.insert(numbers_.extract(seen).key());
  }

  bool formats_;
  std::map<Visited, std::size_t> numbers_;  // Of the nodes in `text`, which may recur.
  std::set<Visited> silent_;                // Those that added nothing to it.
};

}  // namespace

Json Schema::fold(Json value, Effort effort) const {
  if (!folds_) return value;
  SchemaBudget budget(value, effort);
  Nodes root;
  add_with_branches(root, &nodes_->front());
  fold_value(root, value, budget);
  return value;
}

std::string Schema::describe_reading(const std::vector<std::string>& properties, bool formats) const {
  ReadingWriter writer(formats);
  writer.write(nodes_->front(), properties);
  return std::move(writer.text);
}

}  // namespace opledger
