#include "rh-gate/tickets.hpp"

#include <algorithm>

#include "common/base/random.hpp"
#include "common/plansig/plansig.hpp"

namespace rh::gate {
namespace {

constexpr std::ptrdiff_t kOpenPerUid = 100;
constexpr std::ptrdiff_t kKeptPerUid = 500;  // spent ones too, to tell a replay how the first use ended
constexpr std::chrono::hours kKeptFor{24};

}  // namespace

void Tickets::add(Ticket& ticket) {
  const auto own = [&](const Ticket& other) {
    return other.requester.caller.uid == ticket.requester.caller.uid;
  };
  tickets_.remove_if([](const Ticket& other) { return uptime() > other.created + kKeptFor; });
  if (std::count_if(tickets_.begin(), tickets_.end(),
                    [&](const Ticket& other) { return own(other) && other.is_open(); }) >= kOpenPerUid) {
    fail(error(ErrorKind::limit, "this user has {} plans open", kOpenPerUid)
             .advise("confirm some, or wait for them to expire"));
  }
  if (std::count_if(tickets_.begin(), tickets_.end(), own) >= kKeptPerUid) {
    tickets_.erase(std::find_if(tickets_.begin(), tickets_.end(),
                                [&](const Ticket& other) { return own(other) && !other.is_open(); }));
  }
  ticket.token = random_handle();
  tickets_.push_back(ticket);
}

Ticket* Tickets::with_id(std::string_view id) {
  const auto found = std::find_if(tickets_.begin(), tickets_.end(),
                                  [&](const Ticket& one) { return text::iequals(one.id, text::trim(id)); });
  return found != tickets_.end() ? &*found : nullptr;
}

Ticket* Tickets::with_token(std::string_view token) {
  const auto found = std::find_if(tickets_.begin(), tickets_.end(), [&](const Ticket& one) {
    return plansig::equal_in_constant_time(one.token, token);
  });
  return found != tickets_.end() ? &*found : nullptr;
}

std::optional<std::string> objection_to_token(const Ticket* ticket, uid_t caller,
                                              const plan::Operation& operation) {
  if (ticket == nullptr) {
    return "the token is not known: it is mistyped, or the gate has restarted; if it was ever confirmed, "
           "look at the machine before you plan again";
  }
  if (ticket->requester.caller.uid != caller)
    return "the token was issued to another user; make your own plan";
  plan::Operation asked = operation;
  if (text::iequals(text::trim(asked.target), ticket->operation.target))
    asked.target = ticket->operation.target;
  if (asked != ticket->operation) {
    return fmt::format(
        "the token is for '{}', and this call differs; repeat the planned call exactly, or make a new plan",
        ticket->operation.text());
  }
  if (ticket->ending)
    return fmt::format("the token is already used up, so this call sent nothing; how the plan ended: {}",
                       *ticket->ending);
  if (ticket->is_open()) return std::nullopt;
  return ticket->awaiting.empty() ? "the token has expired; make a new plan"
                                  : "the plan has expired, as nobody approved it in time; make a new plan";
}

}  // namespace rh::gate
