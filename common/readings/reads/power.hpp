#pragma once

#include "common/readings/boot_progress.hpp"
#include "common/readings/read.hpp"

namespace rh::readings {

struct HostPower {
  std::string id;
  Text power_state;
  std::optional<BootStage> boot_stage;
  std::optional<Time> last_reset;
};
RH_FIELDS(HostPower, id, power_state, boot_stage, last_reset)

struct Power {
  static constexpr std::string_view kName = "power";
  static constexpr Source kSource = Source::redfish_or_ipmi;
  using Filters = NoFilters;

  Text power_state;  // On, Off, PoweringOn, PoweringOff or Paused; Mixed when several hosts differ
  // Of the one host. With several, these are null and each of `systems` has its own.
  std::optional<BootStage> boot_stage;
  std::optional<Time> last_reset;
  Sparse<std::vector<HostPower>> systems;  // only where the BMC has several
  Notes notes;

  void keep(NoFilters /*none*/) {
    if (systems.size() == 1) systems.clear();
  }
};
RH_FIELDS(Power, power_state, boot_stage, last_reset, systems, notes)

inline Cell power_cell(const Power& power) {
  Words hosts;
  for (const HostPower& host : power.systems)
    hosts.push_back(host.id + " " + host.power_state.value_or("unknown"));
  return {power.power_state.value_or("unknown") + (hosts.empty() ? "" : " (" + text::join(hosts) + ")")};
}

inline void add_metrics(Metrics& out, const Power& power) {
  if (power.power_state == "On" || power.power_state == "Off")
    out.add("power_on", "Whether the host is on.", {}, power.power_state == "On");
}

inline void declare(Declaration<Power>& read) {
  read.place = 40;
  read.tool = {"get_power_state", "Power state",
               "Whether machines are on or off, how far they have booted, and when they were last reset.",
               json::key<&Power::power_state>};
  read.rows<Power>(
      std::identity(), {},
      {column<&Power::power_state>("POWER", power_cell), column<&Power::boot_stage>("BOOT STAGE").added(),
       column<&Power::last_reset>("LAST RESET").added()});
}

}  // namespace rh::readings
