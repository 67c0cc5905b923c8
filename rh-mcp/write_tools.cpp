#include "rh-mcp/schemas.hpp"
#include "rh-mcp/tools.hpp"
#include "rh-mcp/writer.hpp"

namespace rh::mcp {
namespace {

using json::Value;

constexpr std::string_view kTwoSteps =
    " Takes two calls: the first sends nothing and returns a plan. Show it to the human, and only after "
    "their "
    "yes repeat the call with its confirm_token.";

struct Write {
  std::string tool;
  std::string title;
  WriteClass write_class;
  std::string description;
  std::vector<Parameter> own;
};

Parameter action(std::string name, WriteClass write_class, std::string description) {
  return {std::move(name), std::move(description), Type::string, true, plan::action_names(write_class)};
}

std::vector<Write> writes() {
  return {
      {"power_action",
       "Power a machine",
       WriteClass::power,
       "Power one machine on or off, or restart it. Use it only when the human asks for that: it interrupts "
       "whatever runs there.",
       {action("action", WriteClass::power,
               "off and restart ask the operating system to shut down. force-off, force-restart and cycle do "
               "not, and can lose data. nmi usually crashes it, for a dump.")}},
      {"set_boot_override",
       "Set the boot device",
       WriteClass::boot,
       "Choose what one machine boots from next, as for a reinstall. It does not restart the machine.",
       {action("boot_target", WriteClass::boot,
               "The device; bios is the set-up screen, and none clears the override."),
        {"persistent", "For every boot from now on, not only the next.", Type::boolean},
        {.name = "mode",
         .description = "Normally leave it out; IPMI needs it.",
         .choices = choices_of<BootMode>()}}},
      {"reset_bmc", "Restart a BMC", WriteClass::bmc_reset,
       "Restart the BMC of one machine, when it is stuck or gives stale readings. The host keeps running; "
       "the "
       "BMC cannot be read for some minutes."},
      {"update_firmware",
       "Update firmware",
       WriteClass::firmware,
       "Have the BMC of one machine fetch a firmware image and install it. It returns a task_id to poll with "
       "get_task. A wrong image can leave the machine unusable.",
       {{.name = "image_uri",
         .description = "The image's URL, which the BMC must be able to reach.",
         .required = true}}},
      {"virtual_media",
       "Insert or eject an image",
       WriteClass::virtual_media,
       "Mount an image in the virtual CD drive of one machine, as for an install or a rescue, or eject it.",
       {action("action", WriteClass::virtual_media, "insert needs an image."),
        {"image", "For insert: the image's URL, which the BMC must be able to reach."}}}};
}

std::vector<Parameter> parameters_of(const Write& write) {
  std::vector<Parameter> parameters{
      {.name = "target", .description = "The name of one machine.", .required = true}};
  parameters.insert(parameters.end(), write.own.begin(), write.own.end());
  parameters.push_back({"reason", "Why, in a sentence, for the audit log and any approver."});
  parameters.push_back(
      {"confirm_token", "Leave it out to get the plan. Then the plan's token, once the human has said yes."});
  return parameters;
}

plan::Operation operation_of(WriteClass write_class, const Value& arguments) {
  // A class with one action has no argument for it.
  const auto named = arguments[arguments.has("boot_target") ? "boot_target" : "action"].as<plan::Action>();
  return plan::Operation::from_json(
      json::Object{{"target", arguments["target"]},
                   {"action", named.value_or(plan::actions_of(write_class).front())},
                   {"persistent", arguments["persistent"]},
                   {"mode", arguments["mode"]},
                   {"image", arguments[arguments.has("image_uri") ? "image_uri" : "image"]}});
}

}  // namespace

std::vector<Tool> write_tools(const Backend& backend) {
  const auto writer = std::make_shared<Writer>(backend);
  std::vector<Tool> tools;
  for (const Write& write : writes()) {
    tools.push_back({write.tool, write.title, write.description + std::string(kTwoSteps),
                     parameters_of(write), write_schema(), write.write_class,
                     [writer, write_class = write.write_class](const Value& arguments, Call& call) {
                       const plan::Operation operation = operation_of(write_class, arguments);
                       return writer->run(operation, arguments["reason"].text_or(),
                                          arguments["confirm_token"].text_or(), call);
                     }});
  }
  return tools;
}

}  // namespace rh::mcp
