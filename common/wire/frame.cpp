#include "common/wire/frame.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace rh::wire {
namespace {

Error gave_up(const Deadline& deadline) {
  if (deadline.aborted()) return {ErrorKind::cancelled, "interrupted"};
  return {ErrorKind::daemon, "no answer in time"};
}

// Grows with what arrives, so that a length alone reserves no memory.
Result<std::string> receive_exactly(const Fd& socket, std::size_t size, const Deadline& deadline) {
  std::string bytes;
  std::array<char, 16384> block{};
  while (bytes.size() < size) {
    if (!deadline.wait_for(socket.get(), POLLIN)) return gave_up(deadline);
    const ssize_t count =
        recv(socket.get(), block.data(), std::min(block.size(), size - bytes.size()), MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count <= 0) return Error{ErrorKind::daemon, "the connection closed"};
    bytes.append(block.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

}  // namespace

Status send_frame(const Fd& socket, std::string_view bytes, Deadline deadline) {
  const std::uint32_t length = htonl(static_cast<std::uint32_t>(bytes.size()));
  const std::string frame = std::string(reinterpret_cast<const char*>(&length), sizeof length).append(bytes);
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t count = send(socket.get(), rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EAGAIN && errno != EINTR) {
      return Error{ErrorKind::daemon, "the connection closed"};
    } else if (!deadline.wait_for(socket.get(), POLLOUT)) {
      return gave_up(deadline);
    }
  }
  return kOk;
}

Result<std::string> receive_frame(const Fd& socket, std::size_t max_bytes, Deadline deadline) {
  std::uint32_t length = 0;
  Result<std::string> head = receive_exactly(socket, sizeof length, deadline);
  if (!head) return head;
  std::memcpy(&length, head->data(), sizeof length);
  if (ntohl(length) > max_bytes)
    return error(ErrorKind::daemon, "a message was over the limit of {} bytes", max_bytes);
  return receive_exactly(socket, ntohl(length), deadline);
}

Result<json::Value> receive_json(const Fd& socket, std::size_t max_bytes, Deadline deadline) {
  const Result<std::string> frame = receive_frame(socket, max_bytes, deadline);
  if (!frame) return frame.error();
  Result<json::Value> value = json::parse(*frame);
  if (!value) return error(ErrorKind::daemon, "a message was {}", value.error().message());
  return value;
}

}  // namespace rh::wire
