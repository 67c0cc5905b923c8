#include "rh-read/redfish/log_entry.hpp"

#include <algorithm>

namespace rh::redfish {
namespace {

using readings::Event;

// Some BMCs give three raw bytes or a registry's name as the message.
std::string message_of(const Resource& entry) {
  const Text message = first_of(text_of(entry["Message"]), text_of(entry["MessageId"]));
  if (message && message->find(' ') != std::string::npos) return *message;
  std::vector<std::string> facts;
  if (const Text type = first_of(text_of(entry["SensorType"]), text_of(entry["OemSensorType"])))
    facts.push_back(*type);
  if (const Text number = text_of(entry["SensorNumber"])) facts.push_back("sensor " + *number);
  if (const Text code = text_of(entry["EntryCode"])) facts.push_back(*code);
  for (const std::string& argument : entry["MessageArgs"].texts()) facts.push_back(argument);
  if (facts.empty()) return message.value_or(entry.name());
  return message ? fmt::format("{} ({})", text::join(facts), *message) : text::join(facts);
}

struct Trend {
  std::size_t ups = 0;
  std::size_t downs = 0;
};

template <typename Key>
Trend trend_of(const std::vector<Event>& events, const Key& key) {
  Trend trend;
  decltype(key(events.front())) last;
  for (const Event& event : events) {
    const auto next = key(event);
    if (last && next && next != last) ++(next > last ? trend.ups : trend.downs);
    if (next) last = next;
  }
  return trend;
}

std::optional<Time> time_key(const Event& event) {
  return event.time;
}

std::optional<std::int64_t> id_key(const Event& event) {
  return text::parse_integer(event.id);
}

void put_oldest_first(std::vector<Event>& events) {
  if (std::ranges::all_of(events, [](const Event& event) { return id_key(event).has_value(); }))
    std::ranges::stable_sort(events, {}, id_key);
  if (const Trend times = trend_of(events, time_key); times.downs > times.ups) std::ranges::reverse(events);
}

}  // namespace

Event event_from(const Resource& entry, const std::string& source, const Profile& profile,
                 std::optional<std::chrono::seconds> offset) {
  const std::optional<ParsedTime> time =
      first_of(time_of(entry["EventTimestamp"]), time_of(entry["Created"]));
  Event event{.id = entry.id(),
              .severity = health_word(entry["Severity"]),
              .message = message_of(entry),
              .source = source,
              .repaired = flag_of(entry["Resolved"]) == true};
  if (event.severity == Health::unknown) event.severity = health_word(entry["MessageSeverity"]);
  if (time) event.time = time->time;
  event.zone_assumed = time && time->zone_assumed;
  if (event.zone_assumed && offset) {
    event.time = time->time - *offset;
    event.zone_assumed = false;
  }
  if (!time || time->zone_assumed)
    event.raw_time = first_of(text_of(entry["EventTimestamp"]), text_of(entry["Created"]));
  if (profile.event != nullptr) profile.event(*entry, event);
  return event;
}

// Ids that go both ways are sorted as text, or have wrapped. A few times may go backwards, as clocks get set.
Order order_of(const std::vector<Event>& events) {
  constexpr std::size_t kClearMajority = 4;
  const Trend ids = trend_of(events, id_key);
  const Trend times = trend_of(events, time_key);
  if (ids.ups > 0 && ids.downs > 0) return Order::unclear;
  const Trend& trend = times.ups + times.downs > 0 ? times : ids;
  if (trend.ups > kClearMajority * trend.downs) return Order::oldest_first;
  return trend.downs > kClearMajority * trend.ups ? Order::newest_first : Order::unclear;
}

std::optional<std::chrono::seconds> offset_of(const Value& manager) {
  const std::string midnight = "2000-01-01T00:00:00";
  const auto utc = parse_time(midnight + "Z");
  const auto local = parse_time(midnight + text_of(manager["DateTimeLocalOffset"]).value_or(""));
  return utc && local && !local->zone_assumed ? std::optional(utc->time - local->time) : std::nullopt;
}

// A log may hold an event twice because it happened twice, so each copy answers for one in each other log.
void drop_copies(const std::vector<std::string>& ids, std::vector<std::vector<Event>>& logs) {
  struct Kept {
    std::size_t log;
    Event* event;
  };
  std::multimap<std::pair<Time, std::string>, Kept> earlier;
  for (std::size_t log = 0; log < logs.size() && logs.size() > 1; ++log) {
    std::set<const Event*> answered;
    std::erase_if(logs[log], [&](const Event& event) {
      if (!event.time) return false;
      for (auto [one, end] = earlier.equal_range({*event.time, event.message}); one != end; ++one) {
        Event& kept = *one->second.event;
        // Logs of one id are those of different hosts.
        if (ids[one->second.log] == ids[log] || !answered.insert(&kept).second) continue;
        kept.severity = worst_said(kept.severity, event.severity);
        return true;
      }
      return false;
    });
    for (Event& event : logs[log]) {
      if (event.time) earlier.emplace(std::pair(*event.time, event.message), Kept{log, &event});
    }
  }
}

std::vector<Event> newest_first(std::vector<std::vector<Event>> logs) {
  std::vector<std::pair<Time, Event*>> placed;
  for (std::vector<Event>& log : logs) {
    put_oldest_first(log);
    Time last{};
    for (Event& event : log) placed.emplace_back(last = event.time.value_or(last), &event);
  }
  std::ranges::stable_sort(placed, {}, &std::pair<Time, Event*>::first);
  std::vector<Event> events;
  events.reserve(placed.size());
  for (const auto& [time, event] : placed) events.push_back(std::move(*event));
  std::ranges::reverse(events);
  return events;
}

}  // namespace rh::redfish
