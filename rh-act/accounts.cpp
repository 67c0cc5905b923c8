#include "rh-act/accounts.hpp"

#include "common/passwords/passwords.hpp"
#include "common/pins/known_bmcs.hpp"

namespace rh::act {
namespace {

constexpr int kMostDoubtfulTries = 3;
constexpr std::chrono::minutes kRestAfterDoubt{15};

const targets::Account& writing_account(const targets::Target& target) {
  return target.control ? *target.control : target.account;
}

std::string key_of_tries(const targets::Target& target, Protocol via) {
  const targets::Account& account = writing_account(target);
  const std::string address = via == Protocol::redfish ? target.redfish->url() : target.ipmi->text();
  const bool is_inline = account.from == targets::PasswordFrom::text;
  return fmt::format("{} {}:{}", address, account.username, is_inline ? account.where : account.source);
}

using CaFiles = std::map<std::string, Result<https::Authorities>>;

https::Trust trust_for(const targets::Target& target, const targets::KnownBmcs& known, CaFiles& ca_files) {
  https::Trust trust{.pin = target.tls_fingerprint, .anything = target.insecure};
  if (trust.pin || !target.redfish || target.unverified()) return trust;
  if (target.ca_file) {
    if (!ca_files.contains(*target.ca_file))
      ca_files.emplace(*target.ca_file, https::Authorities::from_file(*target.ca_file));
    trust.authorities = ca_files.at(*target.ca_file).or_throw();
  } else {
    trust.pin = known.find(target.redfish->endpoint);
    if (!trust.pin) https::Authorities::system();  // loaded now, as a worker can open no file
  }
  return trust;
}

bool has_readers_key(const targets::Target& target) {
  return writing_account(target).ipmi_key_file == target.account.ipmi_key_file;
}

// On a bastion the reader's file is never opened: the reader could then keep this program from starting.
Result<secret::BmcKey> bmc_key_for(const targets::Target& target, Mode mode, secret::Passwords& passwords) {
  if (!target.ipmi || (mode == Mode::system && !target.ipmi_writes)) return secret::BmcKey{};
  if (mode == Mode::system && target.account.ipmi_key_file && has_readers_key(target)) {
    return error(ErrorKind::config, "its ipmi_key_file is the reader's")
        .advise("name a copy that rh-act owns with ipmi_key_file under `control:`");
  }
  return passwords.bmc_key_of(writing_account(target));
}

}  // namespace

Accounts::Accounts(const service::Service& service, secret::Vault& vault)
    : fleet_(service.fleet), mode_(service.mode) {
  const auto known = targets::KnownBmcs::load(service.known_bmcs_path());
  CaFiles ca_files;
  secret::Passwords passwords(vault, mode_);
  std::set<std::string> reported;
  const auto warn_once = [&](const std::optional<Error>& warning) {
    if (warning && reported.insert(warning->message()).second) report("WARN  " + warning->message());
  };
  for (const targets::Target& target : fleet_.all()) {
    if (!target.control && mode_ == Mode::system) continue;
    const targets::Account& account = writing_account(target);
    const Result<secret::Password> password = passwords.of(account);
    const Result<secret::BmcKey> bmc_key = bmc_key_for(target, mode_, passwords);
    const auto& access = access_
                             .emplace(&target, attempt([&] {
                               return Access{account.username, password.or_throw().secret,
                                             trust_for(target, known, ca_files), bmc_key};
                             }))
                             .first->second;
    if (target.control && password) warn_once(password->warning);
    if (!has_readers_key(target) && bmc_key) warn_once(bmc_key->warning);
    if (mode_ != Mode::system) continue;
    if (!access) report(fmt::format("WARN  {} takes no writes: {}", target.name, access.error().message()));
    if (!bmc_key)
      report(fmt::format("WARN  {} takes no writes over IPMI: {}", target.name, bmc_key.error().message()));
  }
}

void Accounts::note(const targets::Target& target, const plan::Plan& plan, Login login) {
  Tries& tries = tries_[key_of_tries(target, plan.choices.via)];
  if (login == Login::unknown || (login == Login::server_error && tries.has_worked)) return;
  if (login == Login::worked) {
    tries.has_worked = true;
    tries.doubts.clear();
  } else if (login == Login::rejected || (login == Login::session_denied && !tries.has_worked)) {
    tries.rejected = true;
  } else {
    Doubt& doubt = tries.doubts[plan::class_of(plan.operation.action)];
    doubt = {doubt.tries + 1, uptime()};
  }
}

void Accounts::check_may_try(const targets::Target& target, const plan::Plan& plan) const {
  const auto known = tries_.find(key_of_tries(target, plan.choices.via));
  if (known == tries_.end()) return;
  const Tries& tries = known->second;
  if (tries.rejected) {
    fail(error(ErrorKind::auth, "{} rejected its control password{} before, so it is not tried again",
               target.name, plan.choices.via == Protocol::ipmi ? " or BMC key (Kg)" : "")
             .advise("correct it, and restart rackhands"));
  }
  const auto doubt = tries.doubts.find(plan::class_of(plan.operation.action));
  if (doubt != tries.doubts.end() && doubt->second.tries >= kMostDoubtfulTries &&
      uptime() < doubt->second.last + kRestAfterDoubt) {
    fail(error(ErrorKind::auth,
               "the last {} tries with the control password of {} have failed, so it rests for {}",
               doubt->second.tries, target.name, format_duration(kRestAfterDoubt))
             .advise("if it is right, `rackhands doctor --control {}` ends the rest", target.name));
  }
}

Job Accounts::job_for(const plansig::SignedPlan& signed_plan) const {
  const targets::Target& target = *fleet_.find(signed_plan.plan.operation.target).or_throw();
  if (signed_plan.target_digest != plansig::digest_of(target)) {
    fail(error(ErrorKind::config, "rh-gate and rh-act have read different settings for {}", target.name)
             .advise("restart both"));
  }
  const plan::CheckedPlan checked = plan::check(signed_plan.plan, target, mode_).or_throw();
  check_may_try(target, *checked);
  const Access& access = access_.at(&target).or_throw();
  Job job{target, checked, access.username, access.password, access.trust};
  if (mode_ == Mode::local && !job.trust.pin && !target.ca_file && !target.insecure)
    job.trust.pin = signed_plan.pin;
  if (checked->choices.via == Protocol::ipmi) job.bmc_key = access.bmc_key.or_throw();
  return job;
}

}  // namespace rh::act
