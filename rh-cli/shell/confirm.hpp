#pragma once

#include <string>
#include <vector>

#include "rh-cli/call.hpp"

namespace rh::cli {

// Shows a plan: on standard output, or with --json on standard error.
void show_plan(const Call& call, const std::vector<std::string>& lines);

// Shows the plan, and returns the name that --yes gives or the user then types at the terminal. Input from
// before the plan was shown does not count. The error is `refused`, or `cancelled` after Ctrl-C.
Result<std::string> ask_for_name(const Call& call, const std::vector<std::string>& lines,
                                 const std::string& name, std::string_view purpose = "confirm");
// The same, and the answer must be that name.
Status confirm_name(const Call& call, const std::vector<std::string>& lines, const std::string& name);

}  // namespace rh::cli
