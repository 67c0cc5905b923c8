// The calls of rh-gate. Every text that comes back is printable.
#pragma once

#include <string>

#include "common/calls/gate_calls.hpp"
#include "common/client/ask.hpp"

namespace rh::client {

// The gate bounds its own work. This only ends the wait for one that hangs.
inline constexpr Duration kGateWait = std::chrono::minutes(15);

BOOST_DEFINE_ENUM_CLASS(FrontEnd, cli, mcp)

using calls::GateCall;
using calls::PlanStatus;
using calls::PlanView;

class Gate {
 public:
  Gate(const wire::DaemonClient& daemon, FrontEnd front_end, ClassSet allow)
      : daemon_(daemon), front_end_(front_end), allow_(std::move(allow)) {}

  // Any call but `confirm`.
  template <typename Answer = PlanView>
  [[nodiscard]] Result<Answer> ask(const calls::GateRequest& request, Deadline deadline) const {
    return client::ask<Answer>(daemon_, from_us(request), deadline);
  }
  // The one call that can write; `shown` is the plan that the token stands for. An error proves that this
  // call sent nothing. When the gate's answer is lost, the view is `done` and its delivery `unknown`.
  [[nodiscard]] Result<PlanView> confirm(const plan::Operation& operation, const std::string& token,
                                         PlanView shown, Deadline deadline) const;

 private:
  [[nodiscard]] calls::GateRequest from_us(calls::GateRequest request) const;

  const wire::DaemonClient& daemon_;
  FrontEnd front_end_;
  ClassSet allow_;
};

}  // namespace rh::client
