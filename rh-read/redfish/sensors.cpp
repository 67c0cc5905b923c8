#include "rh-read/redfish/environment.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"

namespace rh::redfish {

readings::Sensors read(ResourceTree& tree, const Query<readings::Sensors>& /*query*/) {
  const Listing chassis = chassis_of(tree).need();
  if (chassis.members.empty())
    fail(ErrorKind::unsupported, "this BMC lists no chassis over Redfish, and so no sensors");
  const Machine machine(tree);
  readings::Sensors found;
  chassis.note_gap("chassis", found.notes);
  machine.systems.note_gap("systems", found.notes);
  for (const Resource& one : chassis.members) {
    Environment environment = environment_of(machine, one, Purpose::readings);
    for (Probe& probe : environment.probes) {
      if (probe.label != probe.sensor.name) probe.sensor.label = Text(probe.label);
      found.sensors.push_back(std::move(probe.sensor));
    }
    for (const Gap& gap : environment.gaps)
      found.notes.push_back(
          fmt::format("{} of chassis {} could not be read: {}", gap.what, one.id(), gap.why));
  }
  return found;
}

}  // namespace rh::redfish
