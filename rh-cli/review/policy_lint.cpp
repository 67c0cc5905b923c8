#include "rh-cli/review/policy_lint.hpp"

#include <algorithm>

#include "common/plan/plan.hpp"
#include "common/selection/selection.hpp"
#include "common/users/users.hpp"
#include "rh-cli/review/escapes.hpp"
#include "rh-cli/review/reach.hpp"

namespace rh::cli {
namespace {

using policy::Caller;
using policy::Grant;
using policy::Principal;

constexpr std::size_t kMostNames = 5;

// Like the packaged one, it is there for a bad day, whether or not a target takes writes yet.
bool is_roots_reserve(const Grant& grant) {
  return grant.all_targets && !grant.has_conditions() &&
         std::ranges::all_of(grant.who, [](const Principal& one) {
           return one.kind == Principal::Kind::user && one.id == 0;
         });
}

class Linter {
 public:
  Linter(const ReviewedFiles& files, Findings& findings)
      : files_(files), findings_(findings), policy_(files.policy(accounts_)) {}

  void run(const std::optional<targets::Fleet>& fleet) {
    if (const auto trouble = Accounts::trouble()) findings_.warn(*trouble);
    for (const Grant& grant : policy_.grants) {
      check_names(grant);
      check_approvers(grant);
      check_permissions(grant);
      if (fleet) check_targets(grant, *fleet);
      if (fleet && !is_roots_reserve(grant)) check_classes(grant, *fleet);
    }
    for (const Caller& agent : callers_among(policy_.agents)) check_agents(agent, fleet);
    check_escapes(fleet);
  }

 private:
  [[nodiscard]] std::string about(const Grant& grant, std::string_view problem) const {
    return fmt::format("{}: grant '{}' {}", files_.where(grant.line), grant.name, problem);
  }

  void warn(const Grant& grant, std::string_view problem) { findings_.warn(about(grant, problem)); }

  // In a plain grant it only permits less. In one with conditions it leaves machines unguarded.
  void matches_nothing(const Grant& grant, std::string_view problem) {
    grant.has_conditions() ? findings_.error(about(grant, problem)) : warn(grant, problem);
  }

  // Someone who is only what each principal names, and then the real users with all their groups.
  static std::vector<Caller> callers_among(const std::vector<Principal>& principals) {
    std::vector<Caller> callers;
    for (const Principal& one : principals) {
      if (one.id) callers.push_back(Accounts::caller_for(one));
    }
    for (const uid_t uid : Accounts::members_of(principals)) callers.push_back(Accounts::caller_for(uid));
    return callers;
  }

  void check_names(const Grant& grant) {
    const auto check = [&](const std::vector<Principal>& principals, std::string_view effect) {
      for (const Principal& one : principals) {
        if (Accounts::is_stand_in(one.id))
          findings_.warn(fmt::format("{}: {}", files_.where(one.line), one.missing(effect)));
      }
    };
    check(grant.who, grant.effect_of_unknown_caller());
    check(grant.approvers, policy::kMatchesNobody);
  }

  void check_approvers(const Grant& grant) {
    const auto is_unknown = [](const Principal& one) { return Accounts::is_stand_in(one.id); };
    if (std::ranges::all_of(grant.approvers, is_unknown)) return;
    std::vector<Caller> able;
    for (const uid_t uid : Accounts::members_of(grant.approvers)) {
      Caller approver = Accounts::caller_for(uid);
      if (!policy::why_cannot_approve(policy_, grant, uid + 1, approver)) able.push_back(std::move(approver));
    }
    if (able.empty())
      warn(grant, "has no approver who can approve: its groups are empty, or hold only agents");
    if (able.size() == 1 && surely_among(able[0], grant.who, policy_.membership)) {
      warn(grant,
           fmt::format("has only {0} as approver, so nobody can approve what {0} asks for; add another",
                       user_name(able[0].uid)));
    }
  }

  [[nodiscard]] bool binds_what_another_permits(const Grant& grant) const {
    const bool takes_images = std::ranges::any_of(grant.actions, plan::takes_image);
    return std::ranges::any_of(policy_.grants, [&](const Grant& other) {
      return &other != &grant && (takes_images ? !other.images.empty() : other.persistent_boot);
    });
  }

  // A grant with conditions need permit nothing: it may be there only to bind.
  void check_permissions(const Grant& grant) {
    if (grant.has_conditions() && binds_what_another_permits(grant)) return;
    for (const plan::Action action : grant.actions) {
      if (plan::takes_image(action) && grant.images.empty())
        warn(grant,
             fmt::format("can never match {}, as it lists no `images:`", policy::permission_name(action)));
    }
    if (grant.persistent_boot && std::ranges::none_of(grant.actions, plan::sets_boot_device))
      warn(grant, "can never match boot.persistent, as it lists no boot device; add one, such as boot.pxe");
  }

  void check_targets(const Grant& grant, const targets::Fleet& fleet) {
    std::set<std::string> names;
    std::set<std::string> tags;
    for (const targets::Target& target : fleet.all()) {
      names.insert(text::lower(target.name));
      tags.insert(target.tags.begin(), target.tags.end());
    }
    for (const std::string& tag : grant.tags) {
      if (tags.contains(tag)) continue;
      const Error unknown = error(ErrorKind::config, "names tag:{}, which no target has", tag);
      matches_nothing(grant, unknown.suggest(tag, {tags.begin(), tags.end()}).message());
    }
    std::vector<std::string> unmatched, gaps_in_ranges;
    for (const std::string& selector : grant.name_selectors) {
      std::vector<std::string> lacking = targets::expand_range(text::lower(selector)).or_throw();
      const bool matches =
          std::erase_if(lacking, [&](const std::string& name) { return names.contains(name); }) > 0;
      std::ranges::move(lacking, std::back_inserter(matches ? gaps_in_ranges : unmatched));
    }
    const auto lacks = [](const std::vector<std::string>& missing) {
      return fmt::format("names {}, which targets.yaml lacks", some_of(missing, kMostNames));
    };
    if (!unmatched.empty()) matches_nothing(grant, lacks(unmatched));
    if (!gaps_in_ranges.empty()) warn(grant, lacks(gaps_in_ranges));
  }

  void check_classes(const Grant& grant, const targets::Fleet& fleet) {
    std::vector<const targets::Target*> covered;
    for (const targets::Target& target : fleet.all()) {
      if (policy::covers(grant, target)) covered.push_back(&target);
    }
    if (covered.empty()) return warn(grant, "can never match, as it covers no target");
    for (const WriteClass write_class : values_of<WriteClass>()) {
      const auto is_listed = [&](plan::Action action) { return plan::class_of(action) == write_class; };
      const auto is_open = [&](const targets::Target* target) {
        return bool(plan::check_target(write_class, *target, files_.setup.mode));
      };
      if (std::ranges::none_of(grant.actions, is_listed) || std::ranges::any_of(covered, is_open)) continue;
      warn(grant,
           fmt::format("can never match {}, which none of its targets takes: {}", name_of(write_class),
                       plan::check_target(write_class, *covered[0], files_.setup.mode).error().message()));
    }
  }

  // A strict grant that matches too restrains a broad one, so with targets at hand the verdicts decide.
  void check_agents(const Caller& agent, const std::optional<targets::Fleet>& fleet) {
    const auto is_free = [](const Grant& grant) { return !grant.has_conditions(); };
    constexpr std::string_view kProblem =
        "lets agents write with neither approval nor a limit; add `approvers:` or `limit:`";
    if (!fleet) {
      for (const Grant& grant : policy_.grants) {
        if (surely_among(agent, grant.who, policy_.membership) && is_free(grant)) warn(grant, kProblem);
      }
      return;
    }
    for (const Reach& reach : reach_of(policy_, agent, select(*fleet, {}).targets, files_.setup.mode)) {
      if (!std::ranges::all_of(reach.grants, is_free)) continue;
      for (const Grant& grant : reach.grants) warn(grant, kProblem);
    }
  }

  // With no targets.yaml, a machine for each name and tag in the policy that takes every write.
  [[nodiscard]] std::vector<targets::Target> imagined_targets() const {
    const targets::Target open{.allow = parse_classes({"all"}), .control = targets::Account{}};
    std::vector<targets::Target> imagined{open};
    for (const Grant& grant : policy_.grants) {
      if (!grant.targets.empty()) imagined.emplace_back(open).name = *grant.targets.begin();
      for (const std::string& tag : grant.tags) imagined.emplace_back(open).tags = {tag};
    }
    return imagined;
  }

  void check_escapes(const std::optional<targets::Fleet>& fleet) {
    std::map<std::string, Principal> bound;
    for (const Grant& grant : policy_.grants) {
      for (const Principal& one : grant.who) {
        if (grant.has_conditions()) bound.emplace(one.text(), one);
      }
    }
    std::vector<Principal> principals;
    principals.reserve(bound.size());
    for (const auto& [name, principal] : bound) principals.push_back(principal);
    const std::vector<Escape> escapes = escapes_of(
        policy_, callers_among(principals), fleet ? fleet->all() : imagined_targets(), files_.setup.mode);
    for (const Escape& escape : escapes) warn(escape.strict, escape.problem);
  }

  const ReviewedFiles& files_;
  Findings& findings_;
  Accounts accounts_;
  policy::Policy policy_;
};

}  // namespace

void lint_policy(const ReviewedFiles& files, const std::optional<targets::Fleet>& fleet, Findings& findings) {
  const Status linted = attempt([&] { Linter(files, findings).run(fleet); });
  if (!linted) findings.error(linted.error().message());
}

}  // namespace rh::cli
