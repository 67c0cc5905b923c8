#pragma once

#include "rh-cli/review/diff.hpp"
#include "rh-cli/review/files.hpp"

namespace rh::cli {

// With --json it prints the object's members, but not its braces.
void print_diff(const Call& call, const Diff& found);

}  // namespace rh::cli
