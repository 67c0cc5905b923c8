#include "rh-cli/review/files.hpp"

#include <algorithm>

#include "common/base/crypto.hpp"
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
  files.are_this_bastions = resolve_path(files.setup.config_path) == places::kSystemTargets;
  files.setup.mode = mode.value_or(files.are_this_bastions ? Mode::system : files.setup.mode);
  if (files.setup.mode == Mode::system && !files.policy_path)
    files.policy_path = folder_of(files.setup.config_path) + "/policy.yaml";
  return files;
}

std::optional<bool> ReviewedFiles::compare_with_gate(const Call& call) {
  constexpr std::chrono::seconds kGateWait{5};
  const auto named = call.options.get("socket-dir");
  if (!named && (setup.mode != Mode::system || !file_exists(places::kSystemSockets))) return std::nullopt;
  const auto cannot_tell = [](const Error& cause) {
    say(Label::warn, "these files may not be the ones in force: " + cause.message());
    return std::nullopt;
  };
  const auto gates =
      files_in_force({wire::Daemon::gate, named.value_or(places::kSystemSockets)}, Deadline(kGateWait));
  if (!gates) return cannot_tell(gates.error());
  const auto targets = gates->targets.value_or(calls::FileInForce{});
  const auto policy = gates->policy.value_or(calls::FileInForce{});
  if (!call.options.has("config")) setup.config_path = targets.path;
  if (!call.options.has("config") && !call.options.has("policy")) policy_path = policy.path;
  are_this_bastions = resolve_path(setup.config_path) == targets.path;

  if (gates->policy_error) say(Label::warn, "the gate says: " + gates->policy_error->message());
  bool all_in_force = !gates->policy_error;
  for (const auto& [path, in_force] :
       {std::pair(setup.config_path, targets), {policy_path.value_or(""), policy}}) {
    const Result<bool> same = is_in_force(path, in_force);
    if (!same) return cannot_tell(same.error());
    if (*same) continue;
    all_in_force = false;
    say(Label::warn,
        fmt::format("{} is not in force: it differs from what the gate read from {} when it started; "
                    "this answer holds once it is there and rackhands is restarted",
                    path, in_force.path));
  }
  return all_in_force;
}

std::string ReviewedFiles::text_of(const std::string& path) const {
  return staged.contains(path) ? staged.at(path) : read_file(path, yaml::kFileBytes).or_throw();
}

targets::Fleet ReviewedFiles::fleet() const {
  const std::string& path = setup.config_path;
  return staged.contains(path) ? targets::Fleet::parse(staged.at(path), path, setup.mode) : setup.fleet();
}

policy::Policy ReviewedFiles::policy(Accounts& accounts) const {
  if (!policy_path)
    fail(error(ErrorKind::usage, "local mode has no policy.yaml of its own")
             .advise("name one with --policy FILE"));
  policy::Policy policy = policy::Policy::parse(text_of(*policy_path), *policy_path, accounts.directory());
  policy.agents = {{Accounts::Kind::group, policy::kAgentsGroup,
                    accounts.id_of(Accounts::Kind::group, policy::kAgentsGroup)}};
  // Here the gate cannot resolve these names either, so they also stand as it sees them.
  const auto add_as_unresolved = [&](policy::Rule& rule) {
    for (const policy::Principal& one : std::vector(rule.who)) {
      if (are_this_bastions && Accounts::is_stand_in(one.id))
        rule.who.push_back({one.kind, one.name, std::nullopt, one.line});
    }
  };
  for (policy::Grant& grant : policy.grants) {
    if (grant.has_conditions()) add_as_unresolved(grant);
  }
  std::ranges::for_each(policy.denies, add_as_unresolved);
  std::ranges::for_each(policy.budgets, add_as_unresolved);
  return policy;
}

std::string ReviewedFiles::known_bmcs_path() const {
  return setup.mode == Mode::system ? folder_of(setup.config_path) + "/known_bmcs" : setup.known_bmcs_path();
}

std::string ReviewedFiles::where(int line) const {
  return fmt::format("{}:{}", policy_path.value_or(""), line);
}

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
