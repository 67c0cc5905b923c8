#include "policy/freezes.hpp"
#include "rh-cli/commands/gate_call.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/write.hpp"
#include "rh-cli/output/table.hpp"
#include "rh-cli/shell/progress.hpp"

namespace rh::cli {
namespace {

// A local gate is shut off from the user database, so it is given a number.
std::string whom_to_freeze(Call& call) {
  if (!call.options.has("who")) return "";
  policy::Principal who = policy::parse_principal(call.options.get("who").value_or("")).or_throw();
  const auto id = policy::system_directory(who.kind, who.name);
  if (id && call.setup().mode == Mode::local) who.name = std::to_string(*id);
  return who.text();
}

std::string describe_freeze(const plan::Freeze& freeze) {
  return some_of(freeze.targets, kMostNamesInCell) + (freeze.who ? " for " + *freeze.who : "");
}

// Only a refusal by the gate is exit 3. A word that names no target is a mistake in the command.
Exit report_freeze_error(const Call& call, const Error& problem) {
  const bool is_mistake = problem.kind == ErrorKind::unknown_target;
  return report_refusal(call, json::Object{}, is_mistake ? problem.as(ErrorKind::usage) : problem);
}

}  // namespace

Exit run_freeze(Call& call) {
  if (call.words.empty()) call.reject("name what to freeze, or `all`");
  calls::GateRequest request{.call = calls::GateCall::freeze,
                             .targets = call.words,
                             .reason = call.options.get("reason").value_or(""),
                             .who = whom_to_freeze(call)};
  if (text::trim(request.reason).empty())
    call.reject("--reason is missing, which tells others why they are refused");
  if (const auto length = call.duration("for")) {
    if (*length > policy::kLongestWindow)
      call.reject("--for takes at most 366d; leave it out for a freeze with no end");
    request.for_ms = length->count();
  }
  const client::Gate gate = gate_of(call);
  const auto made = [&] {
    const Progress progress("waiting for the writes in flight to end");
    return gate.ask<calls::FreezeMade>(request, gate_wait());
  }();
  if (!made) {
    const Exit exit = report_freeze_error(call, made.error());
    if (made.error().kind == ErrorKind::cancelled || made.error().kind == ErrorKind::daemon)
      say(Label::note, "`rackhands freezes` shows whether the freeze was made");
    return exit;
  }

  const plan::Freeze& freeze = made->freeze;
  for (const std::string& warning : made->warnings) say(Label::warn, warning);
  for (const std::string& plan : made->waited_for) {
    if (std::ranges::count(made->still_in_flight, plan) == 0)
      say(Label::note, "this was in flight, and has ended: " + plan);
  }
  for (const std::string& plan : made->still_in_flight)
    say(Label::warn, "the freeze holds, but this may still be in flight: " + plan);
  if (call.json()) {
    print_json(json::encode(freeze)
                   .set("waited_for", made->waited_for)
                   .set("still_in_flight", made->still_in_flight)
                   .set("warnings", made->warnings));
  } else {
    answer(Label::done, fmt::format("frozen: {}{}; end it with: rackhands thaw {}", describe_freeze(freeze),
                                    freeze.until ? ", until " + format_time(*freeze.until) : "", freeze.id));
  }
  return made->still_in_flight.empty() ? Exit::done : Exit::unknown;
}

Exit run_thaw(Call& call) {
  call.expect_words(1, 1);
  const client::Gate gate = gate_of(call);
  const auto ended =
      gate.ask<plan::Freeze>({.call = calls::GateCall::thaw, .id = call.words[0]}, gate_wait());
  if (!ended)
    return report_refusal(call, json::Object{{"id", text::printable(call.words[0])}}, ended.error());
  call.json()
      ? print_json(json::encode(*ended))
      : answer(Label::done, fmt::format("freeze {} on {} has ended", ended->id, describe_freeze(*ended)));
  return Exit::done;
}

Exit run_freezes(Call& call) {
  call.expect_words(0, 0);
  const client::Gate gate = gate_of(call);
  const auto freezes =
      gate.ask<std::vector<plan::Freeze>>({.call = calls::GateCall::freezes}, gate_wait()).or_throw();
  Table table({"ID", "TARGETS", "WHO", "BY", "SINCE", "UNTIL", "REASON"});
  for (const plan::Freeze& freeze : freezes) {
    table.add({{freeze.id},
               {text::join(freeze.targets)},
               {freeze.who.value_or("everyone")},
               {freeze.by},
               {format_time(freeze.since)},
               {freeze.until ? format_time(*freeze.until) : "no end"},
               {freeze.reason}});
  }
  if (call.json()) {
    print_json(json::encode(freezes));
  } else {
    freezes.empty() ? answer(Label::note, "nothing is frozen") : table.print({"SINCE"});
  }
  return Exit::done;
}

}  // namespace rh::cli
