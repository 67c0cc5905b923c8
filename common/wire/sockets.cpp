#include "common/wire/sockets.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace rh::wire {
namespace {

constexpr int kSystemdSocket = 3;
constexpr timeval kConnectWait{5, 0};

struct UnixAddress {
  explicit UnixAddress(const std::string& path) {
    if (path.size() >= sizeof address.sun_path)
      fail(error(ErrorKind::config, "the path {} is too long for a socket", path)
               .advise("use a shorter folder"));
    path.copy(address.sun_path, path.size());
  }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }
  sockaddr_un address{.sun_family = AF_UNIX};
};

// A one-byte message with room for one descriptor.
struct Envelope {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = CMSG_LEN(sizeof(int))};
};

void bound_the_wait(const Fd& socket) {
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &kConnectWait, sizeof kConnectWait);
}

}  // namespace

Result<Fd> connect_through(const Fd& control) {
  auto [ours, theirs] = socket_pair(SOCK_STREAM);
  Envelope envelope;
  cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  *header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  const int passed = theirs.get();
  std::memcpy(CMSG_DATA(header), &passed, sizeof passed);
  bound_the_wait(control);
  if (TEMP_FAILURE_RETRY(sendmsg(control.get(), &envelope.message, MSG_NOSIGNAL)) < 0) {
    return Error{ErrorKind::daemon, "it is not running"};
  }
  return std::move(ours);
}

Result<Fd> connect_to(const std::string& path) {
  const UnixAddress address(path);
  Fd connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  bound_the_wait(connection);
  if (connect(connection.get(), address.get(), sizeof address.address) == 0) return connection;
  return error(errno == EACCES ? ErrorKind::forbidden : ErrorKind::daemon, "{}: {}", path, errno_text());
}

std::string socket_path(const std::string& socket_dir, Daemon daemon) {
  return fmt::format("{}/{}.sock", socket_dir, name_of(daemon).substr(std::string_view("rh-").size()));
}

std::pair<Fd, Fd> socket_pair(int type) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail(ErrorKind::daemon, "cannot make a socket pair: {}", errno_text());
  }
  return {Fd(ends[0]), Fd(ends[1])};
}

Listener Listener::system(const std::string& path, std::optional<gid_t> group) {
  if (environment("LISTEN_PID") == std::to_string(getpid())) return {Fd(kSystemdSocket), false};
  if (connect_to(path))
    fail(error(ErrorKind::config, "another daemon already listens on {}", path).advise("stop it first"));
  const UnixAddress address(path);
  Fd listening(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  unlink(path.c_str());
  const mode_t old_mask = umask(0117);
  const bool bound = bind(listening.get(), address.get(), sizeof address.address) == 0;
  umask(old_mask);
  if (!bound || (group && lchown(path.c_str(), static_cast<uid_t>(-1), *group) != 0) ||
      listen(listening.get(), SOMAXCONN) != 0) {
    fail(error(ErrorKind::config, "cannot listen on {}: {}", path, errno_text())
             .advise("this user must be able to write to the folder and be in the socket's group"));
  }
  return {std::move(listening), false};
}

std::optional<Fd> Listener::accept() const {
  if (!local_) return Fd(accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC));
  Envelope envelope;
  const ssize_t count = recvmsg(fd(), &envelope.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (count == 0) return std::nullopt;
  int passed = -1;
  const cmsghdr* header = count > 0 ? CMSG_FIRSTHDR(&envelope.message) : nullptr;
  if (header != nullptr && header->cmsg_type == SCM_RIGHTS)
    std::memcpy(&passed, CMSG_DATA(header), sizeof passed);
  return Fd(passed);
}

void tell_systemd_ready() {
  constexpr std::string_view kReady = "READY=1";
  if (const auto path = environment("NOTIFY_SOCKET")) {
    const UnixAddress address(*path);
    const Fd notice(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    sendto(notice.get(), kReady.data(), kReady.size(), MSG_NOSIGNAL, address.get(), sizeof address.address);
  }
}

Result<Peer> peer_of(const Fd& connection) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  bool known = getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0;
  size = 0;
  getsockopt(connection.get(), SOL_SOCKET, SO_PEERGROUPS, nullptr, &size);  // only to learn the size
  std::vector<gid_t> groups(size / sizeof(gid_t));
  known = known && getsockopt(connection.get(), SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size) == 0;
  if (!known) return error(ErrorKind::daemon, "the kernel did not say who is calling: {}", errno_text());
  groups.push_back(credentials.gid);
  return Peer{credentials.uid, std::move(groups)};
}

}  // namespace rh::wire
