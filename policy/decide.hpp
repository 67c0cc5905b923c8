// Who may do what to which machine. Nothing here reads a file, a clock or a global.
#pragma once

#include "common/targets/targets.hpp"
#include "policy/policy.hpp"

namespace rh::policy {

struct Caller {
  uid_t uid;
  std::vector<gid_t> groups;

  [[nodiscard]] bool is_among(const std::vector<Principal>& principals) const;
};

struct Question {
  Caller caller;
  const targets::Target& target;
  plan::Operation operation;
  ClassSet enabled;  // the runtime key
  Mode mode;
};

struct Verdict {
  bool allowed = false;
  std::string reason;
  // Every grant that matches in full. The approvers and the limit of each one apply.
  std::vector<const Grant*> grants;
};

Verdict decide(const Policy& policy, const Question& question);

bool covers(const Grant& grant, const targets::Target& target);
// What keeps this grant from matching, or nothing when it matches in full.
std::optional<std::string> gap(const Grant& grant, const Question& question);

// The classes in which decide() would allow at least one operation.
ClassSet usable_classes(const Policy& policy, const Caller& caller, const targets::Target& target,
                        const ClassSet& enabled, Mode mode);

// Why `approver` cannot approve for this grant, or nothing when they can.
std::optional<std::string> bar_to_approval(const Grant& grant, uid_t requester, const Caller& approver,
                                           std::optional<gid_t> agents);

}  // namespace rh::policy
