#pragma once

#include <map>
#include <string>

namespace rh::cli {

// Replaces the files, given by their paths, and restarts the daemons. If any of that fails, it puts the old
// files back and fails.
void install_and_restart(const std::map<std::string, std::string>& files);

}  // namespace rh::cli
