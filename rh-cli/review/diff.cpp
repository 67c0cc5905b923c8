// A caller may be in any groups at once. More groups only ever bring more permits and more restrictions, so
// whoever gains anything does so through one name that permits and at most one that used to restrict. That is
// why single names and pairs are enough.
#include "rh-cli/review/diff.hpp"

#include <algorithm>

#include "common/users/users.hpp"
#include "rh-cli/review/clauses.hpp"
#include "rh-cli/review/pairing.hpp"
#include "rh-cli/review/rule_text.hpp"

namespace rh::cli {
namespace {

using policy::Principal;

// What is narrower now is what would be wider on the way back.
enum class Way { forth, back };

struct Side {
  Side(const Configuration& given, const Vocabulary& words, const Forms& forms, Mode mode, Time time)
      : fleet(given.fleet),
        inquiry(given.policy, fleet.all(), mode, time),
        clauses(clauses_of(given.policy, fleet, words, forms, time)) {}

  const targets::Fleet& fleet;
  Inquiry inquiry;
  std::vector<Clause> clauses;
};

using Clauses = std::vector<const Clause*>;

// The clauses that bear on the writes to one target, form by form.
std::vector<Clauses> clauses_by_form(const Side& side, const targets::Target* target, const Forms& forms) {
  std::vector<Clauses> active(forms.size());
  if (target == nullptr) return active;
  std::map<plan::Action, std::set<const policy::Budget*>> budgets;
  std::set<const policy::Budget*> any_budget;
  for (const plan::Action action : values_of<plan::Action>()) {
    budgets[action] = side.inquiry.budgets_on(*target, action);
    any_budget.insert(budgets[action].begin(), budgets[action].end());
  }
  for (const Clause& clause : side.clauses) {
    if (clause.budget != nullptr ? !any_budget.contains(clause.budget)
                                 : !clause.rule->targets.covers(*target))
      continue;
    for (std::size_t form = clause.forms.find_first(); form != Bits::npos;
         form = clause.forms.find_next(form)) {
      const plan::Action action = forms[form].action;
      if (clause.budget != nullptr && !budgets[action].contains(clause.budget)) continue;
      if (clause.effect != Effect::permit || side.inquiry.is_open(*target, class_of(action).value()))
        active[form].push_back(&clause);
    }
  }
  return active;
}

// A name and a number can be one user, and so can two names that this machine gives one uid.
bool may_be_one_caller(const Principal& one, const Principal& other) {
  if (one.kind == Principal::Kind::group || other.kind == Principal::Kind::group) return true;
  return id_number(one.name).has_value() != id_number(other.name).has_value() ||
         text::iequals(one.name, other.name) || (one.id && one.id == other.id);
}

// A permit that is new, or a restriction that is gone.
struct Gain {
  const Clause* clause;
  const Clause* nearest;  // what the other side has in its place, if anything
  Bits who, also;
  bool on_new_machine = false;

  bool operator<(const Gain& other) const {
    return std::tie(clause, nearest, who, also, on_new_machine) <
           std::tie(other.clause, other.nearest, other.who, other.also, other.on_new_machine);
  }
};

std::string permit_text(const Gain& gain, Way way) {
  const std::string grant = gain.clause->text();
  if (gain.nearest != nullptr) {
    return way == Way::forth
               ? fmt::format("permitted for longer: by {}, not only by {}", grant, gain.nearest->text())
               : fmt::format("permitted for less long: by {}, no longer by {}", gain.nearest->text(), grant);
  }
  if (way == Way::back)
    return "no longer permitted by " + grant +
           (gain.on_new_machine
                ? ", as the machine is gone, or one way to write to it in local or system mode"
                : "");
  return "permitted by " + grant +
         (gain.on_new_machine ? ", on a machine that is new or is reached in a new way" : "");
}

std::string restriction_text(const Gain& gain, Way way) {
  std::string words = (way == Way::forth ? "no longer held to " : "now held to ") + gain.clause->text();
  if (gain.nearest == nullptr) return words;
  if (gain.nearest->text() == gain.clause->text())
    return words + ", as its members or their addresses differ";
  words += (way == Way::forth ? ", but to " : ", in place of ") + gain.nearest->text();
  const bool only_renamed = includes(*gain.nearest, *gain.clause, Renaming::changes_nothing);
  return only_renamed ? words + ", whose count starts anew" : words;
}

class Comparison {
 public:
  Comparison(const Side& from, const Side& to, const Vocabulary& words, const Forms& forms, Way way)
      : from_(from), to_(to), words_(words), forms_(forms), way_(way) {}

  std::vector<Change> changes(std::optional<Mode> mode) {
    const Pairing pairing(to_.fleet, from_.fleet, mode);
    std::map<std::pair<Bits, Bits>, std::pair<const targets::Target*, policy::Targets>> kinds;
    policy::Targets less_guarded;
    for (const targets::Target& target : to_.fleet.all()) {
      const targets::Target* match = pairing.match_for(target);
      auto& [earlier, alike] =
          kinds[{to_.inquiry.kind_of(target), match != nullptr ? from_.inquiry.kind_of(*match) : Bits()}];
      earlier = match;
      if (match != nullptr && target.wait_timeout < match->wait_timeout &&
          target.allow.contains(WriteClass::firmware))
        less_guarded.push_back(&target);
      alike.push_back(&target);
    }
    std::map<std::pair<Gain, std::vector<std::size_t>>, policy::Targets> found;
    for (const auto& [kind, pair] : kinds) {
      for (auto& [gain, forms] : gains_on(pair.first, *pair.second.front()))
        std::ranges::copy(pair.second, std::back_inserter(found[{gain, std::move(forms)}]));
    }
    std::vector<Change> changes;
    changes.reserve(found.size());
    for (auto& [what, targets] : found)
      changes.push_back(change_for(what.first, what.second, std::move(targets)));
    std::ranges::stable_sort(changes, {},
                             [](const Change& change) { return std::tie(change.who, change.text); });
    if (!less_guarded.empty()) {
      changes.push_back(
          {.targets = less_guarded,
           .text = fmt::format(
               "`wait_timeout` is {}, and with it the flash guard after an update whose task cannot be seen",
               way_ == Way::forth ? "shorter" : "longer")});
    }
    return changes;
  }

 private:
  [[nodiscard]] Change change_for(const Gain& gain, const std::vector<std::size_t>& forms,
                                  policy::Targets targets) const {
    std::ranges::sort(targets);
    Change change{
        texts_of(words_.principals_in(gain.who)),
        texts_of(words_.principals_in(gain.also)),
        {},
        std::move(targets),
        gain.clause->effect == Effect::permit ? permit_text(gain, way_) : restriction_text(gain, way_)};
    for (const std::size_t form : forms) change.forms.push_back(forms_[form]);
    return change;
  }

  // With the forms that each concerns.
  std::map<Gain, std::vector<std::size_t>> gains_on(const targets::Target* earlier,
                                                    const targets::Target& target) {
    const std::vector<Clauses> before = clauses_by_form(from_, earlier, forms_);
    const std::vector<Clauses> after = clauses_by_form(to_, &target, forms_);
    std::map<std::pair<Clauses, Clauses>, std::vector<Gain>> known;
    std::map<Gain, std::vector<std::size_t>> gains;
    for (std::size_t form = 0; form < forms_.size(); ++form) {
      if (std::ranges::count(after[form], Effect::permit, &Clause::effect) == 0) continue;
      const auto [place, is_new] = known.try_emplace({before[form], after[form]});
      if (is_new) place->second = gains_between(before[form], after[form]);
      for (Gain gain : place->second) {
        gain.on_new_machine = earlier == nullptr;
        gains[gain].push_back(form);
      }
    }
    return gains;
  }

  [[nodiscard]] Bits named_by(const Clauses& clauses, const auto& counts) const {
    Bits named = words_.nobody();
    for (const Clause* clause : clauses) {
      if (counts(*clause)) named |= clause->who;
    }
    return named;
  }

  [[nodiscard]] Bits named_by(const Clauses& clauses, Effect effect) const {
    return named_by(clauses, [&](const Clause& clause) { return clause.effect == effect; });
  }

  // Those for whom one of these clauses does all that `clause` does.
  [[nodiscard]] Bits served_by(const Clauses& clauses, const Clause& clause) const {
    const Renaming renaming = way_ == Way::forth ? Renaming::resets_a_limit : Renaming::changes_nothing;
    return named_by(clauses, [&](const Clause& one) { return includes(one, clause, renaming); });
  }

  [[nodiscard]] std::vector<Gain> gains_between(const Clauses& before, const Clauses& after) const {
    std::vector<Gain> gains;
    const auto add = [&](const Clause* clause, const Clauses& others, const Bits& who, const Bits& also) {
      if (who.none()) return;
      const auto nearest = std::ranges::find_if(others, [&](const Clause* other) {
        return other->effect == clause->effect && other->who.intersects(who | also);
      });
      gains.push_back({clause, nearest != others.end() ? *nearest : nullptr, who, also});
    };
    const Bits denied = named_by(after, Effect::deny);
    const Bits permitted = named_by(after, Effect::permit) - denied;
    const Bits permitted_before = named_by(before, Effect::permit);
    for (const Clause* permit : after) {
      if (permit->effect != Effect::permit) continue;
      const Bits gainers = permit->who - denied - served_by(before, *permit);
      add(permit, {}, gainers - permitted_before, words_.nobody());
      add(permit, before, gainers & permitted_before, words_.nobody());
    }
    for (const Clause* restriction : before) {
      if (restriction->effect == Effect::permit) continue;
      const Bits still_bound = denied | served_by(after, *restriction);
      const Bits freed = restriction->who - still_bound;
      // Those who had no permit are listed above, as they gain more than this.
      const Bits writers = (permitted & permitted_before) - still_bound;
      add(restriction, after, writers & freed, words_.nobody());
      const auto [who, also] = pairs_among(writers - freed, freed - permitted);
      add(restriction, after, who, also);
    }
    return gains;
  }

  // Those of each set who can be one caller with someone of the other.
  [[nodiscard]] std::pair<Bits, Bits> pairs_among(const Bits& some, const Bits& others) const {
    if (some.none() || others.none()) return {words_.nobody(), words_.nobody()};
    std::vector<Principal> first = words_.principals_in(some), second = words_.principals_in(others);
    const auto keep_partners = [](std::vector<Principal>& of, const std::vector<Principal>& among) {
      std::erase_if(of, [&](const Principal& one) {
        return std::ranges::none_of(among,
                                    [&](const Principal& other) { return may_be_one_caller(one, other); });
      });
    };
    keep_partners(first, second);
    keep_partners(second, first);
    if (first.empty()) return {words_.nobody(), words_.nobody()};
    return {words_.bits_of(first), words_.bits_of(second)};
  }

  const Side& from_;
  const Side& to_;
  const Vocabulary& words_;
  const Forms& forms_;
  Way way_;
};

// `session` lets a group permit, approve and override in the open logins of those who were removed from it.
void add_membership(const policy::Policy& from, const policy::Policy& to, Way way,
                    std::vector<Change>& changes) {
  if (from.membership != policy::Membership::current || to.membership != policy::Membership::session) return;
  std::set<std::string> groups;
  const auto add = [&](const std::vector<Principal>& principals) {
    for (const Principal& one : principals) {
      if (one.kind == Principal::Kind::group) groups.insert(one.text());
    }
  };
  for (const policy::Grant& grant : to.grants) add(grant.who), add(grant.approvers);
  for (const policy::Budget& budget : to.budgets) add(budget.overriders);
  if (groups.empty()) return;
  changes.push_back(
      {.who = {groups.begin(), groups.end()},
       .text = way == Way::forth
                   ? "membership is now `session`: whoever is removed keeps the group's rights in open logins"
                   : "membership is now `current`: whoever is removed loses the group's rights at once"});
}

}  // namespace

Diff diff(const Configuration& before, const Configuration& after, std::optional<Mode> mode, Time time) {
  Vocabulary words;
  words.learn(before.policy, before.fleet);
  words.learn(after.policy, after.fleet);
  const Forms forms = FormSamples({&before.policy, &after.policy}).all();
  // Local mode closes no target that system mode leaves open. What system mode needs besides, Pairing
  // compares.
  const Side old_side(before, words, forms, mode.value_or(Mode::local), time);
  const Side new_side(after, words, forms, mode.value_or(Mode::local), time);
  Diff found{Comparison(old_side, new_side, words, forms, Way::forth).changes(mode),
             Comparison(new_side, old_side, words, forms, Way::back).changes(mode)};
  add_membership(before.policy, after.policy, Way::forth, found.wider);
  add_membership(after.policy, before.policy, Way::back, found.narrower);
  if (before.fleet.audit_log() != after.fleet.audit_log())
    found.wider.push_back({.text = "`audit_log` has changed, and a gate that keeps its state beside the log "
                                   "forgets its freezes, limits and budgets"});
  return found;
}

}  // namespace rh::cli
