// The grants' limits. The times of their dispatches are in a small file of their own, so they survive a
// restart and a rotation, and no write has to read the log.
#pragma once

#include "policy/policy.hpp"

namespace rh::gate {

class Limits {
 public:
  explicit Limits(std::string state_dir) : state_dir_(std::move(state_dir)) {}

  // Each fails when one of the grants has no dispatch left. To count, the caller holds the dispatch lock.
  void check(const std::vector<const policy::Grant*>& grants) const { apply(grants, false); }
  void count_dispatch(const std::vector<const policy::Grant*>& grants) const { apply(grants, true); }

 private:
  void apply(std::vector<const policy::Grant*> grants, bool count) const;
  std::string state_dir_;
};

}  // namespace rh::gate
