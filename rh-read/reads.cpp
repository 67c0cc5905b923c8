#include "rh-read/reads.hpp"

#include <algorithm>
#include <map>

namespace rh::reader {
namespace {

using json::Value;
using readings::Health;
using readings::to_json;
using targets::Target;

constexpr std::int64_t kMostEvents = 100'000;
constexpr std::size_t kLongestOption = 1024;

template <auto Method>
Read plain(const Value& /*options*/) {
  return [](Driver& driver, const Call& call, const Target& /*target*/) {
    return to_json((driver.*Method)(call));
  };
}

readings::Text account_warning(const readings::Account& account, const Target& target) {
  if (account.can_control != true || (!target.allow.empty() && !target.control)) return std::nullopt;
  return fmt::format(
      "the account '{}', which only reads{}, could power the machine off; give it a read-only role",
      account.user.value_or(target.account.username), target.control ? "" : " here");
}

Read inventory(const Value& /*options*/) {
  return [](Driver& driver, const Call& call, const Target& target) {
    readings::Inventory found = driver.inventory(call);
    found.account.warning = account_warning(found.account, target);
    return to_json(found);
  };
}

void apply_ignore(const Target& target, readings::Problem& problem) {
  if (!target.ignore.contains(problem.part)) return;
  std::vector<std::string> counted;
  for (const HealthPart part : problem.also_hides) {
    if (!target.ignore.contains(part)) counted.emplace_back(name_of(part));
  }
  problem.ignored = counted.empty();
  if (!problem.ignored)
    problem.detail += fmt::format("; this also hides {}, which `ignore:` does not name", text::join(counted));
}

Read health(const Value& /*options*/) {
  return [](Driver& driver, const Call& call, const Target& target) {
    readings::HealthReport report = driver.health(call);
    for (readings::Problem& problem : report.problems) apply_ignore(target, problem);
    std::ranges::stable_sort(report.problems, std::greater(), [](const readings::Problem& one) {
      return std::pair(!one.ignored, one.health);
    });
    return to_json(report);
  };
}

Read storage(const Value& options) {
  return [problems = plan::flag_field(options, "problems")](Driver& driver, const Call& call,
                                                            const Target& /*target*/) {
    readings::Storage found = driver.storage(call);
    const auto is_hidden = [&](const auto& part) { return problems && !is_alarm(part.health); };
    std::erase_if(found.controllers, is_hidden);
    std::erase_if(found.drives, is_hidden);
    std::erase_if(found.volumes, is_hidden);
    return to_json(found);
  };
}

Read sensors(const Value& options) {
  const auto kind = plan::enum_field<readings::SensorKind>(options, "kind");
  const bool problems = plan::flag_field(options, "problems");
  return [=](Driver& driver, const Call& call, const Target& /*target*/) {
    readings::Sensors found = driver.sensors(call);
    std::erase_if(found.sensors, [&](const readings::Sensor& sensor) {
      return (kind && sensor.kind != kind) || (problems && !is_alarm(sensor.health));
    });
    return to_json(found);
  };
}

EventQuery event_query(const Value& options) {
  EventQuery query{.min = plan::enum_field<Health>(options, "min"),
                   .all_logs = plan::flag_field(options, "all_logs")};
  if (!options["count"].is_null()) {
    const std::int64_t count = options["count"].integer().value_or(0);
    if (count < 1 || count > kMostEvents)
      fail(ErrorKind::usage, "the number of events must be from 1 to {}", kMostEvents);
    query.count = static_cast<std::size_t>(count);
  }
  if (const std::string since = plan::text_field(options, "since", kLongestOption); !since.empty()) {
    const std::optional<ParsedTime> time = parse_time(since);
    if (!time) fail(ErrorKind::usage, "since must be a time such as 2026-10-12T08:14:03Z");
    query.since = time->time;
  }
  return query;
}

// An entry counts as hidden when it might have been shown, had it a severity or a time.
void apply(const EventQuery& query, readings::Events& found) {
  std::vector<readings::Event> shown;
  for (readings::Event& event : found.events) {
    if (shown.size() == query.count) break;
    if (query.admits(event)) {
      shown.push_back(std::move(event));
      continue;
    }
    const bool no_severity = query.min > Health::ok && event.severity == Health::unknown;
    const bool no_time = query.since && !event.time;
    if (no_severity) event.severity = Health::critical;
    if (no_time) event.time = query.since;
    if (query.admits(event)) ++(no_severity ? found.hidden_no_severity : found.hidden_no_time);
  }
  found.events = std::move(shown);
}

Read events(const Value& options) {
  return [query = event_query(options)](Driver& driver, const Call& call, const Target& /*target*/) {
    readings::Events found = driver.events(call, query);
    apply(query, found);
    return to_json(found);
  };
}

Read task(const Value& options) {
  const std::string id(text::trim(plan::text_field(options, "id", kLongestOption)));
  if (id.empty()) fail(ErrorKind::usage, "a task's id is needed");
  return [=](Driver& driver, const Call& call, const Target& /*target*/) {
    return Value(json::Object{{"task", to_json(driver.task(call, id))}});
  };
}

}  // namespace

Read read_named(std::string_view what, const Value& options) {
  static const std::map<std::string_view, Read (*)(const Value&)> reads{
      {"inventory", inventory},
      {"health", health},
      {"power", plain<&Driver::power>},
      {"storage", storage},
      {"sensors", sensors},
      {"events", events},
      {"firmware", plain<&Driver::firmware>},
      {"boot", plain<&Driver::boot>},
      {"vmedia", plain<&Driver::vmedia>},
      {"tasks", plain<&Driver::tasks>},
      {"task", task}};
  const auto found = reads.find(what);
  if (found == reads.end()) fail(ErrorKind::usage, "there is no read '{}'", text::printable(what, 40));
  return found->second(options);
}

}  // namespace rh::reader
