#pragma once

#include "common/https/redfish.hpp"

namespace rh::redfish {

inline constexpr std::string_view kRootPath = "/redfish/v1/";

using https::path_for;
// Of a task or a session, under whatever name the BMC knows itself. "" when the link has no path.
std::string own_path(std::string_view link, const Origin& bmc);
// Without the final slash, so that two spellings of one path compare equal.
std::string key_of(std::string_view path);
std::string without_query(std::string_view path);
std::string last_step(std::string_view path);
std::string with_query(std::string_view path, std::string_view parameter);

}  // namespace rh::redfish
