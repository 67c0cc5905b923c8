// The gate's two ways out: asking the reader to prepare, and handing the actor a signed plan.
#pragma once

#include "common/plan/receipt.hpp"
#include "common/plansig/plansig.hpp"
#include "common/wire/sockets.hpp"
#include "rh-gate/ticket.hpp"

namespace rh::gate {

struct Backend {
  wire::DaemonClient reader;
  wire::DaemonClient actor;
  plansig::Key key;
  Mode mode;

  // Fresh, and within the grammar. Fails otherwise.
  [[nodiscard]] plan::Prepared prepare(const Ticket& ticket, Deadline deadline) const;
  [[nodiscard]] plan::Receipt dispatch(const Ticket& ticket) const;
};

}  // namespace rh::gate
