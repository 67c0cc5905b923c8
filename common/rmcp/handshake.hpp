// Open Session and RAKP 1 to 4.
#pragma once

#include "common/rmcp/keys.hpp"
#include "common/rmcp/link.hpp"

namespace rh::rmcp {

enum class Privilege : Byte { none, callback, user, oper, administrator, oem };
constexpr auto names_of(Privilege /*tag*/) {
  return name_list("None", "Callback", "User", "Operator", "Administrator", "OEM");
}

struct Login {
  std::string_view user;
  std::string_view password;
  Privilege wanted = Privilege::user;
  Privilege least = wanted;                // will do if `wanted` is refused
  std::vector<std::string_view> bmc_keys;  // what Kg may be, if the BMC has one; all are tried in one login
};

struct Admitted {
  Keys keys;
  Privilege ceiling;           // the session starts at User, and may be raised to this
  std::optional<Error> doubt;  // why that is less than was wanted, unless the account was refused it
};

// `auth` means an unknown user, a wrong password or a wrong BMC key; each is tried once.
Result<Admitted> shake_hands(Link& link, const Login& login, const Deadline& deadline);

}  // namespace rh::rmcp
