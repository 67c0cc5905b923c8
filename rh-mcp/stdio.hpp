#pragma once

#include "rh-mcp/server.hpp"

namespace rh::mcp {

// Serves the client on stdin and stdout until it closes either.
void serve_stdio(std::vector<Tool> tools, Settings settings);

}  // namespace rh::mcp
