// Which routes an operation may take. A reader that lies can choose only among these.
#include <algorithm>

#include "common/plan/image_url.hpp"
#include "common/plan/plan.hpp"

namespace rh::plan {
namespace {

using targets::Target;

// Below /redfish/v1/. A step is a choice of words (a|b), any one word (*), or the id that the target's
// `system:` or `manager:` sets, and any id when it sets none.
std::vector<std::string> path_patterns(Action action, bool by_patch) {
  const auto write_class = class_of(action);
  if (!write_class) return {"Systems"};
  switch (*write_class) {
    case WriteClass::power:
      return {"Systems/{system}/Actions/ComputerSystem.Reset|Reset"};
    case WriteClass::boot:
      return {"Systems/{system}", "Systems/{system}/Settings|Pending|SD"};
    case WriteClass::bmc_reset:
      return {"Managers/{manager}/Actions/Manager.Reset|Reset"};
    case WriteClass::firmware:
      return {"UpdateService/Actions/UpdateService.SimpleUpdate|SimpleUpdate"};
    case WriteClass::virtual_media:
      break;
  }
  std::string slot = "/VirtualMedia|VM1/*";
  if (!by_patch) {
    slot += action == Action::insert ? "/Actions/VirtualMedia.InsertMedia|InsertMedia"
                                     : "/Actions/VirtualMedia.EjectMedia|EjectMedia";
  }
  return {"Systems/{system}" + slot, "Managers/{manager}" + slot};
}

bool step_fits(const std::string& step, const std::string& pattern, const Target& target) {
  if (pattern == "{system}" && target.system) return text::iequals(step, *target.system);
  if (pattern == "{manager}" && target.manager) return text::iequals(step, *target.manager);
  if (pattern == "*" || pattern.starts_with('{')) return !step.empty() && step.find(';') == std::string::npos;
  const std::vector<std::string> words = text::split(pattern, '|');
  return std::any_of(words.begin(), words.end(),
                     [&](const std::string& word) { return text::iequals(word, step); });
}

bool path_fits(std::string_view path, const std::vector<std::string>& patterns, const Target& target = {}) {
  if (!is_plain_path(path)) return false;
  if (path.ends_with('/')) path.remove_suffix(1);
  const std::vector<std::string> steps = text::split(path, '/');
  return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    const std::vector<std::string> wanted = text::split("/redfish/v1/" + pattern, '/');
    return std::equal(
        steps.begin(), steps.end(), wanted.begin(), wanted.end(),
        [&](const std::string& step, const std::string& one) { return step_fits(step, one, target); });
  });
}

Error misfit(const Plan& plan, std::string_view what, std::string_view value) {
  return error(ErrorKind::refused, "the reader proposed the {} '{}', which does not fit {}", what,
               text::printable(value, 160), plan.operation.text())
      .advise("report this if the BMC really offers it");
}

Error unverified(const Target& target) {
  return error(
      ErrorKind::refused,
      "{} is reached with no certificate check (insecure or http://), so it takes no writes in system mode",
      target.name);
}

Error no_ipmi_writes(const Target& target) {
  return error(ErrorKind::refused,
               "{} takes no writes over IPMI, which has no certificate: it lacks `ipmi_writes: true`",
               target.name);
}

Status check_redfish(const Plan& plan, const Target& target, Mode mode) {
  const Route& route = plan.route;
  const Action action = plan.operation.action;
  if (!target.redfish) return misfit(plan, "protocol", "redfish");
  if (mode == Mode::system && target.unverified()) return unverified(target);
  if (!path_fits(route.path, path_patterns(action, route.by_patch), target))
    return misfit(plan, "path", route.path);
  const std::vector<std::string_view> variants = variants_of(action);
  if (std::find(variants.begin(), variants.end(), route.variant) == variants.end())
    return misfit(plan, "variant", route.variant);
  if (!text::is_visible_ascii(text::replace_all(plan.etag, " ", ""))) return misfit(plan, "ETag", plan.etag);
  if (!route.login_path.empty() &&
      !(target.session_auth && path_fits(route.login_path, {"SessionService/Sessions", "Sessions"}))) {
    return misfit(plan, "login path", route.login_path);
  }
  const bool mode_fits = plan.operation.mode ? route.mode == plan.operation.mode
                                             : !route.mode || class_of(action) == WriteClass::boot;
  if (!mode_fits) return misfit(plan, "boot mode", route.mode ? name_of(*route.mode) : "");
  return kOk;
}

Status check_ipmi(const Plan& plan, const Target& target, Mode mode) {
  const Operation& operation = plan.operation;
  if (!target.ipmi || plan.route != Route{.via = Protocol::ipmi, .mode = plan.route.mode})
    return misfit(plan, "protocol", "ipmi");
  if (takes_image(operation.action) || operation.action == Action::eject ||
      operation.action == Action::restart) {
    return error(ErrorKind::unsupported, "IPMI has no command for {}", operation.text())
        .advise("it needs Redfish");
  }
  if (mode == Mode::system && !target.ipmi_writes) return no_ipmi_writes(target);
  if (target.system || target.manager) {
    return error(ErrorKind::refused, "{} names a system or manager, which IPMI cannot address", target.name)
        .advise("it needs Redfish");
  }
  if (!sets_boot_device(operation.action)) return kOk;
  const auto wanted = operation.mode ? operation.mode : target.boot_mode;
  if (!wanted) {
    return error(ErrorKind::refused, "over IPMI a boot override would assume legacy boot")
        .advise(Remedy::by_caller, "give the mode, uefi or legacy, or set boot_mode for {}", target.name);
  }
  return plan.route.mode == wanted ? Status(kOk) : misfit(plan, "boot mode", "");
}

}  // namespace

std::vector<std::string_view> variants_of(Action action) {
  switch (action) {
    case Action::on:
      return {"On", "ForceOn"};
    case Action::off:
      return {"GracefulShutdown"};
    case Action::force_off:
      return {"ForceOff"};
    case Action::restart:
      return {"GracefulRestart"};
    case Action::force_restart:
      return {"ForceRestart"};
    case Action::cycle:
      return {"PowerCycle"};
    case Action::nmi:
      return {"Nmi"};
    case Action::pxe:
      return {"Pxe"};
    case Action::cd:
      return {"Cd", "UsbCd", "CD/DVD"};
    case Action::hdd:
      return {"Hdd"};
    case Action::usb:
      return {"Usb", "UsbKey", "UsbHdd"};
    case Action::bios:
      return {"BiosSetup"};
    case Action::none:
      return {"None", ""};
    case Action::reset:
      return {"GracefulRestart", "ForceRestart", ""};
    default:
      return {""};
  }
}

bool is_session_path(std::string_view path) {
  return path_fits(path, {"SessionService/Sessions/*", "Sessions/*"});
}

Status check_target(std::optional<WriteClass> write_class, const Target& target, Mode mode) {
  if (write_class ? !target.allow.contains(*write_class) : target.allow.empty()) {
    return error(ErrorKind::refused,
                 "{} is closed to {} writes: its `allow:` in targets.yaml does not list {}", target.name,
                 write_class ? name_of(*write_class) : "all", write_class ? "that class" : "any class");
  }
  if (mode == Mode::system && !target.control) {
    return error(ErrorKind::refused, "{} has no `control:` account, so it takes no writes in system mode",
                 target.name);
  }
  if (mode == Mode::system && target.unverified() && !target.ipmi_writes) return unverified(target);
  if (mode == Mode::system && !target.redfish && target.ipmi && !target.ipmi_writes)
    return no_ipmi_writes(target);
  return kOk;
}

Status check(const Plan& plan, const Target& target, Mode mode) {
  if (Status open = check_target(class_of(plan.operation.action), target, mode); !open) return open;
  if (const auto image = ImageUrl::parse(plan.operation.image); takes_image(plan.operation.action) && !image)
    return image.error();
  if (plan.operation.via && plan.operation.via != plan.route.via)
    return misfit(plan, "protocol", name_of(plan.route.via));
  return plan.route.via == Protocol::redfish ? check_redfish(plan, target, mode)
                                             : check_ipmi(plan, target, mode);
}

}  // namespace rh::plan
