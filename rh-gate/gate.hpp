// The gate's calls; docs/protocol.md has their fields.
#pragma once

#include <map>
#include <mutex>

#include "common/wire/server.hpp"
#include "rh-gate/execution.hpp"
#include "rh-gate/identity.hpp"
#include "rh-gate/tickets.hpp"

namespace rh::gate {

struct Rules {
  const targets::Fleet& fleet;
  policy::Policy policy;
  std::optional<Error> policy_error;  // why it grants nothing, when its file did not load
  Duration token_lifetime;
  json::Value files;  // as Service::files_in_force() gives them, with the policy's
};

class Gate {
 public:
  Gate(Rules rules, Backend backend, Books books)
      : rules_(std::move(rules)),
        backend_(std::move(backend)),
        books_(std::move(books)),
        identities_(rules_.policy, backend_.mode) {}

  json::Value handle(wire::Call& call);
  void record_start();
  // Records each plan that waits for approval, or has it and is unused, as refused.
  void drop_approvals();

 private:
  json::Value list_targets(wire::Call& call, const Asker& asker);
  json::Value files(wire::Call& call, const Asker& asker);
  json::Value plan(wire::Call& call, const Asker& asker);
  json::Value show(wire::Call& call, const Asker& asker);
  json::Value confirm(wire::Call& call, const Asker& asker);
  json::Value abandon(wire::Call& call, const Asker& asker);

  // In approvals.cpp.
  json::Value pending(wire::Call& call, const Asker& asker);
  json::Value review(wire::Call& call, const Asker& asker);
  json::Value approve(wire::Call& call, const Asker& asker);
  json::Value deny(wire::Call& call, const Asker& asker);
  [[nodiscard]] std::optional<std::string> bar_to_approval(const Ticket& ticket, const Asker& asker) const;
  Ticket& waiting_ticket(const wire::Call& call);
  Ticket& approvable_ticket(const wire::Call& call, const Asker& asker);

  [[nodiscard]] policy::Verdict authorise(const wire::Call& call, const Asker& asker,
                                          const Ticket& ticket) const;
  Ticket& ticket_for_token(const wire::Call& call, const Asker& asker);
  void spend_allowance(const wire::Call& call);
  void record(const json::Value& entry);
  [[noreturn]] void refuse(json::Value entry, const Error& cause);

  Rules rules_;
  Backend backend_;
  Books books_;
  Identities identities_;
  std::mutex mutex_;  // each mutex guards the member after it
  Tickets tickets_;
  std::mutex orphans_mutex_;
  bool orphans_closed_ = false;
  std::mutex allowance_mutex_;
  std::map<uid_t, Duration> allowance_used_until_;
};

// The caller's own words, made fit for a terminal and the log.
std::string own_words(const wire::Call& call, std::string_view key);

}  // namespace rh::gate
