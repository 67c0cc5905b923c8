// The signed form in which a plan goes from the gate to the actor, and nowhere else.
#pragma once

#include "common/plan/plan.hpp"
#include "common/secret/vault.hpp"

namespace rh::plansig {

inline constexpr std::size_t kChallengeBytes = 32;
inline constexpr std::size_t kShortestKey = 32;
inline constexpr std::chrono::seconds kLifetime{10};

struct SignedPlan {
  std::string challenge;     // in hex. The actor's, good for one connection, so no plan can be used twice
  std::int64_t expires = 0;  // in seconds since 1970
  std::string target_digest;
  std::optional<Fingerprint> pin;  // remembered on first use; it counts in local mode alone
  plan::Plan plan;
};
RH_FIELDS(SignedPlan, challenge, expires, target_digest, pin, plan)

bool equal_in_constant_time(std::string_view a, std::string_view b);
std::string digest_of(const targets::Target& target);

// The most that a worker may take, from its fork to its receipt.
Duration worker_lifetime(const targets::Target& target);

class Key {
 public:
  static Key from_file(secret::Vault& vault, const std::string& path);
  // Local mode: the gate makes a key, and the actor receives it.
  static Key make_and_send(secret::Vault& vault, Fd to_actor);
  static Key receive(secret::Vault& vault, Fd from_gate);

  [[nodiscard]] std::string sign(const plan::CheckedPlan& plan, const targets::Target& target,
                                 const std::optional<Fingerprint>& pin, std::string_view challenge) const;
  // Checks the HMAC before it parses a byte, and then the challenge and the expiry.
  [[nodiscard]] Result<SignedPlan> verify(std::string_view message, std::string_view challenge) const;

 private:
  explicit Key(secret::Secret secret);
  [[nodiscard]] std::string mac(std::string_view bytes) const;
  secret::Secret secret_;
};

}  // namespace rh::plansig
