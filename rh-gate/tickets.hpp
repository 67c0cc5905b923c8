// The plans that have a token. They live only here, so no restart revives one. The caller holds a lock.
#pragma once

#include <list>

#include "rh-gate/ticket.hpp"

namespace rh::gate {

inline constexpr std::chrono::minutes kTokenLifetime{2};
inline constexpr std::chrono::minutes kApprovalWait{15};

class Tickets {
 public:
  // Gives the ticket its token. Fails when its requester has too many open plans.
  void add(Ticket& ticket);
  [[nodiscard]] Ticket* with_id(std::string_view id);
  [[nodiscard]] Ticket* with_token(std::string_view token);
  [[nodiscard]] const std::list<Ticket>& all() const { return tickets_; }

 private:
  std::list<Ticket> tickets_;  // oldest first
};

// Why this caller cannot use the ticket's token for this operation, or nothing when they can.
std::optional<std::string> objection_to_token(const Ticket* ticket, uid_t caller,
                                              const plan::Operation& operation);

}  // namespace rh::gate
