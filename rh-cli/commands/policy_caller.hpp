// What `policy explain` and `policy matrix` share: the caller that --user and --groups describe.
#pragma once

#include "rh-cli/review/files.hpp"

namespace rh::cli {

std::vector<std::string> groups_named(const Call& call);
policy::Caller in_named_groups(const Call& call, const policy::Caller& caller, Accounts& accounts);
policy::Caller caller_named(const Call& call, const std::string& user, Accounts& accounts);
// What makes an answer here differ from the gate's.
void warn_of_unknown_names(const ReviewedFiles& files, const policy::Policy& policy);

}  // namespace rh::cli
