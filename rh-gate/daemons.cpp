#include "rh-gate/daemons.hpp"

#include "common/calls/events.hpp"

namespace rh::gate {
namespace {

template <typename Answer>
Answer ask_reader(const wire::DaemonClient& reader, const plan::StepRequest& request, Deadline deadline) {
  const Result<json::Value> answer = reader.exchange(reader.connect().or_throw(), json::encode(request),
                                                     deadline, {}, wire::kSmallFrameBytes);
  // Only the gate itself may say that a budget or a freeze holds a write.
  if (!answer) fail(answer.error().will_pass() ? answer.error().as(ErrorKind::refused) : answer.error());
  Result<Answer> decoded = attempt([&] { return json::decode<Answer>(*answer); });
  if (!decoded)
    fail(error(ErrorKind::refused, "the reader's answer is malformed ({})", decoded.error().cause)
             .advise("report this"));
  return std::move(*decoded);
}

plan::Standing unread(const Error& problem) {
  plan::Standing standing{.cause = "it cannot be read: " + problem.cause};
  standing.vet();
  return standing;
}

}  // namespace

plan::Prepared ReaderAndActor::prepare(const plan::StepRequest& request, Deadline deadline) const {
  return ask_reader<plan::Prepared>(reader_, request, deadline);
}

plan::ReadBack ReaderAndActor::read_back(const plan::StepRequest& request, Deadline deadline) const {
  return ask_reader<plan::ReadBack>(reader_, request, deadline);
}

Standings ReaderAndActor::standings(const std::set<std::string>& names, Deadline deadline) const {
  Standings found;
  const auto take = [&](json::Value event) {
    const std::optional<calls::Entry> entry = json::decode<calls::Event>(std::move(event)).entry;
    if (!entry || !names.contains(entry->target)) return;
    found[entry->target] = entry->error ? unread(*entry->error) : json::decode<plan::Standing>(entry->data);
  };
  // The reader gives up a little sooner, so that it can still say why.
  const plan::StandingsRequest request{.targets = {names.begin(), names.end()},
                                       .budget_ms = deadline.remaining().count() * 9 / 10};
  const Status asked = attempt([&] {
    reader_
        .exchange(reader_.connect().or_throw(), json::encode(request), deadline, take, wire::kSmallFrameBytes)
        .or_throw();
  });
  for (const std::string& name : names)
    found.try_emplace(name, asked ? plan::Standing{} : unread(asked.error()));
  return found;
}

Fd ReaderAndActor::ask_for_way(const std::string& target) const {
  const Deadline deadline(std::chrono::seconds(5));
  Result<Fd> connection = reader_.connect();
  if (!connection) return {};
  if (wire::send_frame(*connection, json::encode(plan::WayRequest{.target = target}).dump(), deadline))
    std::ignore = wire::receive_frame(*connection, wire::kSmallFrameBytes, deadline);
  return std::move(*connection);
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
