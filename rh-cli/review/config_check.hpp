#pragma once

#include "rh-cli/review/files.hpp"
#include "rh-cli/review/findings.hpp"

namespace rh::cli {

// Checks the targets, the pins and the policy. It looks at a secret's file, never into it.
Findings check_files(const ReviewedFiles& files);

}  // namespace rh::cli
