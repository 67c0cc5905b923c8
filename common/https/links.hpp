#pragma once

#include "common/base/address.hpp"
#include "common/base/result.hpp"

namespace rh::https {

// Behind a forwarded port, a BMC names its new task or session under a port or scheme of its own.
enum class SameBmc { by_origin, by_host };
// What to request for a link, or an error for one that leads away from this BMC. Never escapes twice.
Result<std::string> path_for(std::string_view link, const Origin& bmc, SameBmc rule = SameBmc::by_origin);

}  // namespace rh::https
