// The tools, in the order in which they are listed.
#pragma once

#include "common/calls/daemon_client.hpp"
#include "rh-mcp/tool.hpp"

namespace rh::mcp {

// The clients must outlive the tools.
struct Backend {
  const wire::DaemonClient& reader;
  const wire::DaemonClient& gate;
  ClassSet allow;
};

std::vector<Tool> read_tools(const Backend& backend);
std::vector<Tool> write_tools(const Backend& backend);

inline std::vector<Tool> all_tools(const Backend& backend) {
  std::vector<Tool> tools = read_tools(backend);
  for (Tool& tool : write_tools(backend)) tools.push_back(std::move(tool));
  return tools;
}

}  // namespace rh::mcp
