#include "rh-read/ipmi/chassis.hpp"

#include <array>
#include <map>

namespace rh::reader::ipmi {

using readings::Health;
using rmcp::number_at;

std::string power_state_of(View status) {
  return (number_at(status, 0) & 1) != 0 ? "On" : "Off";
}

std::vector<readings::Problem> chassis_faults(View status) {
  struct Fault {
    std::size_t byte;
    Byte bit;
    HealthPart part;
    Health health;
    const char* detail;
  };
  static constexpr std::array kFaults{
      Fault{0, 0x02, HealthPart::power, Health::critical, "shut down by a power overload"},
      Fault{0, 0x04, HealthPart::chassis, Health::warning, "the power interlock is active"},
      Fault{0, 0x08, HealthPart::power, Health::critical, "fault in the main power system"},
      Fault{0, 0x10, HealthPart::power, Health::critical, "power did not follow the last command"},
      Fault{2, 0x01, HealthPart::chassis, Health::warning, "intrusion: the chassis was opened"},
      Fault{2, 0x04, HealthPart::storage, Health::critical, "drive fault"},
      Fault{2, 0x08, HealthPart::fans, Health::critical, "cooling or fan fault"}};
  std::vector<readings::Problem> problems;
  for (const Fault& fault : kFaults) {
    if ((number_at(status, fault.byte) & fault.bit) != 0)
      problems.push_back({fault.part, "Chassis", fault.health, fault.detail});
  }
  return problems;
}

BootFlags::BootFlags(View reply)
    : valid((number_at(reply, 2) & 0x80) != 0 && (number_at(reply, 1) & 0x80) == 0),
      persistent((number_at(reply, 2) & 0x40) != 0),
      mode((number_at(reply, 2) & 0x20) != 0 ? BootMode::uefi : BootMode::legacy) {
  static const std::map<std::uint32_t, std::pair<const char*, const char*>> devices{
      {0, {"None", "none"}},          {1, {"Pxe", "pxe"}},      {2, {"Hdd", "hdd"}},
      {3, {"Hdd", "hdd, safe mode"}}, {4, {"Diags", "diags"}},  {5, {"Cd", "cd"}},
      {6, {"BiosSetup", "bios"}},     {8, {"Cd", "remote cd"}}, {15, {"Usb", "usb"}}};
  const std::uint32_t device = number_at(reply, 3) >> 2 & 0x0F;
  const auto found = devices.find(device);
  target = found != devices.end() ? found->second.first : fmt::format("device {}", device);
  word = found != devices.end() ? found->second.second : target;
}

}  // namespace rh::reader::ipmi
