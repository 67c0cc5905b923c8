#include "rh-read/certificates.hpp"

namespace rh::reader {

Certificates::Certificates(const targets::Fleet& fleet, Mode mode, std::string pins_path)
    : mode_(mode), pins_path_(std::move(pins_path)), pins_(targets::KnownBmcs::load(pins_path_)) {
  for (const targets::Target& target : fleet.all()) {
    if (target.ca_file && !authorities_.contains(*target.ca_file))
      authorities_.emplace(*target.ca_file, https::Authorities::from_file(*target.ca_file));
  }
}

std::optional<Fingerprint> Certificates::known_pin(const targets::Target& target) {
  if (!target.redfish || target.tls_fingerprint || target.ca_file || target.unverified()) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  return pins_.find(target.redfish->endpoint);
}

https::Trust Certificates::trust_for(const targets::Target& target, const Call& call) {
  if (target.unverified()) return {.anything = true};
  if (target.tls_fingerprint) return {.pin = target.tls_fingerprint};
  if (target.ca_file) return {.authorities = authorities_.at(*target.ca_file).or_throw()};
  https::Trust trust{.pin = known_pin(target)};
  if (mode_ == Mode::local) {
    trust.first_use = [this, &target, &call](const Fingerprint& shown) {
      return remember(target.redfish.value().endpoint, shown, call);
    };
  }
  return trust;
}

Result<Fingerprint> Certificates::remember(const Endpoint& bmc, const Fingerprint& shown, const Call& call) {
  std::unique_lock lock(mutex_);
  if (const auto earlier = pins_.find(bmc)) return *earlier;
  Result<Fingerprint> pin = pins_.remember(bmc, shown);
  lock.unlock();
  if (pin && *pin == shown) {
    call.notice(fmt::format("first use: the certificate of {} ({}) is now remembered in {}", bmc.text(),
                            shown.text(), pins_path_));
  }
  return pin;
}

}  // namespace rh::reader
