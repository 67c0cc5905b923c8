#include "common/plansig/plansig.hpp"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "common/base/crypto.hpp"
#include "common/targets/places.hpp"
#include "common/users/permissions.hpp"

namespace rh::plansig {

bool equal_in_constant_time(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string digest_of(const targets::Target& target) {
  return sha256_hex(target.write_settings());
}

// Connecting, logging in, writing and logging out get one timeout each.
Duration worker_lifetime(const targets::Target& target) {
  return 4 * target.timeout + std::chrono::seconds(5);
}

Key::Key(secret::Secret secret) : secret_(secret) {
  if (secret.reveal().size() < kShortestKey) {
    fail(error(ErrorKind::config, "the plan key is shorter than {} characters", kShortestKey)
             .advise("make one with `openssl rand -hex 32`"));
  }
  std::ignore = mac("");  // OpenSSL reads its configuration now, while files can still be opened
}

Key Key::from_file(secret::Vault& vault, const std::string& path) {
  // systemd hands over a private copy, which says nothing of who can read the original.
  if (environment("CREDENTIALS_DIRECTORY") && file_exists(places::kSystemPlanKey)) {
    check_private(places::kSystemPlanKey, 0).or_throw();
    check_not_writable_by_others(places::kSystemPlanKey, 0).or_throw();
  }
  return Key(vault.read_file(path, Mode::system).or_throw().secret);
}

Key Key::make_and_send(secret::Vault& vault, Fd to_actor) {
  const Key key(vault.random(kShortestKey));
  std::ignore =
      write_all(to_actor.get(), key.secret_.reveal());  // a gate that only lists targets has no actor
  return key;
}

Key Key::receive(secret::Vault& vault, Fd from_gate) {
  return Key(vault.read(from_gate).or_throw());
}

std::string Key::mac(std::string_view bytes) const {
  std::string out(SHA256_DIGEST_LENGTH, '\0');
  const std::string_view key = secret_.reveal();
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
           reinterpret_cast<unsigned char*>(out.data()), nullptr) == nullptr) {
    fail(ErrorKind::internal, "OpenSSL could not compute an HMAC");
  }
  return out;
}

std::string Key::sign(const plan::CheckedPlan& plan, const targets::Target& target,
                      const std::optional<Fingerprint>& pin, std::string_view challenge) const {
  const std::int64_t expires = (now() + kLifetime).time_since_epoch().count();
  const std::string body =
      json::encode(SignedPlan{text::hex(challenge), expires, digest_of(target), pin, *plan}).dump();
  return mac(body) + body;
}

Result<SignedPlan> Key::verify(std::string_view message, std::string_view challenge) const {
  const std::string_view signature = message.substr(0, SHA256_DIGEST_LENGTH);
  const std::string_view body = message.substr(signature.size());
  if (!equal_in_constant_time(signature, mac(body))) {
    return error(ErrorKind::refused, "the plan's signature is wrong")
        .advise("give rh-gate and rh-act the same plan key");
  }
  Result<SignedPlan> plan = json::parse_as<SignedPlan>(body);
  if (plan && plan->challenge != text::hex(challenge))
    return error(ErrorKind::refused, "the plan was signed for another challenge, so it is a replay");
  if (plan && now().time_since_epoch().count() > plan->expires)
    return error(ErrorKind::refused, "the signed plan has expired")
        .advise(Remedy::by_caller, "plan it again");
  return plan;
}

}  // namespace rh::plansig
