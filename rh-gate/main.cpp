// rh-gate: decides who may do what, and keeps the record. It has no network and no BMC password.
#include <unistd.h>

#include <array>

#include "common/sandbox/sandbox.hpp"
#include "common/service/service.hpp"
#include "common/targets/places.hpp"
#include "common/users/permissions.hpp"
#include "common/users/users.hpp"
#include "common/yaml/yaml.hpp"
#include "rh-gate/answers.hpp"
#include "rh-gate/audit_log.hpp"
#include "rh-gate/daemons.hpp"

namespace rh::gate {
namespace {

using service::Service;

constexpr wire::Bounds kBounds{.request_bytes = wire::kSmallFrameBytes, .calls_per_uid = 64, .calls = 4096};
constexpr std::array kFlags{
    Flag{"policy", "FILE", "policy.yaml (default /etc/rackhands/policy.yaml)"},
    Flag{"plan-key", "FILE", "the key that rh-act verifies with (default /etc/rackhands/plan.key)"},
    Flag{"audit-log", "FILE", "default: audit_log in targets.yaml, else /var/log/rackhands/audit.jsonl"},
    Flag{"state-dir", "DIR", "locks, limits, freezes and the chain's head (default: the log's path with .d)"},
    Flag{"agents-group", "GROUP", "whose members never approve (default rackhands-agents)"},
    Flag{"token-lifetime", "TIME", "let a token expire sooner than after 2m"},
    Flag{"allow", "CLASSES", ""},
    Flag{"plan-key-fd", "FD", ""},
    Flag{"reader-fd", "FD", ""},
    Flag{"actor-fd", "FD", ""}};

std::optional<std::string> policy_path(const Service& service) {
  return service.mode == Mode::system ? service.options.get("policy").value_or(places::kSystemPolicy)
                                      : service.options.get("policy");
}

void warn_of_unknown_names(const policy::Policy& policy, const std::string& path) {
  const auto warn = [&](const std::vector<policy::Principal>& principals, std::string_view effect) {
    for (const policy::Principal& one : principals) {
      if (!one.id) report(fmt::format("WARN  {}:{}: {}", path, one.line, one.missing(effect)));
    }
  };
  for (const policy::Grant& grant : policy.grants) {
    if (!grant.has_conditions()) warn(grant.who, policy::kMatchesNobody);
    warn(grant.approvers, policy::kMatchesNobody);
  }
  for (const policy::Rule* rule : policy.restrictions()) warn(rule->who, policy::kBindsEveryone);
}

// A file that does not load stops the writes, and nothing else. One that others can change stops the gate.
void load_policy(const Service& service, const std::string& path, Rules& rules) {
  const Result<std::string> text = read_file(path, yaml::kFileBytes);
  if (text) service.check_trusted(path);
  rules.files.policy = wire::describe_file(path, text ? Text(*text) : std::nullopt);
  const Status loaded = attempt([&] { rules.policy = policy::Policy::parse(text.or_throw(), path); });
  if (loaded) return warn_of_unknown_names(rules.policy, path);
  rules.files.policy_error =
      loaded.error().as(ErrorKind::config).within("no write is possible until the policy loads");
  if (service.mode == Mode::system) report("ERROR " + rules.files.policy_error->message());
}

// Local mode has no approvals, and most machines that use it have no such group.
std::vector<policy::Principal> agents_of(const Service& service) {
  const std::string name = service.options.get("agents-group").value_or(policy::kAgentsGroup);
  const policy::Principal group{policy::Principal::Kind::group, name, gid_named(name)};
  if (group.id) return {group};
  if (service.options.has("agents-group"))
    fail(error(ErrorKind::config, "the group in --agents-group does not exist").advise("create it"));
  if (service.mode == Mode::local) return {};
  report(fmt::format("WARN  there is no group {}, so only root can approve; create it, and restart", name));
  return {group};
}

Rules load_rules(const Service& service) {
  const Options& options = service.options;
  Rules rules{.fleet = service.fleet, .files = wire::files_in_force(service)};
  if (const auto path = policy_path(service)) {
    load_policy(service, *path, rules);
  } else {
    rules.policy = policy::Policy::for_local_user(geteuid(), parse_classes(options.all("allow")));
  }
  rules.policy.agents = agents_of(service);
  if (const auto given = options.get("token-lifetime")) {
    const auto lifetime = parse_duration(*given);
    if (!lifetime || *lifetime > kTokenLifetime)
      fail(ErrorKind::usage, "--token-lifetime takes a time of at most 2m, such as 30s");
    rules.token_lifetime = *lifetime;
  }
  return rules;
}

wire::DaemonClient client_for(wire::Daemon daemon, const Service& service, const std::string& flag) {
  const auto passed = service.options.descriptor(flag);
  return passed ? wire::DaemonClient(daemon, Fd(*passed)) : wire::DaemonClient(daemon, service.socket_dir);
}

plansig::Key plan_key(const Service& service, secret::Vault& vault) {
  if (const auto to_actor = service.options.descriptor("plan-key-fd"))
    return plansig::Key::make_and_send(vault, Fd(*to_actor));
  return plansig::Key::from_file(vault, service.options.get("plan-key").value_or(places::kSystemPlanKey));
}

// The audit log, and the state folder.
std::pair<AuditLog, std::string> open_log(const Service& service, sandbox::Files& files) {
  std::optional<std::string> log =
      service.options.get("audit-log").value_or(service.fleet.audit_log().value_or(places::kSystemAuditLog));
  if (log == "off") {
    if (service.mode == Mode::system)
      fail(error(ErrorKind::config, "system mode always keeps an audit log")
               .advise("give a file in place of 'off'"));
    report("WARN  the audit log is off: no write will be recorded");
    log.reset();
  }
  const std::string state_dir =
      service.options.get("state-dir")
          .value_or(log ? *log + ".d" : folder_of(resolve_path(places::kLocalAuditLog)) + "/unaudited.d");
  const AuditLog audit_log(log, state_dir, service.mode);
  // Landlock needs them to be there. A failure shows at the first record, which then refuses the write.
  if (attempt([&] { audit_log.create(); })) std::ignore = make_folders(state_dir);
  files.write.push_back(state_dir);
  if (service.mode == Mode::system) {
    for (const std::string& path : {*log, state_dir})
      check_not_writable_by_others(file_exists(path) ? path : folder_of(path), geteuid()).or_throw();
    files.for_user_names().write.push_back(folder_of(*log));  // so that it can follow a rotation
  }
  if (log) {  // in local mode, passwords may lie in the same folder
    files.write.push_back(*log);
    files.read.push_back(*log + ".1");
    files.list.push_back(folder_of(*log));
  }
  return {audit_log, state_dir};
}

void run(Service& service) {
  secret::Vault vault;
  const ReaderAndActor daemons(client_for(wire::Daemon::reader, service, "reader-fd"),
                               client_for(wire::Daemon::actor, service, "actor-fd"),
                               plan_key(service, vault));
  const Rules rules = load_rules(service);
  sandbox::Files files;
  const auto [log, state_dir] = open_log(service, files);
  const Identities identities(rules.policy, service.mode);
  const Clock clock;
  Gate gate(rules, {clock, daemons, daemons, log, service.fleet, state_dir, service.mode,
                    service.mode == Mode::system ? service.stop.get() : -1});
  if (service.mode == Mode::system) gate.record_start();
  const wire::Listener& listener = service.listen();
  sandbox::confine(sandbox::Role::gate, files, service.mode);
  wire::serve(listener, service.stop, kBounds,
              [&](wire::Call& call) { return answer(call, gate, identities, rules); });
  gate.shut_down();
}

}  // namespace
}  // namespace rh::gate

int main(int argc, char** argv) {
  return rh::service::run(rh::wire::Daemon::gate, {argv, argv + argc},
                          "rh-gate: decides who may write what, signs plans, and keeps the audit log",
                          rh::gate::kFlags, rh::gate::run);
}
