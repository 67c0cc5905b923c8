// A frame is a four-byte big-endian length, then that many bytes. Every failure here is a `daemon` error,
// or `cancelled` when the deadline was aborted.
#pragma once

#include <string>
#include <string_view>

#include "common/base/file.hpp"
#include "common/base/time.hpp"
#include "common/json/json.hpp"

namespace rh::wire {

inline constexpr std::size_t kSmallFrameBytes = 64 * 1024;  // all that the gate and the actor ever read
inline constexpr std::size_t kLargeFrameBytes = 32 * 1024 * 1024;

Status send_frame(const Fd& socket, std::string_view bytes, Deadline deadline);
Result<std::string> receive_frame(const Fd& socket, std::size_t max_bytes, Deadline deadline);
Result<json::Value> receive_json(const Fd& socket, std::size_t max_bytes, Deadline deadline);

json::Value to_json(const Error& error);
Error error_from(const json::Value& value);  // with a printable message

}  // namespace rh::wire
