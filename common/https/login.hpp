// What an answer to a Redfish login means, apart from the password.
#pragma once

#include "common/https/connection.hpp"

namespace rh::https {

bool says_sessions_are_full(const Response& response);
// They are full, or the BMC has none. Basic authentication may still work.
bool offers_no_session(const Response& response);

}  // namespace rh::https
