// What the reader adds for a plan of several steps or one that boots the host, whichever protocol each step
// takes.
#pragma once

#include "rh-read/target_reader.hpp"

namespace rh::reader {

// Fails where the plan would end with the override armed and no boot, and warns where it looks mistaken.
void check_as_step(const plan::StepRequest& request, plan::Prepared& prepared);
// Adds what the host would boot from, by the protocol that the plan takes. What cannot be read stays empty.
void add_armed(Driver& driver, const Call& call, plan::Prepared& prepared);
// For a plan over IPMI, which shows no media, and often no override.
void add_armed_over_redfish(Driver& redfish, const Call& call, plan::Prepared& prepared);
// Looks until the step that was sent reads as asked, or the time is over.
plan::ReadBack read_back(TargetReader& reader, const plan::StepRequest& request, const Call& call);

}  // namespace rh::reader
