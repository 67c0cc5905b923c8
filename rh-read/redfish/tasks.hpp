// What the `task` reads and the guard for firmware updates share.
#pragma once

#include "rh-read/redfish/resource_tree.hpp"

namespace rh::redfish {

// A task that has handed its work to a job has the job's state.
struct Followed {
  readings::Task task;
  Resource job;  // with no path unless there was a hand-over. If it has an error, the phase is unknown
};
Followed follow_task(ResourceTree& tree, const Resource& task_or_job);

Resource task_service(ResourceTree& tree);
// Whether the BMC has said that there is no such thing, or none for this account.
bool is_withheld(const Error& error);

}  // namespace rh::redfish
