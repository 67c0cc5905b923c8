#pragma once

#include "common/readings/read.hpp"

namespace rh::readings {

struct Event {
  std::string id;
  std::optional<Time> time;
  Health severity = Health::unknown;
  std::string message;
  std::string source;     // the log: "Sel", "IML"
  Sparse<Text> raw_time;  // what the BMC gave, where that is no usable time or names no zone
  Sparse<bool> zone_assumed, repaired;
};
RH_FIELDS(Event, id, time, severity, message, source, raw_time, zone_assumed, repaired)

// A driver gives the events unfiltered, and may stop once it has the newest `count` that these admit.
struct EventFilters {
  static constexpr std::size_t kUsual = 30, kMost = 100'000;
  std::size_t count = kUsual;
  std::optional<Health> min;
  std::optional<Time> since;
  bool all_logs = false;

  void vet() const {
    if (count < 1 || count > kMost)
      fail(ErrorKind::usage, "the number of events must be from 1 to {}", kMost);
  }
  [[nodiscard]] bool admits(const Event& event) const {
    const bool severe =
        !min || *min == Health::ok || (event.severity >= *min && event.severity != Health::unknown);
    return severe && (!since || (event.time && *event.time >= *since));
  }
  // As it is, or if it had the severity or the time that it lacks.
  [[nodiscard]] bool might_admit(const Event& event) const {
    return admits({.time = event.time ? event.time : since,
                   .severity = event.severity == Health::unknown ? Health::critical : event.severity});
  }
};
RH_FIELDS(EventFilters, count, min, since, all_logs)

struct Events {
  static constexpr std::string_view kName = "events";
  static constexpr Source kSource = Source::redfish_or_ipmi;
  using Filters = EventFilters;

  std::vector<Event> events;  // newest first
  Words logs;                 // those that were read
  // How many entries a filter hid that it might have shown, had they a severity or a time.
  std::size_t hidden_no_severity = 0, hidden_no_time = 0;
  Notes notes;

  void keep(const Filters& filters) {
    for (Event& event : std::exchange(events, {})) {
      if (events.size() == filters.count) break;
      if (filters.admits(event)) {
        events.push_back(std::move(event));
        continue;
      }
      const bool no_severity = filters.min > Health::ok && event.severity == Health::unknown;
      if (filters.might_admit(event)) ++(no_severity ? hidden_no_severity : hidden_no_time);
    }
  }
};
RH_FIELDS(Events, events, logs, hidden_no_severity, hidden_no_time, notes)

inline void add_metrics(Metrics& out, const Events& found) {
  for (const Health severity : values_of<Health>()) {
    double count = 0;
    Number newest;
    for (const Event& event : found.events) {
      if (event.severity != severity) continue;
      ++count;
      if (event.time) newest = std::max(newest, Number(event.time->time_since_epoch().count()));
    }
    const Labels own{{"severity", std::string(name_of(severity))}};
    out.add("events", "Log entries among those that were read.", own, count);
    out.add("last_event_timestamp_seconds", "The time of the newest of them.", own, newest);
  }
}

inline void declare(Declaration<Events>& read) {
  const auto time = [](const Event& one) {
    if (!one.time) return Cell{one.raw_time.value_or("-")};
    return Cell{format_time(*one.time) + (one.zone_assumed ? " (zone assumed)" : "")};
  };
  const auto message = [](const Event& one) {
    return Cell{one.message + (one.repaired ? " (repaired)" : "")};
  };
  Filter min = filter<&EventFilters::min>("hide entries below this severity",
                                          "Only entries of this severity or worse.");
  min.choices = {"ok", "warning", "critical"};
  read.place = 70;
  read.summary = "Show the hardware log, newest first";
  read.examples = {"events db-01 -n 10", "events tag:prod --min warning --since 24h"};
  read.tool = {"get_event_log", "Event log",
               "The BMC's hardware event log, newest first: when and why something failed or restarted."};
  read.filters = {
      filter<&EventFilters::count>(
          fmt::format("how many entries of each target (default {})", EventFilters::kUsual),
          fmt::format("How many of the newest entries to read from each machine. Default {}.",
                      EventFilters::kUsual)),
      min,
      filter<&EventFilters::since>("hide entries before this time, or older than this age",
                                   "Only newer entries: an age such as 24h or 7d, or an RFC 3339 time."),
      filter<&EventFilters::all_logs>("read every log that the BMC has",
                                      "Read every log of the BMC, not only the hardware log.")};
  read.object_when_alone = true;
  read.rows<Event>(
      &Events::events, {.when_empty = "no events to show", .dropped_if_narrow = {"ID", "LOG"}},
      {column<&Event::time>("TIME", time), column<&Event::severity>("SEVERITY"),
       column<&Event::source>("LOG"), column<&Event::id>("ID"), column<&Event::message>("MESSAGE", message)});
}

}  // namespace rh::readings
