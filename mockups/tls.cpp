#include "mockups/tls.hpp"

#include <openssl/err.h>
#include <openssl/rsa.h>
#include <openssl/ssl.h>

#include <array>

#include "common/base/result.hpp"

namespace rh::mock {
namespace {

constexpr long kDay = 86'400;

void check(long result, std::string_view what) {
  if (result > 0) return;
  const unsigned long code = ERR_peek_error();
  const char* reason = ERR_reason_error_string(code);
  fail(ErrorKind::tls, "cannot {}: {}", what, reason != nullptr ? reason : "check the file and its mode");
}

void use_self_signed(SSL_CTX* context, bool rsa) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      rsa ? EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{1024})
          : EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"),
      EVP_PKEY_free);
  const std::unique_ptr<X509, decltype(&X509_free)> owner(X509_new(), X509_free);
  X509* certificate = owner.get();
  check(key && owner ? 1 : 0, "make a key");
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -kDay);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 365 * kDay);
  X509_NAME* name = X509_get_subject_name(certificate);
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>("rh-mock"), -1,
                             -1, 0);
  X509_set_issuer_name(certificate, name);
  X509_set_pubkey(certificate, key.get());
  check(X509_sign(certificate, key.get(), EVP_sha256()), "sign the certificate");
  check(SSL_CTX_use_certificate(context, certificate), "use the certificate");
  check(SSL_CTX_use_PrivateKey(context, key.get()), "use the key");
}

std::shared_ptr<SSL_CTX> make_context(const Tls::Options& options) {
  std::shared_ptr<SSL_CTX> owner(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* context = owner.get();
  check(owner ? 1 : 0, "start TLS");
  SSL_CTX_set_security_level(context, 0);  // a weak certificate is for the client to refuse
  // A client that prefers P-384 would cost the mock ten times as much, and so slow a benchmark.
  check(SSL_CTX_set1_groups_list(context, "X25519:P-256"), "choose the key exchange");
  SSL_CTX_set_num_tickets(context, 1);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_read_ahead(context, 1);
  if (options.old) {
    SSL_CTX_set_min_proto_version(context, TLS1_VERSION);
    SSL_CTX_set_max_proto_version(context, TLS1_VERSION);
    check(SSL_CTX_set_cipher_list(context, "AES128-SHA"), "offer an old cipher");
  }
  if (options.certificate_file.empty()) {
    use_self_signed(context, options.old);
    return owner;
  }
  check(SSL_CTX_use_certificate_chain_file(context, options.certificate_file.c_str()),
        "load " + options.certificate_file);
  check(SSL_CTX_use_PrivateKey_file(context, options.key_file.c_str(), SSL_FILETYPE_PEM),
        "load " + options.key_file);
  return owner;
}

}  // namespace

Tls::Tls(const Options& options) : old_(options.old), context_(make_context(options)) {}

void Tls::renew() {
  const std::lock_guard lock(mutex_);
  context_ = make_context({.old = old_});
}

std::shared_ptr<SSL_CTX> Tls::context() const {
  const std::lock_guard lock(mutex_);
  return context_;
}

std::string Tls::fingerprint() const {
  std::array<unsigned char, 32> digest{};
  check(X509_digest(SSL_CTX_get0_certificate(context().get()), EVP_sha256(), digest.data(), nullptr), "hash");
  return text::hex(std::string(digest.begin(), digest.end()));
}

}  // namespace rh::mock
