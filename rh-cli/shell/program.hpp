#pragma once

#include <string>
#include <vector>

#include "common/base/result.hpp"
#include "common/base/time.hpp"

namespace rh::cli {

// Runs a program with no shell, and with `input` as its standard input. It gets a process group of its own,
// so that only the deadline stops it, and not Ctrl-C. Anything but exit 0 is an error.
Status run_program(std::vector<std::string> words, std::string_view input, Deadline deadline);

}  // namespace rh::cli
