#pragma once

#include <string>
#include <vector>

#include "rh-cli/call.hpp"

namespace rh::cli {

// Any flag may stand anywhere. On an error, `call` still holds all that was understood. Its command is null
// when the words name none.
Status parse_arguments(const std::vector<std::string>& arguments, Call& call);

// The command that the first one or two words name, or null.
const Command* find_command(const std::vector<std::string>& words);
Error no_such_command(const std::vector<std::string>& words);

}  // namespace rh::cli
