// Each read over Redfish, to be run inside Walk::settle.
#pragma once

#include "rh-read/driver.hpp"
#include "rh-read/redfish/walk.hpp"

namespace rh::redfish {

readings::Inventory read_inventory(Walk& walk);
readings::Account read_account(Walk& walk, readings::Notes& notes);
readings::HealthReport read_health(Walk& walk);
readings::Power read_power(Walk& walk);
readings::Storage read_storage(Walk& walk);
readings::Sensors read_sensors(Walk& walk);
readings::Firmware read_firmware(Walk& walk);
readings::Boot read_boot(Walk& walk);
readings::VirtualMedia read_media(Walk& walk);
readings::Tasks read_tasks(Walk& walk);
readings::Task read_task(Walk& walk, const std::string& id_or_path);
plan::Updates read_updates(Walk& walk);
Text read_clock_fault(Walk& walk, Time asked_at);
plan::Prepared prepare(Walk& walk, const plan::Operation& operation);
readings::Observation observe(Walk& walk, const reader::Watch& watch);

// In several steps, each of which it settles.
readings::Events collect_events(Walk& walk, const reader::EventQuery& query);

}  // namespace rh::redfish
