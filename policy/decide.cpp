#include "policy/decide.hpp"

#include <algorithm>

#include "common/plan/plan.hpp"

namespace rh::policy {
namespace {

using plan::Action;

template <typename Items, typename Test>
bool any(const Items& items, const Test& test) {
  return std::any_of(items.begin(), items.end(), test);
}

bool in_group(const Caller& caller, std::optional<gid_t> group) {
  return any(caller.groups, [&](gid_t own) { return own == group; });
}

bool allows_image(const Grant& grant, const std::string& url) {
  const auto image = plan::ImageUrl::parse(url);
  return image && (grant.any_image ||
                   any(grant.images, [&](const plan::ImageUrl& source) { return image->is_under(source); }));
}

std::string permission(Action action) {
  const auto write_class = plan::class_of(action);
  return write_class ? fmt::format("{}.{}", name_of(*write_class), name_of(action)) : "any write";
}

// The grant that lists the action, but fails on a detail, says more than "no grant".
std::string why_no_grant(const Policy& policy, const Question& question) {
  std::string reason = fmt::format("no grant lets this user use {} on {}",
                                   permission(question.operation.action), question.target.name);
  for (const Grant& grant : policy.grants) {
    if (question.caller.is_among(grant.who) && covers(grant, question.target) &&
        grant.actions.contains(question.operation.action)) {
      return fmt::format("{} in this way: grant '{}' {}", reason, grant.name,
                         gap(grant, question).value_or(""));
    }
  }
  return reason + "; ask an administrator if it should";
}

}  // namespace

bool Caller::is_among(const std::vector<Principal>& principals) const {
  return any(principals, [&](const Principal& one) {
    return one.kind == Principal::Kind::user ? one.id == uid : in_group(*this, one.id);
  });
}

bool covers(const Grant& grant, const targets::Target& target) {
  return grant.all_targets || grant.targets.contains(text::lower(target.name)) ||
         any(target.tags, [&](const std::string& tag) { return grant.tags.contains(tag); });
}

std::optional<std::string> gap(const Grant& grant, const Question& question) {
  const plan::Operation& operation = question.operation;
  if (!question.caller.is_among(grant.who)) return "is for other users";
  if (!covers(grant, question.target)) return "is for other targets";
  if (operation.action == Action::check_login)
    return std::nullopt;  // it changes nothing, so any grant will do
  if (!grant.actions.contains(operation.action)) return "does not list " + permission(operation.action);
  if (operation.persistent && !grant.persistent_boot) return "does not list boot.persistent";
  if (plan::takes_image(operation.action) && !allows_image(grant, operation.image))
    return "does not list that image's source";
  return std::nullopt;
}

Verdict decide(const Policy& policy, const Question& question) {
  const auto write_class = plan::class_of(question.operation.action);
  if (write_class && !question.enabled.contains(*write_class)) {
    return {false, fmt::format("{0} writes are off; they need --allow {0}", name_of(*write_class))};
  }
  if (const Status open = plan::check_target(write_class, question.target, question.mode); !open)
    return {false, open.error().message};
  if (const auto image = plan::ImageUrl::parse(question.operation.image);
      plan::takes_image(question.operation.action) && !image) {
    return {false, image.error().message};
  }
  Verdict verdict;
  std::vector<std::string> names;
  for (const Grant& grant : policy.grants) {
    if (gap(grant, question)) continue;
    verdict.grants.push_back(&grant);
    names.push_back("'" + grant.name + "'");
  }
  verdict.allowed = !verdict.grants.empty();
  verdict.reason = verdict.allowed ? "granted by " + text::join(names) : why_no_grant(policy, question);
  return verdict;
}

ClassSet usable_classes(const Policy& policy, const Caller& caller, const targets::Target& target,
                        const ClassSet& enabled, Mode mode) {
  ClassSet usable;
  for (const Grant& grant : policy.grants) {
    if (!caller.is_among(grant.who) || !covers(grant, target)) continue;
    for (const Action action : grant.actions) {
      const WriteClass write_class = plan::class_of(action).value();
      const bool lacks_source = plan::takes_image(action) && !grant.any_image && grant.images.empty();
      if (enabled.contains(write_class) && !lacks_source && plan::check_target(write_class, target, mode))
        usable.insert(write_class);
    }
  }
  return usable;
}

std::optional<std::string> bar_to_approval(const Grant& grant, uid_t requester, const Caller& approver,
                                           std::optional<gid_t> agents) {
  if (approver.uid == requester) return "the requester cannot approve their own plan; another user must";
  if (in_group(approver, agents))
    return fmt::format("a member of {} cannot approve; a person must", kAgentsGroup);
  if (!approver.is_among(grant.approvers))
    return fmt::format("this user is not an approver of grant '{}'", grant.name);
  return std::nullopt;
}

}  // namespace rh::policy
