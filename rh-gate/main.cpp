// rh-gate: decides who may do what, and keeps the record. It has no network and no BMC password.
#include <unistd.h>

#include <array>

#include "common/base/accounts.hpp"
#include "common/base/digest.hpp"
#include "common/sandbox/sandbox.hpp"
#include "common/service/service.hpp"
#include "common/targets/permissions.hpp"
#include "common/targets/places.hpp"
#include "rh-gate/gate.hpp"

namespace rh::gate {
namespace {

using service::Service;

constexpr wire::Bounds kBounds{.request_bytes = wire::kSmallFrameBytes, .calls_per_uid = 64, .calls = 4096};
constexpr std::array kFlags{
    Flag{"policy", "FILE", "policy.yaml (default /etc/rackhands/policy.yaml)"},
    Flag{"plan-key", "FILE", "the key that rh-act verifies with (default /etc/rackhands/plan.key)"},
    Flag{"audit-log", "FILE", "default: audit_log in targets.yaml, else /var/log/rackhands/audit.jsonl"},
    Flag{"state-dir", "DIR", "locks, limits and the chain's head (default: the log's path with .d)"},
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
  for (const policy::Grant& grant : policy.grants) {
    for (const auto* principals : {&grant.who, &grant.approvers}) {
      for (const policy::Principal& principal : *principals) {
        if (!principal.id)
          report(fmt::format("WARN  {}:{}: {} does not exist here, so it matches nobody", path,
                             principal.line, principal.text()));
      }
    }
  }
}

Rules load_rules(const Service& service, const std::string& policy_text) {
  const Options& options = service.options;
  const auto path = policy_path(service);
  Rules rules{service.fleet,
              path ? policy::Policy::parse(policy_text, *path)
                   : policy::Policy::for_local_user(geteuid(), parse_classes(options.all("allow"))),
              gid_named(options.get("agents-group").value_or(policy::kAgentsGroup)), kTokenLifetime};
  if (path) warn_of_unknown_names(rules.policy, *path);
  if (options.has("agents-group") && !rules.agents)
    fail(ErrorKind::config, "the group in --agents-group does not exist; create it");
  if (const auto given = options.get("token-lifetime")) {
    const auto lifetime = parse_duration(*given);
    if (!lifetime || *lifetime > kTokenLifetime)
      fail(ErrorKind::usage, "--token-lifetime takes a time of at most 2m, such as 30s");
    rules.token_lifetime = *lifetime;
  }
  return rules;
}

wire::Door door_to(wire::Daemon daemon, const Service& service, const std::string& flag) {
  const auto passed = service.options.descriptor(flag);
  return passed ? wire::Door(daemon, Fd(*passed)) : wire::Door(daemon, service.socket_dir);
}

plansig::Key plan_key(const Service& service, secret::Vault& vault) {
  if (const auto to_actor = service.options.descriptor("plan-key-fd"))
    return plansig::Key::make_and_send(vault, Fd(*to_actor));
  return plansig::Key::from_file(vault, service.options.get("plan-key").value_or(places::kSystemPlanKey));
}

Books open_books(const Service& service, sandbox::Files& files) {
  std::optional<std::string> log =
      service.options.get("audit-log").value_or(service.fleet.audit_log().value_or(places::kSystemAuditLog));
  if (log == "off") {
    if (service.mode == Mode::system)
      fail(ErrorKind::config, "system mode always keeps an audit log; give a file in place of 'off'");
    report("WARN  the audit log is off: no write will be recorded");
    log.reset();
  }
  const std::string state_dir =
      service.options.get("state-dir")
          .value_or(log ? *log + ".d" : folder_of(resolve_path(places::kLocalAuditLog)) + "/unaudited.d");
  // Landlock needs them to be there. A failure shows at the first record, which then refuses the write.
  for (const std::string& folder : {folder_of(log.value_or(state_dir)),
                                    service.options.has("state-dir") ? state_dir : folder_of(state_dir)}) {
    std::ignore = make_folders(folder);
    files.write.push_back(folder);
  }
  if (log) files.write.push_back(*log);
  if (service.mode == Mode::system) {
    for (const std::string& path : {*log, state_dir})
      targets::check_not_writable_by_others(file_exists(path) ? path : folder_of(path), geteuid()).value();
  }
  return {AuditLog(log, state_dir, service.mode), Limits(state_dir), state_dir};
}

void run(Service& service) {
  secret::Vault vault;
  Backend backend{door_to(wire::Daemon::reader, service, "reader-fd"),
                  door_to(wire::Daemon::actor, service, "actor-fd"), plan_key(service, vault), service.mode};
  const std::string policy_text = policy_path(service) ? service.read_trusted(*policy_path(service)) : "";
  Rules rules = load_rules(service, policy_text);
  sandbox::Files files;
  Gate gate(std::move(rules), std::move(backend), open_books(service, files));
  if (service.mode == Mode::system) {
    const std::string pins = service.known_bmcs_path();
    gate.record_start(json::Object{
        {"policy", sha256_hex(policy_text)},
        {"targets", sha256_hex(service.targets_text)},
        {"pins", file_exists(pins) ? json::Value(sha256_hex(service.read_trusted(pins))) : nullptr}});
    user_name(
        static_cast<uid_t>(-2));  // an unknown user makes the C library load every NSS module, while it can
    groups_of(geteuid());
    files.read.emplace_back("/etc");  // where files get replaced while we run
  }
  const wire::Listener& door = service.listen();
  sandbox::confine(sandbox::Role::gate, files.for_user_names(), service.mode);
  wire::serve(door, service.stop, kBounds, [&](wire::Call& call) { return gate.handle(call); });
  gate.drop_approvals();
}

}  // namespace
}  // namespace rh::gate

int main(int argc, char** argv) {
  return rh::service::run(rh::wire::Daemon::gate, {argv, argv + argc},
                          "rh-gate: decides who may write what, signs plans, and keeps the audit log",
                          rh::gate::kFlags, rh::gate::run);
}
