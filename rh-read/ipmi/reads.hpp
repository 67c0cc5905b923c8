// Each read over IPMI.
#pragma once

#include "rh-read/ipmi/catalogue.hpp"

namespace rh::reader::ipmi {

using readings::Query;

// One BMC, while it is this read's turn.
struct Bmc {
  const targets::Target& target;
  Catalogue& catalogue;
  std::function<Client(rmcp::Privilege wanted)> log_in;
};

// One for each read whose kSource names IPMI, defined in any file of this folder.
#define RH_OVER_IPMI(Data) readings::Data read(Bmc& bmc, const Query<readings::Data>& query);
RH_FOR_EACH_READ(RH_OVER_IPMI)

}  // namespace rh::reader::ipmi
