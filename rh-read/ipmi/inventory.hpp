// What the machine and its BMC are, and what the account may do.
#pragma once

#include "rh-read/ipmi/client.hpp"
#include "rh-read/ipmi/fru.hpp"

namespace rh::reader::ipmi {

// The session must have asked for the Operator level.
readings::Account read_account(Client& client, const std::string& user, readings::Notes& notes);

// From the reply to Get Device ID.
inline constexpr std::size_t kDeviceIdBytes = 4;
std::string firmware_version(View device);
bool is_updating(View device);
Vendor vendor_of(View device, const Fru& fru);

}  // namespace rh::reader::ipmi
