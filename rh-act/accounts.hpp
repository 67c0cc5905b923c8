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

  // Fails unless the actor's own configuration allows the order.
  [[nodiscard]] Job job_for(const plansig::Order& order) const;
  // A second try could lock the account, and with it the people who would fix this.
  void never_try_again(const targets::Target& target, Protocol via) { rejected_.emplace(&target, via); }

 private:
  struct Access {
    std::string username;
    secret::Secret password;
    https::Trust trust;
  };

  const targets::Fleet& fleet_;
  Mode mode_;
  std::map<const targets::Target*, Result<Access>> access_;
  std::set<std::pair<const targets::Target*, Protocol>> rejected_;
};

}  // namespace rh::act
