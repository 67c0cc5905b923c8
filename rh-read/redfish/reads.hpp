// Each read over Redfish, to be run inside ResourceTree::settle.
#pragma once

#include "rh-read/driver.hpp"
#include "rh-read/redfish/resource_tree.hpp"

namespace rh::redfish {

readings::Inventory read_inventory(ResourceTree& tree);
readings::Account read_account(ResourceTree& tree, readings::Notes& notes);
readings::HealthReport read_health(ResourceTree& tree);
readings::Power read_power(ResourceTree& tree);
readings::Storage read_storage(ResourceTree& tree);
readings::Sensors read_sensors(ResourceTree& tree);
readings::Firmware read_firmware(ResourceTree& tree);
readings::Boot read_boot(ResourceTree& tree);
readings::VirtualMedia read_media(ResourceTree& tree);
readings::Tasks read_tasks(ResourceTree& tree);
readings::Task read_task(ResourceTree& tree, const std::string& id_or_path);
plan::Updates read_updates(ResourceTree& tree);
Text read_clock_fault(ResourceTree& tree, Time asked_at);
plan::Prepared prepare(ResourceTree& tree, const plan::Operation& operation);
readings::Observation observe(ResourceTree& tree, const reader::Watch& watch);

// In several steps, each of which it settles.
readings::Events collect_events(ResourceTree& tree, const reader::EventQuery& query);

}  // namespace rh::redfish
