#include "rh-read/redfish/environment.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"

namespace rh::redfish {
namespace {

// The chassis that each hold a host of their own, such as the nodes of a blade.
readings::Words peers_among(ResourceTree& tree, const std::vector<Resource>& chassis) {
  for (const std::string_view type : {"Blade", "Sled", "RackMount", "StandAlone"}) {
    readings::Words peers;
    std::set<std::string> paths;
    for (const Resource& one : chassis) {
      if (is_word(one["ChassisType"], type) && !is_absent(*one)) paths.insert(one.path);
    }
    for (const Resource& one : chassis) {
      if (paths.contains(one.path) && !paths.contains(tree.key(one["Links"]["ContainedBy"])))
        peers.push_back(one.id());
    }
    if (!peers.empty()) return peers;
  }
  return {};
}

}  // namespace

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
  // One host is one machine, however many chassis it spans. A node's is not the enclosure around it.
  if (machine.systems.members.size() > 1 || tree.target().system)
    found.peer_chassis = peers_among(tree, chassis.members);
  found.may_lack_a_peer = !chassis.gaps.empty() || !machine.systems.gaps.empty();
  return found;
}

}  // namespace rh::redfish
