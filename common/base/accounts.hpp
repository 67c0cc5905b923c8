// The system's users and groups. Any thread may ask.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "common/base/result.hpp"

namespace rh {

// A number stands for itself, with or without an account. Nothing may also mean a directory that is down.
std::optional<uid_t> uid_named(const std::string& name);
std::optional<gid_t> gid_named(const std::string& name);
std::string user_name(uid_t uid);  // the number when no account is found

// By the user database, not by any process. A uid with no account has none.
Result<std::vector<gid_t>> groups_of(uid_t uid);

// Whether /etc/subuid lends this uid to another user, who can then act as it at will. Fails when that file
// cannot be read.
bool is_subordinate(uid_t uid);

}  // namespace rh
