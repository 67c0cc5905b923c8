#include "common/passwords/passwords.hpp"

#include <cstring>

namespace rh::secret {
namespace {

constexpr std::size_t kLongestBmcKey = 20;

}  // namespace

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

Result<BmcKey> Passwords::read_bmc_key(const std::string& path) {
  const Result<Password> file = vault_.read_file(path, mode_);
  if (!file) return file.error();
  BmcKey key{.warning = file->warning};
  std::string_view digits = text::trim(file->secret.reveal());
  if (digits.starts_with("0x") || digits.starts_with("0X")) digits.remove_prefix(2);
  for (const std::optional<Secret>& form : {std::optional(file->secret), vault_.from_hex(digits)}) {
    if (form && form->reveal().size() <= kLongestBmcKey) key.candidates.push_back(*form);
  }
  if (!key.candidates.empty()) return key;
  return error(ErrorKind::config, "the BMC key (Kg) in {} is too long", path)
      .advise("write at most {0} bytes of text, or {0} pairs of hex digits", kLongestBmcKey);
}

Result<BmcKey> Passwords::bmc_key_of(const targets::Account& account) {
  if (!account.ipmi_key_file) return BmcKey{};
  const std::string& path = *account.ipmi_key_file;
  if (!bmc_keys_.contains(path)) bmc_keys_.emplace(path, read_bmc_key(path));
  const Result<BmcKey>& key = bmc_keys_.at(path);
  if (key) return key;
  return key.error().within("ipmi_key_file");
}

}  // namespace rh::secret
