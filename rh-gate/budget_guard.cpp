#include "rh-gate/budget_guard.hpp"

#include "policy/budgets.hpp"
#include "rh-gate/in_flight.hpp"
#include "rh-gate/machines.hpp"

namespace rh::gate {
namespace {

constexpr std::chrono::minutes kLongestSurvey{5};

std::optional<Time> last_disruption(const Context& context, const targets::Target& member,
                                    bool only_restarts = false) {
  std::vector<plan::Action> actions;
  std::ranges::copy_if(values_of<plan::Action>(), std::back_inserter(actions), [&](plan::Action action) {
    return plan::is_disruptive(action) && (!only_restarts || plan::boots_host(action));
  });
  return last_dispatch(context, member, actions);
}

}  // namespace

BudgetGuard::BudgetGuard(const Context& context, const TrackedPlan& plan, Deadline deadline)
    : context_(context), notes_(plan.verdict.notes), read_at_(context.clock.now()) {
  std::set<std::string> names;
  for (const policy::Budget* budget : plan.verdict.budgets) {
    if (plan.operation.is_despite_budget(budget->name)) {
      overridden_.push_back(
          fmt::format("budget {}: overridden, however many of its machines are down", budget->name));
      continue;
    }
    policy::Targets members = members_of(*budget, context.fleet);
    const std::size_t most = most_down(*budget, members);
    // A target with no `system:` may be any host of its BMC, so it does not stand for one that is named.
    std::erase_if(members, [&](const targets::Target* member) {
      return member->is_same_machine(*plan.target) && member->system_key() == plan.target->system_key();
    });
    for (const targets::Target* member : members) names.insert(member->name);
    bound_.push_back({budget, most, std::move(members)});
  }
  if (!names.empty()) standings_ = context.reader.standings(names, deadline.at_most(kLongestSurvey));
  if (deadline.aborted()) fail(ErrorKind::cancelled, "interrupted");
}

std::vector<std::string> BudgetGuard::check() const {
  std::vector<std::string> lines = overridden_;
  if (bound_.empty()) return lines;
  policy::Targets in_plans;
  for (const Note& note : InFlight::all(context_)) {
    const targets::Target* target = context_.fleet.named(note.target());
    if (note.disrupts && target != nullptr) in_plans.push_back(target);
  }
  for (const Bound& bound : bound_) {
    std::vector<policy::Member> others;
    for (const targets::Target* member : bound.others) {
      const bool in_plan = std::ranges::any_of(
          in_plans, [&](const targets::Target* one) { return one->is_same_machine(*member); });
      const std::optional<Time> disrupted = last_disruption(context_, *member);
      others.push_back({member, disrupted, in_plan, standings_.at(member->name),
                        disrupted && disrupted == last_disruption(context_, *member, true)});
    }
    const Result<std::string> room = room_in(*bound.budget, bound.most, others, read_at_);
    if (!room) fail(room.error().with_notes(notes_));
    lines.push_back(*room);
  }
  return lines;
}

void BudgetGuard::check_record() const {
  for (const Bound& bound : bound_) {
    std::vector<policy::Member> others;
    for (const targets::Target* member : bound.others)
      others.push_back({member, last_disruption(context_, *member), false, {plan::Standing::State::up}});
    room_in(*bound.budget, bound.most, others, context_.clock.now()).or_throw();
  }
}

}  // namespace rh::gate
