#include "rh-gate/backend.hpp"

namespace rh::gate {
namespace {

constexpr std::chrono::seconds kSlack{10};

}  // namespace

plan::Prepared Backend::prepare(const Ticket& ticket, Deadline deadline) const {
  const targets::Target& target = *ticket.target;
  plan::Operation masked = ticket.operation;
  if (plan::takes_image(masked.action)) masked.image = plan::shown_image(masked.image);
  const json::Value request = json::Object{{"call", "prepare"}, {"operation", masked.to_json()}};
  std::vector<std::string> warnings;
  const auto on_event = [&](const json::Value& event) {
    const std::string word = event["warning"].text_or(event["notice"].text_or());
    if (!word.empty() && warnings.size() < 8) warnings.push_back(text::printable(word, 400));
  };
  const json::Value answer =
      reader.call(request, deadline.at_most(target.deadline() + kSlack), on_event, wire::kSmallFrameBytes)
          .or_throw();

  Result<plan::Prepared> prepared = attempt([&] { return plan::Prepared::from_json(answer); });
  if (!prepared)
    fail(error(ErrorKind::refused, "the reader's answer is malformed ({})", prepared.error().message())
             .advise("report this"));
  plan::Route& route = prepared->route;
  if (route.via == Protocol::ipmi) {
    route.mode = masked.mode ? masked.mode : target.boot_mode;
    if (!plan::sets_boot_device(masked.action)) route.mode.reset();
  }
  plan::check({ticket.operation, route, prepared->etag}, target, mode).or_throw();
  prepared->warnings.insert(prepared->warnings.end(), warnings.begin(), warnings.end());
  return std::move(*prepared);
}

plan::Receipt Backend::dispatch(const Ticket& ticket) const {
  const Result<Fd> connection = attempt([&] {
    const Deadline deadline(kSlack);
    Fd socket = actor.connect().or_throw();
    const Result<std::string> challenge = wire::receive_frame(socket, wire::kSmallFrameBytes, deadline);
    if (!challenge)
      fail(error(ErrorKind::daemon, "rh-act gave no challenge ({})", challenge.error().message())
               .advise("check that it runs, and its --gate-user"));
    // An actor that could not start says why in place of a challenge.
    if (challenge->size() != plansig::kChallengeBytes)
      fail(wire::error_from(json::parse(*challenge).or_throw()["error"]));
    const plansig::Order order{ticket.plan(), *challenge, now() + plansig::kLifetime,
                               plansig::digest_of(*ticket.target), ticket.prepared->pin};
    wire::send_frame(socket, key.sign(order), deadline).or_throw();  // the actor ignores half a frame
    return socket;
  });
  if (!connection) return {plan::Delivery::not_sent, connection.error().message()};
  const Deadline deadline(plansig::kLifetime + plansig::worker_lifetime(*ticket.target) + kSlack);
  const Result<json::Value> receipt = wire::receive_json(*connection, wire::kSmallFrameBytes, deadline);
  if (!receipt) return {plan::Delivery::unknown, "rh-act took the plan, but " + receipt.error().message()};
  return plan::Receipt::from_json(*receipt);
}

}  // namespace rh::gate
