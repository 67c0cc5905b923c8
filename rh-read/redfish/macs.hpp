// The host's MAC addresses, and which card has each.
#pragma once

#include "rh-read/redfish/hardware.hpp"

namespace rh::redfish {

// An interface that belongs to no known card becomes a piece of its own.
void add_macs(const Machine& machine, std::vector<Piece>& pieces, readings::Words& notes);

}  // namespace rh::redfish
