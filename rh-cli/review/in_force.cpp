#include "rh-cli/review/in_force.hpp"

#include "common/base/digest.hpp"
#include "common/yaml/yaml.hpp"

namespace rh::cli {

Result<calls::FilesInForce> files_in_force(const wire::DaemonClient& daemon, Deadline deadline) {
  return client::ask<calls::FilesInForce>(daemon, calls::ReaderRequest{.call = calls::ReaderCall::files},
                                          deadline);
}

Result<bool> is_in_force(const std::string& path, const calls::FileInForce& read) {
  if (!file_exists(path)) return !read.digest.has_value();
  const Result<std::string> text = read_file(path, yaml::kFileBytes);
  if (!text) return text.error();
  return sha256_hex(*text) == read.digest;
}

}  // namespace rh::cli
