#include "rh-read/redfish/storage.hpp"

#include <algorithm>

#include "rh-read/redfish/limits.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

Text location_of(const Value& drive) {
  const Value& old_form = drive["Location"];
  return first_of(
      identity_of(drive["PhysicalLocation"]["PartLocation"]["ServiceLabel"]),
      old_form.items().empty() ? identity_of(old_form) : identity_of(old_form.items().front()["Info"]));
}

std::string label(std::string_view kind, const Text& name) {
  return name && text::icontains(*name, kind)
             ? *name
             : std::string(text::trim(fmt::format("{} {}", kind, name.value_or(""))));
}

// One request with $expand, where it saves some.
Resource with_parts(ResourceTree& tree, const Resource& subsystem) {
  const bool needs_controllers =
      subsystem["StorageControllers"].items().empty() && (*subsystem).has("Controllers");
  const std::size_t drives = subsystem["Drives"].items().size();
  if (!tree.can_expand() || drives == 0 || (drives == 1 && !needs_controllers)) return subsystem;
  const Resource expanded = tree.get(subsystem.path, Expand::yes);
  return (expanded && !expanded.error) || expanded.pending ? expanded : subsystem;
}

void add_subsystem(ResourceTree& tree, const Resource& listed, Disks& disks) {
  const Resource subsystem = with_parts(tree, listed);
  disks.pending = disks.pending || subsystem.pending;
  if (!subsystem) return;
  const std::string id = subsystem.id();
  std::vector<Resource> controllers;
  for (const Value& inner : subsystem["StorageControllers"].items()) {
    if (controllers.size() < limits::kMembers) controllers.push_back({.body = &inner});
  }
  if (controllers.empty()) controllers = disks.take(tree.members(subsystem["Controllers"], {"Status"}));
  if (controllers.empty()) controllers.push_back(subsystem);
  const std::vector<Resource> drives = disks.take(tree.each(subsystem["Drives"], {"Status"}));
  const std::int64_t counted = count_of(subsystem["Drives@odata.count"]).value_or(0);
  if (const auto linked = std::ssize(subsystem["Drives"].items()); linked < counted)
    disks.gaps.push_back(
        error(ErrorKind::protocol, "{} lists {} of its {} drives", subsystem.path, linked, counted));

  for (const Resource& controller : controllers) {
    const Text own = first_of(text_of(controller["Id"]), text_of(controller["MemberId"]));
    const std::size_t parts = disks.parts.size();
    disks.add(controller_from(*controller, controllers.size() > 1 && own ? id + "/" + *own : id),
              *controller);
    // An NVMe drive is its own controller, and a subsystem's health is that of its parts.
    const Text serial = identity_of(controller["SerialNumber"]);
    const bool is_the_drive =
        serial && std::ranges::any_of(drives, [&](const Resource& drive) {
          return identity_of(drive["SerialNumber"]) == serial && health_of(*drive) >= health_of(*controller);
        });
    if (is_the_drive || controller.body == subsystem.body) disks.parts.resize(parts);
  }
  for (const Resource& drive : drives) disks.add(drive_from(*drive, drive.id(), id), *drive);
  for (const Resource& volume : disks.take(tree.members(subsystem["Volumes"], {"Status"})))
    disks.add(volume_from(volume, id), *volume);
  disks.rollups.push_back(
      {HealthPart::storage, label("Storage", id), health_of(*subsystem), cause_in(*subsystem)});
}

void add_simple(const Resource& controller, Disks& disks) {
  const std::size_t parts = disks.parts.size();
  disks.add(controller_from(*controller, controller.id()), *controller);
  disks.parts.resize(parts);
  for (const Value& device : controller["Devices"].items()) {
    if (device.is_object())
      disks.add(drive_from(device, identity_of(device["Name"]), controller.id()), device);
  }
  disks.rollups.push_back({HealthPart::storage, label("Controller", controller.name()),
                           health_of(*controller), cause_in(*controller)});
}

void add_system(ResourceTree& tree, const Resource& system, Disks& disks) {
  const std::vector<Resource> subsystems = disks.take(tree.members(system["Storage"], {"Drives"}));
  for (const Resource& subsystem : subsystems) add_subsystem(tree, subsystem, disks);
  if (subsystems.empty() && !disks.pending) {
    for (const Resource& simple : disks.take(tree.members(system["SimpleStorage"], {"Devices"})))
      add_simple(simple, disks);
  }
  if (const auto extra = profile_of(tree).storage) extra(tree, system, disks);
}

}  // namespace

readings::Controller controller_from(const Value& body, Text id) {
  return {.id = std::move(id),
          .name = identity_of(body["Name"]),
          .model = identity_of(body["Model"]),
          .firmware = identity_of(body["FirmwareVersion"]),
          .health = health_of(body),
          .state = state_of(body)};
}

readings::Drive drive_from(const Value& body, Text id, Text controller) {
  return {.id = std::move(id),
          .name = identity_of(body["Name"]),
          .controller = std::move(controller),
          .location = location_of(body),
          .model = identity_of(body["Model"]),
          .serial = identity_of(body["SerialNumber"]),
          .firmware = first_of(identity_of(body["Revision"]), identity_of(body["FirmwareVersion"])),
          .media = identity_of(body["MediaType"]),
          .protocol = identity_of(body["Protocol"]),
          .capacity_bytes = count_of(body["CapacityBytes"]),
          .health = health_of(body),
          .state = state_of(body),
          .life_left_percent = number_of(body["PredictedMediaLifeLeftPercent"]),
          .failure_predicted = flag_of(body["FailurePredicted"])};
}

readings::Volume volume_from(const Resource& volume, Text controller) {
  return {.id = volume.id(),
          .name = first_of(identity_of(volume["DisplayName"]), identity_of(volume["Name"])),
          .controller = std::move(controller),
          .raid = first_of(identity_of(volume["RAIDType"]), identity_of(volume["VolumeType"])),
          .capacity_bytes = count_of(volume["CapacityBytes"]),
          .health = health_of(*volume),
          .state = state_of(*volume)};
}

void Disks::add(const readings::Controller& controller, const Value& body) {
  if (is_absent(body)) return;
  if (const Text serial = identity_of(body["SerialNumber"])) controller_serials.insert(*serial);
  const Health cache = health_of(body["CacheSummary"]);
  const bool cache_is_worse = is_alarm(cache) && cache >= controller.health;
  storage.controllers.push_back(controller);
  if (cache_is_worse) storage.controllers.back().health = cache;
  parts.push_back({HealthPart::storage, label("Controller", first_of(controller.name, controller.id)),
                   storage.controllers.back().health,
                   cache_is_worse ? "its cache is not OK" : cause_in(body)});
}

void Disks::add(readings::Drive drive, const Value& body) {
  if (is_absent(body) || storage.drives.size() > limits::kMembers) return;
  if (storage.drives.size() == limits::kMembers)
    gaps.push_back(error(ErrorKind::limit, "there are over {} drives", limits::kMembers));
  if (drive.capacity_bytes == 0) drive.capacity_bytes.reset();
  if (drive.life_left_percent < 0 || drive.life_left_percent > 100) drive.life_left_percent.reset();
  std::string detail = cause_in(body);
  if (drive.failure_predicted == true) {
    drive.health = worst(drive.health, Health::warning);
    detail = conditions_of(body).value_or("failure predicted");
  }
  std::vector<std::string> marks;
  if (drive.serial) marks.push_back("serial " + *drive.serial);
  if (drive.controller) marks.push_back("storage " + *drive.controller);
  if (!marks.empty()) detail += fmt::format(" ({})", text::join(marks));
  parts.push_back(
      {HealthPart::storage, label("Drive", first_of(drive.location, drive.id)), drive.health, detail});
  storage.drives.push_back(std::move(drive));
}

void Disks::add(const readings::Volume& volume, const Value& body) {
  if (is_absent(body)) return;
  storage.volumes.push_back(volume);
  parts.push_back({HealthPart::storage, label("Volume", first_of(volume.name, volume.id)), volume.health,
                   cause_in(body)});
}

std::vector<Resource> Disks::take(Listing listing) {
  offered = offered || listing.linked;
  pending = pending || listing.pending;
  gaps.insert(gaps.end(), listing.gaps.begin(), listing.gaps.end());
  return std::move(listing.members);
}

Disks disks_of(ResourceTree& tree, const Listing& systems, const Listing& chassis) {
  Disks disks;
  for (const Resource& system : systems.members) add_system(tree, system, disks);
  if (disks.pending || !disks.storage.drives.empty()) return disks;
  disks.gaps.insert(disks.gaps.end(), chassis.gaps.begin(), chassis.gaps.end());
  for (const Resource& enclosure : chassis.members) {
    for (const Resource& drive : disks.take(tree.members(enclosure["Drives"], {"Status"})))
      disks.add(drive_from(*drive, drive.id(), std::nullopt), *drive);
  }
  return disks;
}

readings::Storage read(ResourceTree& tree, const Query<readings::Storage>& /*query*/) {
  const Listing systems = systems_of(tree).need();
  Disks disks = disks_of(tree, systems, {});
  if (!disks.pending && disks.storage.drives.empty()) disks = disks_of(tree, systems, chassis_of(tree));
  if (disks.pending) not_yet();
  if (!disks.offered) {
    if (!systems.gaps.empty()) fail(systems.gaps.front());
    if (!disks.gaps.empty()) fail(disks.gaps.front());
    fail(ErrorKind::unsupported, "this BMC shows no storage over Redfish");
  }

  readings::Storage& storage = disks.storage;
  systems.note_gap("systems", storage.notes);
  Listing{.gaps = disks.gaps}.note_gap("storage", storage.notes);
  bool heard = false;
  Health health = storage.notes.empty() ? Health::ok : Health::unknown;
  for (const auto* group : {&disks.parts, &disks.rollups}) {
    for (const readings::Problem& part : *group) {
      heard = heard || part.health != Health::unknown;
      if (is_alarm(part.health)) health = worst(health, part.health);
    }
  }
  storage.health = heard ? health : Health::unknown;
  return std::move(storage);
}

}  // namespace rh::redfish
