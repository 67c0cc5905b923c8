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

  // Where there is a gate to ask: takes its files unless others were named, and warns unless these are the
  // ones in force. Returns whether they are, or nothing when that cannot be told.
  std::optional<bool> compare_with_gate(const Call& call);

  [[nodiscard]] policy::Policy policy(Accounts& accounts) const;  // fails when there is no file
  [[nodiscard]] std::string known_bmcs_path() const;
  [[nodiscard]] std::string where(int line) const;  // in the policy
};

struct Finding {
  enum class Level { error, warning };
  Level level;
  std::string message;  // starts with the file and the line, where there is one
};

class Findings {
 public:
  void error(std::string message) { add({Finding::Level::error, std::move(message)}); }
  void warn(std::string message) { add({Finding::Level::warning, std::move(message)}); }
  [[nodiscard]] std::size_t count(Finding::Level level) const;

  // Errors first. `checked` lists the files.
  void print(const Call& call, Mode mode, const std::vector<std::string>& checked) const;

 private:
  void add(Finding finding);

  std::vector<Finding> findings_;
  std::set<std::string> seen_;
};

// The reader and the gate take the same request.
Result<calls::FilesInForce> files_in_force(const wire::DaemonClient& daemon, Deadline deadline);
// Whether the file at `path` has the text that the daemon read. Fails when it cannot be read.
Result<bool> is_in_force(const std::string& path, const calls::FileInForce& read);

}  // namespace rh::cli
