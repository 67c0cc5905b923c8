// An approval to boot a host covers what it would have booted from when the approver was asked.
#pragma once

#include "rh-gate/tracked_plan.hpp"

namespace rh::gate {

// For TrackedPlan::armings. Take it before the BMC is read, so that no write can fall between the two.
std::optional<std::int64_t> armings_before(const Context& context, const TrackedPlan& plan);

// By the gate's own record. For these two the caller holds the dispatch lock.
void refuse_if_armed_since(const Context& context, const TrackedPlan& plan);
void note_if_arming(const Context& context, const targets::Target& target, plan::Action action);
// Hosts may share their BMC's slots, so a write to media is one to them all.
targets::Target machine_written_to(targets::Target target, plan::Action action);

// By the reader's word on the step that boots the host.
void refuse_if_armed_otherwise(const TrackedPlan& plan, const plan::Prepared& fresh);

}  // namespace rh::gate
