#include "rh-gate/daemons.hpp"

namespace rh::gate {

plan::Prepared ReaderAndActor::prepare(const plan::PrepareRequest& request, Deadline deadline) const {
  const json::Value answer =
      reader_
          .exchange(reader_.connect().or_throw(), json::encode(request), deadline, {}, wire::kSmallFrameBytes)
          .or_throw();
  Result<plan::Prepared> prepared = attempt([&] { return json::decode<plan::Prepared>(answer); });
  if (!prepared)
    fail(error(ErrorKind::refused, "the reader's answer is malformed ({})", prepared.error().cause)
             .advise("report this"));
  return std::move(*prepared);
}

plan::Receipt ReaderAndActor::send(const plan::CheckedPlan& plan, const targets::Target& target,
                                   const std::optional<Fingerprint>& pin) const {
  constexpr std::chrono::seconds kActorWait{10};
  const Result<Fd> connection = attempt([&] {
    const Deadline deadline(kActorWait);
    Fd socket = actor_.connect().or_throw();
    const Result<std::string> challenge = wire::receive_frame(socket, wire::kSmallFrameBytes, deadline);
    if (!challenge) {
      fail(error(ErrorKind::daemon, "rh-act gave no challenge ({})", challenge.error().cause)
               .advise("check that it runs, and its --gate-user"));
    }
    // An actor that could not start says why in place of a challenge.
    if (challenge->size() != plansig::kChallengeBytes)
      fail(json::parse_as<wire::Reply>(*challenge).or_throw().error.value());
    wire::send_frame(socket, key_.sign(plan, target, pin, *challenge), deadline)
        .or_throw();  // the actor ignores half a frame
    return socket;
  });
  if (!connection) return plan::Receipt::of(plan::Delivery::not_sent, connection.error());

  const Deadline deadline(plansig::kLifetime + plansig::worker_lifetime(target) + kActorWait);
  const Result<plan::Receipt> receipt = attempt([&] {
    return json::decode<plan::Receipt>(
        wire::receive_json(*connection, wire::kSmallFrameBytes, deadline).or_throw());
  });
  return receipt
             ? *receipt
             : plan::Receipt{plan::Delivery::unknown, "rh-act took the plan, but " + receipt.error().cause};
}

}  // namespace rh::gate
