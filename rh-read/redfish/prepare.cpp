// How this BMC takes a write, and afterwards what shows its effect.
#include "common/plan/image_url.hpp"
#include "rh-read/redfish/actions.hpp"
#include "rh-read/redfish/light.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

using plan::Action;
using plan::Prepared;

std::string model_of(const Resource& host) {
  const std::string model = identity_of(host["Model"]).value_or("");
  const std::string maker = text::replace_all(identity_of(host["Manufacturer"]).value_or(""), " Inc.", "");
  return std::string(text::trim(text::icontains(model, maker) ? model : maker + " " + model));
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
  prepared.choices.send_protocol = update.wants("TransferProtocol");
}

// The resource that a plan's path changes.
std::string changed_by(ResourceTree& tree, const std::string& path) {
  if (!plan::is_plain_path(path) || !path.starts_with(kRootPath))
    fail(ErrorKind::usage, "'{}' is not the path of a plan", text::printable(path, 120));
  tree.root();
  return path.substr(0, path.find("/Actions/"));
}

}  // namespace

Prepared prepare(ResourceTree& tree, const plan::StepRequest& request) {
  const plan::Operation operation = request.step();
  Prepared prepared;
  const std::optional<WriteClass> write_class = plan::class_of(operation.action);
  if (!write_class) {
    systems_of(tree).need();
    prepared.choices = {.path = "/redfish/v1/Systems", .login_path = tree.client().login_path()};
    return prepared;
  }
  const Resource changed =
      write_class == WriteClass::bmc_reset ? manager_to_reset(tree) : host_to_change(tree);
  prepared.model = model_of(changed);
  prepared.state = power_state_of(*changed).value_or("in an unknown power state");
  prepared.choices.login_path = tree.client().login_path();
  if (plan::endangers_update(operation.action)) prepared.set_firmware_updates(read_updates(tree));
  switch (*write_class) {
    case WriteClass::power: {
      prepare_reset({tree, changed, "ComputerSystem.Reset", "power control"}, operation.action, prepared);
      const writes::Observation seen = observe_power(tree, changed);
      prepared.shows_restarts = seen.last_reset || seen.has_boot_progress;
      break;
    }
    case WriteClass::boot:
      prepare_boot(tree, changed, request, prepared);
      break;
    case WriteClass::bmc_reset:
      prepare_reset({tree, changed, "Manager.Reset", "reset of itself"}, operation.action, prepared);
      prepared.state.clear();  // what a sick BMC says of itself must not stand in the way
      break;
    case WriteClass::firmware:
      prepare_update(tree, operation.image, prepared);
      break;
    case WriteClass::virtual_media:
      expect_one_manager(tree);
      prepare_media(tree, changed, request, prepared);
      break;
    case WriteClass::identify:
      prepare_light(tree, changed, operation.action, prepared);
      break;
  }
  if (const auto check = profile_of(tree).check_write) check(tree, changed, request, prepared);
  return prepared;
}

writes::Observation observe(ResourceTree& tree, Action action, const std::string& path) {
  const std::string changed = changed_by(tree, path);
  switch (plan::class_of(action).value()) {
    case WriteClass::power:
      return observe_power(tree, tree.get(changed).need(path));
    case WriteClass::bmc_reset:
      return {.last_reset = last_reset_of(manager_despite_error(tree.get(changed)).need(path))};
    case WriteClass::boot:
      return observe_boot(tree, action, changed);
    case WriteClass::virtual_media:
      return observe_media(tree.get(changed).need(path));
    case WriteClass::identify:
      return {.light = writes::on_or_off(is_lit(tree, tree.get(changed).need(path)))};
    case WriteClass::firmware:  // its task tells
      break;
  }
  return {};
}

}  // namespace rh::redfish
