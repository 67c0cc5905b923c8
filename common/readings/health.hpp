#pragma once

#include <algorithm>

#include "common/base/names.hpp"

namespace rh::readings {

// Health and severity, from best to worst.
enum class Health { ok, unknown, warning, critical };
constexpr auto names_of(Health /*tag*/) {
  return name_list("OK", "Unknown", "Warning", "Critical");
}

constexpr Health worst(Health a, Health b) {
  return std::max(a, b);
}

// Whether the BMC itself says that something is wrong.
constexpr bool is_alarm(Health health) {
  return health >= Health::warning;
}

}  // namespace rh::readings
