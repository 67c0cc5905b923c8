// The daemons read their files once, so those on disk may no longer be the ones that decide.
#pragma once

#include "common/wire/sockets.hpp"

namespace rh::cli {

struct FileInForce {
  std::string path;
  std::optional<std::string> digest;  // nothing when the daemon found no file

  // Whether the file at `other_path` has the same text. Fails when it cannot be read.
  [[nodiscard]] Result<bool> is_same_as(const std::string& other_path) const;
};

struct FilesInForce {
  static Result<FilesInForce> of(const wire::DaemonClient& daemon, Deadline deadline);

  std::optional<FileInForce> targets, pins, policy;
  std::optional<std::string> policy_error;
};

}  // namespace rh::cli
