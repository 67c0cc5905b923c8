// Asks the client's user to confirm a plan by typing its target's name. It guards against a careless agent;
// a client can answer by itself, so it proves no human.
#pragma once

#include <deque>

#include "common/client/gate.hpp"
#include "rh-mcp/tool.hpp"

namespace rh::mcp {

// With neither, the write may go ahead.
struct Verdict {
  std::optional<ToolResult> question;  // the call ends with this, and a stateless client repeats it
  std::string withheld;                // why there is no consent
};

// For any thread.
class Consent {
 public:
  // A client that cannot ask is not asked.
  Verdict seek(const client::PlanView& plan, Call& call);

 private:
  Verdict seek_statelessly(const client::PlanView& plan, const Call& call);

  struct Open {
    std::string state;
    std::string plan_id;
  };
  std::mutex mutex_;
  std::deque<Open> open_;  // each ends with its plan, whose token the gate checks first
};

}  // namespace rh::mcp
