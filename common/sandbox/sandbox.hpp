#pragma once

#include <string>
#include <vector>

#include "common/base/terms.hpp"

namespace rh::sandbox {

// Each has its list in policy/syscalls/.
BOOST_DEFINE_ENUM_CLASS(Role, reader, gate, actor, worker, mcp)

// Files, or folders with all that is below them. One that does not exist is skipped.
struct Files {
  std::vector<std::string> read;
  std::vector<std::string> write;
  std::vector<std::string> list;  // folders that can be listed and synced, but whose files stay closed

  // A rule ends when its file is replaced, so all of /etc is opened, unless that would expose a secret.
  Files& for_host_names(bool secrets_in_etc);
  Files& for_user_names();
  Files& for_system_authorities();
};

// Limits this process to its role's system calls and, where the kernel has Landlock, to these files. Call it
// before any thread starts. It fails when the filter cannot be loaded: there is no going on without it.
void confine(Role role, const Files& files = {}, Mode mode = Mode::local);

}  // namespace rh::sandbox
