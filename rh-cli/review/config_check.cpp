#include "rh-cli/review/config_check.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "common/pins/known_bmcs.hpp"
#include "common/targets/places.hpp"
#include "common/users/permissions.hpp"
#include "common/users/users.hpp"
#include "rh-cli/review/policy_lint.hpp"

namespace rh::cli {
namespace {

using targets::PasswordFrom;
using targets::Target;

// As the package makes them.
constexpr const char* kReaderUser = "rackhands-read";
constexpr const char* kActorUser = "rackhands-act";

class ConfigCheck {
 public:
  explicit ConfigCheck(const ReviewedFiles& files)
      : files_(files), system_(files.setup.mode == Mode::system) {}

  Findings run() && {
    std::optional<targets::Fleet> fleet;
    check_file(files_.setup.config_path, [&] { fleet = files_.fleet(); });
    if (const std::string path = files_.known_bmcs_path(); files_.staged.contains(path) || file_exists(path))
      check_file(path, [&] { pins_ = targets::KnownBmcs::parse(files_.text_of(path), path); });
    if (fleet) check_fleet(*fleet);
    if (files_.policy_path) check_file(*files_.policy_path, [&] { lint_policy(files_, fleet, findings_); });
    if (on_bastion()) check_secret_file(places::kSystemPlanKey, "the plan key");
    return std::move(findings_);
  }

 private:
  [[nodiscard]] bool on_bastion() const {
    return system_ && files_.setup.config_path == places::kSystemTargets;
  }

  void check_file(const std::string& path, const std::function<void()>& load) {
    findings_.files.push_back(path);
    findings_.attempt([&] {
      load();
      const std::string guarded = files_.staged.contains(path) ? folder_of(path) : path;
      if (system_ && file_exists(guarded)) check_not_writable_by_others(guarded, geteuid()).or_throw();
    });
  }

  void check_fleet(const targets::Fleet& fleet) {
    if (fleet.all().empty()) findings_.warn(files_.setup.config_path + " lists no target");
    if (system_ && text::iequals(fleet.audit_log().value_or(""), "off"))
      findings_.error(files_.setup.config_path +
                      ": system mode always keeps an audit log; remove `audit_log: off`");
    for (const Target& target : fleet.all()) {
      check_account(target.account);
      if (target.control) check_account(*target.control);
      if (target.ipmi) check_bmc_key(target);
      if (on_bastion()) check_owners(target);
      for (const Error& warning : target.warnings()) findings_.warn(warning.message());
      check_trust(target);
      check_acknowledgements(target);
      if (!target.allow.empty() && !target.control) {
        findings_.warn(fmt::format("{}: {} allows writes but has no `control:` account, so {}", target.where,
                                   target.name,
                                   system_ ? "they are refused" : "one account both reads and writes"));
      }
    }
    check_second_names(fleet);
  }

  void check_second_names(const targets::Fleet& fleet) {
    std::map<std::string, std::map<std::string, const Target*>> first_on_bmc;  // for each system
    for (const Target& target : fleet.all()) {
      const Target* other = nullptr;
      for (const std::string& bmc : target.bmc_keys()) {
        auto& systems = first_on_bmc[bmc];
        for (const auto& known : {systems.begin(), systems.find(target.system_key())}) {
          if (known != systems.end() && target.may_be_system(known->first)) other = known->second;
        }
        systems.emplace(target.system_key(), &target);
      }
      if (other == nullptr) continue;
      findings_.warn(
          fmt::format("{}: {} and {} ({}) can be one machine, so what the policy demands for one name can be "
                      "avoided under the "
                      "other; remove one, or give each its `system:`",
                      target.where, target.name, other->name, other->where));
    }
  }

  void check_acknowledgements(const Target& target) {
    for (const targets::Acknowledgement& known : target.acknowledged) {
      if (known.until > now() || !run_out_.insert(known.where + known.problem).second) continue;
      findings_.warn(fmt::format(
          "{}: the entry for problem {} of {} ran out at {}; remove it, or give it a later `until`",
          known.where, known.problem, target.name, format_time(known.until)));
    }
  }

  void check_trust(const Target& target) {
    if (target.ca_file && !target.tls_fingerprint && access(target.ca_file->c_str(), F_OK) != 0)
      findings_.error(
          fmt::format("{}: there is no ca_file at {}; correct its path", target.where, *target.ca_file));
    if (!system_ || !target.redfish || target.unverified() || target.tls_fingerprint || target.ca_file)
      return;
    if (!pins_.find(target.redfish->endpoint)) {
      findings_.warn(fmt::format(
          "{0}: {1} has no pin, so only the system's CAs can vouch for it; see `rackhands pin {1}`",
          target.where, target.name));
    }
  }

  void check_account(const targets::Account& account) {
    if (account.username.empty()) return;
    if (account.from == PasswordFrom::nowhere)
      findings_.error(fmt::format("{}: the user {} has no password; add password_env or password_file",
                                  account.where, account.username));
    if (account.from == PasswordFrom::file) check_secret_file(account.source, account.where);
    // A daemon in system mode has an environment of its own.
    if (account.from == PasswordFrom::variable && !system_) {
      const char* value = std::getenv(account.source.c_str());
      if ((value == nullptr || *value == '\0') && secrets_.insert("$" + account.source).second)
        findings_.error(fmt::format("{}: the variable {} is not set; export it with the password",
                                    account.where, account.source));
    }
  }

  void check_bmc_key(const Target& target) {
    const std::optional<std::string>& reading = target.account.ipmi_key_file;
    if (reading) check_secret_file(*reading, target.where);
    if (!target.control || !target.control->ipmi_key_file) return;
    check_secret_file(*target.control->ipmi_key_file, target.where);
    if (system_ && target.ipmi_writes && target.control->ipmi_key_file == reading) {
      findings_.error(
          fmt::format("{}: rh-act cannot open the reader's ipmi_key_file, so {} takes no writes over IPMI; "
                      "name a copy that rh-act owns with ipmi_key_file under `control:`",
                      target.where, target.name));
    }
  }

  // A daemon that cannot open a secret still starts, so the mistake would first show at a write.
  void check_owners(const Target& target) {
    const auto check = [&](const targets::Account& account, const char* user, bool over_ipmi) {
      if (account.from == PasswordFrom::file) check_owner(account.source, user, account.where);
      if (over_ipmi && account.ipmi_key_file) check_owner(*account.ipmi_key_file, user, target.where);
    };
    check(target.account, kReaderUser, target.ipmi.has_value());
    if (target.control) check(*target.control, kActorUser, target.ipmi && target.ipmi_writes);
  }

  void check_owner(const std::string& path, const std::string& user, const std::string& where) {
    struct stat status {};
    if (!owners_.emplace(path, user).second || stat(path.c_str(), &status) != 0) return;
    const std::optional<uid_t> uid = uid_named(user);
    if (uid && status.st_uid != *uid && (status.st_mode & (S_IRGRP | S_IROTH)) == 0)
      findings_.warn(fmt::format("{0}: {1} cannot read {2}; run: chown {1} {2}", where, user, path));
  }

  void check_secret_file(const std::string& path, const std::string& where) {
    if (!secrets_.insert(path).second) return;
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) {
      if (system_ && errno == EACCES)
        return findings_.warn(
            fmt::format("{}: {} is closed to you; run this as root to check it", where, path));
      return findings_.error(
          fmt::format("{}: {}: {}; create it, or correct its path", where, path, errno_text()));
    }
    if (S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && status.st_size == 0))
      return findings_.error(
          fmt::format("{}: {} holds no secret; put one alone on a file's first line", where, path));
    // On a bastion its owner stands for the daemon that reads it.
    const uid_t reader = system_ ? status.st_uid : geteuid();
    Status safe = check_private(path, reader);
    if (safe && system_) safe = check_not_writable_by_others(path, reader);
    if (safe) return;
    const std::string message = where + ": " + safe.error().message();
    system_ ? findings_.error(message) : findings_.warn(message);
  }

  const ReviewedFiles& files_;
  std::set<std::string> run_out_;  // many targets may share an entry
  bool system_;
  Findings findings_;
  targets::KnownBmcs pins_;
  std::set<std::string> secrets_;  // each is reported once, however many targets share it
  std::set<std::pair<std::string, std::string>> owners_;
};

}  // namespace

Findings check_files(const ReviewedFiles& files) {
  return ConfigCheck(files).run();
}

}  // namespace rh::cli
