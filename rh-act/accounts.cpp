#include "rh-act/accounts.hpp"

#include "common/targets/known_bmcs.hpp"

namespace rh::act {

Accounts::Accounts(const service::Service& service, secret::Vault& vault)
    : fleet_(service.fleet), mode_(service.mode) {
  const auto known = targets::KnownBmcs::load(service.known_bmcs_path());
  std::map<std::string, Result<https::Authorities>> ca_files;
  const auto trust_for = [&](const targets::Target& target) {
    https::Trust trust{.pin = target.tls_fingerprint, .anything = target.insecure};
    if (trust.pin || !target.redfish || target.unverified()) return trust;
    if (target.ca_file) {
      if (!ca_files.contains(*target.ca_file))
        ca_files.emplace(*target.ca_file, https::Authorities::from_file(*target.ca_file));
      trust.authorities = ca_files.at(*target.ca_file).value();
    } else {
      trust.pin = known.find(target.redfish->endpoint);
      if (!trust.pin) https::Authorities::system();  // loaded now, as a worker can open no file
    }
    return trust;
  };
  std::set<std::string> reported;
  for (const targets::Target& target : fleet_.all()) {
    if (!target.control && mode_ == Mode::system) continue;
    const targets::Account& account = target.control ? *target.control : target.account;
    const Result<secret::Password> password = vault.password_of(account, mode_);
    const auto& access = access_
                             .emplace(&target, attempt([&] {
                               return Access{account.username, password->secret, trust_for(target)};
                             }))
                             .first->second;
    const std::string warning = password ? password->warning.value_or("") : "";
    if (target.control && !warning.empty() && reported.insert(warning).second) report("WARN  " + warning);
    if (mode_ == Mode::system && !access)
      report(fmt::format("WARN  {} takes no writes: {}", target.name, access.error().message));
  }
}

Job Accounts::job_for(const plansig::Order& order) const {
  const targets::Target& target = *fleet_.find(order.plan.operation.target).value();
  if (order.target_digest != plansig::digest_of(target)) {
    fail(ErrorKind::config, "rh-gate and rh-act have read different settings for {}; restart both",
         target.name);
  }
  plan::check(order.plan, target, mode_).value();
  if (rejected_.contains({&target, order.plan.route.via})) {
    fail(ErrorKind::auth,
         "{} rejected its control password before, so it is not tried again; correct it, and restart "
         "rackhands",
         target.name);
  }
  const Access& access = access_.at(&target).value();
  Job job{target, order.plan, access.username, access.password, access.trust};
  if (mode_ == Mode::local && !job.trust.pin && !target.ca_file && !target.insecure)
    job.trust.pin = order.pin;
  return job;
}

}  // namespace rh::act
