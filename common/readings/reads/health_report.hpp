#pragma once

#include "common/readings/read.hpp"

namespace rh::readings {

struct Problem {
  HealthPart part = HealthPart::system;
  std::string component;            // "PSU 2"
  Health health = Health::unknown;  // Unknown: it could not be read
  std::string detail;               // "input lost"
  Sparse<bool> ignored;             // the target's `ignore:` names its part, or acknowledges it
  // The other parts that went unread with it, which `ignore:` must name too. Not in the JSON.
  std::vector<HealthPart> also_hides;
  Text serial, part_number, location;  // of the part to replace
  std::optional<Time> since;           // by the BMC's own clock
  // What `id` is made from: words for this part and this fault, in which no reading or severity stands. Where
  // a driver leaves it empty, `component` serves. Not in the JSON.
  std::string origin;
  std::string id;
  Sparse<Text> reason;  // of its acknowledgement, like the next
  SparseOptional<Time> until;
};
BOOST_DESCRIBE_STRUCT(Problem, (),
                      (component, health, detail, part, ignored, id, serial, part_number, location, since,
                       reason, until))

struct HealthReport {
  static constexpr std::string_view kName = "health";
  static constexpr Source kSource = Source::redfish_or_ipmi;
  struct Filters {
    static constexpr bool kOnlyHide = true;
    bool problems = false;  // it hides whole machines, so the front ends apply it
  };

  std::vector<Problem> problems;  // the worst first, and those that are ignored last
  Text power_state;
  Notes notes;
  Health overall = Health::unknown;  // the worst problem that is not ignored
  Sparse<bool> limited;              // it came over IPMI, which sees less
};
RH_FIELDS(HealthReport, overall, problems, power_state, limited, notes)
RH_FIELDS(HealthReport::Filters, problems)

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
  Text reason;
  std::optional<Time> until;
};
RH_FIELDS(HealthRow, overall, power_state, part, component, health, detail, ignored, limited, id, serial,
          part_number, location, since, reason, until)

inline std::vector<HealthRow> health_rows(const HealthReport& report) {
  std::vector<HealthRow> rows;
  rows.reserve(report.problems.size());
  for (const Problem& one : report.problems) {
    rows.push_back({report.overall, report.power_state, one.part, one.component, one.health, one.detail,
                    one.ignored, report.limited, one.id, one.serial, one.part_number, one.location, one.since,
                    one.reason, one.until});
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
  if (row.until) {
    return {fmt::format("{} ({}, ignored until {}: {})", words, name_of(*row.health), format_time(*row.until),
                        row.reason.value_or("")),
            Colour::dim};
  }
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
    if (one.until) {
      out.add("health_acknowledged_until_timestamp_seconds",
              "When the acknowledgement of a problem runs out.",
              labels<&Problem::id, &Problem::part, &Problem::component, &Problem::serial>(one),
              static_cast<double>(one.until->time_since_epoch().count()));
    }
  }
}

// Each machine is counted once.
struct HealthCounts {
  std::map<Health, std::size_t> by_health;
  std::size_t acknowledged = 0;  // OK, but for a problem that is
  std::size_t unreachable = 0, unread = 0;

  explicit HealthCounts(const std::vector<Outcome>& outcomes) {
    for (const Outcome& outcome : outcomes) {
      if (outcome.failure) {
        ++(outcome.failure == ErrorKind::unreachable || outcome.failure == ErrorKind::timeout ? unreachable
                                                                                              : unread);
        continue;
      }
      const auto report = json::decode<HealthReport>(*outcome.data);
      const bool has_one =
          std::ranges::any_of(report.problems, [](const Problem& one) { return one.until.has_value(); });
      ++(report.overall == Health::ok && has_one ? acknowledged : by_health[report.overall]);
    }
  }

  [[nodiscard]] std::size_t of(Health health) const {
    return by_health.contains(health) ? by_health.at(health) : 0;
  }

  [[nodiscard]] std::string text() const {
    Words words{fmt::format("{} OK", of(Health::ok))};
    const auto add = [&](std::size_t count, std::string_view word) {
      if (count > 0) words.push_back(fmt::format("{} {}", count, word));
    };
    for (const Health health : {Health::critical, Health::warning, Health::unknown})
      add(of(health), name_of(health));
    add(acknowledged, "acknowledged");
    add(unreachable, "unreachable");
    add(unread, "not read");
    return text::join(words);
  }
};

inline void declare(Declaration<HealthReport>& read) {
  using R = HealthRow;
  read.place = 30;
  read.summary = "Show what is wrong, and why; exit 1 unless all is OK";
  read.examples = {"health", "health --problems", "health 'db-*' '&tag:prod' '!db-03' --json"};
  read.filters = {filter<&HealthReport::Filters::problems>("show only the machines that are not OK",
                                                           "Only machines that are not OK.")};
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
      column<&R::since>("SINCE").verbose().added(), column<&R::limited>().added(),
      column<&R::reason>().added(), column<&R::until>().added()};
  // clang-format on
  read.rows<R>(health_rows, {.is_verdict = true}, columns, [](const R& row) { return row.overall; });
  read.layout.total = [](const std::vector<Outcome>& outcomes) { return HealthCounts(outcomes).text(); };
}

}  // namespace rh::readings
