// Words that configuration, plans and front ends share.
#pragma once

#include <set>

#include "common/base/names.hpp"

namespace rh {

enum class Mode { local, system };
constexpr auto names_of(Mode /*tag*/) {
  return name_list("local", "system");
}

enum class Protocol { redfish, ipmi };
constexpr auto names_of(Protocol /*tag*/) {
  return name_list("redfish", "ipmi");
}

enum class Vendor { generic, dell, hpe, lenovo, supermicro };
constexpr auto names_of(Vendor /*tag*/) {
  return name_list("generic", "dell", "hpe", "lenovo", "supermicro");
}

enum class BootMode { uefi, legacy };
constexpr auto names_of(BootMode /*tag*/) {
  return name_list("uefi", "legacy");
}

// What a target's `ignore:` can name.
enum class HealthPart {
  system,
  chassis,
  fans,
  temperatures,
  voltages,
  power,
  leaks,
  storage,
  processors,
  memory,
  faults
};
constexpr auto names_of(HealthPart /*tag*/) {
  return name_list("system", "chassis", "fans", "temperatures", "voltages", "power", "leaks", "storage",
                   "processors", "memory", "faults");
}

enum class WriteClass { power, boot, bmc_reset, firmware, virtual_media };
constexpr auto names_of(WriteClass /*tag*/) {
  return name_list("power", "boot", "bmc-reset", "firmware", "virtual-media");
}
using ClassSet = std::set<WriteClass>;

// Each word is a class, "all", or several with commas between them. Fails on any other word.
ClassSet parse_classes(const std::vector<std::string>& words);
std::vector<std::string> class_names(const ClassSet& classes);

}  // namespace rh
