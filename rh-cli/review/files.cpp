#include "rh-cli/review/files.hpp"

#include <algorithm>

#include "common/targets/places.hpp"
#include "common/yaml/yaml.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/shell/console.hpp"

namespace rh::cli {

ReviewedFiles ReviewedFiles::named_by(const Call& call) {
  expect_table_or_json(call);
  Options options;
  for (const char* flag : {"config", "socket-dir"}) {
    if (const auto value = call.options.get(flag)) options.add(flag, *value);
  }
  const auto mode = call.choice<Mode>("mode");
  if (mode == Mode::system) options.add("socket-dir", places::kSystemSockets);
  ReviewedFiles files{launch::Setup::choose(options), call.options.get("policy")};
  const bool is_bastions = resolve_path(files.setup.config_path) == places::kSystemTargets;
  files.setup.mode = mode.value_or(is_bastions ? Mode::system : files.setup.mode);
  if (files.setup.mode == Mode::system && !files.policy_path)
    files.policy_path = folder_of(files.setup.config_path) + "/policy.yaml";
  return files;
}

targets::Fleet ReviewedFiles::fleet() const {
  return targets::Fleet::parse(setup.targets_text(), setup.config_path, setup.mode);
}

policy::Policy ReviewedFiles::policy(Accounts& accounts) const {
  if (!policy_path)
    fail(ErrorKind::usage, "local mode has no policy.yaml of its own; name one with --policy FILE");
  return policy::Policy::parse(
      read_file(*policy_path, yaml::kFileBytes).value(), *policy_path,
      [&](Accounts::Kind kind, const std::string& name) { return accounts.id_of(kind, name); });
}

std::string ReviewedFiles::known_bmcs_path() const {
  return setup.mode == Mode::system ? folder_of(setup.config_path) + "/known_bmcs" : setup.known_bmcs_path();
}

std::string ReviewedFiles::where(int line) const {
  return fmt::format("{}:{}", policy_path.value_or(""), line);
}

void Findings::add(Finding finding) {
  if (seen_.insert(finding.message).second) findings_.push_back(std::move(finding));
}

std::size_t Findings::count(Finding::Level level) const {
  return static_cast<std::size_t>(std::ranges::count(findings_, level, &Finding::level));
}

void Findings::print(const Call& call, Mode mode, const std::vector<std::string>& checked) const {
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
  for (const Finding& finding : findings_)
    (finding.level == Finding::Level::error ? errors : warnings).push_back(finding.message);
  if (call.json()) {
    return print_json(json::printable(json::Object{{"ok", errors.empty()},
                                                   {"mode", mode},
                                                   {"files", checked},
                                                   {"errors", errors},
                                                   {"warnings", warnings}}));
  }
  for (const std::string& message : errors) answer(Label::error, message);
  for (const std::string& message : warnings) answer(Label::warn, message);
  answer(errors.empty() ? Label::done : Label::failed,
         fmt::format("{} and {} in {}, by the rules of {} mode", counted(errors.size(), "error"),
                     counted(warnings.size(), "warning"), text::join(checked), name_of(mode)));
}

}  // namespace rh::cli
