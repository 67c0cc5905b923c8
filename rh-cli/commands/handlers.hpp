// What the rows of the command table run.
#pragma once

#include "rh-cli/call.hpp"

namespace rh::cli {

Exit run_drift(Call& call);
Exit run_baseline(Call& call);
Exit run_report(Call& call);
Exit run_task(Call& call);
Exit run_pin(Call& call);

Exit run_write_or_read(Call& call);

Exit run_pending(Call& call);
Exit run_approve(Call& call);
Exit run_deny(Call& call);

Exit run_freeze(Call& call);
Exit run_thaw(Call& call);
Exit run_freezes(Call& call);

Exit run_audit_show(Call& call);
Exit run_audit_follow(Call& call);
Exit run_audit_verify(Call& call);
Exit run_config_check(Call& call);
Exit run_policy_check(Call& call);
Exit run_policy_explain(Call& call);
Exit run_policy_matrix(Call& call);
Exit run_policy_diff(Call& call);
Exit run_apply(Call& call);

Exit run_import(Call& call);
Exit run_doctor(Call& call);
Exit run_capture(Call& call);
Exit run_vendors(Call& call);
Exit run_mcp(Call& call);
Exit run_completion(Call& call);
Exit run_complete(Call& call);
Exit run_help(Call& call);

}  // namespace rh::cli
