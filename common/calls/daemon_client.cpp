#include "common/calls/daemon_client.hpp"

namespace rh::wire {

Error DaemonClient::lost(const Error& cause) const {
  if (cause.kind == ErrorKind::cancelled) return cause;
  const Error problem = error(ErrorKind::daemon, "cannot talk to {} ({})", name_of(daemon_), cause.message());
  if (cause.kind == ErrorKind::forbidden)
    return problem.advise("ask an administrator to add you to the socket's group, rackhands");
  return path_.empty() ? problem.advise(Remedy::restart_program, "start this program again")
                       : problem.advise("check `systemctl status rackhands`");
}

Result<Fd> DaemonClient::connect() const {
  Result<Fd> connection =
      attempt([&] { return (path_.empty() ? connect_through(control_) : connect_to(path_)).or_throw(); });
  return connection ? std::move(connection) : lost(connection.error());
}

Result<json::Value> DaemonClient::exchange(const Fd& connection, const json::Value& request,
                                           Deadline deadline, const OnEvent& on_event,
                                           std::size_t max_frame) const {
  // A daemon that turns us away says why before it closes, so a failed send is not the last word.
  std::ignore = send_frame(connection, request.dump(), deadline);
  for (;;) {
    Result<Reply> reply = attempt(
        [&] { return json::decode<Reply>(receive_json(connection, max_frame, deadline).or_throw()); });
    if (!reply) return lost(reply.error());
    // We are still listening, so it was not we who cancelled.
    if (reply->error)
      return reply->error->kind == ErrorKind::cancelled ? lost({ErrorKind::daemon, "it was stopped"})
                                                        : *reply->error;
    if (reply->answer) return std::move(*reply->answer);
    if (on_event && reply->event) on_event(std::move(*reply->event));
  }
}

}  // namespace rh::wire
