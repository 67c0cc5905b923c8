// Words that configuration, plans and front ends share.
#pragma once

#include <set>

#include "common/base/names.hpp"

namespace rh {

BOOST_DEFINE_ENUM_CLASS(Mode, local, system)

BOOST_DEFINE_ENUM_CLASS(Protocol, redfish, ipmi)

BOOST_DEFINE_ENUM_CLASS(Vendor, generic, dell, hpe, lenovo, supermicro)

BOOST_DEFINE_ENUM_CLASS(BootMode, uefi, legacy)

// What a target's `ignore:` can name.
BOOST_DEFINE_ENUM_CLASS(HealthPart, system, chassis, fans, temperatures, voltages, power, leaks, storage,
                        processors, memory, faults)

enum class WriteClass { power, boot, bmc_reset, firmware, virtual_media };
constexpr auto names_of(WriteClass /*tag*/) {
  return name_list("power", "boot", "bmc-reset", "firmware", "virtual-media");
}
using ClassSet = std::set<WriteClass>;

// Each word is a class, "all", or several with commas between them. Fails on any other word.
ClassSet parse_classes(const std::vector<std::string>& words);
std::vector<std::string> class_names(const ClassSet& classes);

}  // namespace rh
