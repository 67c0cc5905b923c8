#include "rh-read/redfish/storage.hpp"

#include <algorithm>
#include <span>

#include "rh-read/redfish/limits.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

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
  disks.subsystem = subsystem.path;
  const std::size_t first_drive = disks.drives.size();
  std::vector<Resource> controllers;
  for (const Value& inner : subsystem["StorageControllers"].items()) {
    if (controllers.size() < limits::kMembers)
      controllers.push_back({.path = path_in(inner), .body = &inner});
  }
  if (controllers.empty()) controllers = disks.take(tree.members(subsystem["Controllers"], {"Status"}));
  if (controllers.empty()) controllers.push_back(subsystem);
  const std::vector<Resource> drives = disks.take(tree.each(subsystem["Drives"], {"Status"}));
  const std::int64_t counted = count_of(subsystem["Drives@odata.count"]).value_or(0);
  if (const auto linked = std::ssize(subsystem["Drives"].items()); linked < counted)
    disks.gaps.push_back(
        error(ErrorKind::protocol, "{} lists {} of its {} drives", subsystem.path, linked, counted));

  const std::size_t first_controller = disks.controllers.size();
  for (const Resource& controller : controllers) {
    const Text own = first_of(text_of(controller["Id"]), text_of(controller["MemberId"]));
    disks.add(controller_from(*controller, controllers.size() > 1 && own ? id + "/" + *own : id), controller);
  }
  // A subsystem that stands in for its controller is only a roll-up.
  if (controllers.front().body == subsystem.body) disks.controllers.resize(first_controller);
  Health below = Health::ok;
  for (const Resource& drive : drives) disks.add(drive_from(*drive, drive.id(), id), drive);
  for (const Piece& drive : std::span(disks.drives).subspan(first_drive))
    below = worst(below, drive.part.health);
  for (const Resource& volume : disks.take(tree.members(subsystem["Volumes"], {"Status"}))) {
    disks.add(volume_from(volume, id), volume);
    if (!is_absent(*volume)) below = worst(below, health_of(*volume));
  }
  // A controller is not at fault for what it only rolls up.
  for (Piece& controller : std::span(disks.controllers).subspan(first_controller)) {
    const Health own = own_health_of(*controller.bodies.front());
    if (!is_alarm(own) && !is_alarm(health_of((*controller.bodies.front())["CacheSummary"])) &&
        is_alarm(below) && below >= controller.part.health)
      controller.part.health = own;
  }
  disks.rollups.push_back(piece_from(subsystem, {}, HealthPart::storage, label("Storage", id)));
  disks.subsystem.clear();
}

void add_simple(const Resource& controller, Disks& disks) {
  disks.subsystem = controller.path;
  const std::size_t before = disks.controllers.size();
  disks.add(controller_from(*controller, controller.id()), controller);
  disks.controllers.resize(before);
  for (const Value& device : controller["Devices"].items()) {
    if (device.is_object())
      disks.add(drive_from(device, identity_of(device["Name"]), controller.id()), {.body = &device});
  }
  disks.rollups.push_back(
      piece_from(controller, {}, HealthPart::storage, label("Controller", controller.name())));
  disks.subsystem.clear();
}

// Inspur links to `Storages`, which is not there, and serves the collection where the standard puts it.
Listing subsystems_of(ResourceTree& tree, const Resource& system) {
  Listing linked = tree.members(system["Storage"], {"Drives"});
  const std::string usual = system.path + "/Storage";
  if (!linked.not_offered || tree.key(system["Storage"]) == usual) return linked;
  Listing guessed = tree.members(usual, {"Drives"});
  return guessed.not_offered ? linked : guessed;
}

void add_system(ResourceTree& tree, const Resource& system, Disks& disks) {
  disks.holder = system.path;
  const std::vector<Resource> subsystems = disks.take(subsystems_of(tree, system));
  const std::size_t before = disks.drives.size();
  for (const Resource& subsystem : subsystems) add_subsystem(tree, subsystem, disks);
  if (!disks.pending && disks.drives.size() == before) {
    Listing simple = tree.members(system["SimpleStorage"], {"Devices"});
    if (simple.not_offered && !subsystems.empty()) simple = {};
    for (const Resource& controller : disks.take(std::move(simple))) {
      if (subsystems.empty() || !controller["Devices"].items().empty()) add_simple(controller, disks);
    }
  }
  if (const auto extra = profile_of(tree).storage) extra(tree, system, disks);
}

std::vector<Resource> take_unread(ResourceTree& tree, const Value& links, std::set<std::string>& read,
                                  Disks& disks) {
  readings::Words unread;
  for (const Value& link : links.items()) {
    if (!disks.pending && read.insert(tree.key(link)).second) unread.push_back(tree.key(link));
  }
  return disks.take(tree.each_present(unread));
}

// Its bare links mostly lead to what has been read, so they wait for that.
void add_chassis(ResourceTree& tree, const Resource& chassis, std::set<std::string>& read, Disks& disks) {
  if (is_absent(*chassis)) return;
  disks.holder = chassis.path;
  Listing listed = tree.members(chassis["Drives"], {"Status"});
  if (listed.not_offered && !disks.drives.empty()) listed = {};
  std::vector<Resource> found = disks.take(std::move(listed));
  for (const Resource& drive : found) read.insert(drive.path);
  std::ranges::move(take_unread(tree, chassis["Links"]["Drives"], read, disks), std::back_inserter(found));
  std::vector<Disks::Seen<readings::Drive>> drives;
  drives.reserve(found.size());
  for (const Resource& drive : found)
    drives.emplace_back(drive_from(*drive, drive.id(), std::nullopt), drive);
  disks.add_again(drives);
}

// What is wrong with such a volume is that drive.
void blame_drives_for_volumes(Disks& disks) {
  std::map<std::string, Piece*> failed;
  for (Piece& drive : disks.drives) {
    if (is_alarm(drive.part.health) && !drive.paths.empty()) failed.emplace(drive.paths.front(), &drive);
  }
  std::erase_if(disks.volumes, [&](const Piece& volume) {
    return is_alarm(volume.part.health) &&
           std::ranges::any_of((*volume.bodies.front())["Links"]["Drives"].items(), [&](const Value& link) {
             const auto drive = failed.find(disks.tree.key(link));
             if (drive == failed.end() || drive->second->part.health < volume.part.health) return false;
             drive->second->detail +=
                 fmt::format("; {} is {}", volume.part.name, name_of(volume.part.health));
             return true;
           });
  });
}

}  // namespace

Disks disks_of(ResourceTree& tree, const Listing& systems, const Listing& chassis) {
  Disks disks{tree};
  for (const Resource& system : systems.members) add_system(tree, system, disks);
  std::set<std::string> read{""};
  for (const Piece& rollup : disks.rollups) read.insert(rollup.paths.begin(), rollup.paths.end());
  // One that lies under a system is that system's, which may be another host.
  for (const Resource& enclosure : chassis.members) {
    disks.holder = enclosure.path;
    json::Array shared = enclosure["Links"]["Storage"].items();
    std::erase_if(shared, [&](const Value& link) { return mentions_any(tree.key(link), {"/Systems/"}); });
    for (const Resource& subsystem : take_unread(tree, shared, read, disks))
      add_subsystem(tree, subsystem, disks);
  }
  for (const Piece& drive : disks.drives) read.insert(drive.paths.begin(), drive.paths.end());
  for (const Resource& enclosure : chassis.members) add_chassis(tree, enclosure, read, disks);
  blame_drives_for_volumes(disks);
  return disks;
}

readings::Storage read(ResourceTree& tree, const Query<readings::Storage>& /*query*/) {
  const Listing chassis = chassis_of(tree);
  const Listing systems = systems_of(tree).need();
  Disks disks = disks_of(tree, systems, chassis);
  disks.gaps.insert(disks.gaps.end(), chassis.gaps.begin(), chassis.gaps.end());
  if (tree.is_waiting()) not_yet();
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
  for (const auto* group : {&disks.controllers, &disks.drives, &disks.volumes, &disks.rollups}) {
    for (const Piece& piece : *group) {
      heard = heard || piece.part.health != Health::unknown;
      if (is_alarm(piece.part.health)) health = worst(health, piece.part.health);
    }
  }
  storage.health = heard ? health : Health::unknown;
  return std::move(storage);
}

}  // namespace rh::redfish
