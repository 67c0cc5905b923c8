// The power state, and how far the host has booted.
#include "rh-read/redfish/actions.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

std::optional<Time> time_in(const Value& value) {
  const auto parsed = parse_time(text::trim(value.text_or()));
  return parsed ? std::optional(parsed->time) : std::nullopt;
}

readings::HostPower power_of(ResourceTree& tree, const Resource& system) {
  const writes::Observation seen = observe_power(tree, system);
  readings::HostPower power{last_step(system.path), seen.power_state};
  // A host that is off may still show the stage of its last boot.
  if (seen.power_state != "Off") power.boot_stage = stage_of(seen.boot_progress);
  if (const auto reset = time_of(system["LastResetTime"])) power.last_reset = reset->time;
  return power;
}

}  // namespace

// Even an unset clock counts here: only whether its time advances matters.
std::optional<Time> last_reset_of(const Resource& resource) {
  return time_in(resource["LastResetTime"]);
}

writes::Observation observe_power(ResourceTree& tree, const Resource& system) {
  using readings::BootProgress;
  const Value& progress = system["BootProgress"];
  writes::Observation seen{.power_state = power_state_of(*system),
                           .last_reset = last_reset_of(system),
                           .boot_progress = progress["LastState"].as<BootProgress>(),
                           .boot_progress_time = time_in(progress["LastStateTime"])};
  if (const auto own = profile_of(tree).boot_progress; own != nullptr && !seen.boot_progress) {
    const OwnProgress said = own(*system);
    seen.has_boot_progress = said.shown;
    seen.boot_progress = said.progress;
    seen.boot_progress_time = time_in(said.time);
  }
  const bool is_off = seen.power_state == "Off";
  seen.has_boot_progress =
      seen.has_boot_progress || progress.has("LastState") || (is_off && (*system).has("BootProgress"));
  if (is_off && seen.has_boot_progress && !seen.boot_progress) seen.boot_progress = BootProgress::None;
  return seen;
}

readings::Power read(ResourceTree& tree, const Query<readings::Power>& /*query*/) {
  readings::Notes unused;
  const readings::HostPower first = power_of(tree, host_to_read(tree, unused));
  readings::Power power{first.power_state, first.boot_stage, first.last_reset};
  const Listing systems = systems_of(tree);
  systems.note_gap("systems", power.notes);
  for (const Resource& system : systems.members) power.systems.push_back(power_of(tree, system));
  const std::vector<Resource> hosts = hosts_in(systems, tree.target());
  for (const Resource& host : hosts) {
    if (power_state_of(*host) != power.power_state) power.power_state = "Mixed";
  }
  if (hosts.size() > 1) power.boot_stage.reset(), power.last_reset.reset();
  return power;
}

}  // namespace rh::redfish
