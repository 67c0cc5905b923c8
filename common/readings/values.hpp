#pragma once

#include <algorithm>

#include "common/base/terms.hpp"
#include "common/json/fields.hpp"

namespace rh::readings {

using rh::Text;
using Number = std::optional<double>;
using Count = std::optional<std::int64_t>;
using MaybeBool = std::optional<bool>;
using Words = std::vector<std::string>;
using Notes = Sparse<Words>;  // what could not be read

using rh::Health;
using rh::is_alarm;
using rh::worst;

}  // namespace rh::readings
