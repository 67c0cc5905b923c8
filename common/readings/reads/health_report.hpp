#pragma once

#include "common/readings/read.hpp"

namespace rh::readings {

struct Problem {
  HealthPart part = HealthPart::system;
  std::string component;            // "PSU 2"
  Health health = Health::unknown;  // Unknown: it could not be read
  std::string detail;               // "input lost"
  Sparse<bool> ignored;             // the target's `ignore:` names its part
  // The other parts that went unread with it, which `ignore:` must name too. Not in the JSON.
  std::vector<HealthPart> also_hides;
  Text serial, part_number, location;  // of the part to replace
  std::optional<Time> since;           // by the BMC's own clock
  // What `id` is made from: words for this part and this fault, in which no reading or severity stands. Where
  // a driver leaves it empty, `component` serves. Not in the JSON.
  std::string origin;
  std::string id;
};
BOOST_DESCRIBE_STRUCT(Problem, (),
                      (component, health, detail, part, ignored, id, serial, part_number, location, since))

struct HealthReport {
  static constexpr std::string_view kName = "health";
  static constexpr Source kSource = Source::redfish_or_ipmi;
  using Filters = NoFilters;

  std::vector<Problem> problems;  // the worst first, and those that are ignored last
  Text power_state;
  Notes notes;
  Health overall = Health::unknown;  // the worst problem that is not ignored
  Sparse<bool> limited;              // it came over IPMI, which sees less
};
RH_FIELDS(HealthReport, overall, problems, power_state, limited, notes)

// One for each problem, and one for a machine that has none.
struct HealthRow {
  Health overall;
  Text power_state;
  std::optional<HealthPart> part;
  Text component;
  std::optional<Health> health;
  std::string detail;
  Sparse<bool> ignored, limited;
  Text id, serial, part_number, location;
  std::optional<Time> since;
};
RH_FIELDS(HealthRow, overall, power_state, part, component, health, detail, ignored, limited, id, serial,
          part_number, location, since)

inline std::vector<HealthRow> health_rows(const HealthReport& report) {
  std::vector<HealthRow> rows;
  rows.reserve(report.problems.size());
  for (const Problem& one : report.problems) {
    rows.push_back({report.overall, report.power_state, one.part, one.component, one.health, one.detail,
                    one.ignored, report.limited, one.id, one.serial, one.part_number, one.location,
                    one.since});
  }
  if (rows.empty())
    rows.push_back({.overall = report.overall, .power_state = report.power_state, .limited = report.limited});
  return rows;
}

inline Cell problem_cell(const HealthRow& row) {
  if (!row.health) return {row.limited ? "none seen over IPMI, which sees less" : "", Colour::dim};
  std::string words = row.component.value_or("") + (row.detail.empty() ? "" : ": " + row.detail);
  Words marks;
  if (row.location && !text::icontains(words, *row.location)) marks.push_back("at " + *row.location);
  if (row.serial && !text::icontains(words, *row.serial)) marks.push_back("serial " + *row.serial);
  if (row.part_number) marks.push_back("part " + *row.part_number);
  if (row.limited) marks.emplace_back("over IPMI, which sees less");
  if (!marks.empty()) words += fmt::format(" [{}]", text::join(marks));
  if (row.ignored) return {fmt::format("{} ({}, ignored)", words, name_of(*row.health)), Colour::dim};
  return {row.health == row.overall ? words : fmt::format("{} ({})", words, name_of(*row.health))};
}

inline void add_metrics(Metrics& out, const HealthReport& report) {
  for (const Health state : values_of<Health>()) {
    out.add("health", "1 for the machine's overall health, 0 for the other three.",
            {{"health", std::string(name_of(state))}}, state == report.overall);
  }
  out.add("health_limited", "Whether the health came over IPMI, which sees less than Redfish.", {},
          static_cast<bool>(report.limited));
  for (const Problem& one : report.problems) {
    out.add("health_problem", "A part that is not OK.",
            out.part(labels<&Problem::part, &Problem::component, &Problem::health, &Problem::ignored>(one)),
            1);
  }
}

inline void declare(Declaration<HealthReport>& read) {
  using R = HealthRow;
  read.place = 30;
  read.summary = "Show what is wrong, and why; exit 1 unless all is OK";
  read.examples = {"health", "health tag:prod 'db-[01-12]' --json"};
  read.tool = {
      "get_health", "Health",
      "Whether machines are healthy and, if not, which part is at fault and why, with its serial. "
      "Start here for any question about faults in the fleet. Unknown means that a part could not be read.",
      json::key<&HealthReport::overall>};
  // clang-format off
  const std::vector columns{
      column<&R::overall>("HEALTH"), column<&R::power_state>("POWER"), column<&R::part>(),
      column<&R::id>("ID").verbose().added(), column<&R::component>("PROBLEM", problem_cell),
      column<&R::health>(), column<&R::detail>(), column<&R::ignored>(), column<&R::serial>().added(),
      column<&R::part_number>().added(), column<&R::location>().added(),
      column<&R::since>("SINCE").verbose().added(), column<&R::limited>().added()};
  // clang-format on
  read.rows<R>(health_rows, {.is_verdict = true}, columns, [](const R& row) { return row.overall; });
}

}  // namespace rh::readings
