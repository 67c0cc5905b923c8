#include "rh-cli/review/policy_lint.hpp"

#include <algorithm>

#include "common/plan/plan.hpp"
#include "common/users/users.hpp"
#include "rh-cli/review/escapes.hpp"
#include "rh-cli/review/policy_tests.hpp"
#include "rh-cli/review/reach.hpp"

namespace rh::cli {
namespace {

using policy::Caller;
using policy::Grant;
using policy::Principal;

constexpr std::size_t kMostNames = 5;

// Like the packaged one, it is there for a bad day, whether or not a target takes writes yet.
bool is_roots_reserve(const Grant& grant) {
  return grant.targets.all && !grant.has_conditions() &&
         std::ranges::all_of(grant.who, [](const Principal& one) {
           return one.kind == Principal::Kind::user && one.id == 0;
         });
}

// What a rule is called, and whether it restricts. A slip in one that does leaves machines unguarded.
struct LintedRule {
  std::string_view sort;
  const policy::Rule& rule;
  bool restricts = true;
};

LintedRule linted(const Grant& grant) {
  return {"grant", grant, grant.has_conditions()};
}

class Linter {
 public:
  Linter(const ReviewedFiles& files, const std::optional<targets::Fleet>& fleet, Findings& findings)
      : files_(files),
        fleet_(fleet),
        findings_(findings),
        policy_(files.policy(accounts_)),
        imagined_(fleet ? std::vector<targets::Target>{} : imagined_targets()),
        inquiry_(policy_, fleet ? fleet->all() : imagined_, files.setup.mode) {
    for (const targets::Target* target : inquiry_.all_targets()) {
      names_.insert(text::lower(target->name));
      if (target->system) hosts_of_shared_bmcs_.push_back(target);
      tags_.insert(target->tags.begin(), target->tags.end());
    }
  }

  void run() {
    if (const auto trouble = Accounts::trouble()) findings_.warn(*trouble);
    for (const Grant& grant : policy_.grants) {
      check_rule(linted(grant), grant.approvers);
      check_approvers(grant);
      if (grant.has_conditions()) check_shared_bmcs(linted(grant), grant);
      check_permissions(grant);
      if (fleet_ && !is_roots_reserve(grant)) check_classes(grant, *fleet_);
      if (!grant.approvers.empty()) check_lapses(grant);
    }
    for (const policy::Deny& deny : policy_.denies) {
      check_rule({"deny", deny}, {});
      check_shared_bmcs({"deny", deny}, deny);
    }
    for (const policy::Budget& budget : policy_.budgets) check_rule({"budget", budget}, budget.overriders);
    for (const Caller& agent : callers_among(policy_.agents)) check_agents(agent);
    check_escapes();
    for (const PolicyTest& test : parse_tests(files_, accounts_)) run_test(test);
  }

 private:
  [[nodiscard]] std::string about(const LintedRule& one, std::string_view problem) const {
    const std::string name = one.rule.name.empty() ? "" : " '" + one.rule.name + "'";
    return fmt::format("{}: {}{} {}", files_.where(one.rule.line), one.sort, name, problem);
  }

  void warn(const Grant& grant, std::string_view problem) { findings_.warn(about(linted(grant), problem)); }

  void matches_nothing(const LintedRule& one, std::string_view problem) {
    one.restricts ? findings_.error(about(one, problem)) : findings_.warn(about(one, problem));
  }

  [[nodiscard]] bool is_in_a_rule(const Principal& name) const {
    const auto names_it = [&](const policy::Rule& rule) {
      return std::ranges::count(rule.who, name.text(), &Principal::text) > 0;
    };
    return std::ranges::any_of(policy_.grants, names_it) || std::ranges::any_of(policy_.denies, names_it);
  }

  void run_test(const PolicyTest& test) {
    const LintedRule one{"test", test};
    for (const Principal& name : test.who) {
      if (!Accounts::is_stand_in(name.id) || is_in_a_rule(name)) continue;
      const std::string problem =
          about(one, fmt::format("names {}, which is in no rule and does not exist here; check its spelling",
                                 name.text()));
      files_.staged.empty() ? findings_.warn(problem) : findings_.error(problem);
    }
    if (!fleet_)
      return findings_.warn(files_.policy_path.value() +
                            ": its tests were not run, as they need a targets.yaml");
    check_targets(one);
    if (names_.empty()) matches_nothing(one, "covers no target");
    for (const std::string& failure : failures_of(test, inquiry_, files_))
      findings_.error(about(one, failure));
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

  // `trusted` are those whom the rule lets approve or override.
  void check_rule(const LintedRule& one, const std::vector<Principal>& trusted) {
    const auto check_names = [&](const std::vector<Principal>& principals, std::string_view effect) {
      for (const Principal& name : principals) {
        if (!Accounts::is_stand_in(name.id)) continue;
        const std::string message = fmt::format("{}: {}", files_.where(name.line), name.missing(effect));
        one.restricts && !files_.staged.empty()
            ? findings_.error(message + "; create it, or correct the name")
            : findings_.warn(message);
      }
    };
    check_names(one.rule.who, one.restricts ? policy::kBindsEveryone : policy::kMatchesNobody);
    check_names(trusted, policy::kMatchesNobody);
    if (fleet_) check_targets(one);
  }

  // A BMC's reset and its firmware reach every host behind it, through whichever of them it is asked.
  void check_shared_bmcs(const LintedRule& one, const policy::ActionList& list) {
    std::set<std::string> guarded;
    for (const targets::Target* target : hosts_of_shared_bmcs_) {
      if (one.rule.targets.covers(*target)) guarded.merge(target->bmc_keys());
    }
    std::vector<std::string> beside;
    for (const targets::Target* target : hosts_of_shared_bmcs_) {
      const auto is_way_in = [&](plan::Action action) {
        return plan::concerns_whole_bmc(action) && inquiry_.is_open(*target, class_of(action).value());
      };
      if (!one.rule.targets.covers(*target) && std::ranges::any_of(list.actions, is_way_in) &&
          std::ranges::any_of(target->bmc_keys(),
                              [&](const std::string& bmc) { return guarded.contains(bmc); }))
        beside.push_back(target->name);
    }
    if (beside.empty()) return;
    findings_.warn(about(one, fmt::format("does not cover {}, through which the same BMC can be reset or "
                                          "updated; add that to its `targets:`",
                                          some_of(beside, kMostNames))));
  }

  // A write that was approved can then meet a full budget, and wait for a member to settle.
  void check_lapses(const Grant& grant) {
    const Duration lasts = grant.approval_lasts.value_or(policy::kTokenLifetime);
    if (policy_.budgets.empty() || std::ranges::none_of(grant.actions, plan::is_disruptive)) return;
    const std::vector<Caller> callers = callers_among(grant.who);
    for (const policy::Budget& budget : policy_.budgets) {
      const auto is_bound = [&](const Caller& caller) {
        return bound_by(budget, caller) != policy::Among::no;
      };
      const auto is_shared = [&](const targets::Target* target) {
        return grant.targets.covers(*target) && budget.targets.covers(*target);
      };
      if (lasts >= budget.settle || std::ranges::none_of(callers, is_bound) ||
          std::ranges::none_of(inquiry_.all_targets(), is_shared))
        continue;
      warn(grant,
           fmt::format("has approvals that last {}, so one would lapse before the `settle` of budget '{}' "
                       "({}) has passed; raise `approval_lasts`, or lower `settle`",
                       format_duration(lasts), budget.name, format_duration(budget.settle)));
    }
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
    if (grant.has_ended(now())) {
      warn(grant, fmt::format("ended at {}, and permits nothing now{}; remove it, or change its `until`",
                              format_time(grant.until.value()),
                              grant.has_conditions() ? ", although its conditions still bind" : ""));
    }
    if (grant.has_conditions() && binds_what_another_permits(grant)) return;
    for (const plan::Action action : grant.actions) {
      if (plan::takes_image(action) && grant.images.empty())
        warn(grant,
             fmt::format("can never match {}, as it lists no `images:`", policy::permission_name(action)));
    }
    if (grant.persistent_boot && std::ranges::none_of(grant.actions, plan::sets_boot_device))
      warn(grant, "can never match boot.persistent, as it lists no boot device; add one, such as boot.pxe");
  }

  void check_targets(const LintedRule& one) {
    for (const std::string& tag : one.rule.targets.tags) {
      if (tags_.contains(tag)) continue;
      const Error unknown = error(ErrorKind::config, "names tag:{}, which no target has", tag);
      matches_nothing(one, unknown.suggest(tag, {tags_.begin(), tags_.end()}).message());
    }
    std::vector<std::string> unmatched, gaps_in_ranges;
    for (const std::string& selector : one.rule.targets.name_selectors) {
      std::vector<std::string> lacking = targets::expand_range(text::lower(selector)).or_throw();
      const bool matches =
          std::erase_if(lacking, [&](const std::string& name) { return names_.contains(name); }) > 0;
      std::ranges::move(lacking, std::back_inserter(matches ? gaps_in_ranges : unmatched));
    }
    const auto lacks = [](const std::vector<std::string>& missing) {
      return fmt::format("names {}, which targets.yaml lacks", some_of(missing, kMostNames));
    };
    if (!unmatched.empty()) matches_nothing(one, lacks(unmatched));
    if (!gaps_in_ranges.empty()) findings_.warn(about(one, lacks(gaps_in_ranges)));
  }

  void check_classes(const Grant& grant, const targets::Fleet& fleet) {
    std::vector<const targets::Target*> covered;
    for (const targets::Target& target : fleet.all()) {
      if (grant.targets.covers(target)) covered.push_back(&target);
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
  void check_agents(const Caller& agent) {
    const auto is_free = [](const Grant* grant) { return grant->approvers.empty() && !grant->limit; };
    constexpr std::string_view kProblem =
        "lets agents write with neither approval nor a limit; add `approvers:` or `limit:`";
    if (!fleet_) {
      for (const Grant& grant : policy_.grants) {
        if (surely_among(agent, grant.who, policy_.membership) && is_free(&grant)) warn(grant, kProblem);
      }
      return;
    }
    for_each_reach(inquiry_, agent, inquiry_.all_targets(), [&](const Reach& reach) {
      if (!std::ranges::all_of(reach.grants, is_free)) return;
      for (const Grant* grant : reach.grants) warn(*grant, kProblem);
    });
  }

  // With no targets.yaml, a machine for each name and tag in the policy that takes every write.
  [[nodiscard]] std::vector<targets::Target> imagined_targets() const {
    const targets::Target open{.allow = parse_classes({"all"}), .control = targets::Account{}};
    std::vector<targets::Target> imagined{open};
    for (const Grant& grant : policy_.grants) {
      if (!grant.targets.names.empty()) imagined.emplace_back(open).name = *grant.targets.names.begin();
      for (const std::string& tag : grant.targets.tags) imagined.emplace_back(open).tags = {tag};
    }
    return imagined;
  }

  void check_escapes() {
    std::map<std::string, Principal> bound;
    for (const Grant& grant : policy_.grants) {
      for (const Principal& one : grant.who) {
        if (grant.has_conditions()) bound.emplace(one.text(), one);
      }
    }
    std::vector<Principal> principals;
    principals.reserve(bound.size());
    for (const auto& [name, principal] : bound) principals.push_back(principal);
    for (const Escape& escape : escapes_of(inquiry_, callers_among(principals)))
      warn(escape.strict, escape.problem);
  }

  const ReviewedFiles& files_;
  const std::optional<targets::Fleet>& fleet_;
  Findings& findings_;
  Accounts accounts_;
  policy::Policy policy_;
  std::vector<targets::Target> imagined_;
  Inquiry inquiry_;
  policy::Targets hosts_of_shared_bmcs_;
  std::set<std::string> names_, tags_;  // of the targets, in lower case
};

}  // namespace

void lint_policy(const ReviewedFiles& files, const std::optional<targets::Fleet>& fleet, Findings& findings) {
  findings.attempt([&] { Linter(files, fleet, findings).run(); });
}

}  // namespace rh::cli
