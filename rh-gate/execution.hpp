// From a spent token to a recorded outcome.
#pragma once

#include "rh-gate/backend.hpp"
#include "rh-gate/in_flight.hpp"
#include "rh-gate/limits.hpp"
#include "rh-gate/machines.hpp"

namespace rh::gate {

struct Books {
  AuditLog log;
  Limits limits;
  History history;
  std::string state_dir;
};

// Fails only while nothing has been sent. It goes on when the caller hangs up.
plan::Receipt execute(Ticket ticket, const Backend& backend, const Books& books);

}  // namespace rh::gate
