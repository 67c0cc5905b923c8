// The firmware updates that a write must not interrupt: tasks, jobs, and what a vendor shows in neither.
#include <set>

#include "rh-read/redfish/reads.hpp"
#include "rh-read/redfish/tasks.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

using Sight = plan::Updates::Sight;

class UpdateSearch {
 public:
  explicit UpdateSearch(ResourceTree& tree) : tree_(tree) {}

  plan::Updates run() && {
    search_update_service();
    search_tasks();
    search_jobs();
    return std::move(updates_);
  }

 private:
  void miss(const Error& cause) {
    updates_.miss(is_withheld(cause) ? Sight::hidden : Sight::unread, cause.cause);
  }

  // Few BMCs have these, so one that is not there hides nothing.
  void miss_optional(const std::optional<Error>& cause) {
    if (cause && cause->kind != ErrorKind::not_found && cause->kind != ErrorKind::unsupported) miss(*cause);
  }

  void take(const readings::Task& task) {
    using readings::TaskPhase;
    if (task.firmware_update && (task.phase == TaskPhase::running || task.phase == TaskPhase::unknown))
      updates_.running.push_back({task.id, task.name.value_or("")});
  }

  void search_update_service() {
    const auto under_way = profile_of(tree_).update_under_way;
    if (under_way == nullptr) return;
    const Resource service = tree_.get(tree_.root()["UpdateService"]);
    miss_optional(service.error);
    if (const Text name = under_way(*service)) updates_.running.push_back({"UpdateService", *name});
  }

  void search_tasks() {
    const Resource service = task_service(tree_);
    const Listing tasks = tree_.members(service["Tasks"], {"TaskState"});
    if (service.error) miss(*service.error);
    if (!tasks.linked || (tasks.members.empty() && flag_of(service["ServiceEnabled"]) == false))
      return updates_.miss(Sight::hidden, "this BMC offers no tasks over Redfish");
    for (const Error& gap : tasks.gaps) miss(gap);
    for (const Resource& resource : tasks.members) {
      const Followed followed = follow_task(tree_, resource);
      miss_optional(followed.job.error);
      if (!followed.job.error) take(followed.task);
      known_.insert({followed.task.id, followed.job.id()});
    }
  }

  // A job can outlast the task that started it. One that has not begun, like a schedule, is in no danger.
  void search_jobs() {
    const Resource service = tree_.get(tree_.root()["JobService"]);
    miss_optional(service.error);
    if (flag_of(service["ServiceEnabled"]) == false) return;
    const Listing jobs = tree_.members(service["Jobs"], {"JobState"});
    for (const Error& gap : jobs.gaps) miss_optional(gap);
    for (const Resource& job : jobs.members) {
      if (!known_.contains(job.id()) &&
          !is_any_of(job["JobState"].text_or(), {"New", "Pending", "Suspended"}))
        take(follow_task(tree_, job).task);
    }
  }

  ResourceTree& tree_;
  plan::Updates updates_{.sight = Sight::whole};
  std::set<std::string> known_;  // the ids of the tasks, and of their jobs
};

}  // namespace

plan::Updates read_updates(ResourceTree& tree) {
  return UpdateSearch(tree).run();
}

}  // namespace rh::redfish
