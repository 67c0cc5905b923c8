// What each kind of resource says of its part, beyond what piece_from() reads.
#pragma once

#include "rh-read/redfish/piece.hpp"

namespace rh::redfish {

Piece processor_from(ResourceTree& tree, const Resource& processor);
Piece module_from(ResourceTree& tree, const Resource& module);
Piece adapter_from(ResourceTree& tree, const Resource& adapter);
Piece device_from(ResourceTree& tree, const Resource& device);
Piece interface_from(const Resource& interface);
Piece graphics_from(ResourceTree& tree, const Resource& controller);
Piece pump_from(ResourceTree& tree, const Resource& pump);
Piece battery_from(ResourceTree& tree, const Resource& battery);

// Adds the PCIe devices that a resource's Links name to the piece's paths.
void link_devices(ResourceTree& tree, const Value& links, Piece& piece);
Listing functions_of(ResourceTree& tree, const Resource& adapter);
Listing ports_of(ResourceTree& tree, const Resource& adapter);
// Such a port often says Warning or Critical, though it only has no cable.
bool is_unplugged(const Value& port);

}  // namespace rh::redfish
