#include "rh-read/redfish/hardware.hpp"

#include <algorithm>

#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/part_kinds.hpp"

namespace rh::redfish {
namespace {

// Many GPUs and cards have no Status at all, so a member that has come with its serial is not fetched again.
constexpr std::string_view kSignOfWhole = "Status|SerialNumber";

}  // namespace

const Hardware::Sort Hardware::kProcessors{HealthPart::processors, "Processors", processor_from};
const Hardware::Sort Hardware::kModules{HealthPart::memory, "Memory", module_from};
const Hardware::Sort Hardware::kAdapters{HealthPart::network, "Network adapters", adapter_from};
const Hardware::Sort Hardware::kDevices{HealthPart::pcie, "PCIe devices", device_from};
const Hardware::Sort Hardware::kGraphics{HealthPart::pcie, "Graphics controllers", graphics_from};
const Hardware::Sort Hardware::kPumps{HealthPart::fans, "Pumps", pump_from};
const Hardware::Sort Hardware::kBatteries{HealthPart::batteries, "Batteries", battery_from};

void Hardware::gather(const Sort& sort, const Resource& holder, const Listing& listing,
                      std::vector<Piece>& view) {
  pending_ = pending_ || listing.pending;
  if (listing.members.empty() && listing.gaps.empty()) return;
  const Text place = machine_.place_of(holder);
  if (const Text why = listing.gap()) gaps.push_back({{sort.area}, placed(sort.what, place), *why});
  const auto amend = profile_of(tree_).part;
  for (const Resource& resource : listing.members) {
    Piece& piece = view.emplace_back(sort.make(tree_, resource));
    piece.place = place;
    piece.within = {holder.path};
    if (std::string chassis = tree_.key(resource["Links"]["Chassis"]); !chassis.empty())
      piece.within.push_back(std::move(chassis));
    if (amend != nullptr) amend(*resource, piece);
  }
}

void Hardware::gather_collection(const Sort& sort, const Resource& holder, const Value& link,
                                 std::vector<Piece>& view) {
  if (is_absent(*holder)) return;
  const Listing listing = tree_.members(link, {kSignOfWhole});
  if (!listing.not_offered) gather(sort, holder, listing, view);
}

// Links that mostly lead to what a collection has brought, so they wait for it.
void Hardware::gather_unseen(const Sort& sort, const Resource& holder, const Value& links, Pieces& seen,
                             std::vector<Piece>& view) {
  readings::Words unseen;
  for (const Value& link : links.items()) {
    std::string path = tree_.key(link);
    if (!path.empty() && !seen.place(path, holder.path)) unseen.push_back(std::move(path));
  }
  gather(sort, holder, tree_.each_present(unseen), view);
}

void Hardware::add_summarised(const Sort& sort, const Resource& system, const Value& summary,
                              bool counts_none) {
  const Listing listing = tree_.members(system[sort.what], {kSignOfWhole});
  const Health rollup = health_of(summary);
  // Some BMCs answer with an error until the host has started once.
  const bool never_started = counts_none && power_state_of(*system) == "Off" &&
                             !is_alarm(health_of(*system)) && listing.members.empty() &&
                             !listing.gaps.empty();
  if ((listing.not_offered || never_started) && !is_alarm(rollup)) {
    notes.push_back(placed(sort.what, machine_.place_of(system)) +
                    ": the BMC does not list them, so they were not checked");
    return;
  }
  std::vector<Piece> view;
  gather(sort, system, listing, view);
  all_.add_view(std::move(view));
}

void Hardware::add_processors_and_memory() {
  for (const Resource& system : machine_.systems.members) {
    const Value& processors = system["ProcessorSummary"];
    const Value& memory = system["MemorySummary"];
    add_summarised(kProcessors, system, processors, number_of(processors["Count"]) == 0);
    add_summarised(kModules, system, memory, number_of(memory["TotalSystemMemoryGiB"]) == 0);
  }
  const bool waits = pending_;
  for (const Resource& chassis : machine_.chassis.members) {
    std::vector<Piece> view;
    gather_collection(kProcessors, chassis, chassis["Processors"], view);
    if (!waits) gather_unseen(kProcessors, chassis, chassis["Links"]["Processors"], all_, view);
    all_.add_view(std::move(view));
    add_modules(chassis, chassis["Memory"]);
  }
}

void Hardware::add_view(const Sort& sort, const Resource& holder, const Value& link) {
  std::vector<Piece> view;
  gather_collection(sort, holder, link, view);
  all_.add_view(std::move(view));
}

void Hardware::add_modules(const Resource& holder, const Value& link) {
  add_view(kModules, holder, link);
}

void Hardware::add_adapters(const Resource& holder, const Value& link) {
  add_view(kAdapters, holder, link);
}

void Hardware::add_batteries(const Resource& holder, const Value& list) {
  Listing listing;
  for (const Value& battery : list.items()) listing.members.push_back({.body = &battery});
  std::vector<Piece> view;
  gather(kBatteries, holder, listing, view);
  all_.add_view(std::move(view));
}

void Hardware::add_storage() {
  Disks disks = disks_of(tree_, machine_.systems, machine_.chassis);
  if (disks.drives.empty())
    disks.gaps.insert(disks.gaps.end(), machine_.chassis.gaps.begin(), machine_.chassis.gaps.end());
  if (const Text why = Listing{.gaps = disks.gaps}.gap())
    gaps.push_back({{HealthPart::storage}, "Storage", *why});
  for (auto* view : {&disks.controllers, &disks.drives, &disks.volumes}) all_.add_view(std::move(*view));
  rollups = std::move(disks.rollups);
}

// Where no chassis lists an adapter.
void Hardware::gather_by_interfaces(const Resource& system, std::vector<Piece>& view) {
  const Listing interfaces = tree_.members(system["NetworkInterfaces"], {"Links|Status"});
  if (!interfaces.not_offered) gather(kAdapters, system, {.gaps = interfaces.gaps}, view);
  json::Array links;
  for (const Resource& interface : interfaces.members) links.push_back(interface["Links"]["NetworkAdapter"]);
  gather_unseen(kAdapters, system, links, all_, view);
}

void Hardware::add_all_adapters() {
  pending_ = machine_.chassis.pending;
  std::vector<Piece> view;
  for (const Resource& chassis : machine_.chassis.members)
    gather_collection(kAdapters, chassis, chassis["NetworkAdapters"], view);
  if (!pending_ && view.empty()) {
    for (const Resource& system : machine_.systems.members) gather_by_interfaces(system, view);
  }
  // Only its functions may tell which PCIe device an adapter is. `health` need not know that of a good one.
  for (Piece& adapter : view) {
    if (adapter.paths.size() > 1 || (purpose_ == Purpose::health && !is_alarm(adapter.part.health))) continue;
    for (const Resource& function : functions_of(tree_, {.body = adapter.bodies.front()}).members)
      link_devices(tree_, function["Links"], adapter);
  }
  all_.add_view(std::move(view));
}

void Hardware::add_devices() {
  pending_ = machine_.chassis.pending;
  Pieces devices;
  std::vector<Piece> view;
  for (const Resource& chassis : machine_.chassis.members)
    gather_collection(kDevices, chassis, chassis["PCIeDevices"], view);
  // Some BMCs serve each device under the chassis and again under the system, with one id.
  std::map<std::pair<std::string, Text>, std::string> by_id;
  for (const Piece& device : view) {
    if (!device.place && !device.paths.empty())
      by_id.emplace(std::pair(device.part.name, device.part.serial), device.paths.front());
  }
  devices.add_view(std::exchange(view, {}));
  const bool waits = pending_;
  for (const Resource& system : machine_.systems.members) {
    const Value& listed = system["PCIeDevices"];
    if (!listed.is_array()) gather_collection(kDevices, system, listed, view);
    if (!waits) gather_unseen(kDevices, system, listed, devices, view);
    for (Piece& device : view) {
      const auto twin = by_id.find({device.part.name, device.part.serial});
      if (twin != by_id.end() && !device.place) device.paths.push_back(twin->second);
    }
    devices.add_view(std::exchange(view, {}));
  }
  for (const Resource& chassis : machine_.chassis.members) {
    if (!waits) gather_unseen(kDevices, chassis, chassis["Links"]["PCIeDevices"], devices, view);
    devices.add_view(std::exchange(view, {}));
  }
  all_.add_view(std::move(devices).take());
}

// `older` is Power or Thermal. Where that has no `list`, its subsystem is read for the supplies or fans
// anyway.
void Hardware::add_from_subsystem(const Sort& sort, const Resource& chassis, const std::string& older,
                                  std::string_view list) {
  const Resource old = tree_.get(chassis[older]);
  if (old.pending) return;
  const auto subsystem = [&] { return tree_.get(chassis[older + "Subsystem"], Expand::yes); };
  if (old[list].items().empty()) return add_view(sort, chassis, subsystem()[sort.what]);
  add_view(sort, chassis,
           tree_.recall(fmt::format("{} of {}", sort.what, chassis.path), IfNone::remember, [&] {
             const Resource found = subsystem();
             // That of ThermalSubsystem is reported with the leak detectors.
             if (found.error && !says_there_is_none(*found.error) && &sort == &kBatteries)
               gaps.push_back(
                   {{sort.area}, placed(sort.what, machine_.place_of(chassis)), found.error->message()});
             return tree_.key(found[sort.what]);
           }));
}

// PCIe devices come last, as most of them are one of the others.
Hardware Hardware::read() && {
  add_processors_and_memory();
  add_storage();
  add_all_adapters();
  for (const Resource& chassis : machine_.chassis.members) {
    if (is_absent(*chassis)) continue;
    add_from_subsystem(kBatteries, chassis, "Power", "PowerSupplies");
    add_from_subsystem(kPumps, chassis, "Thermal", "Fans");
    add_adapters(chassis, chassis["FabricAdapters"]);
  }
  for (const Resource& system : machine_.systems.members) {
    add_adapters(system, system["FabricAdapters"]);
    add_view(kGraphics, system, system["GraphicsControllers"]);
  }
  if (const auto more = profile_of(tree_).hardware) more(machine_, *this);
  add_devices();
  pieces = std::move(all_).take();
  return std::move(*this);
}

}  // namespace rh::redfish
