// The published schema and the manual, against the table of keys that the readers use.

#include "tool/keys.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "opledger/json.hpp"

namespace opledger {
namespace {

using Keys = std::set<std::string, std::less<>>;

std::string page(const std::string& name) {
  std::stringstream text;
  text << std::ifstream(OPLEDGER_TESTS_FOLDER "/../../docs/" + name).rdbuf();
  return text.str();
}

Keys properties_of(const Json& schema) {
  Keys names;
  for (const auto& property : schema["properties"].members()) names.insert(property.first);
  return names;
}

void add_all_properties(const Json& node, Keys& names) {
  names.merge(properties_of(node));
  for (const auto& member : node.members()) add_all_properties(member.second, names);
  for (const auto& item : node.items()) add_all_properties(item, names);
}

TEST(ConfigurationKeys, TheSchemaHasExactlyThoseThatAreRead) {
  const Json schema = Json::parse(page("opledger.schema.json"));
  EXPECT_EQ(properties_of(schema), Keys(config_keys::top.begin(), config_keys::top.end()));
  EXPECT_EQ(properties_of(schema["$defs"]["tool"]), Keys(config_keys::tool.begin(), config_keys::tool.end()));
  Keys published, read;
  add_all_properties(schema, published);
  for (const auto keys : config_keys::all) {
    for (const auto key : keys) read.emplace(key);
  }
  EXPECT_EQ(published, read);
}

TEST(ConfigurationKeys, TheManualHasThoseOfTheTopLevelAndOfATool) {
  const std::string manual = page("configuration.md");
  const auto is_there = [&](std::string_view key) {
    return contains(manual, concat('`', key, '`')) || contains(manual, concat('`', key, '.'));
  };
  for (const auto key : config_keys::top) EXPECT_TRUE(is_there(key)) << key;
  for (const auto key : config_keys::tool) EXPECT_TRUE(is_there(key)) << key;
}

}  // namespace
}  // namespace opledger
