// wait_for: follows one of the caller's plans to its approval, or to its effect. It sends nothing.
#pragma once

#include <memory>

#include "rh-mcp/sent_plans.hpp"
#include "rh-mcp/tools.hpp"

namespace rh::mcp {

Tool wait_tool(const Backend& backend, const std::shared_ptr<SentPlans>& sent);

}  // namespace rh::mcp
