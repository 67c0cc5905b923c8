#pragma once

#include "rh-cli/review/files.hpp"
#include "rh-cli/review/findings.hpp"

namespace rh::cli {

// Loads the policy, runs its tests, and adds what is wrong. Without a fleet, what needs targets is left out.
void lint_policy(const ReviewedFiles& files, const std::optional<targets::Fleet>& fleet, Findings& findings);

}  // namespace rh::cli
