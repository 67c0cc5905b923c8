#include "rh-gate/execution.hpp"

#include <algorithm>

namespace rh::gate {
namespace {

using audit::Phase;
using plan::Delivery;

constexpr int kPreconditionFailed = 412;
constexpr int kPreconditionRequired = 428;
constexpr std::size_t kEtagRetries = 2;

// The current ETag, once the machine is seen to be as the plan showed it.
std::string prepare_again(const Ticket& ticket, const Backend& backend) {
  const plan::Prepared& shown = *ticket.prepared;
  const plan::Prepared fresh = backend.prepare(ticket, Deadline(std::chrono::hours(1)));
  if (fresh.state != shown.state) {
    fail(ErrorKind::refused,
         "{} has changed since the plan was shown (it was {}, and is {}); make a new plan",
         ticket.target->name, shown.state, fresh.state);
  }
  if (fresh.route != shown.route || fresh.model != shown.model || fresh.pin != shown.pin ||
      (shown.updates && !fresh.updates)) {
    fail(ErrorKind::refused, "{} no longer answers as it did when the plan was shown; make a new plan",
         ticket.target->name);
  }
  return fresh.etag;
}

// A PATCH that is refused for its ETag has changed nothing, so it alone may go out again.
std::optional<std::string> next_etag(const Ticket& ticket, const Backend& backend,
                                     const plan::Receipt& receipt, const std::vector<std::string>& tried) {
  const bool refused_for_etag =
      receipt.delivery == Delivery::rejected &&
      (receipt.status == kPreconditionFailed || receipt.status == kPreconditionRequired);
  if (!refused_for_etag || plan::show(ticket.plan()).method != "PATCH" || tried.size() > kEtagRetries)
    return std::nullopt;
  const std::string fresh = prepare_again(ticket, backend);
  const std::string bare = text::replace_all(fresh.starts_with("W/") ? fresh.substr(2) : fresh, "\"", "");
  const std::string strong = bare.empty() ? "" : '"' + bare + '"';
  for (const std::string& form : {tried.size() == 1 ? fresh : strong, strong,
                                  std::string(receipt.status == kPreconditionRequired ? "*" : "")}) {
    if (std::find(tried.begin(), tried.end(), form) == tried.end()) return form;
  }
  return std::nullopt;
}

plan::Receipt dispatch_once(const Ticket& ticket, const Backend& backend, InFlight& flight) {
  flight.begin(record_of(Phase::dispatched, ticket.requester, ticket));
  plan::Receipt receipt = backend.dispatch(ticket);
  const Phase phase = receipt.delivery == Delivery::accepted
                          ? Phase::executed
                          : (receipt.delivery == Delivery::unknown ? Phase::unknown : Phase::failed);
  if (const Status recorded =
          flight.end(record_of(phase, ticket.requester, ticket).set("result", receipt.to_json()));
      !recorded) {
    report("WARN  " + recorded.error().message);
    receipt.message += "; this outcome could not be written to the audit log";
  }
  return receipt;
}

}  // namespace

plan::Receipt execute(Ticket ticket, const Backend& backend, const Books& books) {
  // A login check needs no approval and has no limit, so it must not be able to hold up a write.
  const bool is_write = ticket.operation.action != plan::Action::check_login;
  InFlight flight(books.log, books.state_dir, ticket.target->name + (is_write ? "" : " (login check)"));
  std::vector<std::string> tried{prepare_again(ticket, backend)};
  if (is_write) books.limits.count_dispatch(ticket.grants);
  ticket.prepared->etag = tried.back();
  plan::Receipt receipt = dispatch_once(ticket, backend, flight);
  const Status retried = attempt([&] {
    while (const auto etag = next_etag(ticket, backend, receipt, tried)) {
      ticket.prepared->etag = tried.emplace_back(*etag);
      receipt = dispatch_once(ticket, backend, flight);
    }
    return kOk;
  });
  if (!retried) receipt.message += "; " + retried.error().message;
  return receipt;
}

}  // namespace rh::gate
