// Finds the controllers, drives and volumes, for `storage`, `health` and `parts`.
#pragma once

#include "rh-read/redfish/disks.hpp"

namespace rh::redfish {

// The gaps of `chassis` itself are the caller's to report.
Disks disks_of(ResourceTree& tree, const Listing& systems, const Listing& chassis);

}  // namespace rh::redfish
