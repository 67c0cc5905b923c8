#include "mockups/setup.hpp"

#include "mockups/fields.hpp"

namespace rh::mock {
namespace {

constexpr Time kLogStart = std::chrono::sys_days(std::chrono::year(2025) / 1 / 1);
constexpr std::size_t kLogEntries = 1'000'000;

void generate_log(Tree& tree, const std::string& collection, const json::Value& wish) {
  std::size_t count = 0;
  bool newest_first = false;
  Fields fields(wish, "a log");
  fields.take("count", count);
  fields.take("newest_first", newest_first);
  fields.finish();
  if (!tree[collection].has("Members")) fail(ErrorKind::usage, "{} is no collection of entries", collection);
  if (count > kLogEntries) fail(ErrorKind::limit, "a log has at most {} entries", kLogEntries);
  json::Array entries;
  entries.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    entries.push_back(log_entry(collection, newest_first ? count - i : i + 1));
  tree.set_members(collection, std::move(entries));
}

}  // namespace

json::Value log_entry(const std::string& collection, std::size_t number) {
  const char* severity = number % 10 == 0 ? "Warning" : "OK";
  return json::Object{{"@odata.id", fmt::format("{}/{}", collection, number)},
                      {"@odata.type", "#LogEntry.v1_7_0.LogEntry"},
                      {"Id", std::to_string(number)},
                      {"EntryType", "Event"},
                      {"Created", format_time(kLogStart + std::chrono::minutes(number))},
                      {"Severity", number % 50 == 0 ? "Critical" : severity},
                      {"Message", fmt::format("Event {}", number)}};
}

void Setup::apply(const json::Value& scenario) {
  json::Value puts;
  json::Value patches;
  json::Value logs;
  json::Value changes;
  json::Value added;
  Fields fields(scenario, "a scenario");
  fields.take("put", puts);
  fields.take("patch", patches);
  fields.take("logs", logs);
  fields.take("settings", changes);
  fields.take("rules", added);
  fields.finish();
  for (const json::Value* paths : {&puts, &patches, &logs}) {
    if (!paths->is_null() && !paths->is_object())
      fail(ErrorKind::usage, "put, patch and logs are objects, by path");
  }
  if (!added.is_null() && !added.is_array()) fail(ErrorKind::usage, "'rules' must be a list");

  Setup next = *this;
  for (const json::Member& put : puts.members()) next.tree.put(put.first, put.second);
  for (const json::Member& patch : patches.members()) next.tree.patch(patch.first, patch.second);
  for (const json::Member& log : logs.members()) generate_log(next.tree, log.first, log.second);
  for (const json::Value& rule : added.items()) next.rules.add(rule);
  next.settings.change(changes);
  if (next.settings.page_size != settings.page_size || next.settings.expand != settings.expand ||
      next.settings.skip != settings.skip || next.settings.etags != settings.etags) {
    next.tree.drop_cache();
  }
  *this = std::move(next);
}

}  // namespace rh::mock
