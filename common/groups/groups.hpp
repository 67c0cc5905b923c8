// What the system says of a caller, beyond their name. Any thread may ask.
#pragma once

#include "common/users/users.hpp"

namespace rh {

// By the user database, not by any process. A uid with no account has none.
Result<std::vector<gid_t>> groups_of(uid_t uid);

// Whether /etc/subuid lends this uid to another user, who can then act as it at will. Fails when that file
// cannot be read.
bool is_subordinate(uid_t uid);

}  // namespace rh
