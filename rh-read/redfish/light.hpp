// The locator light, which a system or its chassis shows in one of two spellings.
#pragma once

#include "rh-read/redfish/resource_tree.hpp"

namespace rh::redfish {

bool has_light(const Resource& resource);
readings::MaybeBool is_lit(ResourceTree& tree, const Resource& resource);

}  // namespace rh::redfish
