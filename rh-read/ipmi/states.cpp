#include "rh-read/ipmi/states.hpp"

#include <fmt/core.h>

#include <array>
#include <map>

namespace rh::reader::ipmi {
namespace {

using readings::Health;
using Table = std::map<Byte, std::vector<std::pair<Health, const char*>>>;  // states in their order

constexpr Health kOk = Health::ok, kUnknown = Health::unknown, kWarning = Health::warning,
                 kCritical = Health::critical;
constexpr Byte kAssertedType = 0x03;

// clang-format off
const Table& by_sensor_type() {
  static const Table table{
      {0x05, {{kWarning, "chassis opened"}, {kWarning, "drive bay opened"}, {kWarning, "card area opened"},
              {kWarning, "processor area opened"}, {kWarning, "LAN cable lost"},
              {kWarning, "unauthorised docking"}, {kWarning, "fan area opened"}}},
      {0x07, {{kCritical, "internal error (IERR)"}, {kCritical, "thermal trip"},
              {kCritical, "self-test failed"}, {kCritical, "hung during POST"},
              {kCritical, "failed to start"}, {kCritical, "configuration error"},
              {kCritical, "uncorrectable error"}, {kOk, "present"}, {kWarning, "disabled"},
              {kOk, "terminator present"}, {kWarning, "throttled"},
              {kCritical, "uncorrectable machine check"}, {kWarning, "correctable machine check"}}},
      {0x08, {{kOk, "present"}, {kCritical, "failed"}, {kWarning, "failure predicted"},
              {kCritical, "input lost"}, {kCritical, "input lost or out of range"},
              {kWarning, "input out of range"}, {kCritical, "configuration error"}, {kOk, "on standby"}}},
      {0x09, {{kOk, "powered off"}, {kOk, "power cycled"}, {kCritical, "shut down at 240 VA"},
              {kWarning, "shut down by the interlock"}, {kCritical, "AC lost"},
              {kCritical, "power control failed"}, {kCritical, "failed"}, {kWarning, "failure predicted"}}},
      {0x0C, {{kWarning, "correctable ECC error"}, {kCritical, "uncorrectable ECC error"},
              {kCritical, "parity error"}, {kCritical, "scrub failed"}, {kWarning, "disabled"},
              {kWarning, "too many correctable errors to log"}, {kOk, "present"},
              {kCritical, "configuration error"}, {kOk, "spare"}, {kWarning, "throttled"},
              {kCritical, "overheated"}}},
      {0x0D, {{kOk, "present"}, {kCritical, "drive fault"}, {kWarning, "failure predicted"},
              {kOk, "hot spare"}, {kOk, "consistency check running"}, {kCritical, "array critical"},
              {kCritical, "array failed"}, {kWarning, "rebuilding"}, {kCritical, "rebuild aborted"}}},
      {0x0F, {{kCritical, "firmware error during POST"}, {kCritical, "firmware hung"},
              {kOk, "firmware progress"}}},
      {0x10, {{kWarning, "logging of correctable memory errors is off"},
              {kWarning, "logging of one event type is off"}, {kOk, "log cleared"},
              {kWarning, "all logging is off"}, {kWarning, "log full"}, {kWarning, "log almost full"},
              {kWarning, "logging of correctable machine checks is off"}}},
      {0x12, {{kOk, "system reconfigured"}, {kOk, "system booted"},
              {kCritical, "undetermined hardware failure"}, {kOk, "entry added to another log"},
              {kOk, "event filter acted"}, {kOk, "clock set"}}},
      {0x13, {{kWarning, "front panel NMI"}, {kCritical, "bus timeout"}, {kCritical, "I/O channel NMI"},
              {kWarning, "software NMI"}, {kCritical, "PCI parity error"}, {kCritical, "PCI system error"},
              {kCritical, "fail-safe timeout"}, {kWarning, "correctable bus error"},
              {kCritical, "uncorrectable bus error"}, {kCritical, "fatal NMI"},
              {kCritical, "fatal bus error"}, {kWarning, "bus degraded"}}},
      {0x14, {{kOk, "power button pressed"}, {kOk, "sleep button pressed"}, {kOk, "reset button pressed"},
              {kOk, "latch open"}, {kOk, "service button pressed"}}},
      {0x19, {{kCritical, "power control failed"}, {kCritical, "thermal trip"}}},
      {0x1B, {{kOk, "connected"}, {kCritical, "wrongly connected"}}},
      {0x1D, {{kOk, "started by power-up"}, {kOk, "started by a hard reset"},
              {kOk, "started by a warm reset"}, {kOk, "PXE boot requested"}, {kOk, "booted to diagnostics"},
              {kOk, "hard reset by the OS"}, {kOk, "warm reset by the OS"}, {kOk, "restarted"}}},
      {0x1E, {{kWarning, "no bootable media"}, {kWarning, "diskette not bootable"},
              {kWarning, "PXE server not found"}, {kWarning, "invalid boot sector"},
              {kWarning, "no boot source chosen in time"}}},
      {0x1F, {{kOk, "booted from A:"}, {kOk, "booted from disk"}, {kOk, "booted by PXE"},
              {kOk, "booted to diagnostics"}, {kOk, "booted from CD"}, {kOk, "booted from ROM"},
              {kOk, "booted"}}},
      {0x20, {{kCritical, "OS stopped while loading"}, {kCritical, "OS crashed"},
              {kOk, "OS stopped gracefully"}, {kOk, "OS shut down gracefully"},
              {kOk, "shut down by an event filter"}, {kWarning, "OS agent does not answer"}}},
      {0x21, {{kCritical, "fault"}, {kOk, "identify light on"}, {kOk, "device installed"},
              {kOk, "ready for a device"}, {kOk, "ready for removal"}, {kOk, "slot power off"},
              {kOk, "removal requested"}, {kOk, "interlock set"}, {kWarning, "slot disabled"},
              {kOk, "holds a spare"}}},
      {0x22, {{kOk, "working (S0)"}, {kOk, "asleep (S1)"}, {kOk, "asleep (S2)"}, {kOk, "asleep (S3)"},
              {kOk, "hibernating (S4)"}, {kOk, "soft off (S5)"}, {kOk, "soft off (S4 or S5)"},
              {kOk, "mechanically off (G3)"}}},
      {0x23, {{kWarning, "watchdog expired"}, {kCritical, "watchdog reset the host"},
              {kCritical, "watchdog powered the host off"}, {kCritical, "watchdog power cycled the host"}}},
      {0x25, {{kOk, "present"}, {kOk, "absent"}, {kWarning, "disabled"}}},
      {0x28, {{kWarning, "sensor access degraded"}, {kWarning, "controller access degraded"},
              {kWarning, "controller offline"}, {kCritical, "controller unavailable"},
              {kWarning, "sensor failed"}, {kCritical, "FRU failed"}}},
      {0x29, {{kWarning, "low"}, {kCritical, "failed"}, {kOk, "present"}}},
  };
  return table;
}

const Table& by_reading_type() {
  static const Table table{
      {0x02, {{kOk, "idle"}, {kOk, "active"}, {kOk, "busy"}}},
      {0x03, {{kOk, "not asserted"}, {kUnknown, "asserted"}}},
      {0x04, {{kOk, "no failure predicted"}, {kWarning, "failure predicted"}}},
      {0x05, {{kOk, "within its limit"}, {kWarning, "limit exceeded"}}},
      {0x06, {{kOk, "performance met"}, {kWarning, "performance lags"}}},
      {0x07, {{kOk, "OK"}, {kWarning, "non-critical"}, {kCritical, "critical"},
              {kCritical, "non-recoverable"}, {kWarning, "improved to non-critical"},
              {kCritical, "improved to critical"}, {kCritical, "non-recoverable"}, {kOk, "being monitored"},
              {kOk, "informational"}}},
      {0x08, {{kOk, "absent"}, {kOk, "present"}}},
      {0x09, {{kOk, "disabled"}, {kOk, "enabled"}}},
      {0x0A, {{kOk, "running"}, {kOk, "in test"}, {kOk, "powered off"}, {kOk, "online"}, {kOk, "offline"},
              {kOk, "off duty"}, {kWarning, "degraded"}, {kOk, "saving power"},
              {kCritical, "installation error"}}},
      {0x0B, {{kOk, "fully redundant"}, {kCritical, "redundancy lost"}, {kWarning, "redundancy degraded"},
              {kWarning, "sufficient but not redundant"}, {kWarning, "sufficient but not redundant"},
              {kCritical, "insufficient"}, {kWarning, "redundancy degraded"},
              {kWarning, "redundancy degraded"}}},
      {0x0C, {{kOk, "power state D0"}, {kOk, "power state D1"}, {kOk, "power state D2"},
              {kOk, "power state D3"}}},
  };
  return table;
}
// clang-format on

Meaning threshold_event(unsigned state) {
  static constexpr std::array kLimits{"lower warning", "lower critical", "lower non-recoverable",
                                      "upper warning", "upper critical", "upper non-recoverable"};
  const bool upper = state >= 6, rising = state % 2 == 1;
  const Health severity = state / 2 % 3 == 0 ? kWarning : kCritical;
  return {upper == rising ? severity : kOk,
          fmt::format("{} its {} limit", rising ? "above" : "below", kLimits.at(state / 2))};
}

bool is_hardware(Byte sensor_type) {
  return (sensor_type >= kTemperature && sensor_type <= kIntrusion) ||
         (sensor_type >= kProcessor && sensor_type <= kCooling) || sensor_type == kMemory ||
         sensor_type == kDriveSlot;
}

}  // namespace

Meaning meaning_of(Byte sensor_type, Byte reading_type, unsigned state) {
  if (reading_type == kThresholdType && state < 12) return threshold_event(state);
  if (reading_type == kAssertedType && state == 1 && is_hardware(sensor_type)) return {kWarning, "asserted"};
  const bool specific = reading_type == kSensorSpecificType;
  const Table& table = specific ? by_sensor_type() : by_reading_type();
  const auto row = table.find(specific ? sensor_type : reading_type);
  if (row != table.end() && state < row->second.size())
    return {row->second[state].first, row->second[state].second};
  return {kUnknown, fmt::format("state {} (sensor type 0x{:02X}, reading type 0x{:02X})", state, sensor_type,
                                reading_type)};
}

std::string sensor_type_name(Byte sensor_type) {
  // clang-format off
  static constexpr std::array kNames{
      "Unspecified", "Temperature", "Voltage", "Current", "Fan", "Intrusion", "Platform security", "Processor",
      "Power supply", "Power unit", "Cooling device", "Other", "Memory", "Drive slot", "Memory resize",
      "System firmware", "Event log", "Watchdog", "System event", "Critical interrupt", "Button", "Board",
      "Coprocessor", "Add-in card", "Chassis", "Chip set", "Other FRU", "Cable", "Terminator", "System boot",
      "Boot error", "OS boot", "OS stop", "Slot", "ACPI power state", "Watchdog", "Platform alert", "Presence",
      "Monitor chip", "LAN", "Management subsystem", "Battery", "Session audit", "Version change", "FRU state"};
  // clang-format on
  return sensor_type < kNames.size() ? kNames.at(sensor_type) : "Vendor";
}

}  // namespace rh::reader::ipmi
