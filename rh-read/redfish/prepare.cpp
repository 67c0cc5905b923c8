// How this BMC takes a write, and afterwards what shows its effect.
#include "common/plan/image_url.hpp"
#include "rh-read/redfish/actions.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"

namespace rh::redfish {
namespace {

using plan::Action;
using plan::Prepared;

std::string model_of(const Resource& host) {
  const std::string model = identity_of(host["Model"]).value_or("");
  const std::string maker = text::replace_all(identity_of(host["Manufacturer"]).value_or(""), " Inc.", "");
  return std::string(text::trim(text::icontains(model, maker) ? model : maker + " " + model));
}

// A named manager needs no host.
Resource host_for(ResourceTree& tree, Action action) {
  readings::Notes unused;
  return action == Action::reset && tree.target().manager ? host_to_read(tree, unused) : host_to_change(tree);
}

// The gate holds a plan to the target's `manager:`, and cannot tell which manager belongs to its `system:`.
void expect_one_manager(ResourceTree& tree) {
  const targets::Target& target = tree.target();
  if (!target.system || target.manager) return;
  Listing managers = tree.members(tree.root()["Managers"], {"Actions"});
  if (managers.pending) not_yet();
  // One that offers neither a reset nor media cannot be hit by mistake.
  std::erase_if(managers.members, [](const Resource& manager) {
    return !action_of(manager, "Manager.Reset").is_object() && !(*manager).has("VirtualMedia");
  });
  if (managers.members.size() > 1) {
    fail(error(ErrorKind::refused, "the BMC of {} has several managers", target.name)
             .advise("set its `manager:` to one of: {}", text::join(ids_of(managers.members))));
  }
  if (const Text gap = managers.gap()) {
    fail(error(ErrorKind::refused, "the BMC of {} may have several managers: {}", target.name, *gap)
             .advise("name the right one with `manager:`"));
  }
}

Resource manager_to_change(ResourceTree& tree, const Resource& host) {
  const Listing managers = managers_of(tree, host).need();
  if (managers.members.empty()) fail(ErrorKind::unsupported, "this BMC lists no manager over Redfish");
  if (managers.members.size() > 1 || !managers.gaps.empty()) {
    fail(error(ErrorKind::refused, "it is not clear which manager is the BMC of {}", tree.target().name)
             .advise("set its `manager:` to one of: {}", text::join(ids_of(managers.members))));
  }
  return managers.members.front();
}

void prepare_reset(const OfferedAction& reset, Action action, Prepared& prepared) {
  const auto allowed = reset.allowed("ResetType");
  prepared.choices.path = reset.path();
  // A manager that names no ResetType may reject one.
  if (action == Action::reset && !reset.takes("ResetType")) return;
  const std::optional<std::string> variant = variant_among(action, allowed);
  if (!variant) not_offered(action, allowed.value());
  prepared.choices.variant = *variant;
}

void prepare_update(ResourceTree& tree, const std::string& image, Prepared& prepared) {
  const Resource service = tree.get(tree.root()["UpdateService"]);
  if (service.error && service.error->kind == ErrorKind::not_found)
    fail(ErrorKind::unsupported, "this BMC offers no firmware update over Redfish: {}",
         service.error->message());
  if (flag_of(service.need("firmware update")["ServiceEnabled"]) == false)
    fail(ErrorKind::unsupported, "this BMC's update service is switched off");
  const OfferedAction update(tree, service, "UpdateService.SimpleUpdate", "firmware update from a URL");
  update.check_needs_only({"ImageURI", "TransferProtocol"});
  update.check_protocol("TransferProtocol", image);
  prepared.choices.path = update.path();
  prepared.choices.send_protocol = update.needs("TransferProtocol");
}

Resource at(ResourceTree& tree, const std::string& path) {
  if (!plan::is_plain_path(path) || !path.starts_with(kRootPath))
    fail(ErrorKind::usage, "'{}' is not the path of a plan", text::printable(path, 120));
  tree.root();
  return tree.get(path.substr(0, path.find("/Actions/"))).need(path);
}

}  // namespace

Prepared prepare(ResourceTree& tree, const plan::Operation& operation) {
  Prepared prepared;
  const std::optional<WriteClass> write_class = plan::class_of(operation.action);
  if (!write_class) {
    systems_of(tree).need();
    prepared.choices = {.path = "/redfish/v1/Systems", .login_path = tree.client().login_path()};
    return prepared;
  }
  const Resource host = host_for(tree, operation.action);
  prepared.model = model_of(host);
  prepared.state = power_state_of(*host).value_or("in an unknown power state");
  prepared.choices.login_path = tree.client().login_path();
  if (plan::endangers_update(operation.action)) prepared.set_firmware_updates(read_updates(tree));
  if (write_class == WriteClass::bmc_reset || write_class == WriteClass::virtual_media)
    expect_one_manager(tree);
  switch (*write_class) {
    case WriteClass::power:
      prepare_reset({tree, host, "ComputerSystem.Reset", "power control"}, operation.action, prepared);
      break;
    case WriteClass::boot:
      prepare_boot(tree, host, operation, prepared);
      break;
    case WriteClass::bmc_reset:
      prepare_reset({tree, manager_to_change(tree, host), "Manager.Reset", "reset of itself"},
                    operation.action, prepared);
      break;
    case WriteClass::firmware:
      prepare_update(tree, operation.image, prepared);
      break;
    case WriteClass::virtual_media:
      prepare_media(tree, host, operation, prepared);
      break;
  }
  return prepared;
}

writes::Observation observe(ResourceTree& tree, WriteClass write_class, const std::string& path) {
  const Resource changed = at(tree, path);
  writes::Observation seen;
  switch (write_class) {
    case WriteClass::power:
      seen.power_state = power_state_of(*changed);
      seen.boot_progress = text_of(changed["BootProgress"]["LastState"]);
      seen.boot_progress_time = text_of(changed["BootProgress"]["LastStateTime"]);
      [[fallthrough]];
    case WriteClass::bmc_reset:
      seen.last_reset_time = text_of(changed["LastResetTime"]);
      break;
    case WriteClass::boot:
      observe_boot(changed, seen);
      break;
    case WriteClass::virtual_media:
      observe_media(changed, seen);
      break;
    case WriteClass::firmware:  // its task tells
      break;
  }
  return seen;
}

}  // namespace rh::redfish
