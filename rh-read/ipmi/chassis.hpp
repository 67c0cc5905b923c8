// Power, chassis faults and the boot override.
#pragma once

#include "common/readings/readings.hpp"
#include "rh-read/ipmi/sdr.hpp"

namespace rh::reader::ipmi {

// From the reply to Get Chassis Status.
std::string power_state_of(View status);
bool host_is_off(View status);  // false for an empty reply
readings::MaybeBool light_is_on(View status);
// But for the fault lights that one of the `known` problems already explains.
std::vector<readings::Problem> chassis_faults(View status, const std::vector<readings::Problem>& known = {});

// Boot parameter 5, from the reply to Get System Boot Options.
struct BootFlags {
  static constexpr std::size_t kReplyBytes = 4;
  // On a Supermicro, the device that the standard calls remote media is the disk in UEFI mode.
  static bool depends_on_vendor(View reply);
  BootFlags(View reply, Vendor vendor);

  bool valid;  // the BIOS has yet to use it
  bool persistent;
  BootMode mode;
  std::string target;  // in Redfish's words
  std::string word;    // as in `boot --override`

  [[nodiscard]] bool in_force() const { return valid && word != "none"; }
};

}  // namespace rh::reader::ipmi
