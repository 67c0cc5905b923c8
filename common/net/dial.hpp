#pragma once

#include "common/base/address.hpp"
#include "common/base/file.hpp"
#include "common/base/time.hpp"

namespace rh::net {

enum class Transport { tcp, udp };

// A connected, non-blocking socket, or an `unreachable`, `timeout` or `cancelled` error. Looking up a name
// is bounded by the resolver's own limits, not by the deadline.
Result<Fd> dial(const Endpoint& endpoint, Transport transport, Deadline deadline);

}  // namespace rh::net
