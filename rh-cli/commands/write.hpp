// One write, from its plan to its outcome.
#pragma once

#include "common/client/settle.hpp"
#include "rh-cli/call.hpp"
#include "rh-cli/shell/console.hpp"

namespace rh::cli {

// Fails only while nothing has been sent, and before there is a plan.
Exit run_write(Call& call, const plan::Operation& operation);

// Whether the command line asks for a write, however badly.
bool is_write(const Call& call);
// Reports a write that ended without a plan.
Exit report_unsent(const Call& call, const Error& problem);
std::string target_as_given(const Call& call);

bool wants_wait(const Call& call);
Label label_of(client::Outcome outcome, bool waited);
// For whatever ended before it changed anything. With --json, `result` is printed with the error in it.
Exit report_refusal(const Call& call, json::Value result, const Error& problem);

}  // namespace rh::cli
