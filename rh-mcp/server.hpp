// MCP for one client, from bytes to messages. It touches no descriptor of the client's, so that a test or
// a fuzzer can drive it in-process.
#pragma once

#include "rh-mcp/limits.hpp"
#include "rh-mcp/scheduler.hpp"
#include "rh-mcp/tool.hpp"

namespace rh::mcp {

BOOST_DEFINE_ENUM_CLASS(Elicitation, on, off)

struct Settings {
  ClassSet allow;  // a write tool of any other class is not listed
  Duration client_timeout = limits::kClientTimeout;
  Elicitation elicitation = Elicitation::on;  // off: no client is asked, whatever it declares
};

// For one thread's use; `send` is called from others too, until the server is destroyed.
class Server {
 public:
  Server(std::vector<Tool> tools, Settings settings, Send send)
      : tools_(std::move(tools)), settings_(std::move(settings)), send_(std::move(send)) {}

  void receive(std::string_view bytes);  // any piece of the input
  void end_of_input();                   // gives the calls under way a short time to end

 private:
  void take_line(std::string_view line);
  void take_batch(const json::Array& messages);
  void take_message(const json::Value& message, const Send& respond, bool in_batch);
  void take_request(const json::Value& request, const Send& respond);

  json::Value initialize(const json::Value& params);
  [[nodiscard]] Client client_of(std::string_view method, const json::Value& params) const;
  [[nodiscard]] json::Value description() const;
  [[nodiscard]] json::Value list_tools(const json::Value& params, Revision revision) const;
  [[nodiscard]] bool is_listed(const Tool& tool) const;
  [[nodiscard]] const Tool& tool_named(const json::Value& name) const;
  void start_call(const json::Value& request, Client client, const Send& respond);

  std::vector<Tool> tools_;
  Settings settings_;
  Send send_;
  std::optional<Client> initialized_;
  std::string line_;
  bool skipping_line_ = false;
  Scheduler scheduler_;  // last, as its jobs use the rest
};

}  // namespace rh::mcp
