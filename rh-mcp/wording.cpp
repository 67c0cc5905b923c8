#include "rh-mcp/wording.hpp"

namespace rh::mcp {

Error for_model(const Error& error) {
  const bool guard_held = error.kind == ErrorKind::refused || error.will_pass() ||
                          error.kind == ErrorKind::certificate || error.kind == ErrorKind::tls;
  switch (error.remedy) {
    case Remedy::by_operator:
      return guard_held && !error.advice.empty() ? error.advise("that is for an administrator to look at")
                                                 : error;
    case Remedy::list_targets:
      return error.advise("list_targets lists the names and the tags");
    case Remedy::restart_program:
      return error.advise("ask the human to restart this MCP server");
    case Remedy::use_ipmi:
      return error.advise("a read may work with via=ipmi");
    case Remedy::by_caller:
    case Remedy::other_token:
      break;
  }
  return error;
}

void word_for_model(calls::PlanView& done) {
  plan::Receipt& result = done.result.value();
  if (result.problem && result.delivery == plan::Delivery::not_sent)
    result.message = for_model(result.problem->as(ErrorKind::refused)).message();
}

}  // namespace rh::mcp
