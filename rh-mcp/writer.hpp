// The two calls of a write. The gate alone judges a plan or a token; this tells the model what came of it.
#pragma once

#include "rh-mcp/consent.hpp"
#include "rh-mcp/sent_plans.hpp"
#include "rh-mcp/tools.hpp"

namespace rh::mcp {

// For any thread.
class Writer {
 public:
  Writer(const Backend& backend, std::shared_ptr<SentPlans> sent)
      : backend_(backend),
        gate_(backend.gate, client::FrontEnd::mcp, backend.allow),
        sent_(std::move(sent)) {}

  static json::Value schema();
  // Plans when `token` is empty, and confirms otherwise.
  ToolResult run(const plan::Operation& operation, const std::string& reason, const std::string& token,
                 Call& call);

 private:
  ToolResult confirm(const plan::Operation& operation, const std::string& token, Call& call);
  [[nodiscard]] ToolResult sent(SentPlan& sending, const Call& call) const;

  Backend backend_;
  client::Gate gate_;
  std::shared_ptr<SentPlans> sent_;
  Consent consent_;
};

}  // namespace rh::mcp
