// A frame is a four-byte big-endian length, then that many bytes. Every failure here is a `daemon` error,
// or `cancelled` when the deadline was aborted.
#pragma once

#include <string>
#include <string_view>

#include "common/base/file.hpp"
#include "common/base/time.hpp"
#include "common/json/fields.hpp"

namespace rh::wire {

inline constexpr std::size_t kSmallFrameBytes = 64 * 1024;  // all that the gate and the actor ever read
inline constexpr std::size_t kLargeFrameBytes = 32 * 1024 * 1024;
inline constexpr std::chrono::seconds kRequestWait{5};  // from connecting to the request's last byte

Status send_frame(const Fd& socket, std::string_view bytes, Deadline deadline);
Result<std::string> receive_frame(const Fd& socket, std::size_t max_bytes, Deadline deadline);
Result<json::Value> receive_json(const Fd& socket, std::size_t max_bytes, Deadline deadline);

// What a daemon sends: any number of events, and then one answer or one error.
struct Reply {
  SparseOptional<json::Value> event, answer;
  SparseOptional<Error> error;
};
RH_FIELDS(Reply, event, answer, error)

}  // namespace rh::wire
