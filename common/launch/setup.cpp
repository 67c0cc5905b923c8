#include "common/launch/setup.hpp"

#include <filesystem>

#include "common/base/file.hpp"
#include "common/json/json.hpp"
#include "common/targets/places.hpp"
#include "common/writes/writes.hpp"

namespace rh::launch {
namespace {

// Each sets the target key of the same name.
constexpr auto kOneOffFlags = name_list("tls-fingerprint", "ca-file", "insecure", "tls-legacy",
                                        "session-auth", "system", "manager", "vendor", "timeout");

// As JSON, which is YAML with no doubt about quoting.
std::string one_off_targets(const Options& options) {
  json::Value target = json::Object{{"allow", "all"}};
  if (const auto host = options.get("ipmi")) {
    const auto endpoint = Endpoint::parse(*host, targets::kIpmiPort);
    if (!endpoint)
      fail(ErrorKind::usage, "--ipmi takes HOST or HOST:PORT, with no leading zeros in an IP address");
    target.set("name", endpoint->host).set("ipmi", endpoint->text());
  }
  if (const auto url = options.get("host")) {
    const auto origin = Origin::parse(*url);
    if (!origin)
      fail(ErrorKind::usage,
           "--host takes HOST or https://HOST:PORT, with no login, no path and no leading zeros in an IP "
           "address");
    target.set("name", origin->endpoint.host).set("redfish", origin->url());
  }
  if (const auto user = options.get("user"))
    target.set("username", *user).set("password_env", "RACKHANDS_PASSWORD");
  for (const std::string_view flag : kOneOffFlags) {
    if (const auto value = options.get(std::string(flag)))
      target.set(text::replace_all(flag, "-", "_"), value->empty() ? "true" : *value);
  }
  return json::Value().set("targets", json::Array{target}).dump();
}

void choose_mode(const Options& options, Setup& setup) {
  const auto variable = environment("RACKHANDS_CONFIG");
  if (options.has("host") || options.has("ipmi")) {
    setup.one_off = one_off_targets(options);
    setup.config_path = targets::kCommandLine;
  } else if (options.has("config")) {
    setup.config_path = *options.get("config");
  } else if (!options.has("socket-dir") && variable) {
    setup.config_path = *variable;
  } else if (options.has("socket-dir") || file_exists(places::kSystemSockets)) {
    setup.mode = Mode::system;
    setup.socket_dir = options.get("socket-dir").value_or(places::kSystemSockets);
    setup.config_path = places::kSystemTargets;
  } else {
    setup.config_path = places::kLocalTargets;
  }
  if (setup.config_path.starts_with("~/")) setup.config_path = resolve_path(setup.config_path);
}

// Some commands are not named as their class is.
ClassSet classes_allowed(const Options& options) {
  const std::vector<std::string> words =
      options.has("allow") ? options.all("allow") : std::vector{environment("RACKHANDS_ALLOW").value_or("")};
  for (const std::string& word : text::split(text::join(words, ","), ',')) {
    for (const WriteClass one : values_of<WriteClass>()) {
      const std::string_view command = writes::offer_of(one).command;
      if (command != name_of(one) && text::iequals(text::trim(word), command))
        fail(error(ErrorKind::usage, "'{}' is a command, not a write class", command)
                 .advise("use `--allow {}`", name_of(one)));
    }
  }
  return parse_classes(words);
}

}  // namespace

Setup Setup::choose(const Options& options) {
  Setup setup{.policy_path = options.get("policy"),
              .audit_log = options.get("audit-log"),
              .token_lifetime = options.get("token-lifetime")};
  choose_mode(options, setup);
  setup.allow = classes_allowed(options);
  for (const std::string_view flag : kOneOffFlags) {
    if (!setup.one_off && options.has(std::string(flag))) {
      fail(error(ErrorKind::usage, "--{} goes with --host or --ipmi", flag)
               .advise("for a target in targets.yaml, set `{}` there", text::replace_all(flag, "-", "_")));
    }
  }
  if (setup.mode == Mode::system && (setup.policy_path || setup.audit_log || setup.token_lifetime)) {
    report(
        "WARN  in system mode only the gate's own files decide; --policy, --audit-log and --token-lifetime "
        "change nothing");
  }
  if (!setup.audit_log) setup.audit_log = environment("RACKHANDS_AUDIT_LOG");
  return setup;
}

std::string Setup::targets_text() const {
  return one_off ? *one_off : targets::read_targets_file(config_path).or_throw();
}

std::string Setup::known_bmcs_path() const {
  return mode == Mode::system ? places::kSystemPins : resolve_path(places::kLocalPins);
}

std::string Setup::audit_log_path() const {
  if (mode == Mode::system) return places::kSystemAuditLog;
  const bool in_file = !audit_log && !one_off &&
                       (file_exists(config_path) || config_path != resolve_path(places::kLocalTargets));
  return audit_log_path(in_file ? fleet() : targets::Fleet{});
}

std::string Setup::audit_log_path(const targets::Fleet& fleet) const {
  const std::string path = audit_log.value_or(fleet.audit_log().value_or(places::kLocalAuditLog));
  return text::iequals(path, "off") ? "off" : resolve_path(path);
}

std::string program_path(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

}  // namespace rh::launch
