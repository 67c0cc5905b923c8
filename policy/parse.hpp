// The pieces of a rule, for rh-cli, which alone reads the policy's `tests:`.
#pragma once

#include "common/yaml/yaml.hpp"
#include "policy/policy.hpp"

namespace rh::policy {

std::vector<Principal> parse_principals(const yaml::Node& list, const Directory& directory);
ActionList parse_actions(const yaml::Node& list);
Scope parse_scope(const yaml::Node& list);

}  // namespace rh::policy
