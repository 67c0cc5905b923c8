// targets.yaml. It says where passwords are; reading them is the job of common/secret.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/actions/actions.hpp"
#include "common/base/address.hpp"
#include "common/base/result.hpp"
#include "common/base/terms.hpp"
#include "common/base/time.hpp"

namespace rh::targets {

inline constexpr std::size_t kMostTargets = 50'000;
inline constexpr std::size_t kLongestName = 253;
inline constexpr std::uint16_t kIpmiPort = 623;

enum class PasswordFrom { nowhere, variable, file, text };

struct Account {
  std::string username;  // empty for a BMC that needs no login
  PasswordFrom from = PasswordFrom::nowhere;
  std::string source;  // the variable's name, the absolute path, or the inline password
  std::string where;   // file:line, for messages
  // Each account has its own, as the reader and the actor of a bastion can share no file.
  std::optional<std::string> ipmi_key_file;
};

inline constexpr std::size_t kProblemIdDigits = 6;

// One known problem, which does not count until that time or until it is worse.
struct Acknowledgement {
  std::string problem;  // its id
  Health health;
  Time until;
  std::string reason;
  std::string where;
};

struct Target {
  std::string name;
  std::string where;
  std::optional<Origin> redfish;
  std::optional<Endpoint> ipmi;
  std::vector<std::string> tags;  // in lower case
  ClassSet allow;
  Account account;
  std::optional<Account> control;
  std::optional<Fingerprint> tls_fingerprint;
  std::optional<std::string> ca_file;
  bool insecure = false;  // false where a fingerprint or a CA file is set, as those win
  bool tls_legacy = false;
  bool session_auth = false;
  bool ipmi_writes = false;
  std::optional<std::string> system;  // an id, as in /redfish/v1/Systems/ID
  std::optional<std::string> manager;
  std::optional<Vendor> vendor;
  std::optional<BootMode> boot_mode;
  Duration timeout = std::chrono::seconds(20);  // per request
  Duration wait_timeout = std::chrono::minutes(30);
  std::set<HealthPart> ignore;
  std::vector<Acknowledgement> acknowledged;

  [[nodiscard]] Duration deadline() const { return 3 * timeout; }  // for all of one read
  [[nodiscard]] bool unverified() const { return redfish && (insecure || !redfish->tls); }
  [[nodiscard]] bool has_tag(std::string_view tag) const;
  // A machine is a BMC and a system, not a name. Two targets that share one of these keys have one BMC.
  [[nodiscard]] std::set<std::string> bmc_keys() const;
  // Empty with no `system:`, and it may then be any system of its BMC.
  [[nodiscard]] std::string system_key() const { return text::lower(system.value_or("")); }
  [[nodiscard]] bool may_be_system(std::string_view key) const {
    return !system || key.empty() || key == system_key();
  }
  [[nodiscard]] bool is_same_machine(const Target& other) const;
  // What anyone who uses this target should hear: an inline password, or no certificate check.
  [[nodiscard]] std::vector<Error> warnings() const;
  // All that decides where a write goes and whether it may, with no secret in it.
  [[nodiscard]] std::string write_settings() const;
};

class Fleet {
 public:
  // Fails with the file, the line and the likely fix.
  static Fleet parse(const std::string& text, const std::string& file, Mode mode);

  [[nodiscard]] const std::vector<Target>& all() const { return targets_; }
  [[nodiscard]] const std::optional<std::string>& audit_log() const { return audit_log_; }  // or "off"
  // Letter case does not matter. The error offers the nearest names.
  [[nodiscard]] Result<const Target*> find(std::string_view name) const;
  [[nodiscard]] const Target* named(const std::string& name) const;  // null when there is none

 private:
  void add(Target target);

  std::vector<Target> targets_;
  std::map<std::string, std::size_t> by_name_;
  std::optional<std::string> audit_log_;
};

// The name that messages give a one-off's configuration, which is made from --host and --ipmi.
inline constexpr std::string_view kCommandLine = "command line";
Result<std::string> read_targets_file(const std::string& path);

// "db-[01-03]" gives db-01, db-02 and db-03; "[1-2,7]" works too. Text with no range gives itself.
Result<std::vector<std::string>> expand_range(std::string_view pattern);
// The same one name at a time, as a few bytes can stand for many megabytes of them.
Status for_each_in_range(std::string_view pattern, const std::function<void(std::string)>& visit);
Error no_such_target(std::string_view name);

}  // namespace rh::targets
