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
};
BOOST_DESCRIBE_STRUCT(Problem, (), (component, health, detail, part, ignored))

struct HealthReport {
  static constexpr std::string_view kName = "health";
  static constexpr Source kSource = Source::redfish_or_ipmi;
  using Filters = NoFilters;

  std::vector<Problem> problems;  // the worst first, and those that are ignored last
  Text power_state;
  Notes notes;
  Health overall = Health::unknown;  // the worst problem that is not ignored
};
RH_FIELDS(HealthReport, overall, problems, power_state, notes)

// One for each problem, and one for a machine that has none.
struct HealthRow {
  Health overall;
  Text power_state;
  std::optional<HealthPart> part;
  Text component;
  std::optional<Health> health;
  std::string detail;
  Sparse<bool> ignored;
};
RH_FIELDS(HealthRow, overall, power_state, part, component, health, detail, ignored)

inline std::vector<HealthRow> health_rows(const HealthReport& report) {
  std::vector<HealthRow> rows;
  rows.reserve(report.problems.size());
  for (const Problem& one : report.problems)
    rows.push_back(
        {report.overall, report.power_state, one.part, one.component, one.health, one.detail, one.ignored});
  return rows.empty() ? std::vector<HealthRow>{{report.overall, report.power_state}} : rows;
}

inline Cell problem_cell(const HealthRow& row) {
  if (!row.health) return {};
  const std::string words = row.component.value_or("") + (row.detail.empty() ? "" : ": " + row.detail);
  if (row.ignored) return {fmt::format("{} ({}, ignored)", words, name_of(*row.health)), Colour::dim};
  return {row.health == row.overall ? words : fmt::format("{} ({})", words, name_of(*row.health))};
}

inline void add_metrics(Metrics& out, const HealthReport& report) {
  for (const Health state : values_of<Health>()) {
    out.add("health", "1 for the machine's overall health, 0 for the other three.",
            {{"health", std::string(name_of(state))}}, state == report.overall);
  }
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
  read.tool = {"get_health", "Health",
               "Whether machines are healthy and, if not, which part is at fault and why. Start here for "
               "any question about faults, on one machine or the whole fleet: it gives the counts, then "
               "the worst first. Unknown means that a part could not be read.",
               json::key<&HealthReport::overall>};
  read.rows<R>(health_rows, {.is_verdict = true},
               {column<&R::overall>("HEALTH"), column<&R::power_state>("POWER"), column<&R::part>(),
                column<&R::component>("PROBLEM", problem_cell), column<&R::health>(), column<&R::detail>(),
                column<&R::ignored>()},
               [](const R& row) { return row.overall; });
}

}  // namespace rh::readings
