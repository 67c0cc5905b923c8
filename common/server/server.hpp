// Serves calls on a Listener, a thread each, within bounds that keep one caller from starving the rest.
#pragma once

#include <functional>
#include <mutex>

#include "common/calls/events.hpp"
#include "common/service/service.hpp"

namespace rh::wire {

inline constexpr std::chrono::minutes kSendWait{1};  // for a caller who has stopped reading

class Call {
 public:
  Call(const Fd& connection, Peer peer, json::Value request)
      : connection_(connection), peer_(std::move(peer)), request_(std::move(request)) {}

  [[nodiscard]] const Peer& peer() const { return peer_; }
  [[nodiscard]] const json::Value& request() const { return request_; }
  // Ends early when the caller hangs up or the daemon is told to stop.
  [[nodiscard]] Deadline deadline(Duration from_now) const { return Deadline(from_now, connection_.get()); }
  // From any thread. A caller who does not take it is cut off, which aborts deadline().
  template <json::Described Event>
  void emit(Event event) {
    send_event(json::encode(std::move(event)));
  }

 private:
  void send_event(json::Value event);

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

// Returns when `stop` is readable or a control socket has closed, and every call under way has ended.
void serve(const Listener& listener, const Fd& stop, Bounds bounds, const Handler& handler);

// For the call `files`, which both the reader and the gate answer. In local mode each command reads them
// anew.
calls::FilesInForce files_in_force(const service::Service& service);
calls::FileInForce describe_file(const std::string& path, const Text& text);

}  // namespace rh::wire
