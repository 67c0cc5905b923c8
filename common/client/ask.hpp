#pragma once

#include "common/calls/daemon_client.hpp"
#include "common/json_output/output.hpp"

namespace rh::client {

// A daemon's answer as its struct, with every text printable. No line of a plan is long enough to be cut:
// what is shown is what is sent.
template <typename Answer>
Result<Answer> decode_answer(Result<json::Value> answer, std::size_t longest_text = wire::kSmallFrameBytes) {
  if (!answer) return answer.error();
  Result<Answer> typed =
      attempt([&] { return json::decode<Answer>(json::printable(std::move(*answer), longest_text)); });
  if (typed) return typed;
  return error(ErrorKind::daemon, "a daemon's answer is malformed ({})", typed.error().cause)
      .advise("install all programs from one build, and restart them");
}

template <typename Answer = json::Value>
Result<Answer> ask(const wire::DaemonClient& daemon, const auto& request, Deadline deadline,
                   const wire::OnEvent& on_event = {}) {
  const Result<Fd> connection = daemon.connect();
  if (!connection) return connection.error();
  return decode_answer<Answer>(daemon.exchange(*connection, json::encode(request), deadline, on_event));
}

}  // namespace rh::client
