#pragma once

#include <algorithm>

#include "common/json/fields.hpp"

namespace rh::readings {

using rh::Text;
using Number = std::optional<double>;
using Count = std::optional<std::int64_t>;
using MaybeBool = std::optional<bool>;
using Words = std::vector<std::string>;
using Notes = Sparse<Words>;  // what could not be read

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
