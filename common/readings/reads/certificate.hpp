#pragma once

#include "common/readings/read.hpp"

namespace rh::readings {

// The one that the BMC shows, with no login.
struct Certificate {
  static constexpr std::string_view kName = "tls-fingerprint";
  static constexpr Source kSource = Source::no_driver;
  using Filters = NoFilters;

  std::string address, fingerprint;
  Text pinned, pinned_in;
};
RH_FIELDS(Certificate, address, fingerprint, pinned, pinned_in)

inline void add_metrics(Metrics& out, const Certificate& shown) {
  out.add("certificate_info", "The certificate that the BMC shows.", labels<&Certificate::fingerprint>(shown),
          1);
}

inline void declare(Declaration<Certificate>& read) {
  using C = Certificate;
  const auto pin = [](const C& shown) {
    if (!shown.pinned) return Cell{"none"};
    if (shown.pinned == shown.fingerprint) return Cell{"matches " + shown.pinned_in.value_or("")};
    return Cell{"DIFFERS from " + shown.pinned_in.value_or(""), Colour::red};
  };
  read.place = 130;
  read.rows<C>(std::identity(), {},
               {column<&C::address>("ADDRESS"), column<&C::fingerprint>("FINGERPRINT"),
                column<&C::pinned>("PIN", pin), column<&C::pinned_in>()});
}

}  // namespace rh::readings
