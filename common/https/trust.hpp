// Which certificate a BMC may show.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/address.hpp"
#include "common/base/result.hpp"

struct x509_st;
struct x509_store_st;

namespace rh::https {

using Chain = std::vector<std::shared_ptr<x509_st>>;  // the peer's own certificate first

Fingerprint fingerprint_of(const Chain& chain);

class Authorities {
 public:
  static Result<Authorities> from_file(const std::string& path);
  // Loaded at the first call, which takes tens of milliseconds.
  static const Authorities& system();
  // Why the chain is not good for `host`, or nothing when it is.
  [[nodiscard]] std::optional<std::string> objection(const Chain& chain, const std::string& host) const;

 private:
  Authorities();
  std::shared_ptr<x509_store_st> store_;
};

// The first member that is set decides. With none set, the system's CAs do, and then `first_use`.
struct Trust {
  std::optional<Fingerprint> pin;
  std::optional<Authorities> authorities;
  bool anything = false;
  // Gets the fingerprint of a certificate that nothing vouches for, and returns the pin that now holds.
  std::function<Result<Fingerprint>(const Fingerprint&)> first_use;

  [[nodiscard]] Status check(const Chain& chain, const Endpoint& bmc) const;
};

}  // namespace rh::https
