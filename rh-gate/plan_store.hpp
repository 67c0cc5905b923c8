// The plans that have a token. They live only here, so no restart revives one. Any thread may use it. It
// hands out copies, so that its mutex is never held while anything is recorded, looked up or asked.
#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "rh-gate/tracked_plan.hpp"

namespace rh::gate {

class PlanStore {
 public:
  explicit PlanStore(const Clock& clock) : clock_(clock) {}

  Status add(const TrackedPlan& plan);  // fails when its requester has too many open plans
  std::optional<TrackedPlan> with_id(std::string_view id);
  std::optional<TrackedPlan> with_token(std::string_view token);
  std::vector<TrackedPlan> open_plans();
  std::vector<TrackedPlan> plans_in_flight();

  // The one way to change a plan. If the table allows the event, the plan takes its next state and `change`
  // runs, under the mutex. Either way `plan` is then brought up to date.
  using Change = std::function<void(TrackedPlan&)>;
  [[nodiscard]] bool apply(TrackedPlan& plan, Event event, Role by, const Change& change = {});

 private:
  std::unique_lock<std::mutex> lock();  // and lets plans expire

  const Clock& clock_;
  std::mutex mutex_;
  std::list<TrackedPlan> plans_;  // oldest first
};

}  // namespace rh::gate
