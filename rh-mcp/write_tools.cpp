#include "common/writes/writes.hpp"
#include "rh-mcp/tools.hpp"
#include "rh-mcp/wait_tool.hpp"
#include "rh-mcp/writer.hpp"

namespace rh::mcp {
namespace {

using json::Value;

constexpr std::string_view kTwoSteps =
    " It returns a plan; after the human's yes, call again with its confirm_token.";

std::vector<Parameter> parameters_of(WriteClass write_class) {
  const writes::Offer offer = writes::offer_of(write_class);
  const std::vector<plan::Action> actions = plan::actions_of(write_class);
  std::vector<Parameter> parameters{{.name = "target", .required = true}};
  if (actions.size() > 1)
    parameters.push_back({std::string(offer.action.name), std::string(offer.action.help), Type::string, true,
                          plan::action_names(write_class)});
  if (!offer.image.name.empty())
    parameters.push_back(
        {std::string(offer.image.name), std::string(offer.image.help), Type::string, actions.size() == 1});
  if (std::ranges::any_of(actions, plan::sets_boot_device)) {
    parameters.push_back({"persistent", "For every boot from now on, not only the next.", Type::boolean});
    parameters.push_back(
        {.name = "mode", .description = "Only IPMI needs it.", .choices = choices_of<BootMode>()});
    parameters.push_back({.name = "then",
                          .description = "Boot the host this way, in the same plan.",
                          .choices = writes::then_choices()});
  }
  if (write_class == WriteClass::boot || write_class == WriteClass::virtual_media)
    parameters.push_back({"slot", "Normally left out."});
  parameters.push_back({"reason", "Why, for the approver."});
  parameters.push_back({"confirm_token"});
  return parameters;
}

plan::Operation operation_of(WriteClass write_class, const Value& arguments) {
  const writes::Offer offer = writes::offer_of(write_class);
  const std::string action = arguments[offer.action.name].text_or(plan::action_names(write_class).front());
  plan::Operation operation{arguments["target"].text_or(), plan::parse_action(write_class, action).or_throw(),
                            arguments["persistent"].is_true(), arguments["mode"].as<BootMode>(),
                            arguments[offer.image.name].text_or()};
  operation.slot = arguments["slot"].text_or();
  if (const auto then = arguments["then"].text())
    operation.then = plan::parse_action(WriteClass::power, *then).or_throw();
  operation.vet();
  return operation;
}

}  // namespace

std::vector<Tool> write_tools(const Backend& backend) {
  const auto sent = std::make_shared<SentPlans>();
  const auto writer = std::make_shared<Writer>(backend, sent);
  std::vector<Tool> tools;
  for (const WriteClass write_class : values_of<WriteClass>()) {
    const writes::Offer offer = writes::offer_of(write_class);
    tools.push_back({offer.tool, offer.title, fmt::format("{}{}", offer.description, kTwoSteps),
                     parameters_of(write_class), Writer::schema(), write_class,
                     [writer, write_class](const Value& arguments, Call& call) {
                       const plan::Operation operation = operation_of(write_class, arguments);
                       return writer->run(operation, arguments["reason"].text_or(),
                                          arguments["confirm_token"].text_or(), call);
                     }});
  }
  tools.push_back(wait_tool(backend, sent));
  return tools;
}

}  // namespace rh::mcp
