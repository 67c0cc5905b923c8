// From a driver's problems to a verdict: their ids, and what the target's `ignore:` says of them.
#pragma once

#include "common/readings/reads/health_report.hpp"
#include "common/targets/targets.hpp"

namespace rh::reader {

void pass_verdict(readings::HealthReport& report, const targets::Target& target);
// For a problem that has no id yet.
bool is_acknowledged(const readings::Problem& problem, const targets::Target& target);

}  // namespace rh::reader
