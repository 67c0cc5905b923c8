// Calls the reader or the gate: one request on one connection, any number of events, and one answer or error.
// Closing the connection, which an aborted deadline does, cancels the call.
#pragma once

#include <functional>

#include "common/wire/sockets.hpp"

namespace rh::wire {

using OnEvent = std::function<void(json::Value)>;

class DaemonClient {
 public:
  DaemonClient(Daemon daemon, const std::string& socket_dir)
      : daemon_(daemon), path_(socket_path(socket_dir, daemon)) {}
  DaemonClient(Daemon daemon, Fd control) : daemon_(daemon), control_(std::move(control)) {}

  [[nodiscard]] Result<Fd> connect() const;
  // On a connection from connect(), for a caller who must know whether the request can have left.
  [[nodiscard]] Result<json::Value> exchange(const Fd& connection, const json::Value& request,
                                             Deadline deadline, const OnEvent& on_event = {},
                                             std::size_t max_frame = kLargeFrameBytes) const;
  [[nodiscard]] const Fd& control_socket() const { return control_; }  // in local mode

 private:
  Error lost(const Error& cause) const;

  Daemon daemon_;
  std::string path_;
  Fd control_;
};

}  // namespace rh::wire
