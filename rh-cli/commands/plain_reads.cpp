// The commands that only read.
#include <algorithm>

#include "common/readings/readings.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"

namespace rh::cli {
namespace {

using readings::Health;

// Without the options that were not given.
json::Value given(json::Object options) {
  std::erase_if(options, [](const json::Member& option) { return option.second.is_null(); });
  return options;
}

}  // namespace

Exit run_targets(Call& call) {
  return run_read(call, "targets");
}

Exit run_inventory(Call& call) {
  return run_read(call, "inventory");
}

Exit run_health(Call& call) {
  const client::Reading reading = fetch(call, "health");
  if (reading.entries.empty())
    fail(error(ErrorKind::config, "there are no targets to check").advise("add one to targets.yaml"));
  const Exit exit = present(call, "health", reading);
  const bool all_ok = std::ranges::all_of(reading.entries, [](const client::Entry& entry) {
    return entry.data["overall"].as<Health>() == Health::ok;
  });
  return exit == Exit::done && !all_ok ? Exit::not_ok : exit;
}

Exit run_storage(Call& call) {
  return run_read(call, "storage", json::Object{{"problems", call.options.has("problems")}});
}

Exit run_sensors(Call& call) {
  return run_read(call, "sensors",
                  given({{"kind", call.choice<readings::SensorKind>("kind")},
                         {"problems", call.options.has("problems")}}));
}

Exit run_events(Call& call) {
  const auto since = call.time("since");
  return run_read(call, "events",
                  given({{"count", call.count("count")},
                         {"min", call.choice<Health>("min")},
                         {"since", since ? format_time(*since) : json::Value()},
                         {"all_logs", call.options.has("all-logs")}}));
}

Exit run_firmware(Call& call) {
  return call.options.has("drift") ? run_drift(call) : run_read(call, "firmware");
}

}  // namespace rh::cli
