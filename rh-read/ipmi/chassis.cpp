#include "rh-read/ipmi/chassis.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace rh::reader::ipmi {

using readings::Health;
using rmcp::number_at;

std::string power_state_of(View status) {
  return (number_at(status, 0) & 1) != 0 ? "On" : "Off";
}

bool host_is_off(View status) {
  return !status.empty() && (status[0] & 1) == 0;
}

readings::MaybeBool light_is_on(View status) {
  constexpr Byte kShown = 0x40, kState = 0x30;
  const std::uint32_t byte = number_at(status, 2);
  if ((byte & kShown) == 0 || (byte & kState) == kState) return std::nullopt;
  return (byte & kState) != 0;
}

std::vector<readings::Problem> chassis_faults(View status, const std::vector<readings::Problem>& known) {
  struct Fault {
    std::size_t byte;
    Byte bit;
    HealthPart part;
    Health health;
    const char* detail;
    bool sums_up = false;  // any fault of its part sets it
  };
  static constexpr std::array kFaults{
      Fault{0, 0x02, HealthPart::power, Health::critical, "shut down by a power overload"},
      Fault{0, 0x04, HealthPart::chassis, Health::warning, "the power interlock is active"},
      Fault{0, 0x08, HealthPart::power, Health::critical, "fault in the main power system", true},
      Fault{0, 0x10, HealthPart::power, Health::critical, "power did not follow the last command"},
      Fault{2, 0x01, HealthPart::chassis, Health::warning, "intrusion: the chassis was opened", true},
      Fault{2, 0x04, HealthPart::storage, Health::critical, "drive fault", true},
      Fault{2, 0x08, HealthPart::fans, Health::critical, "cooling or fan fault", true}};
  std::vector<readings::Problem> problems;
  for (const Fault& fault : kFaults) {
    if ((number_at(status, fault.byte) & fault.bit) == 0) continue;
    const auto explains = [&](const readings::Problem& one) {
      return one.part == fault.part && one.health >= fault.health;
    };
    if (fault.sums_up && std::ranges::any_of(known, explains)) continue;
    problems.push_back({.part = fault.part,
                        .component = "Chassis",
                        .health = fault.health,
                        .detail = fault.detail,
                        .origin = fmt::format("chassis status {} {}", fault.byte, fault.bit)});
  }
  return problems;
}

bool BootFlags::depends_on_vendor(View reply) {
  return (number_at(reply, 3) >> 2 & 0x0F) == 9;
}

BootFlags::BootFlags(View reply, Vendor vendor)
    : valid((number_at(reply, 2) & 0x80) != 0 && (number_at(reply, 1) & 0x80) == 0),
      persistent((number_at(reply, 2) & 0x40) != 0),
      mode((number_at(reply, 2) & 0x20) != 0 ? BootMode::uefi : BootMode::legacy) {
  static const std::map<std::uint32_t, std::pair<const char*, const char*>> devices{
      {0, {"None", "none"}},          {1, {"Pxe", "pxe"}},      {2, {"Hdd", "hdd"}},
      {3, {"Hdd", "hdd, safe mode"}}, {4, {"Diags", "diags"}},  {5, {"Cd", "cd"}},
      {6, {"BiosSetup", "bios"}},     {8, {"Cd", "remote cd"}}, {15, {"Usb", "usb"}}};
  const bool is_uefi_disk = vendor == Vendor::supermicro && depends_on_vendor(reply);
  const std::uint32_t device = is_uefi_disk ? 2 : number_at(reply, 3) >> 2 & 0x0F;
  const auto found = devices.find(device);
  target = found != devices.end() ? found->second.first : fmt::format("device {}", device);
  word = found != devices.end() ? found->second.second : target;
}

}  // namespace rh::reader::ipmi
