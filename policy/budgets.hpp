// Whether a budget has room for one more machine to go down. The time and the members' state are arguments.
#pragma once

#include "common/plan/standing.hpp"
#include "policy/decide.hpp"

namespace rh::policy {

struct Member {
  const targets::Target* target;
  std::optional<Time> disrupted;  // when a disruptive write was last dispatched to it
  bool in_plan = false;           // a plan that disrupts it has begun, and not ended
  plan::Standing standing;
  bool restarted = false;  // that last write was one after which it comes back by itself
};

Targets members_of(const Budget& budget, const targets::Fleet& fleet);
std::size_t most_down(const Budget& budget, const Targets& members);  // as a number, and never 0

// A line for the plan, or the refusal. `others` are the members but the machine that is to be written to, and
// `read_at` is when the reading of them began: one that had not settled by then may have gone down since.
Result<std::string> room_in(const Budget& budget, std::size_t most, const std::vector<Member>& others,
                            Time read_at);

}  // namespace rh::policy
