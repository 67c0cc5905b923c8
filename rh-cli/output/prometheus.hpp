#pragma once

#include <string>
#include <vector>

#include "common/client/reads.hpp"

namespace rh::cli {

// Prometheus's text format. `what` is the reader's name for the read, or "targets".
std::string prometheus_text(const std::string& what, const std::vector<client::Entry>& entries);

}  // namespace rh::cli
