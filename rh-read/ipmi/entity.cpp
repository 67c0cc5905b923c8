#include "rh-read/ipmi/entity.hpp"

#include <map>

namespace rh::reader::ipmi {
namespace {

using readings::PartKind;

constexpr rmcp::Byte kFirstRelativeInstance = 0x60;  // from here on they count within one controller
constexpr rmcp::Byte kSystemBoard = 0x07, kSystemChassis = 0x17, kDcmiBaseboard = 0x42;

struct EntityType {
  const char* name;
  PartKind kind = PartKind::board;
};

// Those of IPMI 2.0 table 43-13 that are hardware.
const std::map<rmcp::Byte, EntityType>& entity_types() {
  static const std::map<rmcp::Byte, EntityType> types{
      {0x03, {"Processor", PartKind::cpu}},
      {0x04, {"Disk", PartKind::drive}},
      {0x05, {"Peripheral bay"}},
      {0x06, {"Management module"}},
      {kSystemBoard, {"System board"}},
      {0x08, {"Memory module", PartKind::memory}},
      {0x09, {"Processor module", PartKind::cpu}},
      {0x0A, {"Power supply", PartKind::psu}},
      {0x0B, {"Add-in card", PartKind::pcie}},
      {0x0C, {"Front panel board"}},
      {0x0D, {"Back panel board"}},
      {0x0E, {"Power system board"}},
      {0x0F, {"Drive backplane"}},
      {0x10, {"Expansion board"}},
      {0x11, {"Other system board"}},
      {0x12, {"Processor board"}},
      {0x13, {"Power unit"}},
      {0x14, {"Power module"}},
      {0x15, {"Power distribution board"}},
      {0x16, {"Chassis back panel board"}},
      {kSystemChassis, {"Chassis"}},
      {0x18, {"Sub-chassis"}},
      {0x19, {"Chassis board"}},
      {0x1A, {"Drive bay"}},  // BMCs give this to backplanes
      {0x1B, {"Peripheral bay"}},
      {0x1C, {"Device bay"}},
      {0x1D, {"Fan", PartKind::fan}},
      {0x1E, {"Cooling unit", PartKind::fan}},
      {0x1F, {"Cable"}},
      {0x20, {"Memory device", PartKind::memory}},
      {0x28, {"Battery"}},
      {0x29, {"Blade"}},
      {0x2A, {"Switch"}},
      {0x2B, {"Processor and memory module"}},
      {0x2C, {"I/O module"}},
      {0x2D, {"Processor and I/O module"}},
      {0x30, {"PCI bus", PartKind::pcie}},
      {0x31, {"PCIe bus", PartKind::pcie}},
      {0x32, {"SCSI bus"}},
      {0x33, {"SATA or SAS bus"}},
      {0x37, {"Air inlet"}},
      {0x40, {"Air inlet"}},
      {0x41, {"Processor", PartKind::cpu}},
      {kDcmiBaseboard, {"System board"}},
  };
  return types;
}

std::vector<std::int64_t> numbers_in(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  std::vector<std::int64_t> numbers;
  for (std::size_t start = name.find_first_of(kDigits); start != std::string_view::npos;) {
    const std::size_t end = name.find_first_not_of(kDigits, start);
    numbers.push_back(text::parse_integer(name.substr(start, end - start)).value_or(-1));
    start = name.find_first_of(kDigits, end);
  }
  return numbers;
}

}  // namespace

Entity Entity::from(rmcp::Byte id, rmcp::Byte instance_and_flag) {
  return {id, rmcp::low_byte(instance_and_flag & 0x7F)};
}

unsigned Entity::number() const {
  return instance < kFirstRelativeInstance ? instance : instance - unsigned{kFirstRelativeInstance};
}

std::string Entity::label() const {
  const auto type = entity_types().find(id);
  if (type == entity_types().end()) return fmt::format("entity {}.{}", id, instance);
  return fmt::format("{} {}", type->second.name, number());
}

bool Entity::is_place() const {
  return entity_types().contains(id) && id != kSystemBoard && id != kSystemChassis && id != kDcmiBaseboard;
}

PartKind Entity::kind() const {
  const auto type = entity_types().find(id);
  return type == entity_types().end() ? PartKind::board : type->second.kind;
}

readings::Text Entity::location_of(std::string_view name) const {
  const std::vector<std::int64_t> numbers = numbers_in(name);
  const bool agrees = numbers.empty() || std::ranges::count(numbers, std::int64_t{number()}) > 0;
  return is_place() && agrees ? readings::Text(label()) : std::nullopt;
}

}  // namespace rh::reader::ipmi
