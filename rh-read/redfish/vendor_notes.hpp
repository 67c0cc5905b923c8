#pragma once

#include "common/calls/reader_calls.hpp"

namespace rh::redfish {

// For `rackhands vendors`. Each sentence comes from the member of a Profile that causes the behaviour.
std::vector<calls::VendorNotes> describe_vendors();

}  // namespace rh::redfish
