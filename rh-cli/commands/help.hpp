#pragma once

#include "rh-cli/call.hpp"

namespace rh::cli {

std::string overview();
// For one command; else for those that start with the first word; else for all.
Exit print_help(const Command* command, const std::vector<std::string>& words);

}  // namespace rh::cli
