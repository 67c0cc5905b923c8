// One target in a running reader: its password, its drivers, and the choice between them.
#pragma once

#include <mutex>

#include "rh-read/driver.hpp"
#include "rh-read/redfish/driver.hpp"

namespace rh::reader {

struct Attempt {
  Protocol via = Protocol::redfish;
  std::string fallback_reason;  // why it was not Redfish, when that was tried
  std::optional<Error> error;
};

class TargetReader {
 public:
  using Work = std::function<void(Driver&, const Call&)>;

  TargetReader(const targets::Target& target, Result<secret::Password> password,
               Result<secret::BmcKey> bmc_key, redfish::Bmcs& bmcs)
      : target_(target), password_(std::move(password)), bmc_key_(std::move(bmc_key)), bmcs_(bmcs) {}

  [[nodiscard]] const targets::Target& target() const { return target_; }
  [[nodiscard]] std::vector<Error> warnings() const;
  [[nodiscard]] std::vector<Error> secret_warnings() const;  // those of them that the gate cannot know
  // Over Redfish, and then over IPMI if the first failure allows it; or only over `forced`. It throws
  // nothing.
  Attempt run(std::optional<Protocol> forced, const Call& call, const Work& work);

  // For a write over IPMI: adds the updates that Redfish shows, unless that was `tried` since the time given
  // and did not answer at all.
  void add_redfish_updates(plan::Updates& updates, const Call& call, Duration since, bool tried);

  // For work that is no read. Each fails when the password could not be loaded.
  [[nodiscard]] secret::Secret password() const { return password_.or_throw().secret; }
  redfish::Client& redfish_client();

  [[nodiscard]] bool in_use();
  void tidy();
  void close();  // when no call is under way

 private:
  Driver& driver(Protocol protocol);
  std::optional<Error> run_over(Protocol protocol, const Call& call, const Work& work);

  const targets::Target& target_;
  Result<secret::Password> password_;
  Result<secret::BmcKey> bmc_key_;  // an error here stops only IPMI
  redfish::Bmcs& bmcs_;
  std::mutex mutex_;
  std::array<std::unique_ptr<Driver>, 2> drivers_;  // by protocol
};

}  // namespace rh::reader
