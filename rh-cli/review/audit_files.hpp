// Finds the files of an audit log, whose names a rotation can change at any moment.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace rh::audit {

// FILE.N, FILE-DATE and their .gz forms, oldest first, then FILE.
using Files = std::vector<std::string>;

bool has_files(const std::string& path);

// Calls `read` with the log's files. If one was moved meanwhile, what it read may have gaps or repeats, so
// it is called again, or after the last of `tries` this fails.
void read_files(const std::string& path, const std::function<void(const Files&)>& read, int tries = 1);

}  // namespace rh::audit
