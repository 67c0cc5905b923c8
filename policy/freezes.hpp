// Which writes a freeze stops, and who may make and end one.
#pragma once

#include "common/plan/freeze.hpp"
#include "policy/decide.hpp"

namespace rh::policy {

// A freeze and what its words matched when it was made, unless that was `all`. So it stays with a machine
// that is renamed, or that another gate knows with other tags.
struct FreezeRule {
  static FreezeRule over(plan::Freeze freeze, const Targets& matched);

  [[nodiscard]] std::vector<Principal> who() const;  // empty for everyone
  [[nodiscard]] bool covers(const targets::Target& target) const;
  void vet() const;

  plan::Freeze freeze;
  bool all = false;
  std::set<std::string> tags, names;
  std::map<std::string, std::set<std::string>> systems;  // by BMC
};
RH_FIELDS(FreezeRule, freeze, all, tags, names, systems)

Result<Principal> parse_principal(const std::string& word);  // user:NAME or group:NAME, not yet looked up

bool passes_any_freeze(const plan::Operation& operation);
// The refusal, if one of these freezes binds the caller and covers one of the targets.
std::optional<Error> why_frozen(const std::vector<FreezeRule>& freezes, const Caller& caller,
                                const Targets& affected);

std::optional<Error> why_cannot_freeze(const Policy& policy, const Caller& caller, const Targets& named,
                                       Time now);
std::optional<Error> why_cannot_thaw(const Policy& policy, const Caller& caller, const FreezeRule& rule,
                                     const Targets& named, Time now);

}  // namespace rh::policy
