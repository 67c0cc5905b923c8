// Puts an answer on the wire, as badly as the rules ask.
#pragma once

#include "mockups/connection.hpp"
#include "mockups/rules.hpp"

namespace rh::mock {

// True when the connection can take another request.
bool deliver(Connection& connection, const Request& request, Response response, const Effects& effects = {});

}  // namespace rh::mock
