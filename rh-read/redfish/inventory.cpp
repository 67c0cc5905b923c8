#include "rh-read/redfish/light.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

void fill_from_chassis(ResourceTree& tree, const Resource& host, readings::Inventory& inventory) {
  if (inventory.manufacturer && inventory.model && inventory.serial && has_light(host)) return;
  const Listing all = chassis_of(tree);
  all.note_gap("chassis", inventory.notes);
  const std::optional<Resource> chassis = chassis_around(tree, host, all);
  if (!chassis) return;
  if (!has_light(host)) inventory.identify = is_lit(tree, *chassis);
  std::vector<std::string> taken;
  const auto fill = [&](Text& field, std::string_view key, const char* name) {
    if (field) return;
    field = identity_of((*chassis)[key]);
    if (field) taken.emplace_back(name);
  };
  fill(inventory.manufacturer, "Manufacturer", "manufacturer");
  fill(inventory.model, "Model", "model");
  fill(inventory.serial, "SerialNumber", "serial");
  if (!taken.empty())
    inventory.notes.push_back(
        fmt::format("from the chassis {}, as the system has none: {}", chassis->id(), text::join(taken)));
}

void add_manager(ResourceTree& tree, const Resource& host, readings::Inventory& inventory) {
  const Listing managers = managers_of(tree, host);
  managers.note_gap("managers", inventory.notes);
  if (managers.members.empty()) return;
  const Resource& manager = managers.members.front();
  inventory.bmc = first_of(identity_of(manager["Model"]), identity_of(manager["Name"]));
  inventory.bmc_firmware = identity_of(manager["FirmwareVersion"]);
  if (inventory.bmc_firmware) return;
  const Resource image = tree.get(manager["Links"]["ActiveSoftwareImage"]);
  inventory.bmc_firmware = identity_of(image["Version"]);
  if (image.error)
    inventory.notes.push_back("the BMC's firmware could not be read: " + image.error->message());
}

}  // namespace

readings::Inventory read(ResourceTree& tree, const Query<readings::Inventory>& /*query*/) {
  readings::Notes notes;
  const Resource host = host_to_read(tree, notes);
  readings::Inventory inventory{
      .vendor = profile_of(tree).vendor,
      .manufacturer = identity_of(host["Manufacturer"]),
      .model = identity_of(host["Model"]),
      .serial = identity_of(host["SerialNumber"]),
      .sku = identity_of(host["SKU"]),
      .service_tag = profile_of(tree).sku_is_service_tag ? identity_of(host["SKU"]) : Text(),
      .bios = identity_of(host["BiosVersion"]),
      .power_state = power_state_of(*host),
      .health = health_of(*host),
      .cpu_count = count_of(host["ProcessorSummary"]["Count"]),
      .cpu_model = identity_of(host["ProcessorSummary"]["Model"]),
      .memory_gib = number_of(host["MemorySummary"]["TotalSystemMemoryGiB"]),
      .hostname = identity_of(host["HostName"]),
      .identify = is_lit(tree, host),
      .system = last_step(host.path),
      .systems = ids_of(systems_of(tree).members),
      .notes = std::move(notes)};
  // A BMC counts 0 until the host has started once.
  if (inventory.cpu_count == 0) inventory.cpu_count.reset();
  if (inventory.memory_gib <= 0) inventory.memory_gib.reset();
  add_manager(tree, host, inventory);
  inventory.account = read_account(tree, inventory.notes);
  fill_from_chassis(tree, host, inventory);
  return inventory;
}

}  // namespace rh::redfish
