#pragma once

#include "common/readings/read.hpp"

namespace rh::readings {

struct Controller {
  Text id, name, model, firmware;
  Health health = Health::unknown;
  Text state;
};
RH_FIELDS(Controller, id, name, model, firmware, health, state)

struct Drive {
  Text id, name, controller, location, model, serial, firmware, media, protocol;
  Count capacity_bytes;
  Health health = Health::unknown;
  Text state;
  Number life_left_percent;
  MaybeBool failure_predicted;
};
RH_FIELDS(Drive, id, name, controller, location, model, serial, firmware, media, protocol, capacity_bytes,
          health, state, life_left_percent, failure_predicted)

struct Volume {
  Text id, name, controller, raid;
  Count capacity_bytes;
  Health health = Health::unknown;
  Text state;
};
RH_FIELDS(Volume, id, name, controller, raid, capacity_bytes, health, state)

struct Storage {
  static constexpr std::string_view kName = "storage";
  static constexpr Source kSource = Source::redfish;
  struct Filters {
    static constexpr bool kOnlyHide = true;  // so callers with different ones share a read
    bool problems = false;
  };

  Health health = Health::unknown;
  std::vector<Controller> controllers;
  std::vector<Drive> drives;
  std::vector<Volume> volumes;
  Notes notes;

  void keep(const Filters& filters) {
    const auto is_hidden = [&](const auto& part) { return filters.problems && !is_alarm(part.health); };
    std::erase_if(controllers, is_hidden);
    std::erase_if(drives, is_hidden);
    std::erase_if(volumes, is_hidden);
  }
};
RH_FIELDS(Storage, health, controllers, drives, volumes, notes)
RH_FIELDS(Storage::Filters, problems)

// All three kinds of part share a drive's columns.
struct StorageRow {
  std::string type;
  Drive part;
  Text kind;  // a drive's media, or a volume's RAID level
};
RH_FIELDS(StorageRow, type, part, kind)

inline std::vector<StorageRow> storage_rows(const Storage& found) {
  std::vector<StorageRow> rows{{"overall", {.health = found.health}}};
  const auto as_drive = [](const auto& part) { return json::decode<Drive>(json::encode(part)); };
  for (const Controller& one : found.controllers) rows.push_back({"controller", as_drive(one)});
  for (const Drive& one : found.drives) rows.push_back({"drive", one, one.media});
  for (const Volume& one : found.volumes) rows.push_back({"volume", as_drive(one), one.raid});
  for (StorageRow& row : rows) row.part.name = row.part.name ? row.part.name : row.part.id;
  return rows;
}

inline void add_metrics(Metrics& out, const Storage& found) {
  out.add_health("storage", {}, found.health);
  for (const Controller& one : found.controllers)
    out.add_health("controller", out.part(labels<&Controller::id, &Controller::name>(one)), one.health);
  for (const Volume& one : found.volumes)
    out.add_health("volume", out.part(labels<&Volume::controller, &Volume::id, &Volume::name>(one)),
                   one.health);
  for (const Drive& one : found.drives) {
    const Labels own = out.part(labels<&Drive::controller, &Drive::id, &Drive::name>(one));
    out.add_health("drive", own, one.health);
    Labels with_serial = own;
    with_serial.emplace_back(json::key<&Drive::serial>, one.serial.value_or(""));
    out.add("drive_info", "The drive's serial.", with_serial, 1);
    out.add("drive_capacity_bytes", "The drive's size.", own, one.capacity_bytes);
    out.add("drive_life_left_ratio", "The drive's remaining life.", own, one.life_left_percent, 100);
    out.add("drive_failure_predicted", "Whether the drive expects to fail.", own, one.failure_predicted);
  }
}

inline void declare(Declaration<Storage>& read) {
  read.place = 50;
  read.summary = "Show controllers, drives and volumes";
  read.examples = {"storage db-01", "storage --problems"};
  read.tool = {"get_storage", "Storage",
               "Controllers, drives and volumes, with health, SSD life left and predicted failures. Use "
               "it to find a failing disk and its bay.",
               json::key<&Storage::health>};
  read.filters = {only_problems<&Storage::Filters::problems>()};
  using R = StorageRow;
  const auto name = [](const R& row) { return Cell{row.part.name.value_or("")}; };
  const auto health = [](const R& row) {
    const Cell plain = health_cell(row.part.health);
    return row.part.failure_predicted == true ? Cell{plain.text + ", failure predicted", Colour::red} : plain;
  };
  const auto state = [](const R& row) {
    return Cell{row.part.state == "Enabled" ? "" : row.part.state.value_or("")};
  };
  const auto size = [](const R& row) { return drive_size(row.part.capacity_bytes); };
  const auto life = [](const R& row) { return measure(row.part.life_left_percent, "%"); };
  // clang-format off
  std::vector columns{
      column<&R::type>("TYPE"), column<&R::part, &Drive::id>(), column<&R::part, &Drive::name>("NAME", name),
      column<&R::part, &Drive::controller>(), column<&R::part, &Drive::location>("LOCATION"),
      column<&R::part, &Drive::health>("HEALTH", health), column<&R::part, &Drive::state>("STATE", state),
      column<&R::part, &Drive::model>("MODEL"), column<&R::part, &Drive::serial>("SERIAL"),
      column<&R::part, &Drive::firmware>(), column<&R::kind>("KIND"), column<&R::part, &Drive::protocol>(),
      column<&R::part, &Drive::capacity_bytes>("SIZE", size),
      column<&R::part, &Drive::life_left_percent>("LIFE", life),
      column<&R::part, &Drive::failure_predicted>()};
  // clang-format on
  for (Column& one : columns) one.name = text::replace_all(one.name, "part_", "");
  read.rows<R>(
      storage_rows, {.dropped_if_narrow = {"MODEL", "KIND", "SIZE", "LIFE"}}, columns, [](const R& row) {
        return worst(row.part.health, row.part.failure_predicted == true ? Health::warning : Health::ok);
      });
}

}  // namespace rh::readings
