#include "common/rmcp/keys.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <memory>

#include "common/base/result.hpp"

namespace rh::rmcp {
namespace {

constexpr std::size_t kKeyConstantBytes = 20;  // whatever the hash

View view_of(std::string_view text) {
  return {reinterpret_cast<const Byte*>(text.data()), text.size()};
}

Bytes hmac(const Suite& suite, View key, View bytes) {
  Bytes code(EVP_MAX_MD_SIZE);
  std::size_t size = 0;
  if (EVP_Q_mac(nullptr, "HMAC", nullptr, suite.hash, nullptr, key.data(), key.size(), bytes.data(),
                bytes.size(), code.data(), code.size(), &size) == nullptr) {
    fail(ErrorKind::internal, "OpenSSL offers no HMAC-{}", suite.hash);
  }
  code.resize(size);
  return code;
}

Bytes aes(View key, View iv, View blocks, bool encrypt) {
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context(EVP_CIPHER_CTX_new(),
                                                                                EVP_CIPHER_CTX_free);
  Bytes out(blocks.size());
  int size = 0;
  if (!context ||
      EVP_CipherInit_ex(context.get(), EVP_aes_128_cbc(), nullptr, key.data(), iv.data(), encrypt) != 1 ||
      EVP_CIPHER_CTX_set_padding(context.get(), 0) != 1 ||
      EVP_CipherUpdate(context.get(), out.data(), &size, blocks.data(), static_cast<int>(blocks.size())) !=
          1) {
    fail(ErrorKind::internal, "OpenSSL offers no AES-128-CBC");
  }
  return out;
}

}  // namespace

Keys Keys::derive(const Exchange& exchange, std::string_view password, std::string_view bmc_key) {
  // HMAC pads its key with zeros, as IPMI does, so the password is used where it lies.
  if (password.empty()) password = {"\0", 1};
  if (bmc_key.find_first_not_of('\0') == std::string_view::npos) bmc_key = password;
  const View secret = view_of(password);
  const auto& [suite, our_id, bmc_id, our_random, bmc_random, bmc_guid, identity] = exchange;
  const Bytes session_key = hmac(suite, view_of(bmc_key), join({our_random, bmc_random, identity}));
  return {.suite = suite,
          .our_id = our_id,
          .bmc_id = bmc_id,
          .rakp2 = hmac(suite, secret, join({our_id, bmc_id, our_random, bmc_random, bmc_guid, identity})),
          .rakp3 = hmac(suite, secret, join({bmc_random, our_id, identity})),
          .rakp4 = slice(hmac(suite, session_key, join({our_random, bmc_id, bmc_guid})), 0, suite.mac_bytes),
          .integrity = hmac(suite, session_key, Bytes(kKeyConstantBytes, 1)),
          .cipher = hmac(suite, session_key, Bytes(kKeyConstantBytes, 2))};
}

Bytes Keys::mac(View bytes) const {
  return slice(hmac(suite, integrity, bytes), 0, suite.mac_bytes);
}

Bytes Keys::encrypt(View iv, View blocks) const {
  return aes(cipher, iv, blocks, true);
}

Bytes Keys::decrypt(View iv, View blocks) const {
  return aes(cipher, iv, blocks, false);
}

Bytes random_bytes(std::size_t count) {
  Bytes bytes(count);
  if (RAND_bytes(bytes.data(), static_cast<int>(count)) != 1)
    fail(ErrorKind::internal, "OpenSSL has no random numbers");
  return bytes;
}

bool same_proof(View a, View b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace rh::rmcp
