#include "rh-read/redfish/piece.hpp"

#include <algorithm>

namespace rh::redfish {
namespace {

const Value& first_item(const Value& list) {
  return list.items().empty() ? list : list.items().front();
}

std::array<const Value*, 4> locations_in(const Value& resource) {
  return {&resource["PhysicalLocation"], &first_item(resource["Location"]), &resource["Slot"]["Location"],
          &first_item(resource["Controllers"])["Location"]};
}

Text firmware_of(const Value& resource) {
  return first_of(identity_of(resource["FirmwareVersion"]), identity_of(resource["FirmwareRevision"]),
                  identity_of(first_item(resource["Controllers"])["FirmwarePackageVersion"]));
}

void add_new(readings::Words& words, const readings::Words& more) {
  constexpr std::size_t kMost = 256;
  for (const std::string& word : more) {
    if (words.size() < kMost && std::ranges::find(words, word) == words.end()) words.push_back(word);
  }
}

}  // namespace

Text service_label_of(const Value& resource) {
  Text found = first_of(identity_of(resource["DeviceLocator"]), identity_of(resource["Socket"]));
  for (const Value* location : locations_in(resource)) {
    // Dell gives a chassis' place in the data centre in Info, as fields between semicolons.
    const bool is_a_form = mentions_any((*location)["Info"].text_or(), {";"});
    found = first_of(found, identity_of((*location)["PartLocation"]["ServiceLabel"]), identity_of(*location),
                     is_a_form ? Text() : identity_of((*location)["Info"]));
  }
  return found;
}

Text location_of(const Value& resource) {
  if (Text words = service_label_of(resource)) return words;
  for (const Value* location : locations_in(resource)) {
    const Value& place = (*location)["PartLocation"];
    if (const Text number = text_of(place["LocationOrdinalValue"]))
      return fmt::format("{} {}", identity_of(place["LocationType"]).value_or("Slot"), *number);
  }
  return std::nullopt;
}

std::string label(std::string_view kind, const Text& name) {
  return name && text::icontains(*name, kind)
             ? *name
             : std::string(text::trim(fmt::format("{} {}", kind, name.value_or(""))));
}

std::string path_in(const Value& link) {
  return key_of(link.text_or(link["@odata.id"].text_or()));
}

readings::Count mebibytes(const Value& size) {
  constexpr std::int64_t kMebibyte = std::int64_t{1024} * 1024;
  const readings::Count count = count_of(size);
  return count > 0 && *count < INT64_MAX / kMebibyte ? readings::Count(*count * kMebibyte) : std::nullopt;
}

Piece piece_from(const Resource& resource, PartKind kind, HealthPart area, std::string name) {
  Piece piece{.part = {.kind = kind,
                       .name = std::move(name),
                       .location = location_of(*resource),
                       .manufacturer = identity_of(resource["Manufacturer"]),
                       .model = identity_of(resource["Model"]),
                       .part_number = first_of(identity_of(resource["PartNumber"]),
                                               identity_of(resource["SparePartNumber"])),
                       .serial = identity_of(resource["SerialNumber"]),
                       .firmware = firmware_of(*resource),
                       .health = health_of(*resource),
                       .state = state_of(*resource)},
              .area = area,
              .bodies = {&*resource},
              .absent = is_absent(*resource)};
  if (is_alarm(piece.part.health)) piece.detail = cause_in(*resource);
  if (!resource.path.empty()) piece.paths.push_back(resource.path);
  return piece;
}

void Piece::absorb(const Piece& other) {
  using readings::Part;
  const bool is_worse = is_alarm(other.part.health) && other.part.health > part.health;
  if (is_worse || part.health == Health::unknown) {
    part.health = other.part.health;
    part.state = first_of(other.part.state, part.state);
    detail = other.detail;
  }
  // Where the two disagree, the resource that the BMC blames names the part.
  if (is_worse && other.part.serial && other.part.serial != part.serial) {
    part.serial = other.part.serial;
    part.part_number = first_of(other.part.part_number, part.part_number);
  }
  for (Text Part::*field : {&Part::location, &Part::manufacturer, &Part::model, &Part::part_number,
                            &Part::serial, &Part::firmware, &Part::state})
    part.*field = first_of(part.*field, other.part.*field);
  part.size_bytes = first_of(part.size_bytes, other.part.size_bytes);
  bodies.insert(bodies.end(), other.bodies.begin(), other.bodies.end());
  add_new(paths, other.paths);
  add_new(within, other.within);
}

std::optional<std::size_t> Pieces::twin_of(const Piece& piece, bool by_path, bool by_serial) const {
  // Anything can also show as a PCIe device, and an NVMe drive as its own controller. Else two kinds are two
  // things, even on one board.
  const auto fits = [&](std::size_t index) {
    const Piece& other = all_[index];
    return other.area == HealthPart::pcie || piece.area == HealthPart::pcie ||
           (other.area == piece.area &&
            (other.part.kind == piece.part.kind || piece.area == HealthPart::storage));
  };
  for (const std::string& path : piece.paths) {
    const auto found = by_path_.find(path);
    // Two things that only link to one device are not the same.
    const bool is_own = path == piece.paths.front() || piece.area == HealthPart::pcie;
    if (by_path && is_own && found != by_path_.end() && found->second != kShared && fits(found->second))
      return found->second;
  }
  if (!by_serial) return std::nullopt;
  std::optional<std::size_t> twin;
  for (auto [same, end] = by_serial_.equal_range(piece.part.serial.value_or("")); same != end; ++same) {
    if (fits(same->second)) twin = std::min(twin.value_or(same->second), same->second);
  }
  return twin;
}

void Pieces::add_view(std::vector<Piece> view) {
  std::erase_if(view, [](const Piece& piece) { return piece.absent; });
  std::map<Text, std::size_t> uses;
  std::map<std::string, std::size_t> path_uses;
  for (const Piece& piece : view) {
    ++uses[piece.part.serial];
    if (!piece.paths.empty()) ++path_uses[piece.paths.front()];
  }
  for (Piece& piece : view) {
    const Text serial = uses[piece.part.serial] == 1 ? piece.part.serial : std::nullopt;
    const bool by_path = !piece.paths.empty() && path_uses[piece.paths.front()] == 1;
    const std::size_t index = twin_of(piece, by_path, serial.has_value()).value_or(all_.size());
    for (const std::string& path : piece.paths) {
      std::size_t& owner = by_path_.emplace(path, index).first->second;
      // A device that several drives link to is their controller.
      if (owner < index && all_[owner].part.kind == PartKind::drive && piece.part.kind == PartKind::drive)
        owner = kShared;
    }
    if (serial) by_serial_.emplace(*serial, index);
    if (index == all_.size()) {
      all_.push_back(std::move(piece));
      continue;
    }
    // The closer description leads.
    if (all_[index].part.kind == PartKind::pcie && piece.part.kind != PartKind::pcie)
      std::swap(all_[index], piece);
    all_[index].absorb(piece);
  }
}

bool Pieces::place(const std::string& path, const std::string& holder) {
  const auto found = by_path_.find(path);
  if (found == by_path_.end() || found->second == kShared) return false;
  add_new(all_[found->second].within, {holder});
  return true;
}

}  // namespace rh::redfish
