// Takes the BMCs' passwords and keys into a Vault. The gate does not link this.
#pragma once

#include "common/secret/vault.hpp"
#include "common/targets/targets.hpp"

namespace rh::secret {

class Passwords {
 public:
  Passwords(Vault& vault, Mode mode) : vault_(vault), mode_(mode) {}
  // A variable is wiped from the environment. A password that is missing is an error for this account alone.
  Result<Password> of(const targets::Account& account);
  Result<BmcKey> bmc_key_of(const targets::Account& account);

 private:
  Result<Password> take_variable(const std::string& name);
  Result<BmcKey> read_bmc_key(const std::string& path);

  Vault& vault_;
  Mode mode_;
  std::map<std::pair<targets::PasswordFrom, std::string>, Result<Password>> loaded_;
  std::map<std::string, Result<BmcKey>> bmc_keys_;  // by path
};

}  // namespace rh::secret
