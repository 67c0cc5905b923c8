#include <unistd.h>

#include "rh-cli/commands/approver_context.hpp"
#include "rh-cli/commands/gate_call.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/write.hpp"
#include "rh-cli/output/table.hpp"
#include "rh-cli/shell/confirm.hpp"

namespace rh::cli {
namespace {

using client::PlanView;

std::vector<ApproverContext> contexts_for(Call& call, const std::vector<PlanView>& plans) {
  if (plans.empty()) return {};  // as always in local mode, where no reader runs
  return contexts_of(call.daemons(launch::Need::gate).reader(), plans);
}

json::Value as_json(PlanView view, const ApproverContext& context) {
  view.machine.reset();
  return json::encode(view).set("context", json::encode(context));
}

// The reason stands in quotes, as it is the one line that the requester has written.
std::vector<std::string> lines_for_approver(const PlanView& view, const ApproverContext& context) {
  std::vector<std::string> lines = view.lines;
  lines.push_back(fmt::format("asked by {}, {} ago; the request lapses at {}", view.requester,
                              format_duration(std::chrono::seconds(view.age_seconds)),
                              format_time(view.expires)));
  for (const std::string& fact : in_words(context.gate)) lines.push_back("the gate knows: " + fact);
  for (const std::string& fact : in_words(context.reader)) lines.push_back("the reader says: " + fact);
  if (!view.reason.empty())
    lines.push_back(
        fmt::format("reason, in {}'s own words: {}", view.requester, json::Value(view.reason).dump()));
  // A long reason can push all that off the screen, and end in words that look like a plan.
  lines.push_back("you would approve: " + view.summary);
  return lines;
}

Exit report(const Call& call, const std::string& id, const Result<PlanView>& view, std::string_view verb) {
  if (!view) return report_refusal(call, json::Object{{"id", text::printable(id)}}, view.error());
  call.json() ? print_json(json::encode(*view).set("decision", verb))
              : answer(Label::done, fmt::format("{} {}: {}", verb, view->id, view->summary));
  if (view->status == client::PlanStatus::approval_required)
    say(Label::note, text::join(view->approvers, " and ") + " must still approve it");
  return Exit::done;
}

calls::PendingPlans pending_for(const client::Gate& gate) {
  auto pending = gate.ask<calls::PendingPlans>({.call = calls::GateCall::pending}, gate_wait()).or_throw();
  if (pending.doubt)
    say(Label::warn, "you cannot approve, and see only your own plans, as " + *pending.doubt);
  return pending;
}

// Shows the plan with its context, and returns what the user answers.
Result<std::string> review(Call& call, const client::Gate& gate, const std::string& id,
                           std::string_view purpose) {
  const Result<PlanView> view = gate.ask({.call = calls::GateCall::review, .id = id}, gate_wait());
  if (!view) return view.error();
  const std::vector<std::string> lines = lines_for_approver(*view, contexts_for(call, {*view}).at(0));
  for (const std::string& warning : view->warnings) say(Label::warn, warning);
  return ask_for_name(call, lines, view->target, purpose);
}

Exit approve(const Call& call, const client::Gate& gate, const std::string& id,
             const Result<std::string>& name) {
  if (!name) return report(call, id, name.error(), "approved");
  return report(call, id,
                gate.ask({.call = calls::GateCall::approve, .id = id, .typed_name = *name}, gate_wait()),
                "approved");
}

Exit deny(const Call& call, const client::Gate& gate, const std::string& id, const std::string& reason) {
  return report(call, id, gate.ask({.call = calls::GateCall::deny, .reason = reason, .id = id}, gate_wait()),
                "denied");
}

Exit go_through_all(Call& call, const client::Gate& gate) {
  if (call.options.has("yes") || call.json() || isatty(STDIN_FILENO) == 0)
    fail(error(ErrorKind::usage, "without an id, approve asks about each plan at a terminal")
             .advise("give an id from `rackhands pending`"));
  calls::PendingPlans pending = pending_for(gate);
  std::erase_if(pending.plans,
                [&](const PlanView& plan) { return std::ranges::count(pending.own, plan.id) > 0; });
  std::ranges::stable_sort(pending.plans, std::greater(), &PlanView::age_seconds);
  if (pending.plans.empty()) say(Label::note, "no plan that you may approve is waiting");
  Exit exit = Exit::done;
  for (const PlanView& plan : pending.plans) {
    const auto typed = review(call, gate, plan.id, "approve, ! and a reason to deny, or nothing to skip");
    if (typed && typed->empty()) continue;
    const Exit one = typed && typed->starts_with('!')
                         ? deny(call, gate, plan.id, std::string(text::trim(typed->substr(1))))
                         : approve(call, gate, plan.id, typed);
    if (one != Exit::done) exit = one;
    if (interrupted()) break;
  }
  return exit;
}

}  // namespace

Exit run_pending(Call& call) {
  call.expect_words(0, 0);
  const std::vector<PlanView> views = pending_for(gate_of(call)).plans;
  const std::vector<ApproverContext> contexts = contexts_for(call, views);
  Table table(
      {"ID", "ASKED BY", "AGE", "PLAN", "WAITS FOR", "THE GATE KNOWS", "THE READER SAYS", "THEIR REASON"});
  json::Array list;
  for (std::size_t i = 0; i < views.size(); ++i) {
    const PlanView& view = views[i];
    list.push_back(as_json(view, contexts[i]));
    table.add({{view.id},
               {view.requester},
               {format_duration(std::chrono::seconds(view.age_seconds))},
               {view.summary},
               {text::join(view.approvers)},
               {text::join(in_words(contexts[i].gate), "; ")},
               {text::join(in_words(contexts[i].reader), "; ")},
               {view.reason}});
  }
  if (call.json()) {
    print_json(list);
  } else if (!views.empty()) {
    table.print();
  } else {
    say(Label::note, call.setup().mode == Mode::local
                         ? "no plan waits for approval; in local mode nobody else can approve one"
                         : "no plan that you asked for or may approve is waiting");
  }
  return Exit::done;
}

Exit run_approve(Call& call) {
  call.expect_words(0, 1);
  const client::Gate gate = gate_of(call);
  if (call.words.empty()) return go_through_all(call, gate);
  return approve(call, gate, call.words[0], review(call, gate, call.words[0], "confirm"));
}

Exit run_deny(Call& call) {
  call.expect_words(1, 1);
  return deny(call, gate_of(call), call.words[0], call.options.get("reason").value_or(""));
}

}  // namespace rh::cli
