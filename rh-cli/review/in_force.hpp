#pragma once

#include "common/calls/reader_calls.hpp"
#include "common/client/ask.hpp"

namespace rh::cli {

// The reader and the gate take the same request.
Result<calls::FilesInForce> files_in_force(const wire::DaemonClient& daemon, Deadline deadline);
// Whether the file at `path` has the text that the daemon read. Fails when it cannot be read.
Result<bool> is_in_force(const std::string& path, const calls::FileInForce& read);

}  // namespace rh::cli
