// What the gate knows of one write, and the two forms in which it tells others: a record and a view.
#pragma once

#include <sys/types.h>

#include "common/audit/chain.hpp"
#include "common/plan/prepared.hpp"
#include "policy/decide.hpp"

namespace rh::gate {

struct Asker {
  policy::Caller caller;
  std::string user;
  std::string actor;  // the caller's own word
};

Asker the_gate();  // for the records that no caller causes

struct Ticket {
  Asker requester;
  plan::Operation operation;
  std::string reason;

  // Filled in as planning gets that far.
  const targets::Target* target = nullptr;
  std::vector<const policy::Grant*> grants;
  std::vector<std::string> notes;  // the policy's
  std::optional<plan::Prepared> prepared;

  std::string id;
  std::string token;
  std::vector<const policy::Grant*> awaiting;  // those whose approval is still missing
  Duration created{};                          // both on the uptime() clock
  Duration expires{};
  std::optional<std::string> ending;  // set once the token is spent: what became of it

  [[nodiscard]] plan::Plan plan() const { return {operation, prepared->route, prepared->etag}; }
  [[nodiscard]] bool is_open() const { return !ending && uptime() < expires; }
};

json::Value record_of(audit::Phase phase, const Asker& asker);
json::Value record_of(audit::Phase phase, const Asker& asker, const Ticket& ticket);

BOOST_DEFINE_ENUM_CLASS(Stage, planned, confirmation_required, approval_required, denied, done)

// Of a prepared ticket. It holds no token.
json::Value view_of(const Ticket& ticket, std::optional<Stage> stage = std::nullopt);

}  // namespace rh::gate
