#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

#include "audit/export.hpp"
#include "configuration/document.hpp"
#include "http/request.hpp"
#include "json/stored.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

Decimal decimal(std::string_view text) { return Decimal::parse(text).value(); }
Decimal scaled(std::int64_t digits, int exponent) { return decimal(concat(digits, 'e', exponent)); }

std::string any_text() {
  std::string text;
  for (const char* piece : *rc::gen::container<std::vector<const char*>>(rc::gen::element(
           "a", "\"", "\\", "}", "]", ",", "\x01", "é", "退", "${op.key}", "/", "?", "&", "#", "%", " ")))
    text += piece;
  return text;
}

Json any_json(int depth) {
  const int kind = *rc::gen::inRange(0, depth > 0 ? 6 : 4);
  if (kind < 2) return kind == 0 ? Json(*rc::gen::arbitrary<bool>()) : Json(any_text());
  if (kind < 4) return Json::number(concat(*rc::gen::arbitrary<std::int64_t>(), 'e', *rc::gen::inRange(-50, 50)));
  Json container = kind == 4 ? Json::array() : Json::object();
  for (int i = *rc::gen::inRange(0, 4); i > 0; --i)
    kind == 4 ? container.push(any_json(depth - 1)) : container.set(any_text(), any_json(depth - 1));
  return container;
}

Json respelled(Json value) {
  if (value.is_number()) return Json::number(Decimal::from(value)->text());
  if (value.is_array())
    std::transform(value.items().begin(), value.items().end(), value.edit_items().begin(), respelled);
  if (!value.is_object()) return value;
  std::reverse(value.edit_members().begin(), value.edit_members().end());
  for (auto& member : value.edit_members()) member.second = respelled(member.second);
  return value;
}

TEST(Properties, DecimalsAddCompareAndDivideAsIntegersDo) {
  EXPECT_TRUE(rc::check([](std::int32_t a, std::int32_t b) {
    const int exponent = *rc::gen::inRange(-20, 20);
    RC_ASSERT(scaled(a, exponent) + scaled(b, exponent + 2) == scaled(a + std::int64_t{100} * b, exponent));
    RC_ASSERT((scaled(a, exponent) < scaled(b, exponent)) == (a < b));
    RC_ASSERT(decimal(scaled(a, 3 * exponent).text()) == scaled(a, 3 * exponent));
    const int divisor = *rc::gen::inRange(1, 50);
    RC_ASSERT(scaled(a, exponent).is_multiple_of(scaled(divisor, exponent)) == (a % divisor == 0));
  }));
}

TEST(Properties, JsonSurvivesWritingAndItsCanonicalFormIgnoresOnlySpelling) {
  EXPECT_TRUE(rc::check([] {
    const Json value = any_json(3);
    RC_ASSERT(Json::parse(value.pretty()).dump() == value.dump());
    RC_ASSERT(canonical_form(respelled(value)) == canonical_form(value));
    RC_ASSERT(Json::parse(canonical_form(value)) == value);
  }));
}

TEST(Properties, AnOperationsRecordReadsBackWhole) {
  EXPECT_TRUE(rc::check([] {
    Operation op{.id = any_text(),
                 .arguments = any_json(3),
                 .actor = any_text(),
                 .charges = {{any_text(), -3}, {}},
                 .next_step = 0ms,
                 .doubt = Doubt{.ended = -5ms},
                 .result = any_json(2),
                 .dead_outcomes = {any_text(), any_text()},
                 .earlier = "ssfuu"};
    const Operation read = decode_operation(encode(op));
    RC_ASSERT(encode(read) == encode(op));
    RC_ASSERT(read.actor == op.actor && read.earlier == op.earlier);
    RC_ASSERT(Json::parse(encode(op))["arguments"] == op.arguments);
  }));
}

TEST(Properties, AStoredObjectGivesEachMemberAsItWasWritten) {
  EXPECT_TRUE(rc::check([] {
    const Json object = Json::object({{"first", any_json(3)}, {"text", any_text()}, {"last", any_json(3)}});
    const std::string line = object.dump();
    const StoredObject stored(line);
    for (const auto& [name, value] : object.members()) {
      RC_ASSERT(stored[name] == value.dump());
      RC_ASSERT(stored.string(name) == value.string());
    }
    RC_ASSERT(stored["absent"].empty());
    const std::string cut = line.substr(0, *rc::gen::inRange<std::size_t>(1, line.size()));
    RC_ASSERT_THROWS_AS(StoredObject{cut}, Error);
  }));
}

TEST(Quoting, EveryAsciiCharacterSurvivesAtEveryPlaceInAWord) {
  for (int code = 0; code < 128; ++code) {
    for (std::size_t place = 0; place < 17; ++place) {
      std::string text(17, 'a');
      text[place] = static_cast<char>(code);
      ASSERT_EQ(Json::parse(Json(text).dump()).string(), text);
    }
  }
}

TEST(Properties, TextInATemplateStaysText) {
  const Json http = Json::parse(
      R"({"url": "https://pay.example/o/${args.x}/refunds", "json": {"x": "${args.x}", "y": "<${args.x}>"}})");
  const RequestTemplate request(Field(http), ".");
  EXPECT_TRUE(rc::check([&] {
    const std::string text = "t" + any_text();
    const HttpRequest made = request.render({.arguments = Json::object({{"x", text}}), .key = "KEY"});
    RC_ASSERT(Json::parse(*made.body) == Json::object({{"x", text}, {"y", "<" + text + ">"}}));
    RC_ASSERT(std::count(made.url.begin(), made.url.end(), '/') == 5 &&
              made.url.find_first_of("?# ") == std::string::npos);
  }));
}

TEST(Json, KeepsDigitsAndRefusesWhatTheParserLetsThrough) {
  const std::string exact = "[19.99,1e400,123456789012345678901234567890,-0.10]";
  EXPECT_EQ(Json::parse("\xEF\xBB\xBF" + exact + "\r\n").dump(), exact);
  for (const char* bad : {"{} x", R"({"a":1,"a":2})", "[1", "\"\xff\"", "1e9999999999", ""})
    EXPECT_THROW((void)Json::parse(bad), Error) << bad;
}

TEST(Times, AreReadAsPeopleTypeThem) {
  const Duration now = *parse_time("2026-03-02T10:15:07.250Z");
  EXPECT_EQ(format_time(parse_moment("2026-03-02", now)), "2026-03-02T00:00:00.000Z");
  EXPECT_EQ(format_time(parse_moment("2026-03-02 10:15:07+05:30", now)), "2026-03-02T04:45:07.000Z");
  EXPECT_EQ(format_time(parse_moment("24h", now)), "2026-03-01T10:15:07.250Z");
  for (const char* bad : {"2026-02-30", "01/02/2026", "24"}) EXPECT_THROW((void)parse_moment(bad, now), Error) << bad;
}

TEST(Templates, LeaveNullsOutNestFormsAndKeepArgumentsOutOfTheHost) {
  const Json http = Json::parse(
      R"({"url": "http://x.example/", "form": {"a": {"b": "${args.n}", "c": "${args.none}"}, "d": ["$${x}"]}})");
  EXPECT_EQ(RequestTemplate(Field(http), ".").render({.arguments = Json::parse(R"({"n": 1.50})")}).body,
            "a%5Bb%5D=1.50&d%5B0%5D=%24%7Bx%7D");
  for (const char* url : {"https://${args.host}/x", "https://x.example${args.rest}", "${args.url}",
                          "${env.BASE}${args.rest}", "file:///etc"}) {
    EXPECT_THROW(UrlTemplate{Field{Json(url)}}, Error) << url;
  }
}

TEST(Yaml, AStrayCommaIsRefused) {
  for (const char* text : {",", "{\"store\": \"a\"},", "  store: a\n, more"})
    EXPECT_THROW((void)Document::parse("file", text), Error) << text;
}

TEST(Yaml, OnlyJsonSpellingsHaveTypesAndKeysAreUnique) {
  EXPECT_EQ(Document::parse("f",
                            "\xEF\xBB\xBF"
                            "a: NO\r\nb: 010\r\nc: 1.50\r\nd: '7'\r\n")
                .root.dump(),
            R"({"a":"NO","b":"010","c":1.50,"d":"7"})");
  EXPECT_THROW((void)Document::parse("f", "a: 1\na: 2"), Error);
}

TEST(Csv, AFormulaStaysText) {
  EXPECT_EQ(csv_cell("=1+1"), "'=1+1");
  EXPECT_EQ(csv_cell(R"( @a,"b")"), R"("' @a,""b""")");
}

}  // namespace
}  // namespace opledger
