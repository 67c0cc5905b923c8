#include "rh-cli/commands/gate_call.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/write.hpp"
#include "rh-cli/output/table.hpp"
#include "rh-cli/shell/confirm.hpp"

namespace rh::cli {
namespace {

using client::PlanView;

// The reason comes last and in quotes, as it is the one line that the gate does not vouch for.
std::vector<std::string> lines_for_approver(const PlanView& view) {
  std::vector<std::string> lines = view.lines;
  lines.push_back(fmt::format("asked by {}, {} ago", view.requester,
                              format_duration(std::chrono::seconds(view.age_seconds))));
  if (!view.reason.empty())
    lines.push_back(
        fmt::format("reason, in {}'s own words: {}", view.requester, json::Value(view.reason).dump()));
  return lines;
}

Exit report(const Call& call, const Result<PlanView>& view, std::string_view verb) {
  if (!view) return report_refusal(call, json::Object{{"id", text::printable(call.words[0])}}, view.error());
  call.json() ? print_json(json::encode(*view).set("decision", verb))
              : answer(Label::done, fmt::format("{} {}: {}", verb, view->id, view->summary));
  if (view->status == client::PlanStatus::approval_required)
    say(Label::note, text::join(view->approvers, " and ") + " must still approve it");
  return Exit::done;
}

}  // namespace

Exit run_pending(Call& call) {
  call.expect_words(0, 0);
  const client::Gate gate = gate_of(call);
  const auto [views, doubt] =
      gate.ask<calls::PendingPlans>({.call = calls::GateCall::pending}, gate_wait()).or_throw();
  if (doubt) say(Label::warn, "you cannot approve, and see only your own plans, as " + *doubt);
  Table table({"ID", "ASKED BY", "AGE", "PLAN", "WAITS FOR", "THEIR REASON"});
  for (const PlanView& view : views) {
    table.add({{view.id},
               {view.requester},
               {format_duration(std::chrono::seconds(view.age_seconds))},
               {view.summary},
               {text::join(view.approvers)},
               {view.reason}});
  }
  if (call.json()) {
    print_json(json::encode(views));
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
  call.expect_words(1, 1);
  const client::Gate gate = gate_of(call);
  const auto approved = attempt([&] {
    const PlanView view =
        gate.ask({.call = calls::GateCall::review, .id = call.words[0]}, gate_wait()).or_throw();
    for (const std::string& warning : view.warnings) say(Label::warn, warning);
    const std::string name = ask_for_name(call, lines_for_approver(view), view.target).or_throw();
    return gate.ask({.call = calls::GateCall::approve, .id = view.id, .typed_name = name}, gate_wait())
        .or_throw();
  });
  return report(call, approved, "approved");
}

Exit run_deny(Call& call) {
  call.expect_words(1, 1);
  const client::Gate gate = gate_of(call);
  return report(call,
                gate.ask({.call = calls::GateCall::deny,
                          .reason = call.options.get("reason").value_or(""),
                          .id = call.words[0]},
                         gate_wait()),
                "denied");
}

}  // namespace rh::cli
