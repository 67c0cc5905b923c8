// The words of `rackhands doctor`, which the reader and the command line share.
#pragma once

#include "common/base/names.hpp"

namespace rh::readings {

enum class Check {
  configuration,
  daemons,
  name,
  port,
  certificate,
  redfish,
  ipmi,
  login,
  privilege,
  clock,
  control
};
constexpr auto names_of(Check /*tag*/) {
  return name_list("configuration", "daemons", "name", "port", "certificate", "redfish", "ipmi", "login",
                   "privilege", "clock", "control");
}

enum class Verdict { ok, skipped, unknown, warning, failed };
constexpr auto names_of(Verdict /*tag*/) {
  return name_list("ok", "skipped", "unknown", "warning", "failed");
}

}  // namespace rh::readings
