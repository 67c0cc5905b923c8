// A policy's rules, as a review prints them.
#pragma once

#include "policy/decide.hpp"

namespace rh::cli {

std::vector<std::string> texts_of(const std::vector<policy::Principal>& principals);
std::vector<std::string> target_names(const policy::Targets& targets);
std::string some_targets(const policy::Targets& targets, std::size_t most);  // "a, b and 7 more"

std::string limit_text(const policy::Grant& grant);  // "3 per 1h"; empty with none
std::string budget_text(const policy::Budget& budget);

json::Value rule_json(const policy::Grant& grant);
json::Value rule_json(const policy::Deny& deny);
json::Value rule_json(const policy::Budget& budget);

}  // namespace rh::cli
