#include "rh-gate/execution.hpp"

#include <algorithm>

#include "rh-gate/flash_guard.hpp"

namespace rh::gate {
namespace {

using audit::Phase;
using plan::Delivery;
using Sight = plan::Updates::Sight;

constexpr int kPreconditionFailed = 412;
constexpr int kPreconditionRequired = 428;
constexpr std::size_t kEtagRetries = 2;

// Fails unless the machine is as the plan showed it.
plan::Prepared prepare_again(const Ticket& ticket, const Backend& backend) {
  const plan::Prepared& shown = *ticket.prepared;
  plan::Prepared fresh = backend.prepare(ticket, Deadline(std::chrono::hours(1)));
  if (fresh.state != shown.state) {
    fail(error(ErrorKind::refused, "{} has changed since the plan was shown (it was {}, and is {})",
               ticket.target->name, shown.state, fresh.state)
             .advise(Remedy::by_caller, "make a new plan"));
  }
  const bool tasks_went_hidden = shown.updates.sight == Sight::whole && fresh.updates.sight == Sight::hidden;
  if (fresh.route != shown.route || fresh.model != shown.model || fresh.pin != shown.pin ||
      tasks_went_hidden) {
    fail(error(ErrorKind::refused, "{} no longer answers as it did when the plan was shown",
               ticket.target->name)
             .advise(Remedy::by_caller, "make a new plan"));
  }
  return fresh;
}

// A PATCH that is refused for its ETag has changed nothing, so it alone may go out again.
std::optional<std::string> next_etag(const Ticket& ticket, const Backend& backend,
                                     const plan::Receipt& receipt, const std::vector<std::string>& tried) {
  const bool refused_for_etag =
      receipt.delivery == Delivery::rejected &&
      (receipt.status == kPreconditionFailed || receipt.status == kPreconditionRequired);
  if (!refused_for_etag || plan::show(ticket.plan()).method != "PATCH" || tried.size() > kEtagRetries)
    return std::nullopt;
  const std::string fresh = prepare_again(ticket, backend).etag;
  const std::string bare = text::replace_all(fresh.starts_with("W/") ? fresh.substr(2) : fresh, "\"", "");
  const std::string strong = bare.empty() ? "" : '"' + bare + '"';
  for (const std::string& form : {tried.size() == 1 ? fresh : strong, strong,
                                  std::string(receipt.status == kPreconditionRequired ? "*" : "")}) {
    if (std::find(tried.begin(), tried.end(), form) == tried.end()) return form;
  }
  return std::nullopt;
}

// Among all gates, it makes one step of checking the state folder, changing it and recording `dispatched`.
Fd take_dispatch_lock(const Books& books) {
  return lock_file(books.state_dir + "/limits.lock").or_throw();
}

plan::Receipt send_and_record(const Ticket& ticket, const Backend& backend, InFlight& flight) {
  plan::Receipt receipt = backend.dispatch(ticket);
  const Phase phase = receipt.delivery == Delivery::accepted
                          ? Phase::executed
                          : (receipt.delivery == Delivery::unknown ? Phase::unknown : Phase::failed);
  if (const Status recorded =
          flight.end(record_of(phase, ticket.requester, ticket).set("result", receipt.to_json()));
      !recorded) {
    report("WARN  " + recorded.error().message());
    receipt.message += "; this outcome could not be written to the audit log";
  }
  return receipt;
}

plan::Receipt retry_with_other_etags(Ticket ticket, const Backend& backend, InFlight& flight,
                                     plan::Receipt receipt) {
  std::vector<std::string> tried{ticket.prepared->etag};
  const Status retried = attempt([&] {
    while (const auto etag = next_etag(ticket, backend, receipt, tried)) {
      ticket.prepared->etag = tried.emplace_back(*etag);
      flight.begin(record_of(Phase::dispatched, ticket.requester, ticket));
      receipt = send_and_record(ticket, backend, flight);
    }
    return kOk;
  });
  if (!retried) receipt.message += "; " + retried.error().message();
  return receipt;
}

// It needs no approval and has no limit, so it must not be able to hold up a write.
plan::Receipt check_login(const Ticket& ticket, const Backend& backend, const Books& books) {
  InFlight flight(books.log, books.state_dir, ticket.target->name + " (login check)");
  prepare_again(ticket, backend);
  flight.begin(record_of(Phase::dispatched, ticket.requester, ticket));
  return send_and_record(ticket, backend, flight);
}

}  // namespace

plan::Receipt execute(Ticket ticket, const Backend& backend, const Books& books) {
  const plan::Action action = ticket.operation.action;
  const targets::Target target = machine_affected(*ticket.target, action);
  if (action == plan::Action::check_login) return check_login(ticket, backend, books);
  InFlight flight(books.log, books.state_dir, target.name);
  const std::vector<Fd> machine = lock_machine(books.state_dir, target);
  const plan::Prepared fresh = prepare_again(ticket, backend);
  ticket.prepared->etag = fresh.etag;

  Fd dispatching = take_dispatch_lock(books);
  refuse_during_update(ticket, fresh.updates, books.history);
  const std::optional<Time> earlier = books.history.last(target, action);
  books.limits.count_dispatch(ticket.grants);
  books.history.set(target, action, now());
  flight.begin(record_of(Phase::dispatched, ticket.requester, ticket));
  dispatching.reset();

  const plan::Receipt receipt = send_and_record(ticket, backend, flight);
  if (receipt.delivery == Delivery::not_sent) {
    // If this fails, the write is remembered as sent, which only makes a guard stricter.
    std::ignore = attempt([&] {
      const Fd lock = take_dispatch_lock(books);
      return books.history.set(target, action, earlier), kOk;
    });
  }
  return retry_with_other_etags(std::move(ticket), backend, flight, receipt);
}

}  // namespace rh::gate
