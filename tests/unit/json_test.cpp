#include "common/json/json.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "common/base/time.hpp"
#include "common/json_output/output.hpp"
#include "common/json_repair/repair.hpp"

namespace rh {
namespace {

using namespace std::chrono_literals;

std::string random_bytes(std::mt19937& random, std::size_t longest) {
  std::string bytes(random() % longest, '\0');
  for (char& c : bytes) c = static_cast<char>(random());
  return bytes;
}

json::Value random_value(std::mt19937& random, int depth) {
  json::Value container = random() % 2 == 0 ? json::Value(json::Array{}) : json::Object{};
  for (auto n = random() % 5; n > 0; --n) {
    const std::array<json::Value, 6> choices{
        nullptr,
        random() % 2 == 0,
        static_cast<int>(random()),
        static_cast<double>(random()) / 7,
        text::repair_utf8(text::replace_all(random_bytes(random, 12), std::string(1, '\0'), "")),
        depth > 0 ? random_value(random, depth - 1) : json::Value()};
    const json::Value& pick = choices.at(random() % choices.size());
    container.is_array() ? container.push(pick) : container.set(std::to_string(random()), pick);
  }
  return container;
}

TEST(Json, WhatIsWrittenReadsBackTheSame) {
  std::mt19937 random(1);
  for (int i = 0; i < 500; ++i) {
    const json::Value value = random_value(random, 3);
    ASSERT_TRUE(json::parse(value.dump()).or_throw() == value) << value.dump();
    ASSERT_TRUE(json::parse_lenient(pretty(value)).or_throw() == value) << pretty(value);
  }
}

TEST(Json, StrictParsingRefusesAmbiguousText) {
  for (const char* bad : {R"({"a":1,"a":2})", "{\"a\":\"\xff\"}", "{}\xff", "{} x", "42", "",
                          "{\"a\":\"\n\"}", "[\"\\q\"]", "[\"\\"}) {
    EXPECT_FALSE(json::parse(bad)) << bad;
  }
  for (const char* repairable : {R"({"role":"x","role\u0000z":"admin"})", R"({"role":"x","a":"\ud83d"})",
                                 R"({"role":"x","a":"\ude00 "})"}) {
    EXPECT_FALSE(json::parse(repairable)) << repairable;
    EXPECT_EQ(json::parse_with_any_escapes(repairable).or_throw()["role"].text(), "x");
  }
  EXPECT_EQ(json::parse(R"(["\\u0000"])").or_throw().items()[0].text(), R"(\u0000)");
  EXPECT_TRUE(json::parse(json::Value(json::Array{std::string(1, '\0')}).dump()));
}

TEST(Json, LenientParsingKeepsTheDocumentForAnyBytesInAString) {
  std::mt19937 random(2);
  for (int i = 0; i < 2000; ++i) {
    std::string bytes = random_bytes(random, 20);
    std::erase(bytes, '"');
    const auto parsed = json::parse_lenient("\xEF\xBB\xBF{\"a\":\"" + bytes + " \",\"b\":1,\"b\":2}");
    ASSERT_TRUE(parsed) << text::hex(bytes);
    ASSERT_EQ((*parsed)["b"].integer(), 2);
  }
  EXPECT_EQ(json::parse_lenient("{\"a\":\"caf\xE9\"}").or_throw()["a"].text(), "caf\uFFFD");
  EXPECT_EQ(json::parse_lenient(R"({"a":"\ud83d \ud83d\ude00"})").or_throw()["a"].text(), "\uFFFD 😀");
}

TEST(Json, LimitsHoldAtTheirEdge) {
  EXPECT_TRUE(json::parse(std::string(64, '[') + std::string(64, ']')));
  EXPECT_EQ(json::parse(std::string(200000, '[')).error().kind, ErrorKind::limit);
  EXPECT_TRUE(json::parse("[1,2]", {.values = 3}));
  EXPECT_EQ(json::parse("[1,2,3]", {.values = 3}).error().kind, ErrorKind::limit);
  EXPECT_EQ(json::Value(json::Array{std::nan(""), 1.0}).dump(), "[null,1]");
}

TEST(Text, PrintableLeavesNoControlOrBidiMark) {
  EXPECT_EQ(text::printable("a\x1b[2J\r\n\u009b\u202E\u202C\u2066\u2069\u200B\U000E0041é"),
            "a\uFFFD[2J  \uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFDé");
  EXPECT_EQ(text::printable("abcdé", 5), "abcdé");
  EXPECT_EQ(text::printable("abcdef", 5), "abcd…");
}

TEST(Text, UrlSecretsAreMasked) {
  EXPECT_EQ(text::mask_url_secrets("get https://u:p@ss@h/a?sig=s&tok now"),
            "get https://***@h/a?sig=***&*** now");
  EXPECT_EQ(text::mask_url_secrets("smb://u:p/w@h/a"), "smb://***@h/a");
  EXPECT_EQ(text::mask_url_secrets("https://h/a@b.iso"), "https://h/a@b.iso");
}

TEST(Time, ZonesAndImpossibleDates) {
  EXPECT_EQ(format_time(parse_time("2024-03-01T10:00:00-0500").value().time), "2024-03-01T15:00:00Z");
  EXPECT_EQ(format_time(parse_time("2024-03-01T10:00:00.123456+05:30").value().time), "2024-03-01T04:30:00Z");
  EXPECT_TRUE(parse_time("2024-03-01 10:00:00").value().zone_assumed);
  for (const char* bad : {"0000-00-00T00:00:00Z", "2023-02-29T00:00:00Z", "2024-03-01T10:00:00Zx", ""}) {
    EXPECT_FALSE(parse_time(bad)) << bad;
  }
}

TEST(Time, Durations) {
  EXPECT_EQ(parse_duration("1h 30M"), 90min);
  EXPECT_EQ(parse_duration("0.5s"), 500ms);
  EXPECT_EQ(format_duration(90min), "1h30m");
  for (const char* bad : {"20", "", "-1s", "s", "1x", "nans", "infs", "99999999999999999999d"}) {
    EXPECT_FALSE(parse_duration(bad)) << bad;
  }
}

}  // namespace
}  // namespace rh
