#include "schema/schema.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/text.hpp"

namespace opledger {
namespace {

Schema schema_of(std::string_view text) { return Schema(Field(Json::parse(text))); }

TEST(Schema, PassesTheOfficialSuiteOrRefusesTheSchema) {
  int cases = 0;
  for (const char* draft : {"draft6", "draft7"}) {
    for (const auto& file :
         std::filesystem::recursive_directory_iterator(concat("/usr/share/json-schema-test-suite/tests/", draft))) {
      const bool is_optional = contains(file.path().string(), "optional") && file.path().stem() != "bignum" &&
                               file.path().stem() != "zeroTerminatedFloats";
      if (!file.is_regular_file() || is_optional) continue;
      std::ostringstream text;
      text << std::ifstream(file.path()).rdbuf();
      const Json groups = Json::parse(text.str());
      for (const auto& group : groups.items()) {
        SCOPED_TRACE(concat(file.path().string(), ": ", group["description"].string()));
        // Since 2019 keywords beside $ref count, and pydantic relies on that.
        if (group["description"].is("ref overrides any sibling keywords")) continue;
        if (contains(group["schema"].dump(), "http://") || group["description"].is("escaped pointer ref")) {
          EXPECT_THROW(schema_of(group["schema"].dump()), Error)
              << "it refers to another document, or has made-up keywords";
          continue;
        }
        const Schema schema{Field(group["schema"])};
        for (const auto& test : group["tests"].items()) {
          EXPECT_EQ(!schema.validate(test["data"]), test["valid"].is_true()) << test["description"].string();
          ++cases;
        }
      }
    }
  }
  EXPECT_GT(cases, 700);
}

TEST(Schema, RefusesWhatItWouldNotEnforce) {
  for (const char* text :
       {R"({"unevaluatedProperties": false})", R"({"properties": {"a": {"minimun": 1}}})", R"x({"pattern": "(a)\\1"})x",
        R"({"$ref": "#"})", R"({"$dynamicRef": "#a"})", R"({"exclusiveMinimum": true})"}) {
    EXPECT_THROW(schema_of(text), Error) << text;
  }
}

TEST(Schema, MoneyLongTextAndKeywordsBesideAReferenceAreEnforced) {
  const Schema cents = schema_of(R"({"$ref": "#/$defs/a", "maximum": 100, "$defs": {"a": {"multipleOf": 0.01}}})");
  for (int i = 0; i < 10'000; ++i) ASSERT_FALSE(cents.validate(Json::number(concat(i, "e-2"))));
  EXPECT_TRUE(cents.validate(Json::number("19.991")));
  EXPECT_TRUE(cents.validate(101));
  EXPECT_FALSE(schema_of(R"({"pattern": "^(a|b)+$"})").validate(std::string(500'000, 'a')));
}

TEST(Schema, NewerKeywordsAndFormatsAreEnforced) {
  for (const auto& [text, good, bad] : std::vector<std::array<const char*, 3>>{
           {R"({"prefixItems": [{"type": "string"}], "items": false})", R"(["a"])", R"(["a", 1])"},
           {R"({"contains": {"const": 1}, "minContains": 2})", "[1, 1]", "[1, 2]"},
           {R"({"dependentRequired": {"a": ["b"]}})", R"({"a": 1, "b": 1})", R"({"a": 1})"},
           {R"({"format": "date-time"})", R"("2026-03-02T10:15:07+01:00")", R"("2026-02-30T10:15:07Z")"},
           {R"({"format": "uuid"})", R"("b423138d-42db-4c48-8b56-14dccc536a0b")", R"("b423138d")"},
           {R"x({"pattern": "^(?!\\.)(?!.*\\.\\.)([a-z.]*)@[a-z]+$"})x", R"("a.b@c")", R"("a..b@c")"}}) {
    EXPECT_FALSE(schema_of(text).validate(Json::parse(good))) << text;
    EXPECT_TRUE(schema_of(text).validate(Json::parse(bad))) << text;
  }
}

TEST(Schema, ConformsToASchemaAsPydanticWritesIt) {
  const Schema schema = schema_of(R"({"title": "Refund", "type": "object", "required": ["id", "line"],
    "$defs": {"Line": {"type": "object", "properties": {"count": {"type": "integer"}, "gift": {"type": "boolean", "default": false}}}},
    "properties": {"id": {"type": "string"}, "line": {"$ref": "#/$defs/Line"}, "note": {"type": "string"},
                   "cap": {"anyOf": [{"type": "number"}, {"type": "null"}], "default": null}, "code": {"anyOf": [{"type": "integer"}, {"type": "string"}]}}})");
  const Json conformed = schema.conform(
      Json::parse(R"({"id": "007", "line": "{\"count\": 3.0}", "note": null, "cap": "8.90", "code": "7"})"));
  EXPECT_EQ(conformed.dump(), R"({"id":"007","line":{"count":3,"gift":false},"cap":8.90,"code":"7"})");
  EXPECT_EQ(schema.validate(Json::parse(R"({"id": "a", "line": {"count": "x"}})"))->describe(""),
            "line.count must be of type integer.");
}

TEST(Schema, ExponentialAlternativesAreRefusedQuickly) {
  const Schema schema =
      schema_of(R"({"anyOf": [{"type": "array", "items": {"$ref": "#"}}, {"type": "array", "items": {"$ref": "#"}}]})");
  EXPECT_THROW((void)schema.validate(Json::parse(concat(std::string(60, '['), 1, std::string(60, ']')))), Error);
}

}  // namespace
}  // namespace opledger
