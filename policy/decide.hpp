// Who may do what to which machine. Nothing here reads a file, a clock or a global.
#pragma once

#include "common/targets/targets.hpp"
#include "policy/policy.hpp"

namespace rh::policy {

inline constexpr uid_t kRoot = 0;

struct Caller {
  uid_t uid;
  std::vector<gid_t> groups;                                        // of the process, by the kernel's word
  Result<std::vector<gid_t>> listed_groups = std::vector<gid_t>{};  // by the user database; none for root
};

using Targets = std::vector<const targets::Target*>;

struct Question {
  Caller caller;
  const targets::Target& target;
  plan::Operation operation;
  ClassSet enabled;  // the runtime key
  Mode mode;
  Time now;
  bool has_reason = false;
  Targets affected;  // by affected_by(). A budget binds when one of them, or the target, is a member
};

using Grants = std::vector<const Grant*>;

struct Verdict {
  std::optional<Error> refusal = Error{ErrorKind::refused, "the policy was not asked"};
  Grants granted_by;
  Grants grants;  // every one that permits the write, and every one whose conditions bind it
  // The conditions that bind: the grants whose approval it needs, and those whose limits it counts against.
  Grants approvals, limits;
  std::vector<const Budget*> budgets;  // those that must have room for it; see budgets.hpp
  std::vector<std::string> notes;      // on rules that bind only because a name did not resolve

  [[nodiscard]] bool allowed() const { return !refusal; }
};

Verdict decide(const Policy& policy, const Question& question);

// Doubt counts against the caller both times. To be given a right they must surely be one of the principals;
// to be restricted it is enough that they may be.
bool surely_among(const Caller& caller, const std::vector<Principal>& principals, Membership membership);
enum class Among { no, yes, name_unresolved, lookup_failed };
Among possibly_among(const Caller& caller, const std::vector<Principal>& principals);

Among bound_by(const Rule& rule, const Caller& caller);

// What the action affects. A BMC's reset or firmware affects every system behind it.
targets::Target machine_affected(const targets::Target& target, plan::Action action);
// That, under every name that it has.
Targets affected_by(plan::Action action, const targets::Target& target, const targets::Fleet& fleet);

// Whether a rule is about this form of a single write, whoever asks and whatever the target.
bool permits_form(const Grant& grant, const plan::Operation& operation);
bool binds_form(const Grant& grant, const plan::Operation& operation);
bool denies_form(const ActionList& deny, const plan::Operation& operation);
// Whether it holds against this caller and this single write.
bool forbids(const Deny& deny, const Question& question);

std::string permission_name(plan::Action action);  // "power.on"
// What keeps this grant from permitting the write, or nothing when it does.
std::optional<std::string> why_not_permitted(const Policy& policy, const Grant& grant,
                                             const Question& question);

// The classes in which the policy permits at least one operation, whatever the target's own `allow:`.
ClassSet permitted_classes(const Policy& policy, const Caller& caller, const targets::Target& target,
                           Time now);

// Why it cannot be told whether the caller is an agent, or nothing when it can.
std::optional<std::string> doubt_about_agent(const Policy& policy, const Caller& caller);
// Why the caller may not do what only a person may.
std::optional<Error> why_not_a_person(const Policy& policy, const Caller& caller, std::string_view deed);
// Why `approver` cannot approve for this grant, or nothing when they can.
std::optional<Error> why_cannot_approve(const Policy& policy, const Grant& grant, uid_t requester,
                                        const Caller& approver);

}  // namespace rh::policy
