// What the gate knows of one plan, and the two forms in which it tells others: a record and a view.
#pragma once

#include "common/calls/gate_calls.hpp"
#include "policy/decide.hpp"
#include "rh-gate/context.hpp"
#include "rh-gate/plan_life.hpp"

namespace rh::gate {

struct Identity {
  policy::Caller caller;
  std::string user;
  std::string front_end;  // by the caller's own word; `actor` on the wire and in the log
};
Identity the_gate();  // for the records that no caller causes

// One write: the reader's answer, what the grammar has admitted from it, and what then became of it.
struct Step {
  plan::Prepared answer;
  plan::CheckedPlan plan;
  std::optional<plan::Receipt> receipt;
  std::optional<plan::ReadBack> read_back;
};

struct TrackedPlan {
  Identity requester;
  plan::Operation operation;
  std::string reason;
  // Filled in as planning gets that far.
  const targets::Target* target = nullptr;
  policy::Targets affected;
  policy::Verdict verdict;
  std::optional<std::int64_t> armings;  // of its machine; only for a plan that needs approval to boot it
  std::vector<Step> steps;
  std::vector<std::string> budget_lines, warnings;
  std::string id, token;

  State state = State::ended;
  policy::Grants awaiting;                       // those whose approval is still missing
  Duration created{}, expires{};                 // by Clock::uptime()
  std::string ending = "it is still in flight";  // what became of it, once its token is spent
  calls::Fate fate_if_ended = calls::Fate::denied;
};

audit::Record record_of(audit::Phase phase, const Identity& who);
audit::Record record_of(audit::Phase phase, const Identity& who, const TrackedPlan& plan);
audit::Record record_of(audit::Phase phase, const Identity& who, const plan::Freeze& freeze);
audit::Record record_of_step(audit::Phase phase, const TrackedPlan& plan, std::size_t index);
// Of a prepared plan. It holds no token.
calls::PlanView view_of(const TrackedPlan& plan, const Clock& clock,
                        std::optional<calls::PlanStatus> status = std::nullopt);

}  // namespace rh::gate
