// The system's users and groups. Any thread may ask.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace rh {

// A number stands for itself, with or without an account.
std::optional<uid_t> uid_named(const std::string& name);
std::optional<gid_t> gid_named(const std::string& name);
std::string user_name(uid_t uid);         // the number when it has no account
std::vector<gid_t> groups_of(uid_t uid);  // by the group database, not by any process

// Whether /etc/subuid lends this uid to another user, who can then act as it at will.
bool is_subordinate(uid_t uid);

}  // namespace rh
