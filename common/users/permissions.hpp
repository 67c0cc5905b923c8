// Whether a file is safe from other users. Each error names the file and the command that fixes it.
#pragma once

#include <sys/types.h>

#include <string>

#include "common/base/result.hpp"

namespace rh {

// Nobody but root and `user` can change the file or any folder above it.
Status check_not_writable_by_others(const std::string& path, uid_t user);
// Nobody but root and `user` can read it.
Status check_private(const std::string& path, uid_t user);

}  // namespace rh
