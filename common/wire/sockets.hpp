// How a connection to a daemon comes about. In system mode it is connect(2) on a path. In local mode the
// caller makes a socket pair, and passes one end to the daemon over the control socket that it was started
// with.
#pragma once

#include <sys/types.h>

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

Result<Fd> connect_to(const std::string& path);
Result<Fd> connect_through(const Fd& control);

// The daemon's side of both.
class Listener {
 public:
  static Listener local(Fd control) { return {std::move(control), true}; }
  // The socket that systemd passed, or else a new one at `path`, open to its owner and group.
  static Listener system(const std::string& path, std::optional<gid_t> group);

  [[nodiscard]] int fd() const { return socket_.get(); }
  // Nothing once every holder of a control socket has gone; an empty Fd after a passing failure.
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
