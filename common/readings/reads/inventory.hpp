#pragma once

#include "common/readings/read.hpp"

namespace rh::readings {

struct Account {
  Text user;
  std::string role = "Unknown";
  MaybeBool can_control;  // whether it could power the machine off
  Words privileges;
  Text source;  // where the privileges were read
  Sparse<Text> warning;
  std::string doubt;  // why `can_control` is unknown. Only for the reader's doctor, so not in the JSON
};
BOOST_DESCRIBE_STRUCT(Account, (), (user, role, can_control, privileges, source, warning))

struct Inventory {
  static constexpr std::string_view kName = "inventory";
  static constexpr Source kSource = Source::redfish_or_ipmi;
  using Filters = NoFilters;

  Vendor vendor = Vendor::generic;
  Text manufacturer, model, serial, sku, service_tag, bios, bmc, bmc_firmware, power_state;
  Health health = Health::unknown;  // the system's own word; the `health` read looks deeper
  Count cpu_count;
  Text cpu_model;
  Number memory_gib;
  Text hostname;
  MaybeBool identify;  // whether the locator light is on
  Text system;         // the id of the system described
  Words systems;       // the ids of all that this BMC has
  Account account;
  Notes notes;
};
RH_FIELDS(Inventory, vendor, manufacturer, model, serial, sku, service_tag, bios, bmc, bmc_firmware,
          power_state, health, cpu_count, cpu_model, memory_gib, hostname, identify, system, systems, account,
          notes)

inline void add_metrics(Metrics& out, const Inventory& found) {
  using I = Inventory;
  out.add(
      "inventory_info", "What the machine is.",
      labels<&I::vendor, &I::manufacturer, &I::model, &I::serial, &I::bios, &I::bmc, &I::bmc_firmware>(found),
      1);
  out.add("cpus", "Installed processors.", {}, found.cpu_count);
  out.add("memory_bytes", "Installed memory.", {}, found.memory_gib, 1.0 / (1 << 30));
  out.add("account_can_control", "Whether the account that reads could power the machine off.", {},
          found.account.can_control);
}

inline void declare(Declaration<Inventory>& read) {
  using I = Inventory;
  const auto memory = [](const I& row) { return measure(row.memory_gib, "GiB"); };
  read.place = 20;
  read.summary = "Show model, serial, versions and the account's privileges";
  read.examples = {"inventory db-01", "inventory --format csv"};
  read.tool = {"get_inventory", "Inventory",
               "What a machine is: vendor, model, serial, service tag, CPUs, memory, versions, and the "
               "account that reads it (writes use another). For faults use get_health."};
  // clang-format off
  const std::vector columns{
      column<&I::vendor>(), column<&I::manufacturer>("MAKER").alone(), column<&I::model>("MODEL"),
      column<&I::serial>("SERIAL"), column<&I::sku>("SKU").alone(),
      column<&I::service_tag>("SERVICE TAG").alone().added(), column<&I::hostname>("HOSTNAME").alone(),
      column<&I::bios>("BIOS"), column<&I::bmc>("BMC").alone(), column<&I::bmc_firmware>("BMC FIRMWARE"),
      column<&I::cpu_count>("CPUS").alone(), column<&I::cpu_model>("CPU MODEL").alone(),
      column<&I::memory_gib>("MEMORY", memory).alone(), column<&I::power_state>("POWER"),
      column<&I::identify>("LOCATOR LIGHT").alone().added(),
      column<&I::health>("SYSTEM SAYS"), column<&I::account, &Account::user>("ACCOUNT").alone(),
      column<&I::account, &Account::role>("ROLE").alone(),
      column<&I::account, &Account::privileges>("PRIVILEGES").alone(),
      column<&I::account, &Account::can_control>("CAN CONTROL").alone()};
  // clang-format on
  read.rows<I>(std::identity(), {.block_when_alone = true, .dropped_if_narrow = {"BMC FIRMWARE", "BIOS"}},
               columns, [](const I& row) { return row.health; });
}

}  // namespace rh::readings
