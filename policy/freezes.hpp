// Which writes a freeze stops, and who may make and end one.
#pragma once

#include "common/plan/freeze.hpp"
#include "policy/decide.hpp"

namespace rh::policy {

// A freeze, with its words parsed. Fails on one that does not parse.
struct FreezeRule : Rule {
  explicit FreezeRule(plan::Freeze stored);
  plan::Freeze freeze;
};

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
