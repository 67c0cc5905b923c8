#pragma once

#include "common/json/json.hpp"

namespace rh::redfish {

// For `rackhands vendors`. Each sentence comes from the member of a Profile that causes the behaviour.
json::Value describe_vendors();

}  // namespace rh::redfish
