#include "common/passwords/passwords.hpp"

#include <cstring>

namespace rh::secret {

Result<Password> Passwords::take_variable(const std::string& name) {
  char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') {
    return error(ErrorKind::config, "the variable {} is not set", name).advise("export it with the password");
  }
  const Secret secret = vault_.copy(value);
  explicit_bzero(value, secret.reveal().size());
  return Password{secret, std::nullopt};
}

Result<Password> Passwords::of(const targets::Account& account) {
  using targets::PasswordFrom;
  if (account.username.empty()) return Password{};
  if (account.from == PasswordFrom::text) return Password{vault_.copy(account.source), std::nullopt};
  if (account.from == PasswordFrom::nowhere) {
    return error(ErrorKind::config, "{}: the user {} has no password", account.where, account.username)
        .advise("add password_env or password_file");
  }
  auto known = loaded_.find({account.from, account.source});
  if (known == loaded_.end()) {
    known = loaded_
                .emplace(std::pair(account.from, account.source),
                         account.from == PasswordFrom::file ? vault_.read_file(account.source, mode_)
                                                            : take_variable(account.source))
                .first;
  }
  if (known->second) return known->second;
  return known->second.error().within(account.where);
}

}  // namespace rh::secret
