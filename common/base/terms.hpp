// Words that configuration, plans and front ends share.
#pragma once

#include "common/base/names.hpp"

namespace rh {

BOOST_DEFINE_ENUM_CLASS(Mode, local, system)

BOOST_DEFINE_ENUM_CLASS(Protocol, redfish, ipmi)

BOOST_DEFINE_ENUM_CLASS(Vendor, generic, dell, hpe, lenovo, supermicro)

BOOST_DEFINE_ENUM_CLASS(BootMode, uefi, legacy)

enum class HttpMethod { get, post, patch, remove };
constexpr auto names_of(HttpMethod /*tag*/) {
  return name_list("GET", "POST", "PATCH", "DELETE");
}

// Health and severity, from best to worst.
enum class Health { ok, unknown, warning, critical };
constexpr auto names_of(Health /*tag*/) {
  return name_list("OK", "Unknown", "Warning", "Critical");
}

constexpr Health worst(Health a, Health b) {
  return a < b ? b : a;
}

// Whether the BMC itself says that something is wrong.
constexpr bool is_alarm(Health health) {
  return health >= Health::warning;
}

// What a target's `ignore:` can name.
BOOST_DEFINE_ENUM_CLASS(HealthPart, system, chassis, fans, temperatures, voltages, power, leaks, storage,
                        processors, memory, faults, pcie, network, batteries)

}  // namespace rh
