// Making and ending a freeze.
#include "common/base/crypto.hpp"
#include "common/selection/selection.hpp"
#include "rh-gate/freeze_store.hpp"
#include "rh-gate/gate.hpp"
#include "rh-gate/in_flight.hpp"
#include "rh-gate/machines.hpp"

namespace rh::gate {
namespace {

constexpr std::size_t kFreezeIdBytes = 4;
constexpr std::size_t kLongestFreezeTargets = 16 * 1024;
constexpr std::ptrdiff_t kFreezesPerUid = 100;
constexpr std::chrono::minutes kWaitForWrites{10};
constexpr std::chrono::milliseconds kPauseBetweenLooks{100};

plan::Freeze freeze_asked_for(const Call& call, Time now) {
  const calls::GateRequest& request = call.request;
  plan::Freeze freeze{.id = text::hex(random_bytes(kFreezeIdBytes)),
                      .by = call.who.user,
                      .by_uid = call.who.caller.uid,
                      .reason = safe_to_record("a freeze's reason", std::string(text::trim(request.reason))),
                      .since = now};
  json::expect(!freeze.reason.empty() && !request.targets.empty(), "a freeze's targets and reason", "given");
  json::expect_at_most(kLongestFreezeTargets, "a freeze's targets", text::join(request.targets));
  for (const std::string& word : request.targets) freeze.targets.emplace_back(text::trim(word));
  if (request.for_ms) {
    const Duration length(*request.for_ms);
    json::expect(length.count() > 0 && length.count() <= Duration(policy::kLongestWindow).count(),
                 "a freeze's time", "at most 366 days");
    freeze.until = std::chrono::ceil<std::chrono::seconds>(now + length) +
                   std::chrono::seconds(1);  // `now` is rounded down
  }
  if (!request.who.empty()) {
    const policy::Principal who =
        policy::parse_principal(safe_to_record("a freeze's who", request.who)).or_throw();
    freeze.who = who.text();
    freeze.who_id = policy::system_directory(who.kind, who.name);
  }
  return freeze;
}

// The plans in flight to the BMCs of these targets, by their ids.
std::map<Text, std::string> in_flight_to(const Context& context, const policy::Targets& targets) {
  std::set<std::string> bmcs;
  for (const targets::Target* target : targets) bmcs.merge(target->bmc_keys());
  const auto is_frozen = [&](const std::string& bmc) { return bmcs.contains(bmc); };
  std::map<Text, std::string> plans;
  const Fd lock = take_dispatch_lock(context);
  for (const Note& note : InFlight::all(context)) {
    const targets::Target* target =
        context.fleet.named(note.target());  // another gate may have other targets
    if (target == nullptr || std::ranges::any_of(target->bmc_keys(), is_frozen))
      plans[note.record.plan_id.value()] = note.text();
  }
  return plans;
}

// Of the plans that it sees first. Those that begin later are ones that the freeze lets pass.
void await_end(const Context& context, const policy::Targets& targets, calls::FreezeMade& made,
               Deadline deadline) {
  std::map<Text, std::string> plans = in_flight_to(context, targets);
  for (const auto& [id, line] : plans) made.waited_for.push_back(line);
  while (!plans.empty() && deadline.sleep(kPauseBetweenLooks)) {
    const auto running = in_flight_to(context, targets);
    std::erase_if(plans, [&](const auto& one) { return !running.contains(one.first); });
  }
  for (const auto& [id, line] : plans) made.still_in_flight.push_back(line);
}

}  // namespace

calls::FreezeMade Gate::freeze(const Call& call) {
  if (call.who.caller.uid != policy::kRoot) spend_allowance(call);
  const plan::Freeze asked = freeze_asked_for(call, context_.clock.now());
  const targets::Selection named = select(rules_.fleet, asked.targets);
  if (!named.misses.empty()) fail(named.misses.front().error.within("nothing is frozen"));
  if (const auto refusal =
          why_cannot_freeze(policy_for_freezes(call), call.who.caller, named.targets, context_.clock.now()))
    refuse_freezing(call, asked, *refusal);
  const auto rule = policy::FreezeRule::over(asked, named.targets);

  Fd lock = take_dispatch_lock(context_);
  std::vector<policy::FreezeRule> freezes = load_freezes(context_);
  const auto is_own = [&](const policy::FreezeRule& one) { return one.freeze.by_uid == call.who.caller.uid; };
  if (std::ranges::count_if(freezes, is_own) >= kFreezesPerUid)
    fail(error(ErrorKind::limit, "this user has {} freezes in force", kFreezesPerUid).advise("thaw some"));
  freezes.push_back(rule);
  save_freezes(context_, freezes);
  lock.reset();

  calls::FreezeMade made{rule.freeze};
  if (rule.freeze.who && !rule.freeze.who_id)
    made.warnings.push_back(rule.who().front().missing(policy::kBindsEveryone));
  if (const Status recorded =
          attempt([&] { record(record_of(audit::Phase::frozen, call.who, rule.freeze)); });
      !recorded)
    made.warnings.push_back("the freeze holds, but is not recorded: " + recorded.error().cause);
  if (const Status awaited =
          attempt([&] { await_end(context_, named.targets, made, call.deadline.at_most(kWaitForWrites)); });
      !awaited)
    made.still_in_flight.push_back("any write, for all that is known: " + awaited.error().cause);
  return made;
}

plan::Freeze Gate::thaw(const Call& call) {
  spend_allowance(call);
  const Fd lock = take_dispatch_lock(context_);
  std::vector<policy::FreezeRule> freezes = load_freezes(context_);
  const auto rule = std::ranges::find_if(freezes, [&](const policy::FreezeRule& one) {
    return text::iequals(one.freeze.id, text::trim(call.request.id));
  });
  if (rule == freezes.end())
    fail(error(ErrorKind::refused, "no freeze with that id is in force")
             .advise("`rackhands freezes` lists those that are"));
  plan::Freeze freeze = rule->freeze;
  policy::Targets named;
  for (const targets::Target& target : rules_.fleet.all()) {
    if (rule->covers(target)) named.push_back(&target);
  }
  if (const auto refusal =
          why_cannot_thaw(policy_for_freezes(call), call.who.caller, *rule, named, context_.clock.now()))
    refuse_freezing(call, freeze, *refusal);
  record(record_of(audit::Phase::thawed, call.who, freeze));
  freezes.erase(rule);
  if (const Status saved = attempt([&] { save_freezes(context_, freezes); }); !saved)
    refuse_freezing(call, freeze, saved.error().within("the freeze still holds"));
  return freeze;
}

// With no policy file a user grants themselves what they turn on, and need not turn writes on to stop them.
policy::Policy Gate::policy_for_freezes(const Call& call) const {
  if (rules_.files.policy) return rules_.policy;
  policy::Policy own = policy::Policy::for_local_user(call.who.caller.uid, {WriteClass::power});
  own.agents = rules_.policy.agents;
  return own;
}

void Gate::refuse_freezing(const Call& call, const plan::Freeze& freeze, const Error& cause) {
  refuse(record_of(audit::Phase::refused, call.who, freeze),
         cause.kind == ErrorKind::refused && rules_.files.policy_error
             ? cause.within(rules_.files.policy_error->cause)
             : cause);
}

}  // namespace rh::gate
