// Which certificate each target may show. Any thread may use it.
#pragma once

#include <map>
#include <mutex>

#include "common/https/trust.hpp"
#include "common/pins/known_bmcs.hpp"
#include "rh-read/driver.hpp"

namespace rh::reader {

class Certificates {
 public:
  // Reads the pins and every ca_file, so it comes before confinement.
  Certificates(const targets::Fleet& fleet, Mode mode, std::string pins_path);

  // Fails when the target's ca_file could not be loaded.
  https::Trust trust_for(const targets::Target& target, const Call& call);
  // The pin in known_bmcs, if it is what decides for this target.
  std::optional<Fingerprint> known_pin(const targets::Target& target);

 private:
  Result<Fingerprint> remember(const Endpoint& bmc, const Fingerprint& shown, const Call& call);

  Mode mode_;
  std::string pins_path_;
  std::map<std::string, Result<https::Authorities>> authorities_;
  std::mutex mutex_;
  targets::KnownBmcs pins_;
};

}  // namespace rh::reader
