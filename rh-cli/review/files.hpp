// The files that `config` and `policy` look at. No secret is read.
#pragma once

#include "common/calls/reader_calls.hpp"
#include "common/client/ask.hpp"
#include "rh-cli/call.hpp"
#include "rh-cli/review/accounts.hpp"

namespace rh::cli {

struct ReviewedFiles {
  static ReviewedFiles named_by(const Call& call);

  launch::Setup setup;  // its mode is the one whose rules apply
  std::optional<std::string> policy_path;
  bool are_this_bastions = false;  // so its gate finds the same users and groups as we do
  // What `apply` is about to install, by the path that it will have. It is reviewed in place of what is
  // there.
  std::map<std::string, std::string> staged;

  // Where there is a gate to ask: takes its files unless others were named, and warns unless these are the
  // ones in force. Returns whether they are, or nothing when that cannot be told.
  std::optional<bool> compare_with_gate(const Call& call);

  [[nodiscard]] std::string text_of(const std::string& path) const;
  [[nodiscard]] targets::Fleet fleet() const;
  [[nodiscard]] policy::Policy policy(Accounts& accounts) const;  // fails when there is no file
  [[nodiscard]] std::string known_bmcs_path() const;
  [[nodiscard]] std::string where(int line) const;  // in the policy
};

// The reader and the gate take the same request.
Result<calls::FilesInForce> files_in_force(const wire::DaemonClient& daemon, Deadline deadline);
// Whether the file at `path` has the text that the daemon read. Fails when it cannot be read.
Result<bool> is_in_force(const std::string& path, const calls::FileInForce& read);

}  // namespace rh::cli
