// The calls that concern a plan. docs/protocol.md has their fields, and plan_life.hpp says which may come
// when.
#pragma once

#include "rh-gate/plan_store.hpp"

namespace rh::gate {

using policy::kTokenLifetime;

struct Rules {
  const targets::Fleet& fleet;
  policy::Policy policy;
  Duration token_lifetime = kTokenLifetime;
  calls::FilesInForce files;
};

struct Call {
  Identity who;
  calls::GateRequest request;
  std::size_t bytes = 0;                     // of the request
  Deadline deadline{std::chrono::hours(1)};  // it ends early when the caller hangs up
};

// Any thread may call it. A refusal is thrown.
class Gate {
 public:
  Gate(const Rules& rules, Context context)
      : rules_(rules), context_(std::move(context)), plans_(context_.clock) {}

  calls::PlanView plan(const Call& call);
  calls::PlanView show(const Call& call);
  calls::PlanView confirm(const Call& call);
  calls::FollowedPlan follow(const Call& call);  // it changes nothing, and gives no token
  void abandon(const Call& call);
  // In approvals.cpp.
  calls::PendingPlans pending(const Call& call);
  calls::PlanView review(const Call& call);
  calls::PlanView approve(const Call& call);
  calls::PlanView deny(const Call& call);
  calls::OpenPlans open_plans(const Call& call);
  // In freezing.cpp.
  calls::FreezeMade freeze(const Call& call);
  plan::Freeze thaw(const Call& call);

  [[nodiscard]] const Context& context() const { return context_; }

  void record_start();
  // Records each plan that waits for approval, or has it and is unused, as refused.
  void shut_down();

 private:
  [[nodiscard]] policy::Verdict authorise(const Call& call, const TrackedPlan& plan) const;
  TrackedPlan use_token(const Call& call, Event event);
  void announce(TrackedPlan plan);
  [[nodiscard]] calls::PlanView view_for_approver(const TrackedPlan& plan) const;
  [[nodiscard]] std::optional<Error> why_cannot_approve(const TrackedPlan& plan, const Identity& who) const;
  [[nodiscard]] Role role_of(const Identity& who, const TrackedPlan& plan) const;
  TrackedPlan use_id(const Call& call, Event event, const PlanStore::Change& change = {});
  [[nodiscard]] policy::Policy policy_for_freezes(const Call& call) const;
  [[noreturn]] void refuse_freezing(const Call& call, const plan::Freeze& freeze, const Error& cause);

  void spend_allowance(const Call& call);
  void record(audit::Record entry, const std::string& cause = "");
  [[noreturn]] void refuse(audit::Record entry, const Error& cause);

  const Rules& rules_;
  Context context_;
  PlanStore plans_;
  std::mutex orphans_mutex_;  // each mutex guards the member after it
  bool orphans_closed_ = false;
  std::mutex allowance_mutex_;
  std::map<uid_t, Duration> allowance_used_until_;
};

// The caller's own words, made fit for a terminal and the log.
std::string safe_to_record(std::string_view key, const std::string& words);

}  // namespace rh::gate
