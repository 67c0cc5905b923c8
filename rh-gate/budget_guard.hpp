// Gathers what policy/budgets.hpp judges: the reader's word on each member, and the gate's own record.
#pragma once

#include "rh-gate/tracked_plan.hpp"

namespace rh::gate {

class BudgetGuard {
 public:
  // Reads the members of every budget that binds the plan. That can be slow, so hold no lock.
  BudgetGuard(const Context& context, const TrackedPlan& plan, Deadline deadline);

  // Each fails unless every budget has room. The caller holds the dispatch lock.
  std::vector<std::string> check() const;  // NOLINT(modernize-use-nodiscard): only a new plan shows the lines
  // For the later step of a plan that has held its place since its first: only the record counts.
  void check_record() const;

 private:
  struct Bound {
    const policy::Budget* budget;
    std::size_t most;
    policy::Targets others;
  };

  const Context& context_;
  const std::vector<std::string>& notes_;
  std::vector<Bound> bound_;
  std::vector<std::string> overridden_;  // a line for each
  Time read_at_;
  Standings standings_;
};

}  // namespace rh::gate
