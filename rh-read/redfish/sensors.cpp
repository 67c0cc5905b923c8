#include "rh-read/redfish/environment.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"

namespace rh::redfish {

readings::Sensors read(ResourceTree& tree, const Query<readings::Sensors>& /*query*/) {
  const Listing chassis = chassis_of(tree).need();
  if (chassis.members.empty())
    fail(ErrorKind::unsupported, "this BMC lists no chassis over Redfish, and so no sensors");
  const Listing systems = systems_of(tree);
  const std::vector<Resource> hosts = hosts_in(systems, tree.target());
  readings::Sensors found;
  chassis.note_gap("chassis", found.notes);
  systems.note_gap("systems", found.notes);
  for (const Resource& one : chassis.members) {
    Environment environment = environment_of(tree, one, is_powered(one, systems, hosts), Purpose::readings);
    for (Probe& probe : environment.probes) found.sensors.push_back(std::move(probe.sensor));
    for (const Environment::Gap& gap : environment.gaps)
      found.notes.push_back(
          fmt::format("{} of chassis {} could not be read: {}", gap.what, one.id(), gap.why));
  }
  return found;
}

}  // namespace rh::redfish
