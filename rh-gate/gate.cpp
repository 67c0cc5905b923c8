#include "rh-gate/gate.hpp"

#include "common/base/crypto.hpp"
#include "common/base/file.hpp"
#include "rh-gate/boot_guard.hpp"
#include "rh-gate/budget_guard.hpp"
#include "rh-gate/execution.hpp"
#include "rh-gate/freeze_store.hpp"
#include "rh-gate/in_flight.hpp"
#include "rh-gate/limits.hpp"
#include "rh-gate/machines.hpp"

namespace rh::gate {
namespace {

using audit::Phase;
using calls::GateRequest;
using calls::PlanStatus;
using calls::PlanView;
using namespace std::chrono_literals;

constexpr std::size_t kLongestOwnWords = 2000;
constexpr std::size_t kIdBytes = 6;
// One user can cause 1,000 records at once and then one a second, so none can quickly fill the log's disk.
// A request counts once more for each 250 bytes, as masking can make them four times as many.
constexpr Duration kCostOfARecord = 1s;
constexpr std::size_t kBytesThatCostARecord = 250;
constexpr Duration kAllowance = 1000 * kCostOfARecord;

const targets::Target* one_target(const targets::Fleet& fleet, const std::string& given) {
  const std::string word = text::lower(text::trim(given));
  if (word == "all" || word.starts_with("tag:") || word.find_first_of(" ,[*") != std::string::npos) {
    fail(ErrorKind::refused, "a write takes the name of one machine, which '{}' is not",
         text::printable(text::mask_url_secrets(given), 80));
  }
  return fleet.find(text::mask_url_secrets(given)).or_throw();
}

const plan::Operation& operation_in(const Call& call) {
  json::expect(call.request.operation.has_value(), json::key<&GateRequest::operation>, "given");
  return *call.request.operation;
}

std::string ending_of(const calls::PlanView& done) {
  const plan::Receipt& receipt = *done.result;
  if (!done.steps.back().result) return "it stopped before its last step";
  if (receipt.delivery == plan::Delivery::unknown) return "outcome unknown, " + receipt.message;
  return (receipt.delivery == plan::Delivery::not_sent ? "not sent, " : "") +
         (receipt.problem ? receipt.problem->cause : receipt.message);
}

void add_warnings(TrackedPlan& plan, Mode mode) {
  std::vector<std::string>& warnings = plan.warnings;
  for (const Step& step : plan.steps) {
    for (const std::string& warning : step.answer.warnings) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
  }
  for (const Error& warning : plan.target->warnings()) warnings.push_back(warning.message());
  if (!plan.target->control) {
    warnings.push_back(plan.target->name +
                       ": one account both reads and writes; give it a control: account to keep that "
                       "password from the reader");
  }
  if (mode == Mode::local && !plan.awaiting.empty())
    warnings.emplace_back("this plan needs another user's approval, which only system mode can give");
}

std::vector<std::string> budget_lines(const Context& context, const TrackedPlan& plan, Deadline deadline) {
  if (plan.verdict.budgets.empty()) return {};
  const BudgetGuard budgets(context, plan, deadline);
  const Fd lock = take_dispatch_lock(context);
  return budgets.check();
}

Duration approval_wait(const TrackedPlan& plan) {
  return std::ranges::min(plan.awaiting, {}, &policy::Grant::approval_wait)->approval_wait;
}

// A token is bound to its caller and its operation. No cause speaks of it, as a person at a terminal never
// sees one.
std::optional<Error> misuse_of(const std::optional<TrackedPlan>& plan, const Identity& who,
                               plan::Operation asked) {
  if (!plan) {
    return error(ErrorKind::refused, "the plan is not known, as after a restart of the gate")
        .advise(Remedy::other_token,
                "check the token, and if it was ever confirmed, look at the machine before you plan again");
  }
  if (plan->requester.caller.uid != who.caller.uid)
    return error(ErrorKind::refused, "the plan is another user's").advise(Remedy::by_caller, "make your own");
  if (text::iequals(text::trim(asked.target), plan->operation.target)) asked.target = plan->operation.target;
  if (asked == plan->operation) return std::nullopt;
  return error(ErrorKind::refused, "the plan is for '{}', and this call differs", plan->operation.text())
      .advise(Remedy::by_caller, "repeat the planned call exactly, or make a new plan");
}

Error why_closed(const TrackedPlan& plan) {
  if (plan.state != State::expired)
    return error(ErrorKind::refused,
                 "the plan is already used up, so this call sent nothing; how the plan ended: {}",
                 plan.ending);
  return error(ErrorKind::refused, "the plan has expired{}",
               plan.awaiting.empty() ? "" : ", as nobody approved it in time")
      .advise(Remedy::other_token, "its token has expired with it, so make a new plan");
}

}  // namespace

std::string safe_to_record(std::string_view key, const std::string& words) {
  json::expect_at_most(kLongestOwnWords, key, words);
  return text::printable(text::mask_url_secrets(words));
}

PlanView Gate::plan(const Call& call) {
  spend_allowance(call);
  TrackedPlan plan{call.who, operation_in(call),
                   safe_to_record(json::key<&GateRequest::reason>, call.request.reason)};
  const Status planned = attempt([&] {
    plan.target = one_target(rules_.fleet, plan.operation.target);
    plan.operation.target = plan.target->name;
    plan.affected = policy::affected_by(plan.operation.action, *plan.target, rules_.fleet);
    plan.verdict = authorise(call, plan);
    refuse_if_frozen(context_, plan);
    plan.awaiting = plan.verdict.approvals;
    plan.armings = armings_before(context_, plan);
    plan.steps = prepare(context_, plan, call.deadline);
    plan.budget_lines = budget_lines(context_, plan, call.deadline);
    add_warnings(plan, context_.mode);
    plan.id = text::hex(random_bytes(kIdBytes));
    plan.token = random_handle();
    plan.state = plan.awaiting.empty() ? State::confirmable : State::awaiting_approval;
    plan.created = context_.clock.uptime();
    plan.expires = plan.created + (plan.awaiting.empty() ? rules_.token_lifetime : approval_wait(plan));
  });
  if (!planned) refuse(record_of(Phase::refused, call.who, plan), planned.error());

  audit::Record entry = record_of(Phase::planned, call.who, plan);
  entry.dry_run = call.request.dry_run;
  record(entry);
  if (call.request.dry_run) return view_of(plan, context_.clock, PlanStatus::planned);
  if (const Status added = plans_.add(plan); !added)
    refuse(record_of(Phase::refused, call.who, plan), added.error());
  if (!plan.awaiting.empty()) announce(plan);
  PlanView view = view_of(plan, context_.clock);
  view.confirm_token = plan.token;
  return view;
}

PlanView Gate::show(const Call& call) {
  return view_of(use_token(call, Event::show), context_.clock);
}

PlanView Gate::confirm(const Call& call) {
  TrackedPlan plan = use_token(call, Event::confirm);
  if (plan.state != State::in_flight) return view_of(plan, context_.clock);
  plan.requester = call.who;
  TrackedPlan tried;
  const Result<PlanView> done = attempt([&] {
    // The caller's groups can differ from those at planning, and with them the approvals that are due.
    const policy::Verdict verdict = authorise(call, plan);
    if (verdict.grants != plan.verdict.grants || verdict.budgets != plan.verdict.budgets)
      fail(error(ErrorKind::refused, "other grants apply now than at planning")
               .advise(Remedy::by_caller, "make a new plan"));
    tried = execute(context_, plan);
    return view_of(tried, context_.clock, PlanStatus::done);
  });
  if (!done && done.error().will_pass() && attempt([&] { spend_allowance(call); })) {
    std::ignore = plans_.apply(plan, Event::put_back, Role::gate);
    refuse(record_of(Phase::refused, call.who, plan), done.error());
  }
  std::ignore = plans_.apply(plan, Event::finish, Role::gate, [&](TrackedPlan& spent) {
    spent.ending = done ? ending_of(*done) : "refused, " + done.error().cause;
    spent.fate_if_ended = done ? calls::Fate::done : calls::Fate::refused;
    if (done) spent.steps = tried.steps;
  });
  if (!done) {
    // Whatever its kind, the caller must learn that nothing was sent. Only a bug leaves that open.
    const bool is_bug = done.error().kind == ErrorKind::internal;
    refuse(record_of(Phase::refused, call.who, plan),
           done.error().as(is_bug ? ErrorKind::internal : ErrorKind::refused));
  }
  return *done;
}

calls::FollowedPlan Gate::follow(const Call& call) {
  using calls::Fate;
  const std::optional<TrackedPlan> plan = plans_.with_id(call.request.id);
  if (!plan || plan->requester.caller.uid != call.who.caller.uid) {
    fail(error(ErrorKind::refused, "this user has no plan with that id, or the gate has restarted since")
             .advise(Remedy::by_caller, "check the id, and if the plan was confirmed, look at the machine"));
  }
  Fate fate = plan->awaiting.empty() ? Fate::approved : Fate::waiting;
  if (plan->state == State::in_flight) fate = Fate::in_flight;
  if (plan->state == State::expired) fate = Fate::expired;
  if (plan->state == State::ended) fate = plan->fate_if_ended;
  return {
      fate, plan->ending, plan->operation.without_credentials(),
      view_of(*plan, context_.clock, fate == Fate::done ? std::optional(PlanStatus::done) : std::nullopt)};
}

void Gate::abandon(const Call& call) {
  const std::string ending =
      "not confirmed, " + safe_to_record(json::key<&GateRequest::why>, call.request.why);
  std::optional<TrackedPlan> plan = plans_.with_token(call.request.token);
  if (plan && plans_.apply(*plan, Event::abandon, role_of(call.who, *plan),
                           [&](TrackedPlan& kept) { kept.ending = ending; }))
    record(record_of(Phase::refused, call.who, *plan), ending);
}

policy::Verdict Gate::authorise(const Call& call, const TrackedPlan& plan) const {
  if (rules_.files.policy_error) fail(*rules_.files.policy_error);
  policy::Verdict verdict = decide(
      rules_.policy, {call.who.caller, *plan.target, plan.operation, parse_classes(call.request.allow),
                      context_.mode, context_.clock.now(), !text::trim(plan.reason).empty(), plan.affected});
  if (verdict.refusal) fail(*verdict.refusal);
  const Status within = attempt([&] { check_limits(context_, verdict.limits); });
  if (within) return verdict;
  fail(within.error().with_notes(verdict.notes));
}

TrackedPlan Gate::use_token(const Call& call, Event event) {
  std::optional<TrackedPlan> plan = plans_.with_token(call.request.token);
  const std::optional<Error> misuse = misuse_of(plan, call.who, operation_in(call));
  if (!misuse && plans_.apply(*plan, event, role_of(call.who, *plan))) return std::move(*plan);
  spend_allowance(call);
  const TrackedPlan attempted{
      .requester = call.who, .operation = operation_in(call), .id = plan ? plan->id : ""};
  refuse(record_of(Phase::token_rejected, call.who, attempted), misuse ? *misuse : why_closed(*plan));
}

void Gate::spend_allowance(const Call& call) {
  const std::size_t records = 1 + call.bytes / kBytesThatCostARecord;
  const Duration uptime = context_.clock.uptime();
  const std::scoped_lock lock(allowance_mutex_);
  Duration& used_until = allowance_used_until_[call.who.caller.uid];
  if (used_until > uptime + kAllowance) {
    fail(error(ErrorKind::limit, "this user has asked for too many writes")
             .advise("nothing was sent, so slow down and try again"));
  }
  used_until = std::max(used_until, uptime) + static_cast<int>(records) * kCostOfARecord;
}

void Gate::record(audit::Record entry, const std::string& cause) {
  {
    const std::scoped_lock lock(orphans_mutex_);
    if (!orphans_closed_) InFlight::close_orphans(context_);
    orphans_closed_ = true;
  }
  entry.cause = text::printable(cause);
  context_.log.append(std::move(entry)).or_throw();
}

void Gate::refuse(audit::Record entry, const Error& cause) {
  const Status recorded = attempt([&] { record(std::move(entry), cause.message()); });
  if (!recorded && recorded.error().cause != cause.cause) report("WARN  " + recorded.error().message());
  fail(cause);
}

void Gate::record_start() {
  const calls::FilesInForce& files = rules_.files;
  audit::Record entry = record_of(Phase::started, the_gate());
  entry.version = RACKHANDS_VERSION;
  entry.digests =
      audit::Digests{files.targets.value().digest, files.pins.value().digest, files.policy.value().digest};
  record(entry, files.policy_error ? files.policy_error->message() : "");
}

void Gate::shut_down() {
  const std::string ending = "the gate stopped, which drops every plan and its approvals";
  for (TrackedPlan& plan : plans_.open_plans()) {
    if (plans_.apply(plan, Event::shut_down, Role::gate, [&](TrackedPlan& kept) { kept.ending = ending; }) &&
        !plan.verdict.approvals.empty())
      record(record_of(Phase::refused, plan.requester, plan), ending);
  }
}

}  // namespace rh::gate
