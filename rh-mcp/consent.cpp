#include "rh-mcp/consent.hpp"

#include "common/base/crypto.hpp"
#include "rh-mcp/limits.hpp"

namespace rh::mcp {
namespace {

using json::Object;
using json::Value;

// The gate's own text, and no word of the agent's.
Value form_for(const client::PlanView& plan) {
  std::string message = "An agent wants to change a machine:\n\n" + text::join(plan.lines, "\n") + "\n\n";
  for (const std::string& warning : plan.warnings) message += "Warning: " + warning + "\n";
  message += fmt::format("Type the target name ({}) to confirm.", plan.target);
  const Value name = Object{{"type", "string"}, {"title", "Target name"}};
  return Object{{"message", message},
                {"requestedSchema", Object{{"type", "object"},
                                           {"properties", Value().set("name", name)},
                                           {"required", Value().push("name")}}}};
}

Verdict judge(const Value& answer, const client::PlanView& plan) {
  const auto action = answer["action"].text();
  if (action == "decline") return {.withheld = "the user declined"};
  if (action == "cancel") return {.withheld = "the user dismissed the question"};
  if (action != "accept") return {.withheld = "the client could not ask its user"};
  const std::string typed = answer["content"]["name"].text_or();
  if (typed.empty() || text::trim(typed) != plan.target)
    return {.withheld = "the user did not type the target's name"};
  return {};
}

}  // namespace

Verdict Consent::seek(const client::PlanView& plan, Call& call) {
  if (!call.client().can_ask && !call.reply()) return {};
  if (call.client().revision == Revision::stateless) return seek_statelessly(plan, call);
  const std::optional<Value> response = call.ask(form_for(plan));
  if (!response) return {.withheld = "the call was cancelled or timed out before the user answered"};
  return judge(response->has("error") ? Value() : (*response)["result"], plan);
}

// An answer counts once, and only for the plan that its question showed. Any other is met with the question.
Verdict Consent::seek_statelessly(const client::PlanView& plan, const Call& call) {
  const std::scoped_lock lock(mutex_);
  const std::optional<Reply>& reply = call.reply();
  if (reply && std::erase_if(open_, [&](const Open& open) {
                 return open.state == reply->state && open.plan_id == plan.id;
               }) > 0)
    return judge(reply->answer, plan);
  if (!call.client().can_ask) {
    throw RpcError(RpcCode::missing_capability,
                   "this call answers no open question, and its client cannot be asked",
                   Value().set("requiredCapabilities", Value().set("elicitation", Object{})));
  }
  if (open_.size() == limits::kOpenQuestions) open_.pop_front();
  open_.push_back({random_handle(), plan.id});
  return {ToolResult::question(form_for(plan), open_.back().state)};
}

}  // namespace rh::mcp
