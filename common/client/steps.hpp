// From the gate's word on each step of a plan to the outcome of the whole.
#pragma once

#include "common/client/settle.hpp"

namespace rh::client {

// Whether it is certain that no step of this finished plan left.
bool sent_nothing(const PlanView& done);

// `settle_last` judges the plan's last step, if it came so far. A plan of one step is just that.
Settled settle_plan(const wire::DaemonClient& reader, const plan::Operation& operation, const PlanView& done,
                    Deadline deadline, const std::function<Settled(const plan::Receipt&)>& settle_last);

}  // namespace rh::client
