// What the reader and the actor both know of Redfish: its links, and what the answer to a login means.
#pragma once

#include "common/https/connection.hpp"

namespace rh::https {

// A BMC names its new task or session as it knows itself, which may be by another name, port or scheme.
enum class SameBmc { by_origin, assumed };
// What to request for a link, or an error for one that leads away from this BMC. Never escapes twice.
Result<std::string> path_for(std::string_view link, const Origin& bmc, SameBmc rule = SameBmc::by_origin);

bool says_sessions_are_full(const Response& response);
// They are full, or the BMC has none. Basic authentication may still work.
bool offers_no_session(const Response& response);

}  // namespace rh::https
