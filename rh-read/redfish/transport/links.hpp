#pragma once

#include "common/base/address.hpp"
#include "common/base/result.hpp"

namespace rh::redfish {

inline constexpr std::string_view kRootPath = "/redfish/v1/";

// What to request for a link, or an error for one that leads away from this BMC. Never escapes twice.
Result<std::string> path_for(std::string_view link, const Origin& bmc);
// Without the final slash, so that two spellings of one path compare equal.
std::string key_of(std::string_view path);
std::string last_step(std::string_view path);
std::string with_query(std::string_view path, std::string_view parameter);

}  // namespace rh::redfish
