// The cryptography of RMCP+, for cipher suites 17 (SHA-256) and 3 (SHA-1). Both encrypt with AES-128-CBC.
#pragma once

#include <string_view>

#include "common/rmcp/bytes.hpp"

namespace rh::rmcp {

inline constexpr std::size_t kBlockBytes = 16;

struct Suite {
  int id;
  Byte authentication, integrity, cipher;  // as Open Session names them
  const char* hash;
  std::size_t mac_bytes;
};
inline constexpr Suite kSuite17{17, 3, 4, 1, "SHA256", 16};
inline constexpr Suite kSuite3{3, 1, 1, 1, "SHA1", 12};

// What the two sides have told each other by RAKP 2, as it was on the wire.
struct Exchange {
  Suite suite;
  Bytes our_id, bmc_id;
  Bytes our_random, bmc_random, bmc_guid;
  Bytes identity;  // the role, the name's length and the name
};

struct Keys {
  Suite suite;
  Bytes our_id, bmc_id;
  Bytes rakp2, rakp3, rakp4;  // the proofs in those messages
  Bytes integrity, cipher;    // K1 and K2

  // `bmc_key` is Kg. Where it is empty or all zeros, the password takes its place.
  static Keys derive(const Exchange& exchange, std::string_view password, std::string_view bmc_key = {});
  [[nodiscard]] Bytes mac(View bytes) const;
  // Whole blocks, with no padding.
  [[nodiscard]] Bytes encrypt(View iv, View blocks) const;
  [[nodiscard]] Bytes decrypt(View iv, View blocks) const;
};

Bytes random_bytes(std::size_t count);
bool same_proof(View a, View b);  // in constant time

}  // namespace rh::rmcp
