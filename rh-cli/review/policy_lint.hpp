#pragma once

#include "rh-cli/review/files.hpp"

namespace rh::cli {

// Loads the policy, and adds its error or its warnings. Without a fleet, what depends on targets is left out.
void lint_policy(const ReviewedFiles& files, const std::optional<targets::Fleet>& fleet, Findings& findings);

}  // namespace rh::cli
