#include "rh-read/redfish/part_kinds.hpp"

#include <algorithm>

namespace rh::redfish {
namespace {

std::string module_name(const Resource& module, std::string_view kind) {
  const std::string own =
      first_of(identity_of(module["DeviceLocator"]), identity_of(module["Socket"])).value_or(module.id());
  return mentions_any(own, {"cpu", "gpu", "proc", "dimm", "mem"}) ? own : fmt::format("{} {}", kind, own);
}

// Many BMCs put a card's product name in Name, and others only the schema's.
Text model_of_card(const Resource& card) {
  const Text name = identity_of(card["Name"]);
  const std::string bare = text::replace_all(name.value_or(""), " ", "");
  const bool is_generic =
      bare == card.id() ||
      is_any_of(bare, {"Adapter", "NetworkAdapter", "NetworkAdapterView", "PCIeDevice", "PCIeDevices"});
  return first_of(identity_of(card["Model"]), is_generic ? Text() : name);
}

bool only_unplugged_ports_explain(ResourceTree& tree, const Resource& adapter) {
  Listing ports = ports_of(tree, adapter);
  std::erase_if(ports.members, [](const Resource& port) { return !is_alarm(health_of(*port)); });
  return ports.gaps.empty() &&
         std::ranges::all_of(ports.members, [](const Resource& port) { return is_unplugged(*port); }) &&
         std::ranges::any_of(ports.members,
                             [&](const Resource& port) { return health_of(*port) >= health_of(*adapter); });
}

}  // namespace

void link_devices(ResourceTree& tree, const Value& links, Piece& piece) {
  constexpr std::size_t kMostLinks = 64;
  const auto add = [&](const Value& link) {
    const std::string path = tree.key(link);
    const std::size_t function = path.find("/PCIeFunctions/");
    if (!path.empty() && piece.paths.size() < kMostLinks) piece.paths.push_back(path.substr(0, function));
  };
  for (const char* key : {"PCIeDevice", "PCIeFunction"}) add(links[key]);
  for (const char* key : {"PCIeDevices", "PCIeFunctions"}) std::ranges::for_each(links[key].items(), add);
}

Listing functions_of(ResourceTree& tree, const Resource& adapter) {
  return tree.members(adapter["NetworkDeviceFunctions"], {"Ethernet|NetDevFuncType"});
}

Listing ports_of(ResourceTree& tree, const Resource& adapter) {
  return tree.members(adapter[(*adapter).has("Ports") ? "Ports" : "NetworkPorts"], {});
}

bool is_unplugged(const Value& port) {
  return is_any_of(port["LinkStatus"].text_or(), {"LinkDown", "NoLink", "Down"}) ||
         is_any_of(state_of(port).value_or(""), {"StandbyOffline", "Absent"});
}

Piece processor_from(ResourceTree& tree, const Resource& processor) {
  const std::string type = processor["ProcessorType"].text_or();
  const PartKind kind = is_any_of(type, {"GPU", "Accelerator"}) ? PartKind::gpu
                        : is_any_of(type, {"FPGA", "DSP"})      ? PartKind::board
                                                                : PartKind::cpu;
  Piece piece = piece_from(processor, kind, HealthPart::processors,
                           module_name(processor, kind == PartKind::gpu ? "GPU" : "Processor"));
  if (kind != PartKind::cpu) link_devices(tree, processor["Links"], piece);
  return piece;
}

Piece module_from(ResourceTree& /*tree*/, const Resource& module) {
  Piece piece = piece_from(module, PartKind::memory, HealthPart::memory, module_name(module, "Memory"));
  piece.part.size_bytes = mebibytes(module["CapacityMiB"]);
  const bool is_empty_slot = count_of(module["CapacityMiB"]) == 0 && !piece.part.serial;
  piece.absent = piece.absent || (is_empty_slot && !is_alarm(piece.part.health));
  return piece;
}

Piece adapter_from(ResourceTree& tree, const Resource& adapter) {
  Piece piece = piece_from(adapter, PartKind::nic, HealthPart::network, "Network adapter " + adapter.id());
  piece.part.model = model_of_card(adapter);
  for (const Value& controller : adapter["Controllers"].items())
    link_devices(tree, controller["Links"], piece);
  if (const Health own = own_health_of(*adapter);
      is_alarm(piece.part.health) && own < piece.part.health && only_unplugged_ports_explain(tree, adapter))
    piece.part.health = own;
  return piece;
}

Piece device_from(ResourceTree& /*tree*/, const Resource& device) {
  const bool is_gpu = text::lower(device.id()).starts_with("gpu");
  Piece piece = piece_from(device, is_gpu ? PartKind::gpu : PartKind::pcie, HealthPart::pcie,
                           is_gpu ? device.id() : "PCIe device " + device.id());
  piece.part.model = model_of_card(device);
  return piece;
}

Piece interface_from(const Resource& interface) {
  Piece piece =
      piece_from(interface, PartKind::nic, HealthPart::network, "Network interface " + interface.id());
  const bool is_in_use = !is_unplugged(*interface) && !is_word(interface["Status"]["State"], "Disabled");
  if (is_alarm(piece.part.health) && !is_in_use) piece.part.health = Health::unknown;
  // Neither the USB link to the BMC nor a VLAN is a port that a cable goes into.
  piece.absent = piece.absent || interface["Links"].has("HostInterface") ||
                 is_word(interface["EthernetInterfaceType"], "Virtual");
  return piece;
}

Piece graphics_from(ResourceTree& tree, const Resource& controller) {
  Piece piece =
      piece_from(controller, PartKind::pcie, HealthPart::pcie, "Graphics controller " + controller.id());
  link_devices(tree, controller["Links"], piece);
  return piece;
}

Piece pump_from(ResourceTree& /*tree*/, const Resource& pump) {
  return piece_from(pump, PartKind::fan, HealthPart::fans, label("Pump", pump.name()));
}

Piece battery_from(ResourceTree& /*tree*/, const Resource& battery) {
  return piece_from(battery, PartKind::board, HealthPart::batteries,
                    label("Battery", first_of(identity_of(battery["Name"]), text_of(battery["Id"]),
                                              text_of(battery["Index"]))));
}

}  // namespace rh::redfish
