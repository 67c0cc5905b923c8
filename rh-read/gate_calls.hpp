// What the gate asks for a write. These reads go before all others, and are shared with nobody.
#pragma once

#include "common/server/server.hpp"
#include "rh-read/redfish/transport/connection_pool.hpp"
#include "rh-read/target_reader.hpp"

namespace rh::reader {

class GateCalls {
 public:
  GateCalls(const service::Service& service, Certificates& certificates, redfish::Bmcs& bmcs);

  // Anyone who may read can ask these two, but only the gate goes first.
  plan::Prepared prepare(const wire::Call& caller, TargetReader& reader, const plan::StepRequest& request);
  plan::ReadBack read_back(const wire::Call& caller, TargetReader& reader, const plan::StepRequest& request);
  // Leaves the target's BMC to a write, until the gate hangs up.
  void make_way(wire::Call& caller, const targets::Target& target);

 private:
  using Way = redfish::ConnectionPool::Way;

  [[nodiscard]] bool is_gate(const wire::Call& caller) const;
  [[nodiscard]] Call call_for(const wire::Call& caller, const targets::Target& target) const;
  std::optional<Way> way_for(const Call& call, const targets::Target& target, Way::For purpose);

  Mode mode_;
  std::string gate_socket_;
  std::optional<uid_t> packaged_gate_;
  Certificates& certificates_;
  redfish::Bmcs& bmcs_;
};

}  // namespace rh::reader
