// What a caller can do, found by asking the gate's own decision function about every form of every write.
#pragma once

#include "rh-cli/review/inquiry.hpp"

namespace rh::cli {

// These writes to these targets are permitted, under exactly these rules. With a deny they would be, but for
// that deny.
struct Reach {
  std::vector<std::string> writes;  // by in_short()
  policy::Targets targets;
  policy::Grants grants;
  std::vector<const policy::Budget*> budgets;
  const policy::Deny* deny = nullptr;
};

// The rules in a Reach last as long as the visit.
void for_each_reach(const Inquiry& inquiry, const policy::Caller& caller, const policy::Targets& targets,
                    const std::function<void(const Reach&)>& visit);

}  // namespace rh::cli
