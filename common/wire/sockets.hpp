// How a connection to a daemon comes about. In system mode it is connect(2) on a path. In local mode the
// caller makes a socket pair and passes one end through the daemon's door, itself one end of a pair.
// Past this file, the two modes look the same.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "common/wire/frame.hpp"

namespace rh::wire {

enum class Daemon { reader, gate, actor };
constexpr auto names_of(Daemon /*tag*/) {
  return name_list("rh-read", "rh-gate", "rh-act");
}

std::string socket_path(const std::string& socket_dir, Daemon daemon);  // read.sock, gate.sock, act.sock
std::pair<Fd, Fd> socket_pair(int type);

using OnEvent = std::function<void(const json::Value&)>;

// One request on one connection, then any number of events, then one answer or error. Closing the
// connection, which an aborted deadline does, cancels the call.
class DaemonClient {
 public:
  DaemonClient(Daemon daemon, const std::string& socket_dir)
      : daemon_(daemon), path_(socket_path(socket_dir, daemon)) {}
  DaemonClient(Daemon daemon, Fd door) : daemon_(daemon), door_(std::move(door)) {}

  [[nodiscard]] Result<Fd> connect() const;
  // On a connection from connect(), for a caller who must know whether the request can have left.
  [[nodiscard]] Result<json::Value> call(const Fd& connection, const json::Value& request, Deadline deadline,
                                         const OnEvent& on_event = {},
                                         std::size_t max_frame = kLargeFrameBytes) const;
  [[nodiscard]] Result<json::Value> call(const json::Value& request, Deadline deadline,
                                         const OnEvent& on_event = {},
                                         std::size_t max_frame = kLargeFrameBytes) const;
  [[nodiscard]] const Fd& local_end() const { return door_; }

 private:
  [[nodiscard]] Error lost(const Error& cause) const;

  Daemon daemon_;
  std::string path_;
  Fd door_;
};

// The daemon's side of a DaemonClient.
class Listener {
 public:
  static Listener local(Fd door) { return {std::move(door), true}; }
  // The socket that systemd passed, or else a new one at `path`, open to its owner and group.
  static Listener system(const std::string& path, std::optional<gid_t> group);

  [[nodiscard]] int fd() const { return socket_.get(); }
  // Nothing once every holder of a local door has gone; an empty Fd after a passing failure.
  [[nodiscard]] std::optional<Fd> accept() const;

 private:
  Listener(Fd socket, bool local) : socket_(std::move(socket)), local_(local) {}
  Fd socket_;
  bool local_;
};

void tell_systemd_ready();

// Who is at the other end, by the kernel's word.
struct Peer {
  uid_t uid = 0;
  std::vector<gid_t> groups;  // the primary one too
};
Result<Peer> peer_of(const Fd& connection);

}  // namespace rh::wire
