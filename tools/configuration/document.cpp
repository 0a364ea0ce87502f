#include "configuration/document.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <utility>

#include "base/text.hpp"
#include "json/decimal.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

constexpr std::size_t file_bytes_max = 16 << 20;
// Aliases can make a small file stand for a huge value.
constexpr std::size_t values_max = 1'000'000;

class Converter {
 public:
  explicit Converter(Document& document) : document_(document) {}

  Json convert(const YAML::Node& node, const std::string& pointer, std::size_t level) {
    if (++values_ > values_max || level > json_levels_max)
      refuse(node, "The file is too large, or nested more than 64 levels deep.");
    if (node.IsMap()) return convert_map(node, pointer, level);
    if (node.IsScalar()) return convert_scalar(node);
    Json items = node.IsSequence() ? Json::array() : Json();
    for (const auto& item : node) {
      const std::string child = concat(pointer, '/', items.items().size());
      document_.lines[child] = item.Mark().line + 1;
      items.push(convert(item, child, level + 1));
    }
    return items;
  }

 private:
  [[noreturn]] void refuse(const YAML::Node& node, std::string_view problem) const {
    throw Error(Code::bad_configuration, concat(document_.name, ", line ", node.Mark().line + 1, ": ", problem));
  }

  // Only JSON's own spellings have types, so NO is text and 010 keeps its zero.
  [[nodiscard]] Json convert_scalar(const YAML::Node& node) const {
    const std::string& text = node.Scalar();
    if (!is_utf8(text)) refuse(node, "The text is not UTF-8. Save the file as UTF-8.");
    if (node.Tag() != "?") return text;
    if (const std::string word = text.size() <= 5 ? lowercase(text) : ""; word == "true" || word == "false")
      return word == "true";
    return Decimal::parse(text) ? Json::number(text) : Json(text);
  }

  Json convert_map(const YAML::Node& node, const std::string& pointer, std::size_t level) {
    Json::Object members;
    std::set<std::string> names;
    Json inherited;
    for (const auto& entry : node) {
      if (!entry.first.IsScalar())
        refuse(entry.first, "A key must be plain text. A value that holds ${…} needs quotes around it.");
      const std::string name = convert_scalar(entry.first).text();
      if (!names.insert(name).second) refuse(entry.first, concat("The key \"", excerpt(name, 60), "\" appears twice."));
      if (name == "<<") {
        inherited = convert(entry.second, pointer, level + 1);
        continue;
      }
      const std::string child = child_pointer(pointer, name);
      document_.lines[child] = entry.first.Mark().line + 1;
      members.emplace_back(name, convert(entry.second, child, level + 1));
    }
    for (const auto& source : inherited.is_array() ? inherited.items() : Json::Array{inherited}) {
      for (const auto& member : source.members()) {
        if (names.insert(member.first).second) members.push_back(member);
      }
    }
    return members;
  }

  Document& document_;
  std::size_t values_ = 0;
};

// At a comma between documents, yaml-cpp makes empty documents for ever and never moves on.
class StallCheck final : public YAML::EventHandler {
 public:
  static void run(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    for (StallCheck check; parser.HandleNextDocument(check);) continue;
  }

 private:
  using Mark = const YAML::Mark&;
  using Text = const std::string&;

  void OnDocumentStart(Mark mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos) throw YAML::ParserException(mark, "a stray comma or mark");
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

  int last_start_ = -1;
};

}  // namespace

Document Document::parse(std::string name, std::string text) {
  Document document{std::move(name)};
  // YAML counts a lone CR as a line break. yaml-cpp does not, and would read such a file as one comment.
  if (contains(text, "\r") && !contains(text, "\n")) std::replace(text.begin(), text.end(), '\r', '\n');
  try {
    StallCheck::run(text);
    for (const auto& node : YAML::LoadAll(text)) {
      if (node.IsNull()) continue;
      if (!document.root.is_null())
        throw YAML::ParserException(node.Mark(), "a second document begins, and only one is read");
      document.root = Converter(document).convert(node, "", 0);
    }
  } catch (const YAML::Exception& error) {
    // yaml-cpp refuses JSON's escaped surrogate pairs.
    if (auto json = try_parse_json(text)) return {document.name, std::move(*json)};
    throw Error(Code::bad_configuration,
                concat(document.name, ", line ", error.mark.line + 1, ": This is not valid YAML: ", excerpt(error.msg),
                       ". Indent with spaces, and put quotes around a value that holds ${…} or a colon."));
  }
  return document;
}

Document Document::load(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::error_code error;
  if (!file || std::filesystem::is_directory(path, error)) {
    throw Error(Code::bad_configuration,
                concat(path, " cannot be read. Name the configuration with -c, or make one with `opledger init`."));
  }
  if (std::filesystem::file_size(path, error) > file_bytes_max && !error)
    throw Error(Code::bad_configuration, path + " is larger than 16 MiB.");
  std::ostringstream text;
  text << file.rdbuf();
  return parse(path, text.str());
}

Error Document::locate(const Error& error) const {
  std::string pointer = error.pointer();
  while (!pointer.empty() && !lines.contains(pointer)) pointer.erase(pointer.rfind('/'));
  const std::string line = pointer.empty() ? "" : concat(", line ", lines.at(pointer));
  return {Code::bad_configuration, concat(name, line, ": ", error.what())};
}

Json merged(Json base, const Json& changes) {
  if (!base.is_object() || !changes.is_object()) return changes;
  for (const auto& [name, change] : changes.members()) {
    change.is_null() ? base.erase(name) : base.set(name, merged(base[name], change));
  }
  return base;
}

}  // namespace opledger
