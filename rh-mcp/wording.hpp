#pragma once

#include "common/calls/gate_calls.hpp"

namespace rh::mcp {

// The daemons write for an operator. A model gets tools in place of commands and, where a guard has held,
// the cause without the setting that would lift it.
Error for_model(const Error& error);
void word_for_model(calls::PlanView& done);  // the same for the receipt of a write that was not sent

inline constexpr std::string_view kAfterRefusal =
    "This call sent nothing. Tell the human, and do not work around a refusal.";

inline constexpr std::string_view kAfterStop =
    "The plan was begun, and is not known to have finished. Do not repeat it, and do not send its other "
    "steps by themselves. Check with get_boot_config, get_virtual_media and get_power_state, and tell the "
    "human what "
    "stays armed.";

}  // namespace rh::mcp
