// What a caller can do, found by asking the gate's own decision function about every operation.
#pragma once

#include "policy/decide.hpp"

namespace rh::cli {

// These operations on these targets are allowed by exactly these grants.
struct Reach {
  std::vector<std::string> may;  // as in a grant: "power", "boot.pxe", "boot.pxe (persistent)"
  std::vector<std::string> targets;
  std::vector<policy::Grant> grants;
};

std::vector<Reach> reach_of(const policy::Policy& policy, const policy::Caller& caller,
                            const targets::Fleet& fleet, Mode mode);

// With every --allow class, which the caller alone chooses.
policy::Question question(const policy::Caller& caller, const targets::Target& target,
                          plan::Operation operation, Mode mode);
// One operation for each image source that the grants name; else just the one.
std::vector<plan::Operation> samples_of(const plan::Operation& operation, const policy::Policy& policy);

std::string permission_name(const plan::Operation& operation);  // "power.on"
std::string approvers_text(const policy::Grant& grant);         // "group:sre or user:root"; empty with none
std::string limit_text(const policy::Grant& grant);             // "3 per 1h"; empty with none
json::Value conditions_json(const policy::Grant& grant);        // its name, line, approvers, limit and images

}  // namespace rh::cli
