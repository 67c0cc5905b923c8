// What a line of the audit log says. docs/audit.md explains the fields, and their names are released.
#pragma once

#include "common/actions/actions.hpp"
#include "common/plan/freeze.hpp"
#include "common/plan/receipt.hpp"

namespace rh::audit {

// Those from `dispatched` on say how far a write has come.
BOOST_DEFINE_ENUM_CLASS(Phase, started, frozen, thawed, refused, planned, requested, token_rejected, approved,
                        denied, dispatched, executed, failed, unknown, stopped)
constexpr auto names_of(Phase /*tag*/) {
  return name_list("started", "frozen", "thawed", "refused", "planned", "requested", "token-rejected",
                   "approved", "denied", "dispatched", "executed", "failed", "unknown", "stopped");
}

struct Arguments {
  SparseOptional<Protocol> via;
  Sparse<bool> persistent;
  SparseOptional<BootMode> mode;
  Sparse<std::string> image, despite_task, slot, then, despite_budget;
};
RH_FIELDS(Arguments, via, persistent, mode, image, despite_task, slot, then, despite_budget)

struct Operation {
  std::string target;
  std::optional<WriteClass> write_class;
  std::string action;
  std::optional<Arguments> args;
};
RH_FIELDS(Operation, target, write_class, action, args)

struct Digests {
  Text targets, pins, policy;
};
RH_FIELDS(Digests, targets, pins, policy)

struct Record {
  Time time;
  std::string actor;
  Phase phase = Phase::unknown;
  std::uint32_t uid = 0;
  std::string user;
  // Of a write. `body`, `plan_id` and `grant` may be there and null.
  SparseOptional<Operation> op;
  Sparse<std::string> summary, method, path;
  SparseOptional<json::Value> body;
  Sparse<std::vector<std::string>> requests;  // of a plan of several steps: all of them, as they were shown
  SparseOptional<std::size_t> step, steps;  // of one step of such a plan: its number, from 1, and their count
  SparseOptional<Text> plan_id, grant;
  Sparse<std::string> reason, requester;
  Sparse<bool> dry_run;
  Sparse<std::vector<std::string>> approvers;  // of a request, like `expires`
  SparseOptional<Time> expires;
  SparseOptional<plan::Receipt> result;
  Sparse<std::string> version, cause;
  SparseOptional<Digests> digests;  // of a start, like `version`
  SparseOptional<plan::Freeze> freeze;
};
RH_FIELDS(Record, time, actor, phase, uid, user, op, summary, method, path, body, requests, step, steps,
          plan_id, grant, reason, requester, dry_run, approvers, expires, result, version, cause, digests,
          freeze)

}  // namespace rh::audit

template <>
inline constexpr std::string_view rh::json::key<& rh::audit::Operation::write_class> = "class";
