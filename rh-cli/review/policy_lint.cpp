#include "rh-cli/review/policy_lint.hpp"

#include <algorithm>

#include "common/base/accounts.hpp"
#include "common/plan/plan.hpp"
#include "rh-cli/review/reach.hpp"

namespace rh::cli {
namespace {

using policy::Caller;
using policy::Grant;
using policy::Principal;

constexpr std::size_t kMostNames = 5;

class Linter {
 public:
  Linter(const ReviewedFiles& files, Findings& findings)
      : files_(files),
        findings_(findings),
        policy_(files.policy(accounts_)),
        agents_{Accounts::Kind::group, policy::kAgentsGroup,
                accounts_.id_of(Accounts::Kind::group, policy::kAgentsGroup)} {}

  void run(const std::optional<targets::Fleet>& fleet) {
    for (const Grant& grant : policy_.grants) {
      check_names(grant);
      check_approvers(grant);
      check_permissions(grant);
      if (fleet) check_targets(grant, *fleet);
      if (fleet) check_classes(grant, *fleet);
    }
    check_agents(Accounts::caller_for(agents_), fleet);
    for (const uid_t agent : Accounts::members_of({agents_})) check_agents({agent, groups_of(agent)}, fleet);
  }

 private:
  void warn(const Grant& grant, std::string_view problem) {
    findings_.warn(fmt::format("{}: grant '{}' {}", files_.where(grant.line), grant.name, problem));
  }

  void check_names(const Grant& grant) {
    for (const auto* principals : {&grant.who, &grant.approvers}) {
      for (const Principal& one : *principals) {
        if (Accounts::is_stand_in(one.id))
          findings_.warn(fmt::format("{}: {} does not exist here, so it matches nobody",
                                     files_.where(one.line), one.text()));
      }
    }
  }

  void check_approvers(const Grant& grant) {
    const auto is_unknown = [](const Principal& one) { return Accounts::is_stand_in(one.id); };
    if (std::ranges::all_of(grant.approvers, is_unknown)) return;
    std::vector<Caller> able;
    for (const uid_t uid : Accounts::members_of(grant.approvers)) {
      Caller approver{uid, groups_of(uid)};
      if (!policy::bar_to_approval(grant, uid + 1, approver, agents_.id)) able.push_back(std::move(approver));
    }
    if (able.empty())
      warn(grant, "has no approver who can approve: its groups are empty, or hold only agents");
    if (able.size() == 1 && able[0].is_among(grant.who)) {
      warn(grant,
           fmt::format("has only {0} as approver, so nobody can approve what {0} asks for; add another",
                       user_name(able[0].uid)));
    }
  }

  void check_permissions(const Grant& grant) {
    for (const plan::Action action : grant.actions) {
      if (plan::takes_image(action) && grant.images.empty())
        warn(grant, fmt::format("can never match {}, as it lists no `images:`",
                                permission_name({.action = action})));
    }
    const bool has_device = std::ranges::any_of(grant.actions, [](plan::Action action) {
      return plan::class_of(action) == WriteClass::boot && action != plan::Action::none;
    });
    if (grant.persistent_boot && !has_device)
      warn(grant, "can never match boot.persistent, as it lists no boot device; add one, such as boot.pxe");
  }

  void check_targets(const Grant& grant, const targets::Fleet& fleet) {
    std::set<std::string> names = grant.targets;
    std::set<std::string> tags;
    for (const targets::Target& target : fleet.all()) {
      names.erase(text::lower(target.name));
      tags.insert(target.tags.begin(), target.tags.end());
    }
    for (const std::string& tag : grant.tags) {
      if (!tags.contains(tag))
        warn(grant, fmt::format("names tag:{}, which no target has{}", tag,
                                text::did_you_mean(tag, {tags.begin(), tags.end()})));
    }
    if (!names.empty())
      warn(grant, fmt::format("names {}, which targets.yaml lacks",
                              some_of({names.begin(), names.end()}, kMostNames)));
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
                       plan::check_target(write_class, *covered[0], files_.setup.mode).error().message));
    }
  }

  // A strict grant that matches too restrains a broad one, so with targets at hand the verdicts decide.
  void check_agents(const Caller& agent, const std::optional<targets::Fleet>& fleet) {
    const auto is_free = [](const Grant& grant) { return grant.approvers.empty() && !grant.limit; };
    constexpr std::string_view kProblem =
        "lets agents write with neither approval nor a limit; add `approvers:` or `limit:`";
    if (!fleet) {
      for (const Grant& grant : policy_.grants) {
        if (agent.is_among(grant.who) && is_free(grant)) warn(grant, kProblem);
      }
      return;
    }
    for (const Reach& reach : reach_of(policy_, agent, *fleet, files_.setup.mode)) {
      if (!std::ranges::all_of(reach.grants, is_free)) continue;
      for (const Grant& grant : reach.grants) warn(grant, kProblem);
    }
  }

  const ReviewedFiles& files_;
  Findings& findings_;
  Accounts accounts_;
  policy::Policy policy_;
  Principal agents_;
};

}  // namespace

void lint_policy(const ReviewedFiles& files, const std::optional<targets::Fleet>& fleet, Findings& findings) {
  const Status linted = attempt([&] { return Linter(files, findings).run(fleet), kOk; });
  if (!linted) findings.error(linted.error().message);
}

}  // namespace rh::cli
