// What is derived from a struct: its JSON, its schema and its default table.
#include "common/readings/readings.hpp"

#include <gtest/gtest.h>

#include <random>

namespace rh::readings {
namespace {

struct Widget {
  Text part_number;
  Health health = Health::unknown;
  Count size;
  Sparse<bool> spare;
};
RH_FIELDS(Widget, part_number, health, size, spare)

struct Widgets {
  std::vector<Widget> widgets;
  Notes notes;
};
RH_FIELDS(Widgets, widgets, notes)

TEST(Fields, WhatIsUnknownIsNullAndWhatIsSparseIsLeftOut) {
  EXPECT_EQ(json::encode(Widgets{{{}, {"P1", Health::ok, 4, true}}}).dump(),
            R"({"widgets":[{"part_number":null,"health":"Unknown","size":null},)"
            R"({"part_number":"P1","health":"OK","size":4,"spare":true}]})");
}

TEST(Fields, NothingIsCoercedAndTheErrorNamesTheField) {
  for (const auto& [text, field] :
       std::map<std::string, std::string>{{R"({"health":"OK","size":"4"})", "size"},
                                          {R"({"health":"OK","size":4.5})", "size"},
                                          {R"({"health":"OK","part_number":7})", "part_number"},
                                          {R"({"health":"OK","spare":"true"})", "spare"},
                                          {R"({"health":"fine"})", "health"},
                                          {R"({"size":4})", "health"},
                                          {"[]", "the message"}}) {
    const auto widget = json::parse_as<Widget>(text);
    ASSERT_FALSE(widget) << text;
    EXPECT_TRUE(widget.error().cause.starts_with(field + " must be ")) << widget.error().cause;
  }
  EXPECT_FALSE(json::parse_as<std::vector<std::uint32_t>>("[-1]"));
  EXPECT_FALSE(json::parse_as<std::vector<std::int64_t>>("[null]"));
  EXPECT_TRUE(json::parse_as<Widget>(R"({"health":"ok","later":[1]})"));
}

TEST(Fields, AnErrorKeepsItsPartsAndOneWithOnlyAMessageIsUnderstood) {
  const Error sent = error(ErrorKind::refused, "a; b").advise(Remedy::by_caller, "c; d");
  const auto got = json::decode<Error>(json::encode(sent));
  EXPECT_EQ(std::tie(got.kind, got.cause, got.advice, got.remedy),
            std::tie(sent.kind, sent.cause, sent.advice, sent.remedy));
  EXPECT_EQ(json::decode<Error>(json::Object{{"kind", "auth"}, {"message", "a\x1b; b"}}).message(),
            "a\uFFFD; b");
}

TEST(Fields, EveryTimeThatABmcCanGiveSurvivesItsJson) {
  std::mt19937 random(6);
  int parsed = 0;
  for (int i = 0; i < 2000; ++i) {
    const auto year = std::array{0UL, 9999UL, random() % 10000}.at(random() % 3);
    const std::string text =
        fmt::format("{:04}-{}T{:02}:00:00{}12:00", year, random() % 2 == 0 ? "01-01" : "12-31", random() % 24,
                    random() % 2 == 0 ? '+' : '-');
    const auto time = parse_time(text);
    if (!time) continue;
    ++parsed;
    ASSERT_EQ(json::decode<Event>(json::encode(Event{.time = time->time})).time, time->time) << text;
  }
  EXPECT_GT(parsed, 1000);
}

TEST(Reads, WithNoColumnsDeclaredEachFieldIsOne) {
  Declaration<Widgets> read;
  read.rows<Widget>(&Widgets::widgets);
  std::vector<std::string> shown;
  const Line line = read.layout.lines(json::encode(Widgets{{{"P1", Health::critical}}})).at(0);
  for (std::size_t i = 0; i < read.layout.columns.size(); ++i) {
    const Column& column = read.layout.columns[i];
    shown.push_back(
        text::join({column.name, column.title, line.values.at(i).dump(), line.cells.at(i).text}, "|"));
  }
  EXPECT_EQ(shown, (Words{R"(part_number|PART NUMBER|"P1"|P1)", R"(health|HEALTH|"Critical"|Critical)",
                          "size|SIZE|null|-", "spare|SPARE|null|-"}));
  EXPECT_EQ(line.cells.at(1).colour, Colour::red);
}

TEST(Reads, EachHasItsOwnNameAndPlaceAndGivesUpOnlyColumnsThatItHas) {
  std::set<std::string_view> names;
  std::set<int> places;
  for (const Read& read : all_reads()) {
    EXPECT_TRUE(names.insert(read.name).second && places.insert(read.place).second) << read.name;
    EXPECT_EQ(read.layout.columns.empty(), read.name == Report::kName) << read.name;  // its parts have theirs
    for (const std::string_view title : read.layout.style.dropped_if_narrow)
      EXPECT_EQ(std::ranges::count(read.layout.columns, title, &Column::title), 1)
          << read.name << " " << title;
  }
}

}  // namespace
}  // namespace rh::readings
