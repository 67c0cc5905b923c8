#include "rh-mcp/client_config.hpp"

#include <algorithm>

#include "common/base/file.hpp"
#include "common/launch/daemons.hpp"

namespace rh::mcp {
namespace {

// These come from the setup, which has the environment's say in it too.
constexpr auto kSettledFlags = name_list("config", "socket-dir", "allow", "policy", "audit-log");
constexpr std::size_t kLongestVariableList = 200;

std::vector<std::string> arguments_for(const Options& options, const launch::Setup& setup) {
  std::vector<std::string> words;
  const auto add = [&](std::string_view flag, const std::string& value) {
    words.push_back(fmt::format("--{}", flag));
    if (!value.empty()) words.push_back(value);
  };
  if (setup.mode == Mode::system) {
    add("socket-dir", resolve_path(setup.socket_dir));
  } else {
    if (!setup.one_off) add("config", resolve_path(setup.config_path));
    if (setup.policy_path) add("policy", resolve_path(*setup.policy_path));
    if (setup.audit_log) add("audit-log", setup.audit_log_path());
    for (const Flag& flag : launch::kFlags) {
      const auto value = options.get(std::string(flag.name));
      if (value && std::ranges::find(kSettledFlags, flag.name) == kSettledFlags.end())
        add(flag.name, flag.name == "ca-file" ? resolve_path(*value) : *value);
    }
  }
  if (!setup.allow.empty()) add("allow", text::join(class_names(setup.allow), ","));
  for (const char* flag : {"client-timeout", "elicitation"}) {
    if (const auto value = options.get(flag)) add(flag, *value);
  }
  return words;
}

std::string listed(const std::set<std::string>& variables) {
  return text::printable(text::join({variables.begin(), variables.end()}), kLongestVariableList);
}

// The entry has no placeholder for a password: a client that does not expand ${NAME} would try that text
// on every BMC, and lock the account.
std::vector<std::string> password_warnings(const launch::Setup& setup) {
  const auto fleet = setup.fleet();
  std::set<std::string> reading;
  std::set<std::string> control;
  for (const targets::Target& target : fleet.all()) {
    if (target.account.from == targets::PasswordFrom::variable) reading.insert(target.account.source);
    if (!setup.allow.empty() && target.control && target.control->from == targets::PasswordFrom::variable)
      control.insert(target.control->source);
  }
  std::vector<std::string> warnings;
  if (!reading.empty()) {
    warnings.push_back(fmt::format(
        "most MCP clients do not pass your environment on, so reads will lack {}; {}, or set the same in an "
        "\"env\" object of this entry",
        listed(reading),
        setup.one_off ? "put this BMC in a targets.yaml with password_file"
                      : "change password_env to password_file in " + setup.config_path));
  }
  if (!control.empty()) {
    warnings.push_back(fmt::format(
        "writes will lack {}; change password_env to password_file under `control:` in {}. Keep a control "
        "password out of the client's settings and environment, where the agent can read it",
        listed(control), setup.config_path));
  }
  return warnings;
}

}  // namespace

ClientConfig client_config(const Options& options, const launch::Setup& setup) {
  json::Value server =
      json::Object{{"command", launch::program_path("rh-mcp")}, {"args", arguments_for(options, setup)}};
  ClientConfig config;
  if (setup.mode == Mode::local) {
    config.warnings = password_warnings(setup);
    json::Value variables;
    for (const std::string_view name : launch::kOpenSslVariables) {
      if (const auto value = environment(name.data())) variables.set(name, *value);
    }
    if (variables.is_object()) server.set("env", std::move(variables));
  }
  config.entry.set("mcpServers", json::Value().set("rackhands", std::move(server)));
  return config;
}

}  // namespace rh::mcp
