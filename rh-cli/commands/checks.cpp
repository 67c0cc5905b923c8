// `config check` and `policy check`.
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/review/config_check.hpp"
#include "rh-cli/review/policy_lint.hpp"
#include "rh-cli/shell/console.hpp"

namespace rh::cli {

Exit run_config_check(Call& call) {
  call.expect_words(0, 0);
  const ReviewedFiles files = ReviewedFiles::named_by(call);
  const Findings findings = check_files(files);
  findings.print(call, files.setup.mode);
  return findings.errors.empty() ? Exit::done : Exit::error;
}

Exit run_policy_check(Call& call) {
  call.expect_words(0, 1);
  ReviewedFiles files = ReviewedFiles::named_by(call);
  if (!call.words.empty()) files.policy_path = call.words[0];
  if (!files.policy_path) call.reject("local mode has no policy.yaml of its own, so name one");
  Findings findings;
  findings.files.push_back(*files.policy_path);
  std::optional<targets::Fleet> fleet;
  if (call.options.has("config") || file_exists(files.setup.config_path)) {
    findings.files.push_back(files.setup.config_path);
    findings.attempt([&] { fleet = files.fleet(); });
  } else {
    say(Label::note, "there is no targets.yaml, so names and tags are not checked; give one with --config");
  }
  lint_policy(files, fleet, findings);
  findings.print(call, files.setup.mode);
  if (!findings.errors.empty()) return Exit::error;
  return findings.warnings.empty() ? Exit::done : Exit::not_ok;
}

}  // namespace rh::cli
