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
Resource host_for(Walk& walk, Action action) {
  readings::Notes unused;
  return action == Action::reset && walk.target().manager ? host_to_read(walk, unused) : host_to_change(walk);
}

// The gate holds a plan to the target's `manager:`, and cannot tell which manager belongs to its `system:`.
void expect_one_manager(Walk& walk) {
  const targets::Target& target = walk.target();
  if (!target.system || target.manager) return;
  Listing managers = walk.members(walk.root()["Managers"], {"Actions"});
  if (managers.pending) not_yet();
  // One that offers neither a reset nor media cannot be hit by mistake.
  std::erase_if(managers.members, [](const Resource& manager) {
    return !action_of(manager, "Manager.Reset").is_object() && !(*manager).has("VirtualMedia");
  });
  if (managers.members.size() > 1) {
    fail(ErrorKind::refused, "the BMC of {} has several managers; set its `manager:` to one of: {}",
         target.name, text::join(ids_of(managers.members)));
  }
  if (const Text gap = managers.gap()) {
    fail(ErrorKind::refused,
         "the BMC of {} may have several managers: {}; name the right one with `manager:`", target.name,
         *gap);
  }
}

Resource manager_to_change(Walk& walk, const Resource& host) {
  const Listing managers = managers_of(walk, host).need();
  if (managers.members.empty()) fail(ErrorKind::unsupported, "this BMC lists no manager over Redfish");
  if (managers.members.size() > 1 || !managers.gaps.empty()) {
    fail(ErrorKind::refused,
         "it is not clear which manager is the BMC of {}; set its `manager:` to one of: {}",
         walk.target().name, text::join(ids_of(managers.members)));
  }
  return managers.members.front();
}

void prepare_reset(const OfferedAction& reset, Action action, Prepared& prepared) {
  const auto allowed = reset.allowed("ResetType");
  prepared.route.path = reset.path();
  // A manager that names no ResetType may reject one.
  if (action == Action::reset && !reset.takes("ResetType")) return;
  const std::optional<std::string> variant = variant_among(action, allowed);
  if (!variant) not_offered(action, allowed.value());
  prepared.route.variant = *variant;
}

void prepare_update(Walk& walk, const std::string& image, Prepared& prepared) {
  const Resource service = walk.get(walk.root()["UpdateService"]);
  if (service.error && service.error->kind == ErrorKind::not_found)
    fail(ErrorKind::unsupported, "this BMC offers no firmware update over Redfish: {}",
         service.error->message);
  if (flag_of(service.need("firmware update")["ServiceEnabled"]) == false)
    fail(ErrorKind::unsupported, "this BMC's update service is switched off");
  const OfferedAction update(walk, service, "UpdateService.SimpleUpdate", "firmware update from a URL");
  update.check_needs_only({"ImageURI", "TransferProtocol"});
  update.check_protocol("TransferProtocol", image);
  prepared.route.path = update.path();
  prepared.route.send_protocol = update.needs("TransferProtocol");
}

Resource at(Walk& walk, const std::string& path) {
  if (!plan::is_plain_path(path) || !path.starts_with(kRootPath))
    fail(ErrorKind::usage, "'{}' is not the path of a plan", text::printable(path, 120));
  walk.root();
  return walk.get(path.substr(0, path.find("/Actions/"))).need(path);
}

readings::Task task_or_unknown(Walk& walk, const std::string& uri) {
  Result<readings::Task> task = attempt([&] { return read_task(walk, uri); });
  if (task || task.error().kind != ErrorKind::not_found) return std::move(task).value();
  return {.id = last_step(uri), .messages = {task.error().message}, .uri = uri};
}

}  // namespace

Prepared prepare(Walk& walk, const plan::Operation& operation) {
  Prepared prepared;
  const std::optional<WriteClass> write_class = plan::class_of(operation.action);
  if (!write_class) {
    systems_of(walk).need();
    prepared.route = {.path = "/redfish/v1/Systems", .login_path = walk.client().login_path()};
    return prepared;
  }
  const Resource host = host_for(walk, operation.action);
  prepared.model = model_of(host);
  prepared.state = power_state_of(*host).value_or("in an unknown power state");
  prepared.route.login_path = walk.client().login_path();
  if (plan::endangers_update(operation.action)) prepared.updates = read_updates(walk);
  if (write_class == WriteClass::bmc_reset || write_class == WriteClass::virtual_media)
    expect_one_manager(walk);
  switch (*write_class) {
    case WriteClass::power:
      prepare_reset({walk, host, "ComputerSystem.Reset", "power control"}, operation.action, prepared);
      break;
    case WriteClass::boot:
      prepare_boot(walk, host, operation, prepared);
      break;
    case WriteClass::bmc_reset:
      prepare_reset({walk, manager_to_change(walk, host), "Manager.Reset", "reset of itself"},
                    operation.action, prepared);
      break;
    case WriteClass::firmware:
      prepare_update(walk, operation.image, prepared);
      break;
    case WriteClass::virtual_media:
      prepare_media(walk, host, operation, prepared);
      break;
  }
  return prepared;
}

readings::Observation observe(Walk& walk, const reader::Watch& watch) {
  readings::Observation seen;
  walk.root();
  const std::optional<WriteClass> write_class = plan::class_of(watch.action);
  if (write_class == WriteClass::power) {
    const Resource host = watch.path.empty() ? host_to_change(walk) : at(walk, watch.path);
    seen.power_state = power_state_of(*host);
    seen.last_reset_time = text_of(host["LastResetTime"]);
    seen.boot_progress = text_of(host["BootProgress"]["LastState"]);
    seen.boot_progress_time = text_of(host["BootProgress"]["LastStateTime"]);
  }
  if (write_class == WriteClass::boot) observe_boot(at(walk, watch.path), seen);
  if (write_class == WriteClass::bmc_reset)
    seen.last_reset_time = text_of(at(walk, watch.path)["LastResetTime"]);
  if (write_class == WriteClass::virtual_media) observe_media(at(walk, watch.path), seen);
  if (!watch.task_uri.empty()) seen.task = task_or_unknown(walk, watch.task_uri);
  return seen;
}

}  // namespace rh::redfish
