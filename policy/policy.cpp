#include "policy/policy.hpp"

#include <algorithm>

#include "common/users/users.hpp"

namespace rh::policy {

std::optional<id_t> system_directory(Principal::Kind kind, const std::string& name) {
  return kind == Principal::Kind::user ? uid_named(name) : gid_named(name);
}

Status Scope::add(const std::string& word) {
  const std::string lower = text::lower(word);
  if (lower.starts_with("tag:")) {
    tags.emplace(text::trim(lower.substr(lower.find(':') + 1)));
  } else if (lower == "all") {
    all = true;
  } else {
    if (word.find_first_of("* ") != std::string::npos)
      return error(ErrorKind::usage, "'{}' is not a name, a range, tag:NAME or all",
                   text::printable(word, 80));
    name_selectors.push_back(word);
    Status expanded =
        targets::for_each_in_range(lower, [&](std::string name) { names.insert(std::move(name)); });
    if (!expanded || names.size() <= targets::kMostTargets) return expanded;
    return error(ErrorKind::usage, "over {} names in one rule", targets::kMostTargets).advise("use a tag");
  }
  return kOk;
}

bool Scope::covers(const targets::Target& target) const {
  return all || (!names.empty() && names.contains(text::lower(target.name))) ||
         std::ranges::any_of(target.tags, [&](const std::string& tag) { return tags.contains(tag); });
}

std::string Grant::approvers_text() const {
  std::vector<std::string> names;
  names.reserve(approvers.size());
  for (const Principal& principal : approvers) names.push_back(principal.text());
  return text::join(names, " or ");
}

std::vector<const Rule*> Policy::restrictions() const {
  std::vector<const Rule*> rules;
  for (const Grant& grant : grants) {
    if (grant.has_conditions()) rules.push_back(&grant);
  }
  for (const Deny& deny : denies) rules.push_back(&deny);
  for (const Budget& budget : budgets) rules.push_back(&budget);
  return rules;
}

Policy Policy::for_local_user(uid_t uid, const ClassSet& classes) {
  Grant grant{{"local", 0, {{Principal::Kind::user, user_name(uid), uid}}, {.all = true}},
              {.persistent_boot = true}};
  grant.any_image = true;
  for (const WriteClass write_class : classes) {
    for (const plan::Action action : plan::actions_of(write_class)) grant.actions.insert(action);
  }
  return {{grant}};
}

}  // namespace rh::policy
