// `health` as a monitoring plugin, by the Monitoring Plugins development guidelines.
#pragma once

#include "common/client/reads.hpp"
#include "rh-cli/call.hpp"

namespace rh::cli {

inline constexpr Exit kNagiosUnknown{3};

// Each gives the plugin's exit code.
Exit print_nagios(const std::vector<client::Entry>& entries);
Exit print_nagios(const Error& error);

}  // namespace rh::cli
