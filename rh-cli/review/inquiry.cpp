#include "rh-cli/review/inquiry.hpp"

#include <algorithm>

#include "common/plan/plan.hpp"

namespace rh::cli {
namespace {

// One that affects a machine, and one that affects every system behind its BMC.
constexpr std::array kWidthsOfDisruption{plan::Action::off, plan::Action::update};

template <typename Rule>
std::vector<Rule> rules_for(const policy::Caller& caller, const std::vector<Rule>& rules) {
  std::vector<Rule> own;
  std::ranges::copy_if(rules, std::back_inserter(own),
                       [&](const Rule& rule) { return bound_by(rule, caller) != policy::Among::no; });
  return own;
}

}  // namespace

Inquiry::Inquiry(const policy::Policy& policy, const std::vector<targets::Target>& fleet, Mode mode,
                 Time time)
    : policy_(policy), fleet_(fleet), mode_(mode), time_(time) {
  for (const policy::Grant& grant : policy.grants) rule_of_bit_.push_back(&grant);
  for (const policy::Deny& deny : policy.denies) rule_of_bit_.push_back(&deny);
  for (const policy::Budget& budget : policy.budgets) {
    rule_of_bit_.insert(rule_of_bit_.end(), kWidthsOfDisruption.size(), &budget);
    for (const targets::Target& target : fleet) {
      if (!budget.targets.covers(target)) continue;
      for (const std::string& bmc : target.bmc_keys()) {
        members_at_[{bmc, target.system_key()}].emplace(&budget, &target);
        members_at_[{bmc, std::nullopt}].emplace(&budget, &target);
      }
    }
  }
  for (const targets::Target& target : fleet) {
    Bits& kind = kinds_.emplace_back();
    for (const policy::Grant& grant : policy.grants) kind.push_back(grant.targets.covers(target));
    for (const policy::Deny& deny : policy.denies) kind.push_back(deny.targets.covers(target));
    const std::array hit{budgets_on(target, kWidthsOfDisruption[0]),
                         budgets_on(target, kWidthsOfDisruption[1])};
    for (const policy::Budget& budget : policy.budgets) {
      for (const auto& budgets : hit) kind.push_back(budgets.contains(&budget));
    }
    for (const WriteClass write_class : values_of<WriteClass>())
      kind.push_back(bool(plan::check_target(write_class, target, mode)));
  }
}

policy::Targets Inquiry::all_targets() const {
  policy::Targets all;
  for (const targets::Target& target : fleet_) all.push_back(&target);
  return all;
}

// The gate's affected_by() looks at the whole fleet, which is too slow to do for each target.
Inquiry::Members Inquiry::members_hit(const targets::Target& target, plan::Action action) const {
  Members hit;
  if (members_at_.empty() || !plan::is_disruptive(action)) return hit;
  const bool one_system = target.system && !plan::concerns_whole_bmc(action);
  const std::vector<Text> systems =
      one_system ? std::vector<Text>{target.system_key(), ""} : std::vector{Text()};
  for (const std::string& bmc : target.bmc_keys()) {
    for (const Text& system : systems) {
      if (const auto found = members_at_.find({bmc, system}); found != members_at_.end())
        hit.insert(found->second.begin(), found->second.end());
    }
  }
  return hit;
}

std::set<const policy::Budget*> Inquiry::budgets_on(const targets::Target& target,
                                                    plan::Action action) const {
  std::set<const policy::Budget*> budgets;
  for (const auto& [budget, member] : members_hit(target, action)) budgets.insert(budget);
  return budgets;
}

policy::Question Inquiry::question(const policy::Caller& caller, const targets::Target& target,
                                   plan::Operation operation) const {
  static const ClassSet every_class = parse_classes({"all"});
  operation.target = target.name;
  policy::Targets affected;
  for (const auto& [budget, member] : members_hit(target, operation.action)) affected.push_back(member);
  return {caller, target, std::move(operation), every_class, mode_, time_, true, std::move(affected)};
}

const Bits& Inquiry::kind_of(const targets::Target& target) const {
  return kinds_.at(static_cast<std::size_t>(&target - fleet_.data()));
}

bool Inquiry::is_open(const targets::Target& target, WriteClass write_class) const {
  return kind_of(target)[rule_of_bit_.size() + static_cast<std::size_t>(write_class)];
}

std::vector<policy::Targets> Inquiry::kinds_for(const policy::Caller& caller,
                                                const policy::Targets& targets) const {
  Bits counts;
  for (const policy::Rule* rule : rule_of_bit_)
    counts.push_back(bound_by(*rule, caller) != policy::Among::no);
  counts.resize(counts.size() + values_of<WriteClass>().size(), true);
  std::map<Bits, std::size_t> places;
  std::vector<policy::Targets> kinds;
  Bits own;
  for (const targets::Target* target : targets) {
    own = kind_of(*target);
    own &= counts;
    const auto [place, is_new] = places.try_emplace(own, kinds.size());
    if (is_new) kinds.emplace_back();
    kinds[place->second].push_back(target);
  }
  return kinds;
}

policy::Policy part_for(const policy::Caller& caller, const policy::Policy& policy) {
  return {rules_for(caller, policy.grants), rules_for(caller, policy.denies),
          rules_for(caller, policy.budgets), policy.membership, policy.agents};
}

}  // namespace rh::cli
