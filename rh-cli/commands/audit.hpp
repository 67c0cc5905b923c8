// What the commands on the audit log share.
#pragma once

#include <set>

#include "common/audit/record.hpp"
#include "rh-cli/call.hpp"

namespace rh::cli {

std::string audit_log_of(Call& call);
std::set<audit::Phase> phases_of(const Call& call);  // empty for all
// Of a flag that may be absent, but not empty.
std::optional<std::string> filter_value(const Call& call, const std::string& flag);

}  // namespace rh::cli
