#include "rh-read/redfish/logs.hpp"

#include <algorithm>

#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

using Test = std::function<bool(const Log&)>;

void add_logs(ResourceTree& tree, const Listing& owners, std::string_view kind, Logs& logs) {
  const auto take = [&](const Listing& listing, std::string_view owner) {
    for (const Error& gap : listing.gaps) logs.gaps.push_back({std::string(owner), gap});
    logs.pending = logs.pending || listing.pending;
  };
  take(owners, kind);
  for (const Resource& owner : owners.members) {
    const Listing services = tree.members(owner["LogServices"], {"Entries"});
    const std::string place = fmt::format("{}/{}", kind, owner.id());
    take(services, place);
    for (const Resource& service : services.members) {
      const std::string entries = service["Entries"]["@odata.id"].text_or();
      const auto is_same = [&](const Log& log) { return key_of(log.entries) == key_of(entries); };
      if (entries.empty() || std::ranges::any_of(logs.found, is_same)) continue;
      logs.found.push_back(
          {service.id(), service.id(), place, entries, is_word(service["LogEntryType"], "SEL")});
    }
  }
}

Logs logs_of_systems_and_managers(ResourceTree& tree) {
  const Listing systems = systems_of(tree);
  const std::vector<Resource> hosts = hosts_in(systems, tree.target());
  Logs logs;
  add_logs(tree, systems, "Systems", logs);
  add_logs(tree, hosts.empty() ? tree.members(tree.root()["Managers"], {}) : managers_of(tree, hosts.front()),
           "Managers", logs);
  return logs;
}

// These record what people and the BMC's own software do, or hold dumps.
bool is_about_something_else(const Log& log) {
  return mentions_any(log.id, {"journal", "audit", "dump", "postcode", "logger", "debug", "fault", "diag",
                               "security", "maint", "fdr", "active"});
}

bool is_event_log(const Log& log) {
  return !is_about_something_else(log) &&
         (log.typed_sel ||
          is_any_of(log.id, {"SEL", "IML", "PlatformLog", "StandardLog", "EventLog", "Log1", "Log"}));
}

bool is_a_systems(const Log& log) {
  return log.owner.starts_with("Systems");
}

// Narrows the list to those that fit, if any does.
bool keep(Logs& logs, const Test& fits) {
  if (std::ranges::none_of(logs.found, fits)) return false;
  std::erase_if(logs.found, std::not_fn(fits));
  return true;
}

// An owner has one log of an id, and a system's log stands for the manager's.
void drop_gaps_that_hide_no_twin(Logs& logs) {
  std::erase_if(logs.gaps, [&](const Logs::Gap& gap) {
    return std::ranges::any_of(logs.found, [&](const Log& log) {
      return log.owner == gap.owner || (is_a_systems(log) && gap.owner.starts_with("Managers"));
    });
  });
}

Logs named_apart(Logs logs) {
  for (Log& log : logs.found) {
    if (std::ranges::count(logs.found, log.id, &Log::id) > 1) log.name = log.owner + "/" + log.id;
  }
  return logs;
}

}  // namespace

Listing Logs::unread() const {
  Listing listing;
  for (const Gap& gap : gaps) listing.gaps.push_back(gap.error);
  return listing;
}

Logs hardware_logs(ResourceTree& tree) {
  Logs logs = logs_of_systems_and_managers(tree);
  if (logs.pending) not_yet();
  const std::vector<std::string_view>& choices = profile_of(tree).hardware_logs;
  for (const std::string_view id : choices) {
    if (!keep(logs, [&](const Log& log) { return text::iequals(log.id, id); })) continue;
    keep(logs, is_a_systems);
    if (id == choices.front()) drop_gaps_that_hide_no_twin(logs);  // else any may hide a better choice
    return named_apart(std::move(logs));
  }
  // Beside a system's log, only a manager's SEL is about the hardware; its other logs are about itself.
  const auto is_own = [](const Log& log) { return is_a_systems(log) && is_event_log(log); };
  if (std::ranges::any_of(logs.found, is_own)) {
    keep(logs, [&](const Log& log) { return is_own(log) || text::iequals(log.id, "SEL"); });
  } else if (!keep(logs, is_event_log)) {
    add_logs(tree, chassis_of(tree), "Chassis", logs);
    if (logs.pending) not_yet();
    if (!keep(logs, is_event_log)) std::erase_if(logs.found, is_about_something_else);
  }
  return named_apart(std::move(logs));
}

Logs all_logs(ResourceTree& tree) {
  Logs logs;
  add_logs(tree, systems_of(tree), "Systems", logs);
  add_logs(tree, tree.members(tree.root()["Managers"], {"LogServices"}), "Managers", logs);
  add_logs(tree, chassis_of(tree), "Chassis", logs);
  if (logs.pending) not_yet();
  return named_apart(std::move(logs));
}

Logs find_log(ResourceTree& tree, const Resource& host, std::string_view id) {
  const auto is_meant = [&](const Log& log) { return text::iequals(log.id, id); };
  Logs logs;
  add_logs(tree, Listing{.members = {host}}, "Systems", logs);
  if (!logs.pending && std::ranges::none_of(logs.found, is_meant))
    add_logs(tree, managers_of(tree, host), "Managers", logs);
  std::erase_if(logs.found, std::not_fn(is_meant));
  if (!logs.found.empty()) logs.gaps.clear();
  return logs;
}

}  // namespace rh::redfish
