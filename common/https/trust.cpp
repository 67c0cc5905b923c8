#include "common/https/trust.hpp"

#include <openssl/err.h>
#include <openssl/x509_vfy.h>
#include <openssl/x509v3.h>

#include <array>
#include <filesystem>

namespace rh::https {
namespace {

Status compare(const Fingerprint& shown, const Fingerprint& pin, const Endpoint& bmc) {
  if (shown == pin) return kOk;
  return error(ErrorKind::certificate, "the certificate of {} has changed: it is {}, but the pin is {}",
               bmc.text(), shown.text(), pin.text())
      .advise("if it was replaced on purpose, update tls_fingerprint or run `rackhands pin NAME --replace`");
}

}  // namespace

Fingerprint fingerprint_of(const Chain& chain) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  X509_digest(chain.at(0).get(), EVP_sha256(), digest.data(), &size);
  return Fingerprint::parse(text::hex({reinterpret_cast<const char*>(digest.data()), size})).value();
}

Authorities::Authorities() : store_(X509_STORE_new(), X509_STORE_free) {}

Result<Authorities> Authorities::from_file(const std::string& path) {
  Authorities authorities;
  std::error_code unreadable;
  // OpenSSL would wait for ever on a pipe.
  if (std::filesystem::is_regular_file(path, unreadable) &&
      X509_STORE_load_file(authorities.store_.get(), path.c_str()) == 1)
    return authorities;
  ERR_clear_error();
  return error(ErrorKind::config, "cannot load the ca_file {}", path)
      .advise("it must be a readable file of PEM certificates");
}

const Authorities& Authorities::system() {
  static const Authorities loaded = [] {
    Authorities authorities;
    X509_STORE_set_default_paths(authorities.store_.get());
    return authorities;
  }();
  return loaded;
}

std::optional<std::string> Authorities::objection(const Chain& chain, const std::string& host) const {
  const auto free_stack = [](STACK_OF(X509) * stack) { sk_X509_free(stack); };
  const std::unique_ptr<STACK_OF(X509), decltype(free_stack)> offered(sk_X509_new_null());
  for (const auto& certificate : chain) sk_X509_push(offered.get(), certificate.get());
  const std::unique_ptr<X509_STORE_CTX, decltype(&X509_STORE_CTX_free)> check(X509_STORE_CTX_new(),
                                                                              X509_STORE_CTX_free);
  if (X509_STORE_CTX_init(check.get(), store_.get(), chain.at(0).get(), offered.get()) != 1 ||
      X509_STORE_CTX_set_default(check.get(), "ssl_server") != 1) {
    return "it could not be checked";
  }
  X509_VERIFY_PARAM* rules = X509_STORE_CTX_get0_param(check.get());
  const bool named = X509_VERIFY_PARAM_set1_ip_asc(rules, host.substr(0, host.find('%')).c_str()) == 1 ||
                     X509_VERIFY_PARAM_set1_host(rules, host.c_str(), host.size()) == 1;
  const bool good = named && X509_verify_cert(check.get()) == 1;
  ERR_clear_error();
  if (good) return std::nullopt;
  return X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get()));
}

Status Trust::check(const Chain& chain, const Endpoint& bmc) const {
  const Fingerprint shown = fingerprint_of(chain);
  if (pin) return compare(shown, *pin, bmc);
  if (!authorities && anything) return kOk;
  const auto objection = (authorities ? *authorities : Authorities::system()).objection(chain, bmc.host);
  if (!objection) return kOk;
  if (!authorities && first_use) {
    const Result<Fingerprint> remembered = first_use(shown);
    return remembered ? compare(shown, *remembered, bmc) : remembered.error();
  }
  return error(ErrorKind::certificate, "the certificate of {} is not trusted ({})", bmc.text(), *objection)
      .advise(
          "if {} is the BMC's own, pin it with tls_fingerprint or in known_bmcs, or name its CA with ca_file",
          shown.text());
}

}  // namespace rh::https
