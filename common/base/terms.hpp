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

// What a target's `ignore:` can name.
BOOST_DEFINE_ENUM_CLASS(HealthPart, system, chassis, fans, temperatures, voltages, power, leaks, storage,
                        processors, memory, faults, pcie, network, batteries)

}  // namespace rh
