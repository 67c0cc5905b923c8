#include "rh-read/ipmi/states.hpp"

#include <fmt/core.h>

#include <array>
#include <map>

#include "rh-read/ipmi/signal_lines.hpp"

namespace rh::reader::ipmi {
namespace {

using readings::Health;
using Table = std::map<Byte, std::vector<Meaning>>;  // states in their order; a reserved one has no text

constexpr Health kOk = Health::ok, kUnknown = Health::unknown, kWarning = Health::warning,
                 kCritical = Health::critical;
constexpr Meaning::Role kPresent = Meaning::Role::present, kAbsent = Meaning::Role::absent,
                        kSound = Meaning::Role::sound;
constexpr Byte kAssertedType = 0x03, kSeverityType = 0x07, kAvailabilityType = 0x0A, kRedundancyType = 0x0B;

// clang-format off
const Table& by_sensor_type() {
  static const Table table{
      {0x05, {{kWarning, "chassis opened"}, {kWarning, "drive bay opened"}, {kWarning, "card area opened"},
              {kWarning, "processor area opened"}, {kWarning, "LAN cable lost"},
              {kWarning, "unauthorised docking"}, {kWarning, "fan area opened"}}},
      {0x06, {{kWarning, "secure mode violated"}, {kWarning, "wrong user password before boot"},
              {kWarning, "wrong setup password"}, {kWarning, "wrong network boot password"},
              {kWarning, "wrong password before boot"}, {kWarning, "wrong out-of-band password"}}},
      {0x07, {{kCritical, "internal error (IERR)"}, {kCritical, "thermal trip"},
              {kCritical, "self-test failed"}, {kCritical, "hung during POST"},
              {kCritical, "failed to start"}, {kCritical, "configuration error"},
              {kCritical, "uncorrectable error"}, {kOk, "present", kPresent}, {kWarning, "disabled"},
              {kOk, "terminator present"}, {kWarning, "throttled"},
              {kCritical, "uncorrectable machine check"}, {kWarning, "correctable machine check"}}},
      {0x08, {{kOk, "present", kPresent}, {kCritical, "failed"}, {kWarning, "failure predicted"},
              {kCritical, "input lost"}, {kCritical, "input lost or out of range"},
              {kWarning, "input out of range"}, {kCritical, "configuration error"}, {kOk, "on standby"}}},
      {0x09, {{kOk, "powered off"}, {kOk, "power cycled"}, {kCritical, "shut down at 240 VA"},
              {kWarning, "shut down by the interlock"}, {kCritical, "AC lost"},
              {kCritical, "power control failed"}, {kCritical, "failed"}, {kWarning, "failure predicted"}}},
      {0x0C, {{kWarning, "correctable ECC error"}, {kCritical, "uncorrectable ECC error"},
              {kCritical, "parity error"}, {kCritical, "scrub failed"}, {kWarning, "disabled"},
              {kWarning, "too many correctable errors to log"}, {kOk, "present", kPresent},
              {kCritical, "configuration error"}, {kOk, "spare"}, {kWarning, "throttled"},
              {kCritical, "overheated"}}},
      {0x0D, {{kOk, "present", kPresent}, {kCritical, "drive fault"}, {kWarning, "failure predicted"},
              {kOk, "hot spare"}, {kOk, "consistency check running"}, {kCritical, "array critical"},
              {kCritical, "array failed"}, {kWarning, "rebuilding"}, {kCritical, "rebuild aborted"}}},
      {0x0F, {{kCritical, "firmware error during POST"}, {kCritical, "firmware hung"},
              {kOk, "firmware progress"}}},
      {0x10, {{kWarning, "logging of correctable memory errors is off"},
              {kWarning, "logging of one event type is off"}, {kOk, "log cleared"},
              {kWarning, "all logging is off"}, {kWarning, "log full"}, {kWarning, "log almost full"},
              {kWarning, "logging of correctable machine checks is off"}}},
      {0x11, {{kCritical, "BIOS watchdog reset the host"}, {kCritical, "OS watchdog reset the host"},
              {kCritical, "OS watchdog shut the host down"}, {kCritical, "OS watchdog powered the host off"},
              {kCritical, "OS watchdog power cycled the host"}, {kCritical, "OS watchdog raised an NMI"},
              {kWarning, "OS watchdog expired"}, {kWarning, "OS watchdog about to expire"}}},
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
      {0x1B, {{kOk, "connected", kPresent}, {kCritical, "wrongly connected"}}},
      {0x1D, {{kOk, "started by power-up"}, {kOk, "started by a hard reset"},
              {kOk, "started by a warm reset"}, {kOk, "PXE boot requested"}, {kOk, "booted to diagnostics"},
              {kOk, "hard reset by the OS"}, {kOk, "warm reset by the OS"}, {kOk, "restarted"}}},
      {0x1E, {{kWarning, "no bootable media"}, {kWarning, "diskette not bootable"},
              {kWarning, "PXE server not found"}, {kWarning, "invalid boot sector"},
              {kWarning, "no boot source chosen in time"}}},
      {0x1F, {{kOk, "booted from A:"}, {kOk, "booted from disk"}, {kOk, "booted by PXE"},
              {kOk, "booted to diagnostics"}, {kOk, "booted from CD"}, {kOk, "booted from ROM"},
              {kOk, "booted"}, {kOk, "OS installation started"}, {kOk, "OS installation completed"},
              {kWarning, "OS installation aborted"}, {kCritical, "OS installation failed"}}},
      {0x20, {{kCritical, "OS stopped while loading"}, {kCritical, "OS crashed"},
              {kOk, "OS stopped gracefully"}, {kOk, "OS shut down gracefully"},
              {kOk, "shut down by an event filter"}, {kWarning, "OS agent does not answer"}}},
      {0x21, {{kCritical, "fault"}, {kOk, "identify light on"}, {kOk, "device installed", kPresent},
              {kOk, "ready for a device"}, {kOk, "ready for removal"}, {kOk, "slot power off"},
              {kOk, "removal requested"}, {kOk, "interlock set"}, {kWarning, "slot disabled"},
              {kOk, "holds a spare"}}},
      {0x22, {{kOk, "working (S0)"}, {kOk, "asleep (S1)"}, {kOk, "asleep (S2)"}, {kOk, "asleep (S3)"},
              {kOk, "hibernating (S4)"}, {kOk, "soft off (S5)"}, {kOk, "soft off (S4 or S5)"},
              {kOk, "mechanically off (G3)"}, {kOk, "asleep (S1 to S3)"}, {kOk, "asleep (G1)"},
              {kOk, "forced off (S5)"}, {kOk, "on"}, {kOk, "off"}, {kUnknown, ""},
              {kUnknown, "in an unknown power state"}}},
      {0x23, {{kWarning, "watchdog expired"}, {kCritical, "watchdog reset the host"},
              {kCritical, "watchdog powered the host off"}, {kCritical, "watchdog power cycled the host"},
              {kUnknown, ""}, {kUnknown, ""}, {kUnknown, ""}, {kUnknown, ""},
              {kWarning, "watchdog about to expire"}}},
      {0x24, {{kOk, "page sent"}, {kOk, "LAN alert sent"}, {kOk, "event trap sent"},
              {kOk, "SNMP trap sent"}}},
      {0x25, {{kOk, "present", kPresent}, {kOk, "absent", kAbsent}, {kWarning, "disabled"}}},
      {0x27, {{kWarning, "heartbeat lost"}, {kOk, "heartbeat", kSound}}},
      {0x28, {{kWarning, "sensor access degraded"}, {kWarning, "controller access degraded"},
              {kWarning, "controller offline"}, {kCritical, "controller unavailable"},
              {kWarning, "sensor failed"}, {kCritical, "FRU failed"}}},
      {0x29, {{kWarning, "low"}, {kCritical, "failed"}, {kOk, "present", kPresent}}},
      {0x2A, {{kOk, "session opened"}, {kOk, "session closed"}, {kWarning, "wrong user name or password"},
              {kCritical, "account disabled after wrong passwords"}}},
      {0x2B, {{kOk, "hardware changed"}, {kOk, "firmware or software changed"},
              {kCritical, "incompatible hardware"}, {kCritical, "incompatible firmware or software"},
              {kCritical, "unsupported hardware version"},
              {kCritical, "unsupported firmware or software version"}, {kOk, "hardware change succeeded"},
              {kOk, "firmware or software change succeeded"}}},
      {0x2C, {{kOk, "not installed", kAbsent}, {kOk, "inactive"}, {kOk, "activation requested"},
              {kOk, "being activated"}, {kOk, "active"}, {kOk, "deactivation requested"},
              {kOk, "being deactivated"}, {kCritical, "communication lost"}}},
  };
  return table;
}

const Table& by_reading_type() {
  static const Table table{
      {0x02, {{kOk, "idle"}, {kOk, "active"}, {kOk, "busy"}}},
      {0x04, {{kOk, "no failure predicted"}, {kWarning, "failure predicted"}}},
      {0x05, {{kOk, "within its limit"}, {kWarning, "limit exceeded"}}},
      {0x06, {{kOk, "performance met"}, {kWarning, "performance lags"}}},
      {0x07, {{kOk, "OK"}, {kWarning, "non-critical"}, {kCritical, "critical"},
              {kCritical, "non-recoverable"}, {kWarning, "improved to non-critical"},
              {kCritical, "improved to critical"}, {kCritical, "non-recoverable"}, {kOk, "being monitored"},
              {kOk, "informational"}}},
      {0x08, {{kOk, "absent", kAbsent}, {kOk, "present", kPresent}}},
      {0x09, {{kOk, "disabled"}, {kOk, "enabled"}}},
      {0x0A, {{kOk, "running"}, {kOk, "in test"}, {kOk, "powered off"}, {kOk, "online"}, {kOk, "offline"},
              {kOk, "off duty"}, {kWarning, "degraded"}, {kOk, "saving power"},
              {kCritical, "installation error"}}},
      {0x0B, {{kOk, "fully redundant", kSound}, {kCritical, "redundancy lost"}, {kWarning, "redundancy degraded"},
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
         sensor_type == kDriveSlot || sensor_type == kBoardOrModule;
}

// The standard does not say whether "asserted" is good or bad. The name often does, and else the type.
Meaning line_state(const SensorClass& sensor, bool asserted) {
  const Byte type = sensor.sensor_type;
  const Line line = line_named(sensor.name);
  if (line == Line::presence)
    return asserted ? Meaning{kOk, "present", kPresent} : Meaning{kOk, "absent", kAbsent};
  if (line == Line::good && asserted) return {kOk, "asserted", kSound};
  // Only of a supply: some makers turn a voltage's "power good" round, and assert it for a fault.
  if (line == Line::good && (type == kPowerSupply || type == kPowerUnit))
    return {kWarning, "not asserted", Meaning::Role::stopped};
  if (!asserted) return {kOk, "not asserted"};
  // A drive slot's line may as well say that a drive is in it.
  if (line == Line::fault || (is_hardware(type) && type != kDriveSlot) || type == kSystemEvent)
    return {kWarning, "asserted"};
  return {type == kButton ? kOk : kUnknown, "asserted"};
}

// Other parts may be switched off or kept as spares, but a fan is there to turn.
bool has_stopped(Byte sensor_type, unsigned availability) {
  constexpr unsigned kPoweredOff = 2, kOffline = 4, kOffDuty = 5;
  if (availability == kOffline) return is_hardware(sensor_type);
  return (sensor_type == kFan || sensor_type == kCooling) &&
         (availability == kPoweredOff || availability == kOffDuty);
}

}  // namespace

Meaning meaning_of(const SensorClass& sensor, unsigned state) {
  if (sensor.reading_type == kThresholdType && state < 12) return threshold_event(state);
  if (sensor.reading_type == kAssertedType && state < 2) return line_state(sensor, state == 1);
  const bool specific = sensor.reading_type == kSensorSpecificType;
  const Table& table = specific ? by_sensor_type() : by_reading_type();
  const auto row = table.find(specific ? sensor.sensor_type : sensor.reading_type);
  if (row == table.end() || state >= row->second.size() || row->second[state].text.empty()) {
    return {kUnknown, fmt::format("state {} (sensor type 0x{:02X}, reading type 0x{:02X})", state,
                                  sensor.sensor_type, sensor.reading_type)};
  }
  if (sensor.reading_type == kAvailabilityType && has_stopped(sensor.sensor_type, state))
    return {kWarning, row->second[state].text, Meaning::Role::stopped};
  return row->second[state];
}

bool states_are_degrees(Byte reading_type) {
  return reading_type == kSeverityType || reading_type == kRedundancyType;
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
