// What each read gives, whatever the protocol. A member's name is its field in `data`. What the BMC does not
// say is empty here and null there. `notes` says what could not be read, and is left out when empty.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/base/terms.hpp"
#include "common/base/time.hpp"
#include "common/json/json.hpp"
#include "common/readings/health.hpp"

namespace rh::readings {

using Text = std::optional<std::string>;
using Number = std::optional<double>;
using Count = std::optional<std::int64_t>;
using Flag = std::optional<bool>;
using Notes = std::vector<std::string>;

struct Account {
  Text user;
  std::string role = "Unknown";
  Flag can_control;  // whether it could power the machine off
  std::vector<std::string> privileges;
  Text source;   // where the privileges were read
  Text warning;  // left out when empty
};

struct Inventory {
  Vendor vendor = Vendor::generic;
  Text manufacturer, model, serial, sku, bios, bmc, bmc_firmware, power_state;
  Health health = Health::unknown;  // the system's own word; the `health` read looks deeper
  Count cpu_count;
  Text cpu_model;
  Number memory_gib;
  Text hostname;
  Text system;                       // the id of the system described
  std::vector<std::string> systems;  // the ids of all that this BMC has
  Account account;
  Notes notes;
};

struct Problem {
  HealthPart part = HealthPart::system;
  std::string component;            // "PSU 2"
  Health health = Health::unknown;  // Unknown: it could not be read
  std::string detail;               // "input lost"
  bool ignored = false;             // the target's `ignore:` names its part; left out when false
  // The other parts that went unread with it, which `ignore:` must name too. Not in `data`.
  std::vector<HealthPart> also_hides;
};

struct HealthReport {
  std::vector<Problem> problems;
  Text power_state;
  Notes notes;

  [[nodiscard]] Health overall() const;  // the worst problem that is not ignored
};

struct Power {
  Text power_state;  // On, Off, PoweringOn, PoweringOff or Paused; Mixed when several hosts differ
  struct System {
    std::string id;
    Text power_state;
  };
  std::vector<System> systems;  // left out unless the BMC has several
  Notes notes;
};

struct Controller {
  Text id, name, model, firmware;
  Health health = Health::unknown;
  Text state;
};

struct Drive {
  Text id, name, controller, location, model, serial, firmware, media, protocol;
  Count capacity_bytes;
  Health health = Health::unknown;
  Text state;
  Number life_left_percent;
  Flag failure_predicted;
};

struct Volume {
  Text id, name, controller, raid;
  Count capacity_bytes;
  Health health = Health::unknown;
  Text state;
};

struct Storage {
  Health health = Health::unknown;
  std::vector<Controller> controllers;
  std::vector<Drive> drives;
  std::vector<Volume> volumes;
  Notes notes;
};

BOOST_DEFINE_ENUM_CLASS(SensorKind, temperature, fan, voltage, psu, power, current, other)

struct Sensor {
  std::string name;
  SensorKind kind = SensorKind::other;
  Number reading;
  Text unit;  // C, %, RPM, V, A or W where one of them fits
  Health health = Health::unknown;
  Text state;  // Enabled, Absent, Disabled…
  Number upper_critical, lower_critical;
  Text chassis;  // tells apart sensors of one name
  Text detail;   // why it is not OK, or what a sensor with no number says; left out when empty
};

struct Sensors {
  std::vector<Sensor> sensors;
  Notes notes;
};

struct Event {
  std::string id;
  std::optional<Time> time;
  Health severity = Health::unknown;
  std::string message;
  std::string source;  // the log: "Sel", "IML"
  // These three are left out when empty or false.
  Text raw_time;  // what the BMC gave, where that is no usable time or names no zone
  bool zone_assumed = false;
  bool repaired = false;
};

struct Events {
  std::vector<Event> events;      // newest first
  std::vector<std::string> logs;  // those that were read
  // How many entries a filter hid because they lack what it asks about.
  std::size_t hidden_no_severity = 0;
  std::size_t hidden_no_time = 0;
  Notes notes;
};

struct FirmwareItem {
  Text name, version, id;
  Flag updateable;
  Text standby;  // backup, golden, pending…, for a copy that does not run; left out when empty
};

struct Firmware {
  std::vector<FirmwareItem> firmware;
  Notes notes;
};

struct Boot {
  std::vector<std::string> order;
  std::vector<std::string> order_names;  // the same, in the words of the boot menu; left out when empty
  // In Redfish's words: None, Pxe, Cd, Hdd…; Disabled, Once or Continuous; UEFI or Legacy.
  Text override_target, override_enabled, boot_mode;
  std::vector<std::string> allowed_targets;
  Notes notes;
};

struct Slot {
  Text id, name;
  std::vector<std::string> media_types;
  Flag inserted;
  Text image;
  Flag write_protected;
  Text connected_via;
};

struct VirtualMedia {
  std::vector<Slot> slots;
  Notes notes;
};

// `staged`: it waits for a restart, which rackhands never makes by itself.
BOOST_DEFINE_ENUM_CLASS(TaskPhase, running, completed, staged, failed, unknown)

struct Task {
  std::string id;
  Text name;
  Text state;  // the BMC's own word
  TaskPhase phase = TaskPhase::unknown;
  Health health = Health::unknown;
  Number percent;
  std::optional<Time> started, ended;
  std::vector<std::string> messages;
  bool firmware_update = false;
  Text uri;
};

struct Tasks {
  std::vector<Task> tasks;
  Notes notes;
};

// What shows whether a write took effect. Only the fields that its action needs are read.
struct Observation {
  Text power_state, last_reset_time, boot_progress, boot_progress_time;
  Text override_target;  // pxe, cd, hdd, usb, bios, none, or the BMC's own word
  Flag persistent;
  std::optional<BootMode> boot_mode;
  Flag inserted;
  Text image;
  std::optional<Task> task;
};

json::Value to_json(const Inventory& inventory);
json::Value to_json(const HealthReport& report);  // with `overall`
json::Value to_json(const Power& power);
json::Value to_json(const Storage& storage);
json::Value to_json(const Sensors& sensors);
json::Value to_json(const Events& events);
json::Value to_json(const Firmware& firmware);
json::Value to_json(const Boot& boot);
json::Value to_json(const VirtualMedia& media);
json::Value to_json(const Task& task);  // the `task` read puts this under "task"
json::Value to_json(const Tasks& tasks);
json::Value to_json(const Observation& seen);

}  // namespace rh::readings
