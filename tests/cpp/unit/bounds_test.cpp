// What keeps large or odd input cheap, and secrets out of the record.

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <utf8proc.h>

#include "base/text.hpp"
#include "http/client.hpp"
#include "io/wait.hpp"
#include "json/text.hpp"
#include "model/strict.hpp"
#include "schema/schema.hpp"
#include "secrets.hpp"

namespace opledger {
namespace {

std::string rows(int count) {
  std::string text = "[";
  for (int i = 0; i < count; ++i)
    append(text, i == 0 ? "" : ", ", R"({"id": )", i, R"(, "name": "a\"]\u00e9", "tags": [1.50, null, {}]})");
  return text + "]";
}

TEST(LargeJson, ReadsEditsAndWritesAsSmallJsonDoes) {
  const Json large = Json::parse(concat(R"({"rows": )", rows(2000), R"(, "last": true})"));
  Json::Array small;
  for (int i = 0; i < 2000; ++i) {
    small.push_back(Json::parse(rows(1)).items()[0]);
    small.back().set("id", i);
  }
  EXPECT_EQ(large.dump(), Json::object({{"rows", small}, {"last", true}}).dump());
  EXPECT_TRUE(large["rows"] == Json(small));
  EXPECT_EQ(large.at("/rows/1999/tags/0").digits(), "1.50");

  Json edited = large;
  edited.find("rows")->edit_items()[7].set("name", "b");
  EXPECT_EQ(edited.at("/rows/7/name").string(), "b");
  EXPECT_EQ(large.at("/rows/7/name").string(), "a\"]é");
}

TEST(LargeJson, IsRefusedForTheSameFaults) {
  for (const std::string end : {R"({"a": 1, "\u0061": 2}])", "1,]", "1] x", "1", "1e9999999999]"}) {
    EXPECT_FALSE(try_parse_json(concat('[', rows(2000), ',', end))) << end;
  }
  EXPECT_FALSE(try_parse_json(concat(std::string(65, '['), rows(2000), std::string(65, ']'))));
}

TEST(CutJson, KeepsOnlyWholeValues) {
  const std::string text =
      R"({"id": "re_1", "n": 125, "in": {"state": "done", "list": [1, {"a": 2}], "more": "text"}})";
  const Json whole = Json::parse(text);
  for (std::size_t length = 0; length <= text.size(); ++length) {
    const Json start = parse_json_start(text.substr(0, length)).value;
    for (const char* place : {"/id", "/n", "/in/state", "/in/list", "/in/more"}) {
      EXPECT_TRUE(start.at(place).is_null() || start.at(place) == whole.at(place)) << start.dump();
    }
  }
  EXPECT_EQ(parse_json_start(text.substr(0, text.find("2}"))).value.dump(),
            R"({"id":"re_1","n":125,"in":{"state":"done"}})");
}

// Stored intents were digested from what utf8proc_map gives.
TEST(Nfc, AgreesWithUtf8proc) {
  EXPECT_TRUE(rc::check([] {
    std::string text;
    for (const char* piece : *rc::gen::container<std::vector<const char*>>(
             rc::gen::element("e", "a", "\u0301", "\u0323", "\u0327", "\u0344", "\u1e69", "\u212b", "\u1100", "\u1161",
                              "\u11a8", "\uac01", "\u0f73", "\u0958", "\u1f82", "\U0001d160")))
      text += piece;
    const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> wanted(
        utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), &std::free);
    RC_ASSERT(unicode_nfc(text) == reinterpret_cast<const char*>(wanted.get()));
  }));
}

TEST(SchemaBudget, CountsBytesAndNotOnlySteps) {
  const Json numbers(Json::Array(30'000, 7)), text(std::string(500'000, 'a'));
  const auto many = [](std::string_view part) {
    return Json::object({{"allOf", Json::Array(1000, Json::parse(part))}});
  };
  for (const auto& [part, value] : {std::pair(R"({"not": {"const": []}})", numbers),
                                    {R"({"pattern": "a{900}"})", text},
                                    {R"({"maxLength": 999999})", text}}) {
    const Json schema = many(part);
    EXPECT_THROW((void)Schema(Field(schema)).validate(value), Error) << part;
  }
  const Json usual = Json::parse(R"({"items": {"anyOf": [{"type": "string"}, {"enum": [6, 7]}]}})");
  EXPECT_FALSE(Schema(Field(usual)).validate(numbers));
}

// Each of these would take hours, or all memory, if its cost multiplied.
TEST(SchemaBudget, LongNamesAndSharedReferencesDoNotMultiply) {
  const std::string name(400'000, 'n');
  const Json under_a_long_name =
      Json::object({{"properties", Json::object({{name, Json::object({{"allOf", Json::Array(100'000, true)}})}})}});
  EXPECT_FALSE(Schema(Field(under_a_long_name)).validate(Json::object()));

  const Json always_missing =
      Json::object({{"items", Json::object({{"not", Json::object({{"required", Json::array({name})}})}})}});
  EXPECT_THROW((void)Schema(Field(always_missing)).validate(Json::Array(300'000, Json::object())), Error);

  Json shared = Json::parse(
      R"({"type": "object", "properties": {"a": {"$ref": "#/$defs/0"}}, "$defs": {"9": {"type": "null"}}})");
  for (int level = 0; level < 9; ++level) {
    const Json next = Json::object({{"$ref", concat("#/$defs/", level + 1)}});
    shared.find("$defs")->set(std::to_string(level), Json::object({{"allOf", Json::Array(40, next)}}));
  }
  EXPECT_TRUE(Schema(Field(shared)).default_of("a").is_null());
  EXPECT_FALSE(make_strict(shared, Dialect::anthropic, "").is_strict);
}

TEST(Printable, EscapesWhatMovesOrReordersText) {
  EXPECT_EQ(printable("a\x1b[2J\xe2\x80\xae\u0085\n退", "\n"),
            "a\\u001b[2J\\u202e\\u0085\n退");  // NOLINT(misc-misleading-bidirectional)
}

TEST(Secrets, AreStruckOutInEveryEncoding) {
  Secrets secrets;
  secrets.add("Zq/9+ä \"SECRET%2F=");
  for (const char* form : {"Zq/9+ä \"SECRET%2F=", "Zq%2F9%2B%C3%A4%20%22SECRET%252F%3D",
                           "Zq/9%2b%c3%a4+%22SECRET%252F=", R"(Zq\/9\u002b\u00e4 \"SECRET%2F=)",
                           R"(Zq\\/9+ä \\\"SECRET%2F\\u003d)", "Zq%252F9%252Bä \"SECRET%2F%253D"}) {
    EXPECT_EQ(secrets.struck_out(concat("<", form, ">")), "<[secret]>");
  }
  for (const std::string user : {"a:", "ab:", "abc:"}) {
    EXPECT_LT(secrets.struck_out(base64_encoded(user + "Zq/9+ä \"SECRET%2F=")).size(), 20) << user;
  }
  EXPECT_EQ(secrets.struck_out("100% \\ Zq/9"), "100% \\ Zq/9");
}

TEST(Secrets, AreStruckOutOfIdsNamesAndNumbersAndFoundInsideBasic) {
  Secrets secrets;
  secrets.add_authorization("Basic " + base64_encoded("user:123456789"));
  Verdict verdict = Verdict::succeeded("id_123456789", Json::parse(R"({"123456789": [123456789]})"));
  secrets.strike_out(verdict);
  EXPECT_EQ(verdict.outcome_id, "id_[secret]");
  EXPECT_EQ(verdict.result.dump(), R"({"[secret]":["[secret]"]})");
}

TEST(Secrets, WhatMayBePublicStaysInIdsAndPlainNamesAreNoSecrets) {
  Secrets secrets;
  secrets.add("acme-prod-1", true);
  Verdict verdict = Verdict::succeeded("acme-prod-1-job7", "in acme-prod-1");
  secrets.strike_out(verdict);
  EXPECT_EQ(verdict.outcome_id + verdict.result.dump(), R"(acme-prod-1-job7"in [secret]")");
  for (const char* name : {"X-Api-Key", "env.AWS_SECRET_ACCESS_KEY", "accessToken", "GITHUB_PAT"})
    EXPECT_TRUE(names_a_secret(name)) << name;
  for (const char* name : {"author", "sort_key", "SSH_KEY_PATH", "token_url", "HOME"})
    EXPECT_FALSE(names_a_secret(name)) << name;
}

TEST(Budget, OneHolderCannotUseItUpAndRequestsLeaveRoomForReplies) {
  using Use = Budget::Use;
  const Budget budget(400);
  auto first = budget.ask("a", 100, Use::request);
  const auto second = budget.ask("a", 1, Use::request);
  EXPECT_FALSE(second->is_granted());
  const std::vector others{budget.ask("b", 100, Use::request), budget.ask("c", 100, Use::request)};
  const auto last = budget.ask("d", 50, Use::request);
  EXPECT_FALSE(last->is_granted());
  EXPECT_TRUE(budget.ask("provider", 100, Use::reply)->is_granted());
  first.reset();
  EXPECT_TRUE(second->is_granted() && last->is_granted());
}

TEST(Budget, AShareThatMovesToItsTenantMakesRoomForTheTokensNext) {
  const Budget budget(400);
  std::vector<std::shared_ptr<Budget::Share>> shares;
  for (const bool fits : {true, true, false}) {
    const auto share = shares.emplace_back(budget.ask("token", 100, Budget::Use::request));
    ASSERT_TRUE(share->is_granted());
    EXPECT_EQ(share->move_to("tenant"), fits);
  }
  EXPECT_TRUE(shares.back()->move_to("another tenant"));
}

Task<> throwing() {
  throw std::out_of_range("a bug");
  co_return;
}

TEST(Loop, AnExceptionEndsOnlyItsOwnWork) {
  IoLoop loop;
  Scope scope;
  scope.spawn(throwing());
  loop.post([] { throw std::out_of_range("a bug"); });
  bool has_gone_on = false;
  loop.after(0ms, [] { throw std::out_of_range("a bug"); });
  loop.after(0ms, [&] { has_gone_on = true; });
  wait(loop, loop.sleep(1ms));
  EXPECT_TRUE(has_gone_on);
}

}  // namespace
}  // namespace opledger
