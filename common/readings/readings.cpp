#include "common/readings/readings.hpp"

#include <cmath>

namespace rh::readings {
namespace {

using json::Object;
using json::Value;

// A whole number is written as one: 41, not 41.0.
Value number(Number value) {
  constexpr double kLargestExact = 1e15;
  if (value && std::abs(*value) < kLargestExact && *value == std::trunc(*value))
    return static_cast<std::int64_t>(*value);
  return value;
}

Value time(std::optional<Time> value) {
  return value ? Value(format_time(*value)) : Value();
}

Value noted(Object fields, const Notes& notes) {
  if (!notes.empty()) fields.emplace_back("notes", notes);
  return fields;
}

Value item(const Account& account) {
  Value out = Object{{"user", account.user},
                     {"role", account.role},
                     {"can_control", account.can_control},
                     {"privileges", account.privileges},
                     {"source", account.source}};
  if (account.warning) out.set("warning", account.warning);
  return out;
}

Value item(const Problem& problem) {
  Value out = Object{{"component", problem.component},
                     {"health", problem.health},
                     {"detail", problem.detail},
                     {"part", problem.part}};
  if (problem.ignored) out.set("ignored", true);
  return out;
}

Value item(const Power::System& system) {
  return Object{{"id", system.id}, {"power_state", system.power_state}};
}

Value item(const Controller& controller) {
  return Object{{"id", controller.id},         {"name", controller.name},
                {"model", controller.model},   {"firmware", controller.firmware},
                {"health", controller.health}, {"state", controller.state}};
}

Value item(const Drive& drive) {
  return Object{{"id", drive.id},
                {"name", drive.name},
                {"controller", drive.controller},
                {"location", drive.location},
                {"model", drive.model},
                {"serial", drive.serial},
                {"firmware", drive.firmware},
                {"media", drive.media},
                {"protocol", drive.protocol},
                {"capacity_bytes", drive.capacity_bytes},
                {"health", drive.health},
                {"state", drive.state},
                {"life_left_percent", number(drive.life_left_percent)},
                {"failure_predicted", drive.failure_predicted}};
}

Value item(const Volume& volume) {
  return Object{{"id", volume.id},
                {"name", volume.name},
                {"controller", volume.controller},
                {"raid", volume.raid},
                {"capacity_bytes", volume.capacity_bytes},
                {"health", volume.health},
                {"state", volume.state}};
}

Value item(const Sensor& sensor) {
  Value out = Object{{"name", sensor.name},
                     {"kind", sensor.kind},
                     {"reading", number(sensor.reading)},
                     {"unit", sensor.unit},
                     {"health", sensor.health},
                     {"state", sensor.state},
                     {"upper_critical", number(sensor.upper_critical)},
                     {"lower_critical", number(sensor.lower_critical)},
                     {"chassis", sensor.chassis}};
  if (sensor.detail) out.set("detail", sensor.detail);
  return out;
}

Value item(const Event& event) {
  Value out = Object{{"id", event.id},
                     {"time", time(event.time)},
                     {"severity", event.severity},
                     {"message", event.message},
                     {"source", event.source}};
  if (event.raw_time) out.set("raw_time", event.raw_time);
  if (event.zone_assumed) out.set("zone_assumed", true);
  if (event.repaired) out.set("repaired", true);
  return out;
}

Value item(const FirmwareItem& firmware) {
  Value out = Object{{"name", firmware.name},
                     {"version", firmware.version},
                     {"id", firmware.id},
                     {"updateable", firmware.updateable}};
  if (firmware.standby) out.set("standby", firmware.standby);
  return out;
}

Value item(const Slot& slot) {
  return Object{{"id", slot.id},
                {"name", slot.name},
                {"media_types", slot.media_types},
                {"inserted", slot.inserted},
                {"image", slot.image},
                {"write_protected", slot.write_protected},
                {"connected_via", slot.connected_via}};
}

Value item(const Task& task) {
  return to_json(task);
}

template <typename T>
Value list(const std::vector<T>& items) {
  json::Array out;
  out.reserve(items.size());
  for (const T& one : items) out.push_back(item(one));
  return out;
}

}  // namespace

Health HealthReport::overall() const {
  Health health = Health::ok;
  for (const Problem& problem : problems) {
    if (!problem.ignored) health = worst(health, problem.health);
  }
  return health;
}

Value to_json(const Inventory& inventory) {
  return noted({{"vendor", inventory.vendor},
                {"manufacturer", inventory.manufacturer},
                {"model", inventory.model},
                {"serial", inventory.serial},
                {"sku", inventory.sku},
                {"bios", inventory.bios},
                {"bmc", inventory.bmc},
                {"bmc_firmware", inventory.bmc_firmware},
                {"power_state", inventory.power_state},
                {"health", inventory.health},
                {"cpu_count", inventory.cpu_count},
                {"cpu_model", inventory.cpu_model},
                {"memory_gib", number(inventory.memory_gib)},
                {"hostname", inventory.hostname},
                {"system", inventory.system},
                {"systems", inventory.systems},
                {"account", item(inventory.account)}},
               inventory.notes);
}

Value to_json(const HealthReport& report) {
  return noted({{"overall", report.overall()},
                {"problems", list(report.problems)},
                {"power_state", report.power_state}},
               report.notes);
}

Value to_json(const Power& power) {
  Object fields{{"power_state", power.power_state}};
  if (power.systems.size() > 1) fields.emplace_back("systems", list(power.systems));
  return noted(std::move(fields), power.notes);
}

Value to_json(const Storage& storage) {
  return noted({{"health", storage.health},
                {"controllers", list(storage.controllers)},
                {"drives", list(storage.drives)},
                {"volumes", list(storage.volumes)}},
               storage.notes);
}

Value to_json(const Sensors& sensors) {
  return noted({{"sensors", list(sensors.sensors)}}, sensors.notes);
}

Value to_json(const Events& events) {
  return noted({{"events", list(events.events)},
                {"logs", events.logs},
                {"hidden_no_severity", events.hidden_no_severity},
                {"hidden_no_time", events.hidden_no_time}},
               events.notes);
}

Value to_json(const Firmware& firmware) {
  return noted({{"firmware", list(firmware.firmware)}}, firmware.notes);
}

Value to_json(const Boot& boot) {
  Object fields{{"order", boot.order},
                {"override_target", boot.override_target},
                {"override_enabled", boot.override_enabled},
                {"boot_mode", boot.boot_mode},
                {"allowed_targets", boot.allowed_targets}};
  if (!boot.order_names.empty()) fields.emplace_back("order_names", boot.order_names);
  return noted(std::move(fields), boot.notes);
}

Value to_json(const VirtualMedia& media) {
  return noted({{"slots", list(media.slots)}}, media.notes);
}

Value to_json(const Task& task) {
  return Object{{"id", task.id},
                {"name", task.name},
                {"state", task.state},
                {"phase", task.phase},
                {"health", task.health},
                {"percent", number(task.percent)},
                {"started", time(task.started)},
                {"ended", time(task.ended)},
                {"messages", task.messages},
                {"firmware_update", task.firmware_update},
                {"uri", task.uri}};
}

Value to_json(const Tasks& tasks) {
  return noted({{"tasks", list(tasks.tasks)}}, tasks.notes);
}

Value to_json(const Observation& seen) {
  return Object{{"power_state", seen.power_state},
                {"last_reset_time", seen.last_reset_time},
                {"boot_progress", seen.boot_progress},
                {"boot_progress_time", seen.boot_progress_time},
                {"override_target", seen.override_target},
                {"persistent", seen.persistent},
                {"boot_mode", seen.boot_mode},
                {"inserted", seen.inserted},
                {"image", seen.image},
                {"task", seen.task ? to_json(*seen.task) : Value()}};
}

}  // namespace rh::readings
