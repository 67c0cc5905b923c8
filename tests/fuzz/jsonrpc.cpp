// A client's bytes into the real server and tools, with no daemon behind them.
#include "rh-mcp/server.hpp"
#include "rh-mcp/tools.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rh::fuzz {
namespace {

void check_message(const json::Value& message) {
  const std::string line = message.dump();
  promise(line.find('\n') == std::string::npos && json::parse(line));
  promise(message.is_array() || message["jsonrpc"].text() == "2.0");
  promise(message["error"]["code"].integer() != static_cast<int>(mcp::RpcCode::internal));
}

}  // namespace

void try_input(const std::string& input) {
  static const wire::DaemonClient reader(wire::Daemon::reader, Fd());
  static const wire::DaemonClient gate(wire::Daemon::gate, Fd());
  static const ClassSet allow{WriteClass::power, WriteClass::boot, WriteClass::virtual_media};
  static const std::vector<mcp::Tool> tools = mcp::all_tools({reader, gate, allow});
  mcp::Server server(tools, {allow}, check_message);
  server.receive(input.substr(0, input.size() / 2));
  server.receive(input.substr(input.size() / 2));
  server.end_of_input();
}

}  // namespace rh::fuzz
