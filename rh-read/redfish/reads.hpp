// Each read over Redfish, to be run inside ResourceTree::run_until_fetched.
#pragma once

#include "rh-read/driver.hpp"
#include "rh-read/redfish/resource_tree.hpp"

namespace rh::redfish {

using readings::Query;

// One for each read whose kSource names Redfish, defined in any file of this folder. Those for Events and
// Report work in several steps, and run each of them themselves.
#define RH_OVER_REDFISH(Data) readings::Data read(ResourceTree& tree, const Query<readings::Data>& query);
RH_FOR_EACH_READ(RH_OVER_REDFISH)

readings::Account read_account(ResourceTree& tree, readings::Notes& notes);
plan::Updates read_updates(ResourceTree& tree);
Text read_clock_fault(ResourceTree& tree, Time asked_at);
plan::Prepared prepare(ResourceTree& tree, const plan::StepRequest& request);
writes::Observation observe(ResourceTree& tree, plan::Action action, const std::string& path);

}  // namespace rh::redfish
