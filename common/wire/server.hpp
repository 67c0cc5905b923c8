// Serves calls on a Listener, a thread each, within bounds that keep one caller from starving the rest.
#pragma once

#include <functional>
#include <mutex>

#include "common/wire/sockets.hpp"

namespace rh::wire {

inline constexpr std::chrono::seconds kRequestWait{5};  // from connecting to the request's last byte
inline constexpr std::chrono::minutes kSendWait{1};     // for a caller who has stopped reading

class Call {
 public:
  Call(const Fd& connection, Peer peer, json::Value request)
      : connection_(connection), peer_(std::move(peer)), request_(std::move(request)) {}

  [[nodiscard]] const Peer& peer() const { return peer_; }
  [[nodiscard]] const json::Value& request() const { return request_; }
  // Ends early when the caller hangs up or the daemon is told to stop.
  [[nodiscard]] Deadline deadline(Duration from_now) const { return Deadline(from_now, connection_.get()); }
  // From any thread. A caller who does not take it is cut off, which aborts deadline().
  void emit(json::Value event);

 private:
  const Fd& connection_;
  Peer peer_;
  json::Value request_;
  std::mutex sending_;
};

struct Bounds {
  std::size_t request_bytes;
  std::size_t calls_per_uid;
  std::size_t calls;
};

// Returns the answer, or throws a Failure for the caller.
using Handler = std::function<json::Value(Call&)>;

// Returns when `stop` is readable or a local door has closed, and every call under way has ended.
void serve(const Listener& listener, const Fd& stop, Bounds bounds, const Handler& handler);

}  // namespace rh::wire
