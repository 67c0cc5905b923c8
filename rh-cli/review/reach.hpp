// What a caller can do, found by asking the gate's own decision function about every operation.
#pragma once

#include "policy/decide.hpp"

namespace rh::cli {

// These operations on these targets are allowed, under exactly these grants.
struct Reach {
  std::vector<std::string> may;  // as in a grant: "power", "boot.pxe", "boot.pxe (persistent)"
  std::vector<std::string> targets;
  std::vector<policy::Grant> grants;
};

std::vector<Reach> reach_of(const policy::Policy& policy, const policy::Caller& caller,
                            const std::vector<const targets::Target*>& targets, Mode mode);

// The policy without the grants that can neither permit nor bind this caller.
policy::Policy part_for(const policy::Caller& caller, const policy::Policy& policy);
// Targets of one kind get the same verdicts, so only the first of each need be asked about.
std::vector<bool> kind_of(const targets::Target& target, const policy::Policy& policy, Mode mode);

// With every --allow class, which the caller alone chooses.
policy::Question question(const policy::Caller& caller, const targets::Target& target,
                          plan::Operation operation, Mode mode);
// One operation for each image source that the grants name; else just the one.
std::vector<plan::Operation> samples_of(const plan::Operation& operation, const policy::Policy& policy);

std::string source_text(const plan::ImageUrl& source);
std::string limit_text(const policy::Grant& grant);       // "3 per 1h"; empty with none
json::Value conditions_json(const policy::Grant& grant);  // its name, line, approvers, limit and images

}  // namespace rh::cli
