// The two calls of a write. The gate alone judges a plan or a token; this tells the model what came of it.
#pragma once

#include "rh-mcp/consent.hpp"
#include "rh-mcp/tools.hpp"

namespace rh::mcp {

// For any thread.
class Writer {
 public:
  explicit Writer(const Backend& backend)
      : backend_(backend), gate_(backend.gate, client::FrontEnd::mcp, backend.allow) {}

  static json::Value schema();
  // Plans when `token` is empty, and confirms otherwise.
  ToolResult run(const plan::Operation& operation, const std::string& reason, const std::string& token,
                 Call& call);

 private:
  ToolResult confirm(const plan::Operation& operation, const std::string& token, Call& call);
  [[nodiscard]] ToolResult sent(const plan::Operation& operation, client::PlanView view,
                                const Call& call) const;

  Backend backend_;
  client::Gate gate_;
  Consent consent_;
};

}  // namespace rh::mcp
