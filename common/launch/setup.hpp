// What the global flags and the environment of a front end come to: a mode, and its files.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "common/options/options.hpp"
#include "common/targets/targets.hpp"

namespace rh::launch {

// The flags that both front ends take.
inline constexpr std::array kFlags{
    Flag{"config", "FILE", "use this targets.yaml, in local mode"},
    Flag{"socket-dir", "DIR", "use the daemons whose sockets are in DIR, in system mode"},
    Flag{"allow", "CLASSES",
         "turn on writes: power, boot, bmc-reset, firmware, virtual-media, identify or all"},
    Flag{"policy", "FILE", "local mode: decide writes by this policy.yaml"},
    Flag{"audit-log", "FILE", "local mode: write the audit log here, or 'off'"},
    Flag{"token-lifetime", "TIME", "local mode: let a plan's token expire sooner than after 2m"},
    Flag{"host", "URL", "one BMC over Redfish, with no file; the password is $RACKHANDS_PASSWORD"},
    Flag{"ipmi", "HOST", "one BMC over IPMI, with no file"},
    Flag{"user", "NAME", "the account for --host or --ipmi"},
    Flag{"tls-fingerprint", "SHA256", "with --host: accept only this certificate"},
    Flag{"ca-file", "FILE", "with --host: verify the certificate against these CAs"},
    Flag{"insecure", "", "with --host: do not check the certificate"},
    Flag{"tls-legacy", "", "with --host: accept TLS 1.0 and old ciphers"},
    Flag{"session-auth", "", "with --host: log in to a session, in place of Basic auth"},
    Flag{"system", "ID", "with --host: which System, on a BMC with several"},
    Flag{"manager", "ID", "with --host: which Manager"},
    Flag{"vendor", "NAME", "with --host: dell, hpe, lenovo, supermicro or generic"},
    Flag{"timeout", "TIME", "with --host or --ipmi: the time for one request (default 20s)"}};

struct Setup {
  // Reads no file. Fails on flags that do not go together.
  static Setup choose(const Options& options);

  Mode mode = Mode::local;
  ClassSet allow;           // --allow, or else $RACKHANDS_ALLOW
  std::string socket_dir;   // system mode
  std::string config_path;  // "command line" for a one-off; in system mode, where the daemons usually read it
  std::optional<std::string> one_off;  // a targets.yaml made from --host and its companions
  std::optional<std::string> policy_path;
  std::optional<std::string> audit_log;  // --audit-log or $RACKHANDS_AUDIT_LOG
  std::optional<std::string> token_lifetime;

  [[nodiscard]] std::string targets_text() const;
  [[nodiscard]] targets::Fleet fleet() const {
    return targets::Fleet::parse(targets_text(), config_path, mode);
  }
  [[nodiscard]] std::string known_bmcs_path() const;
  // A path, or "off". In local mode it may read targets.yaml.
  [[nodiscard]] std::string audit_log_path() const;
  [[nodiscard]] std::string audit_log_path(const targets::Fleet& fleet) const;
};

// The path of another of our programs, beside this one.
std::string program_path(std::string_view name);

}  // namespace rh::launch
