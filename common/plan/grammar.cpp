// Holds a plan to its row in the table of actions. A reader that lies can choose only what that row offers.
#include <algorithm>

#include "common/plan/image_url.hpp"
#include "common/plan/plan.hpp"

namespace rh::plan {
namespace {

using targets::Target;

constexpr std::size_t kLongestPath = 512;
constexpr std::size_t kLongestEtag = 256;

bool step_fits(const std::string& step, const std::string& pattern, const Target& target,
               std::string_view slot) {
  if (pattern == "{system}" && target.system) return text::iequals(step, *target.system);
  if (pattern == "{manager}" && target.manager) return text::iequals(step, *target.manager);
  if (pattern == "{slot}" && !slot.empty()) return text::iequals(step, slot);
  if (pattern.starts_with('{')) return !step.empty() && step.find(';') == std::string::npos;
  const std::vector<std::string> words = text::split(pattern, '|');
  return std::any_of(words.begin(), words.end(),
                     [&](const std::string& word) { return text::iequals(word, step); });
}

bool path_fits(std::string_view path, std::string_view patterns, const Target& target = {},
               std::string_view slot = "") {
  if (path.size() > kLongestPath || !is_plain_path(path)) return false;
  if (path.ends_with('/')) path.remove_suffix(1);
  const std::vector<std::string> steps = text::split(path, '/');
  return std::ranges::any_of(text::split(patterns, ' '), [&](const std::string& pattern) {
    const std::vector<std::string> wanted = text::split("/redfish/v1/" + pattern, '/');
    return std::equal(
        steps.begin(), steps.end(), wanted.begin(), wanted.end(),
        [&](const std::string& step, const std::string& one) { return step_fits(step, one, target, slot); });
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
  return error(ErrorKind::refused, "{} takes no writes over IPMI, which has no certificate", target.name)
      .advise("it lacks `ipmi_writes: true`");
}

Status check_redfish(const Plan& plan, const Target& target, Mode mode) {
  const RequestChoices& choices = plan.choices;
  const Action action = plan.operation.action;
  if (!target.redfish) return misfit(plan, "protocol", "redfish");
  if (mode == Mode::system && target.unverified()) return unverified(target);
  const RedfishForm& form = spec_of(action).redfish;
  if (!path_fits(choices.path, is_patch(plan) ? form.or_patch : form.post_to, target, plan.operation.slot))
    return misfit(plan, "path", choices.path);
  if (std::ranges::count(variants_of(action), choices.variant) == 0)
    return misfit(plan, "variant", choices.variant);
  if (!choices.login_path.empty() &&
      !(target.session_auth && path_fits(choices.login_path, "SessionService/Sessions Sessions"))) {
    return misfit(plan, "login path", choices.login_path);
  }
  const bool mode_fits = plan.operation.mode ? choices.mode == plan.operation.mode
                                             : !choices.mode_in_device &&
                                                   (!choices.mode || class_of(action) == WriteClass::boot);
  if (!mode_fits) return misfit(plan, "boot mode", choices.mode ? name_of(*choices.mode) : "");
  return kOk;
}

Status check_ipmi(const Plan& plan, const Target& target, Mode mode) {
  const Operation& operation = plan.operation;
  const bool may_be_supermicro = target.vendor.value_or(Vendor::supermicro) == Vendor::supermicro;
  const RequestChoices open{.via = Protocol::ipmi,
                            .mode = plan.choices.mode,
                            .mode_in_device = plan.choices.mode_in_device && may_be_supermicro};
  if (!target.ipmi || plan.choices != open) return misfit(plan, "protocol", "ipmi");
  if (spec_of(operation.action).ipmi == nullptr)
    return error(ErrorKind::unsupported, "IPMI has no command for {}", operation.text())
        .advise("it needs Redfish");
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
  return plan.choices.mode == wanted ? Status(kOk) : misfit(plan, "boot mode", "");
}

}  // namespace

bool is_patch(const Plan& plan) {
  const RedfishForm& form = spec_of(plan.operation.action).redfish;
  return plan.choices.via == Protocol::redfish && !form.or_patch.empty() &&
         (form.post_to.empty() || plan.choices.by_patch);
}

bool is_session_path(std::string_view path) {
  return path_fits(path, "SessionService/Sessions/{id} Sessions/{id}");
}

Status check_target(std::optional<WriteClass> write_class, const Target& target, Mode mode) {
  if (write_class ? !target.allow.contains(*write_class) : target.allow.empty()) {
    return error(ErrorKind::refused, "{} is closed to {} writes", target.name,
                 write_class ? name_of(*write_class) : "all")
        .advise("its `allow:` in targets.yaml does not list {}", write_class ? "that class" : "any class");
  }
  if (mode == Mode::system && !target.control)
    return error(ErrorKind::refused, "{} takes no writes in system mode", target.name)
        .advise("it has no `control:` account");
  if (mode == Mode::system && target.unverified() && !target.ipmi_writes) return unverified(target);
  if (mode == Mode::system && !target.redfish && target.ipmi && !target.ipmi_writes)
    return no_ipmi_writes(target);
  return kOk;
}

Result<CheckedPlan> check(Plan plan, const Target& target, Mode mode) {
  const Operation& operation = plan.operation;
  if (operation.steps().size() > 1) return error(ErrorKind::refused, "a signed plan is one step");
  if (Status open = check_target(class_of(operation.action), target, mode); !open) return open.error();
  if (const auto image = ImageUrl::parse(operation.image); takes_image(operation.action) && !image)
    return image.error();
  if (operation.via && operation.via != plan.choices.via)
    return misfit(plan, "protocol", name_of(plan.choices.via));
  if (plan.etag.size() > kLongestEtag || !text::is_visible_ascii(text::replace_all(plan.etag, " ", "")))
    return misfit(plan, "ETag", plan.etag);
  const Status fits =
      (plan.choices.via == Protocol::redfish ? check_redfish : check_ipmi)(plan, target, mode);
  if (!fits) return fits.error();
  return CheckedPlan(std::move(plan));
}

Request CheckedPlan::request(Credentials credentials) const {
  const Operation& operation = plan_.operation;
  const ActionSpec& spec = spec_of(operation.action);
  RequestInputs inputs{plan_.choices, operation.persistent};
  if (spec.takes == Takes::image) {
    inputs.image = credentials == Credentials::masked ? shown_image(operation.image) : operation.image;
    inputs.image_protocol = ImageUrl::parse(operation.image).or_throw().transfer_protocol();
  }
  if (plan_.choices.via == Protocol::ipmi) return spec.ipmi(inputs);
  if (spec.redfish.body == nullptr) return HttpRequest{HttpMethod::get, plan_.choices.path, nullptr};
  return HttpRequest{is_patch(plan_) ? HttpMethod::patch : HttpMethod::post, plan_.choices.path,
                     spec.redfish.body(inputs)};
}

}  // namespace rh::plan
