#include "policy/freezes.hpp"

#include <algorithm>

namespace rh::policy {

FreezeRule FreezeRule::over(plan::Freeze freeze, const Targets& matched) {
  Scope open_ended;
  for (const std::string& word : freeze.targets) {
    if (text::iequals(word, "all") || text::lower(word).starts_with("tag:")) open_ended.add(word).or_throw();
  }
  FreezeRule rule{std::move(freeze), open_ended.all, open_ended.tags};
  if (rule.all) return rule;
  for (const targets::Target* target : matched) {
    rule.names.insert(text::lower(target->name));
    for (const std::string& bmc : target->bmc_keys()) rule.systems[bmc].insert(target->system_key());
  }
  return rule;
}

std::vector<Principal> FreezeRule::who() const {
  if (!freeze.who) return {};
  Principal named = parse_principal(*freeze.who).or_throw();
  named.id = freeze.who_id;
  return {named};
}

bool FreezeRule::covers(const targets::Target& target) const {
  using std::ranges::any_of;
  const auto has_the_system = [&](const std::string& bmc) {
    return systems.contains(bmc) &&
           any_of(systems.at(bmc), [&](const auto& key) { return target.may_be_system(key); });
  };
  return all || names.contains(text::lower(target.name)) || any_of(target.bmc_keys(), has_the_system) ||
         any_of(target.tags, [&](const std::string& tag) { return tags.contains(tag); });
}

void FreezeRule::vet() const {
  json::expect(!freeze.id.empty() && (all || (!names.empty() && !systems.empty())), "a freeze", "whole");
  std::ignore = who();
}

Result<Principal> parse_principal(const std::string& word) {
  const std::size_t colon = std::min(word.find(':'), word.size());
  const std::string kind = text::lower(text::trim(word.substr(0, colon)));
  const std::string name(text::trim(word.substr(std::min(colon + 1, word.size()))));
  if ((kind != "user" && kind != "group") || name.empty() || name.find_first_of(",:") != std::string::npos)
    return error(ErrorKind::usage, "'{}' is not one user:NAME or group:NAME", text::printable(word, 80));
  return Principal{kind == "user" ? Principal::Kind::user : Principal::Kind::group, name};
}

bool passes_any_freeze(const plan::Operation& operation) {
  return std::ranges::all_of(operation.steps(), [](const plan::Operation& step) {
    return step.action == plan::Action::none || step.action == plan::Action::check_login ||
           class_of(step.action) == WriteClass::identify;
  });
}

std::optional<Error> why_frozen(const std::vector<FreezeRule>& freezes, const Caller& caller,
                                const Targets& affected) {
  for (const FreezeRule& rule : freezes) {
    const plan::Freeze& freeze = rule.freeze;
    const Among bound = freeze.who ? possibly_among(caller, rule.who()) : Among::yes;
    const auto frozen =
        std::ranges::find_if(affected, [&](const targets::Target* one) { return rule.covers(*one); });
    if (bound == Among::no || frozen == affected.end()) continue;
    Error refusal = error(ErrorKind::frozen, "{} is frozen by {}{}", (*frozen)->name, freeze.by,
                          freeze.until ? " until " + format_time(*freeze.until) : "");
    if (bound != Among::yes)
      refusal.cause += fmt::format(" for {}, which this user may be", freeze.who.value());
    refusal.cause += fmt::format(" (freeze {}): {}", freeze.id, json::Value(freeze.reason).dump());
    return refusal.advise(Remedy::by_caller, "ask them before you try again");
  }
  return std::nullopt;
}

std::optional<Error> why_cannot_freeze(const Policy& policy, const Caller& caller, const Targets& named,
                                       Time now) {
  if (caller.uid == kRoot) return std::nullopt;
  if (auto refusal = why_not_a_person(policy, caller, "freeze or thaw")) return refusal;
  const auto foreign = std::ranges::find_if(named, [&](const targets::Target* target) {
    return !permitted_classes(policy, caller, *target, now).contains(WriteClass::power);
  });
  if (!named.empty() && foreign == named.end()) return std::nullopt;
  return error(ErrorKind::refused, "this user has no power action on {}, and so cannot freeze or thaw it",
               named.empty() ? "any such target" : (*foreign)->name)
      .advise("root can");
}

std::optional<Error> why_cannot_thaw(const Policy& policy, const Caller& caller, const FreezeRule& rule,
                                     const Targets& named, Time now) {
  if (caller.uid == kRoot || caller.uid == rule.freeze.by_uid) return std::nullopt;
  if (possibly_among(caller, rule.who()) != Among::no)
    return error(ErrorKind::refused, "a user whom a freeze names cannot thaw it")
        .advise("{} or root can", rule.freeze.by);
  return why_cannot_freeze(policy, caller, named, now);
}

}  // namespace rh::policy
