#pragma once

#include "common/json/json.hpp"
#include "common/launch/setup.hpp"

namespace rh::mcp {

struct ClientConfig {
  json::Value entry;                  // {"mcpServers": …}
  std::vector<std::string> warnings;  // what the user must still do to make it work
};

// The entry that starts this server as `options` and the environment set it up now, from any folder and
// with almost no environment. It holds no password. Fails on a bad targets.yaml.
ClientConfig client_config(const Options& options, const launch::Setup& setup);

}  // namespace rh::mcp
