// The control accounts, and the certificates that each target may show. All of it comes from the actor's
// own configuration.
#pragma once

#include <map>

#include "common/plansig/plansig.hpp"
#include "common/service/service.hpp"
#include "rh-act/write.hpp"

namespace rh::act {

class Accounts {
 public:
  Accounts(const service::Service& service, secret::Vault& vault);

  // Fails unless the actor's own configuration allows the signed_plan.
  [[nodiscard]] Job job_for(const plansig::SignedPlan& signed_plan) const;
  // Further tries with a wrong password could lock the account, and with it the people who would fix this.
  void note(const targets::Target& target, const plan::Plan& plan, Login login);

 private:
  struct Access {
    std::string username;
    secret::Secret password;
    https::Trust trust;
    Result<secret::BmcKey> bmc_key;  // an error here stops only the writes over IPMI
  };

  struct Doubt {
    int tries = 0;
    Duration last{};
  };

  // Doubt is kept for each class of write, so that one which the BMC denies does not stop the others.
  struct Tries {
    bool rejected = false;
    bool has_worked = false;
    std::map<std::optional<WriteClass>, Doubt> doubts;
  };

  void check_may_try(const targets::Target& target, const plan::Plan& plan) const;

  const targets::Fleet& fleet_;
  Mode mode_;
  std::map<const targets::Target*, Result<Access>> access_;
  std::map<std::string, Tries> tries_;  // for each password at each BMC
};

}  // namespace rh::act
