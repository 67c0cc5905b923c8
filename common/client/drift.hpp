// Where machines of one model run different firmware.
#pragma once

#include "common/client/reads.hpp"

namespace rh::client {

// Takes an `inventory` and a `firmware` read of the same targets, and gives
//   {"models": [{"model", "targets", "compared", "drift": [{"component", "versions": [{"version",
//   "targets"}]}]}],
//    "skipped": [{"target", "error", "error_kind"}]}
// `compared` counts the components that at least two machines list. A component drifts when those that list
// it differ; the commonest version comes first, and the machines that do not list it come last, under null.
json::Value firmware_drift(const std::vector<Entry>& inventory, const std::vector<Entry>& firmware);

}  // namespace rh::client
