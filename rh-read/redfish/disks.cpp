#include "rh-read/redfish/disks.hpp"

#include <algorithm>

#include "rh-read/redfish/limits.hpp"
#include "rh-read/redfish/part_kinds.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

Piece drive_piece(const Disks& disks, readings::Drive& drive, const Resource& resource) {
  if (const auto amend = profile_of(disks.tree).drive) amend(drive);
  if (drive.capacity_bytes == 0) drive.capacity_bytes.reset();
  const bool has_no_wear = drive.life_left_percent == 0 && drive.media == "HDD";
  if (drive.life_left_percent < 0 || drive.life_left_percent > 100 || has_no_wear)
    drive.life_left_percent.reset();
  Piece piece = piece_from(resource, PartKind::drive, HealthPart::storage,
                           label("Drive", first_of(service_label_of(*resource), drive.id)));
  if (drive.failure_predicted == true) {
    drive.health = worst(drive.health, Health::warning);
    piece.detail = conditions_of(*resource).value_or("failure predicted");
  }
  readings::Words marks;
  if (drive.serial) marks.push_back("serial " + *drive.serial);
  if (drive.controller) marks.push_back("storage " + *drive.controller);
  if (!marks.empty() && is_alarm(drive.health)) piece.detail += fmt::format(" ({})", text::join(marks));
  piece.part.health = drive.health;
  piece.part.firmware = drive.firmware;
  piece.part.size_bytes = drive.capacity_bytes;
  piece.within = {disks.holder, disks.subsystem, disks.tree.key(resource["Links"]["Chassis"])};
  // Any other drive's link leads to its controller.
  if (is_any_of(drive.protocol.value_or(""), {"NVMe", "PCIe"}))
    link_devices(disks.tree, resource["Links"], piece);
  // Cisco calls an empty SD card slot Critical. A disk that has no name is dead, and does count.
  const bool is_card_slot = mentions_any(resource.path, {"FlexFlash", "FlexUtil"});
  piece.absent = piece.absent || (is_card_slot && !drive.model && !drive.serial && !drive.capacity_bytes);
  return piece;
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

void Disks::add(const readings::Controller& controller, const Resource& resource) {
  if (is_absent(*resource)) return;
  Piece& piece =
      controllers.emplace_back(piece_from(resource, PartKind::pcie, HealthPart::storage,
                                          label("Controller", first_of(controller.name, controller.id))));
  piece.part.firmware = controller.firmware;
  piece.within = {holder, subsystem};
  link_devices(tree, resource["Links"], piece);
  if (const Health cache = health_of(resource["CacheSummary"]);
      is_alarm(cache) && cache >= controller.health) {
    piece.part.health = cache;
    piece.detail = "its cache is not OK";
  }
  storage.controllers.push_back(controller);
  storage.controllers.back().health = piece.part.health;
}

void Disks::add(readings::Drive drive, const Resource& resource) {
  Piece piece = drive_piece(*this, drive, resource);
  if (piece.absent || drives.size() > limits::kMembers) return;
  if (drives.size() == limits::kMembers)
    gaps.push_back(error(ErrorKind::limit, "there are over {} drives", limits::kMembers));
  drives.push_back(std::move(piece));
  storage.drives.push_back(std::move(drive));
}

void Disks::add(const readings::Volume& volume, const Resource& resource) {
  if (is_absent(*resource)) return;
  storage.volumes.push_back(volume);
  Piece& piece = volumes.emplace_back(
      piece_from(resource, {}, HealthPart::storage, label("Volume", first_of(volume.name, volume.id))));
  piece.within = {holder, subsystem};
  piece.replaceable = false;
}

void Disks::add_again(const std::vector<Seen<readings::Drive>>& seen) {
  std::unordered_map<std::string, std::size_t> known;  // by path and by serial
  for (std::size_t i = 0; i < drives.size() && !seen.empty(); ++i) {
    if (!drives[i].paths.empty()) known.emplace(drives[i].paths.front(), i);
    if (drives[i].part.serial) known.emplace(*drives[i].part.serial, i);
  }
  for (auto [drive, resource] : seen) {
    const auto twin = known.find(known.contains(resource.path) ? resource.path : drive.serial.value_or(""));
    if (twin == known.end()) {
      add(std::move(drive), resource);
    } else if (const Piece piece = drive_piece(*this, drive, resource); !piece.absent) {
      drives[twin->second].absorb(piece);
      readings::Drive& kept = storage.drives[twin->second];
      kept.health = drives[twin->second].part.health;
      kept.location = first_of(kept.location, drive.location);
      kept.failure_predicted = std::max(kept.failure_predicted, drive.failure_predicted);
    }
  }
}

void Disks::add_again(Array array) {
  const auto& [controller, resource] = array.controller;
  const Text serial = identity_of(resource["SerialNumber"]);
  const auto twin = std::ranges::find(controllers, serial, [](const Piece& one) { return one.part.serial; });
  const bool is_known = serial && twin != controllers.end();
  if (is_known) {
    twin->absorb(piece_from(resource, PartKind::pcie, HealthPart::storage, ""));
    // What cannot be matched is taken for listed, unless it shows a fault that has not been seen.
    const auto adds_nothing = [](const auto& listed, Health health) {
      return !is_alarm(health) ||
             std::ranges::any_of(listed, [&](const auto& one) { return one.health >= health; });
    };
    std::erase_if(array.drives, [&](const auto& one) {
      return !one.first.serial && adds_nothing(storage.drives, one.first.health);
    });
    std::erase_if(array.volumes,
                  [&](const auto& one) { return adds_nothing(storage.volumes, one.first.health); });
  } else {
    add(controller, resource);
  }
  add_again(array.drives);
  for (const auto& [volume, logical] : array.volumes) add(volume, logical);
}

std::vector<Resource> Disks::take(Listing listing) {
  offered = offered || listing.linked;
  pending = pending || listing.pending;
  gaps.insert(gaps.end(), listing.gaps.begin(), listing.gaps.end());
  return std::move(listing.members);
}

}  // namespace rh::redfish
