// The requests and answers of rh-gate. docs/protocol.md says which call takes which fields.
#pragma once

#include "common/calls/events.hpp"
#include "common/plan/freeze.hpp"
#include "common/plan/operation.hpp"
#include "common/plan/receipt.hpp"

namespace rh::calls {

BOOST_DEFINE_ENUM_CLASS(GateCall, targets, files, plan, show, confirm, abandon, pending, review, approve,
                        deny, freeze, thaw, freezes, open_plans, wait_timeout, follow)

struct GateRequest {
  GateCall call;
  std::string actor = "unknown";  // cli or mcp, by the caller's own word
  std::vector<std::string> allow, targets;
  SparseOptional<plan::Operation> operation;
  Sparse<bool> dry_run;
  Sparse<std::string> reason, token, why, id, typed_name, who;
  SparseOptional<std::int64_t> for_ms;  // how long a freeze lasts
};
RH_FIELDS(GateRequest, call, actor, allow, targets, operation, dry_run, reason, token, why, id, typed_name,
          who, for_ms)

// The data of an entry of `targets`.
struct ListedTarget {
  std::string name;
  Text redfish, ipmi;
  std::vector<std::string> tags;
  ClassSet allow;              // the target's own
  ClassSet writes;             // what this caller can use now
  std::optional<bool> frozen;  // for this caller; nothing when the freezes cannot be read
};
RH_FIELDS(ListedTarget, name, redfish, ipmi, tags, allow, writes, frozen)

// `planned` is a dry run.
BOOST_DEFINE_ENUM_CLASS(PlanStatus, planned, confirmation_required, approval_required, denied, done)

struct StepView {
  std::optional<WriteClass> write_class;
  std::string action;
  Via via = Via::redfish;
  std::string method, path;
  json::Value body;
  SparseOptional<plan::Receipt> result;      // once it was tried
  SparseOptional<plan::ReadBack> read_back;  // if another was to follow it
};
RH_FIELDS(StepView, write_class, action, via, method, path, body, result, read_back)

// What the gate itself knows of a plan's machine, for an approver.
struct MachineFacts {
  std::vector<std::string> tags, budgets;
  std::optional<std::map<std::string, Time>> last_writes;  // by permission; nothing if the record is damaged
};
RH_FIELDS(MachineFacts, tags, budgets, last_writes)

// A plan as the gate shows it. Its `via` and its request are those of the step that `action` names.
struct PlanView {
  PlanStatus status = PlanStatus::planned;
  std::string id, target, action;
  Via via = Via::redfish;
  std::vector<std::string> lines;  // its text: the summary, the request, the protocol, and any note
  Time expires;
  std::string requester;
  std::int32_t age_seconds = 0;
  std::string reason;
  std::vector<std::string> approvers;  // who must still approve
  std::vector<std::string> warnings;
  std::int64_t wait_timeout_ms = 0;
  std::string summary, method, path;
  json::Value body;
  Sparse<std::string> fallback_reason;
  Sparse<std::string> confirm_token;     // only in the answer to `plan`
  SparseOptional<plan::Receipt> result;  // when done: that of the last step that was tried
  std::vector<StepView> steps;
  Sparse<bool> may_leave_no_evidence;    // it restarts a host whose BMC shows no sign of that
  SparseOptional<MachineFacts> machine;  // in the answers to `pending` and `review`

  void vet() const {
    json::expect(status != PlanStatus::done || result, "a finished plan's result", "there");
    json::expect(!steps.empty(), "a plan's steps", "there");
  }
};
RH_FIELDS(PlanView, status, id, target, action, via, lines, expires, requester, age_seconds, reason,
          approvers, warnings, wait_timeout_ms, summary, method, path, body, fallback_reason, confirm_token,
          result, steps, may_leave_no_evidence, machine)

// `denied` is also a plan that its requester gave up. `refused`: a guard held it as it was confirmed.
BOOST_DEFINE_ENUM_CLASS(Fate, waiting, approved, in_flight, denied, expired, refused, done)

struct FollowedPlan {
  Fate fate = Fate::waiting;
  std::string ending;
  plan::Operation operation;  // with an image's credentials masked
  PlanView view;
};
RH_FIELDS(FollowedPlan, fate, ending, operation, view)

struct PendingPlans {
  std::vector<PlanView> plans;   // those that the caller asked for or may approve
  Text doubt;                    // why the gate cannot tell whether the caller may approve
  std::vector<std::string> own;  // the ids of those that the caller asked for
};
RH_FIELDS(PendingPlans, plans, doubt, own)

// What a restart of the gate would cut short, a line each.
struct OpenPlans {
  std::vector<std::string> in_flight, open;
};
RH_FIELDS(OpenPlans, in_flight, open)

struct FreezeMade {
  plan::Freeze freeze;
  std::vector<std::string> waited_for, still_in_flight;  // the writes that had begun, a line each
  std::vector<std::string> warnings;
};
RH_FIELDS(FreezeMade, freeze, waited_for, still_in_flight, warnings)

}  // namespace rh::calls

template <>
inline constexpr std::string_view rh::json::key<& rh::calls::StepView::write_class> = "class";
