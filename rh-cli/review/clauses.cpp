#include "rh-cli/review/clauses.hpp"

#include <algorithm>

#include "policy/budgets.hpp"
#include "rh-cli/review/rule_text.hpp"

namespace rh::cli {
namespace {

// Without Redfish, a budget no longer sees that a member is in its POST.
std::string machine_key(const targets::Target& target) {
  const std::set<std::string> bmcs = target.bmc_keys();
  return text::join({bmcs.begin(), bmcs.end()}) + (target.redfish ? "/" : " by IPMI/") + target.system_key();
}

bool names_no_more(const std::vector<policy::Principal>& some, const std::vector<policy::Principal>& all) {
  const std::vector<std::string> names = texts_of(all);
  return std::ranges::all_of(
      some, [&](const policy::Principal& one) { return std::ranges::count(names, one.text()) > 0; });
}

Duration lasts_of(const policy::Grant& grant) {
  return grant.approval_lasts.value_or(policy::kTokenLifetime);
}

std::string approval_text(const policy::Grant& grant) {
  std::string words = "approval by " + grant.approvers_text();
  if (grant.approval_wait != policy::kApprovalWait)
    words += " within " + format_duration(grant.approval_wait);
  return grant.approval_lasts ? words + " that lasts " + format_duration(*grant.approval_lasts) : words;
}

}  // namespace

void Vocabulary::learn(const std::vector<policy::Principal>& principals) {
  for (const policy::Principal& one : principals) {
    if (principal_bits_.emplace(one.text(), principals_.size()).second) principals_.push_back(one);
  }
}

void Vocabulary::learn(const policy::Policy& policy, const targets::Fleet& fleet) {
  for (const policy::Grant& grant : policy.grants) learn(grant.who);
  for (const policy::Rule* rule : policy.restrictions()) learn(rule->who);
  for (const targets::Target& target : fleet.all())
    machine_bits_.emplace(machine_key(target), machine_bits_.size());
}

Bits Vocabulary::bits_of(const std::vector<policy::Principal>& principals) const {
  Bits bits = nobody();
  for (const policy::Principal& one : principals) bits.set(principal_bits_.at(one.text()));
  return principals.empty() ? ~bits : bits;
}

Bits Vocabulary::bound_by(const policy::Rule& rule) const {
  Bits bits = bits_of(rule.who);
  if (std::ranges::all_of(rule.who, [](const policy::Principal& one) { return one.id.has_value(); }))
    return bits;
  for (std::size_t bit = 0; bit < principals_.size(); ++bit) {
    if (principals_[bit].kind == policy::Principal::Kind::group || principals_[bit].id != policy::kRoot)
      bits.set(bit);
  }
  return bits;
}

Bits Vocabulary::bits_of(const policy::Targets& machines) const {
  Bits bits(machine_bits_.size());
  for (const targets::Target* target : machines) bits.set(machine_bits_.at(machine_key(*target)));
  return bits;
}

std::vector<policy::Principal> Vocabulary::principals_in(const Bits& bits) const {
  std::vector<policy::Principal> named;
  for (std::size_t bit = bits.find_first(); bit != Bits::npos; bit = bits.find_next(bit))
    named.push_back(principals_[bit]);
  return named;
}

std::string Clause::text() const {
  const auto of_grant = [&](const std::string& words) {
    return fmt::format("{} (grant '{}')", words, rule->name);
  };
  switch (effect) {
    case Effect::permit:
      return fmt::format("grant '{}'{}", rule->name,
                         grant->until ? " until " + format_time(*grant->until) : "");
    case Effect::deny:
      return fmt::format("deny '{}'", rule->name);
    case Effect::approval:
      return of_grant(approval_text(*grant));
    case Effect::limit:
      return of_grant("at most " + limit_text(*grant));
    case Effect::reason:
      return of_grant("a reason");
    case Effect::budget:
      break;
  }
  const std::string overriders = text::join(texts_of(budget->overriders), " or ");
  return fmt::format("budget '{}' ({} of {} machines, settle {}{}{})", rule->name, most_down, members.count(),
                     format_duration(budget->settle), overriders.empty() ? "" : ", override by ", overriders);
}

std::vector<Clause> clauses_of(const policy::Policy& policy, const targets::Fleet& fleet,
                               const Vocabulary& words, const Forms& forms, Time time) {
  const auto forms_where = [&](const auto& applies) {
    Bits bits;
    for (const plan::Operation& form : forms) bits.push_back(applies(form));
    return bits;
  };
  std::vector<Clause> clauses;
  for (const policy::Grant& grant : policy.grants) {
    const auto add = [&](Effect effect, const Bits& own) {
      clauses.push_back({effect, &grant, &grant, nullptr,
                         effect == Effect::permit ? words.bits_of(grant.who) : words.bound_by(grant), own});
    };
    if (!grant.has_ended(time))
      add(Effect::permit, forms_where([&](const auto& form) { return permits_form(grant, form); }));
    if (!grant.has_conditions()) continue;
    const Bits bound = forms_where([&](const auto& form) { return binds_form(grant, form); });
    if (!grant.approvers.empty()) add(Effect::approval, bound);
    if (grant.limit) add(Effect::limit, bound);
    if (grant.require_reason) add(Effect::reason, bound);
  }
  for (const policy::Deny& deny : policy.denies) {
    clauses.push_back({Effect::deny, &deny, nullptr, nullptr, words.bound_by(deny),
                       forms_where([&](const auto& form) { return denies_form(deny, form); })});
  }
  for (const policy::Budget& budget : policy.budgets) {
    const policy::Targets members = members_of(budget, fleet);
    clauses.push_back({Effect::budget, &budget, nullptr, &budget, words.bound_by(budget),
                       forms_where([](const auto& form) { return plan::is_disruptive(form.action); }),
                       words.bits_of(members), most_down(budget, members)});
  }
  return clauses;
}

bool includes(const Clause& one, const Clause& other, Renaming renaming) {
  if (one.effect != other.effect) return false;
  switch (one.effect) {
    case Effect::permit:
      return one.grant->until.value_or(Time::max()) >= other.grant->until.value_or(Time::max());
    case Effect::approval:
      return names_no_more(one.grant->approvers, other.grant->approvers) &&
             one.grant->approval_wait <= other.grant->approval_wait &&
             lasts_of(*one.grant) <= lasts_of(*other.grant);
    case Effect::limit:
      return (renaming == Renaming::changes_nothing || text::iequals(one.rule->name, other.rule->name)) &&
             one.grant->limit.value().count <= other.grant->limit.value().count &&
             one.grant->limit.value().per >= other.grant->limit.value().per;
    case Effect::budget:
      return one.most_down <= other.most_down && one.budget->settle >= other.budget->settle &&
             other.members.is_subset_of(one.members) &&
             names_no_more(one.budget->overriders, other.budget->overriders);
    case Effect::deny:
    case Effect::reason:
      break;
  }
  return true;
}

}  // namespace rh::cli
