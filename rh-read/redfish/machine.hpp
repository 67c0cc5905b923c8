// Which systems, chassis and managers a target stands for.
#pragma once

#include "rh-read/redfish/resource_tree.hpp"

namespace rh::redfish {

// Each of these ends the run until what it needs has come.

Listing all_systems(ResourceTree& tree);  // hosts first
// The same. With `system:`, that one first and no other host.
Listing systems_of(ResourceTree& tree);
// Those that can be reset, as opposed to a GPU board; where none can, all.
std::vector<Resource> hosts_in(const Listing& systems, const targets::Target& target);
// For a read of one machine: with several hosts, the first, and a note.
Resource host_to_read(ResourceTree& tree, readings::Notes& notes);
// Refuses to guess.
Resource host_to_change(ResourceTree& tree);

Listing chassis_of(ResourceTree& tree);
// Whether either of them links to the other.
bool belongs_to(ResourceTree& tree, const Resource& chassis, const Resource& system);
// Whether a chassis is a part inside a machine, and not its box or its rack.
bool is_a_board(const Resource& chassis);
// The host's own box, if it is clear which of the chassis that is.
std::optional<Resource> chassis_around(ResourceTree& tree, const Resource& host, const Listing& all);
// The managers that may be this host's BMC: one, unless the BMC leaves it open. The host may be empty.
Listing managers_of(ResourceTree& tree, const Resource& host);

// The systems and chassis of a target.
struct Machine {
  explicit Machine(ResourceTree& resources);

  [[nodiscard]] bool is_sole_host(const Resource& system) const;
  [[nodiscard]] bool holds_sole_host(const Resource& one) const;
  // The id of a system or a chassis, unless it is where anyone would look for a part.
  [[nodiscard]] Text place_of(const Resource& holder) const;

  ResourceTree& tree;
  Listing chassis;
  Listing systems;
  std::vector<Resource> hosts;
};

// Narrows the list, unless that would leave nothing.
void prefer(std::vector<Resource>& resources, const std::function<bool(const Resource&)>& fits);
const Value& action_of(const Resource& resource, std::string_view name);
std::vector<std::string> ids_of(const std::vector<Resource>& resources);

}  // namespace rh::redfish
