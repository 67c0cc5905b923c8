#include "rh-read/redfish/light.hpp"

#include "rh-read/redfish/actions.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

constexpr std::string_view kActive = "LocationIndicatorActive";
constexpr std::string_view kLed = "IndicatorLED";

// The grammar can hold a chassis to the target's `system:` only by its id.
Resource light_holder(ResourceTree& tree, const Resource& host) {
  if (has_light(host)) return host;
  const Listing all = chassis_of(tree);
  if (all.pending) not_yet();
  if (!all.gaps.empty() && !all.not_offered) fail(all.gaps.front());
  const std::optional<Resource> chassis = chassis_around(tree, host, all);
  const Text& system = tree.target().system;
  if (!chassis || !has_light(*chassis) || (system && !text::iequals(last_step(chassis->path), *system)))
    fail(ErrorKind::unsupported, "this BMC offers no locator light for this machine over Redfish");
  return *chassis;
}

}  // namespace

bool has_light(const Resource& resource) {
  return flag_of(resource[kActive]).has_value() || text_of(resource[kLed]);
}

readings::MaybeBool is_lit(ResourceTree& tree, const Resource& resource) {
  if (const readings::MaybeBool active = flag_of(resource[kActive])) return active;
  if (is_word(resource[kLed], "Lit")) return !profile_of(tree).lit_is_at_rest;
  if (is_word(resource[kLed], "Blinking")) return true;
  return is_word(resource[kLed], "Off") ? readings::MaybeBool(false) : std::nullopt;
}

void prepare_light(ResourceTree& tree, const Resource& host, plan::Action action, plan::Prepared& prepared) {
  const Resource holder = fetch_to_patch(tree, light_holder(tree, host).path, prepared);
  prepared.state = writes::on_or_off(is_lit(tree, holder)).value_or("in an unknown state");
  if (flag_of(holder[kActive])) return;
  std::vector<std::string> words = holder[fmt::format("{}@Redfish.AllowableValues", kLed)].texts();
  if (words.empty()) words = {"Lit", "Blinking", "Off"};
  if (profile_of(tree).lit_is_at_rest) std::erase(words, "Lit");
  const std::optional<std::string> variant = variant_among(action, words);
  if (!variant) not_offered(action, words);
  prepared.choices.variant = *variant;
}

}  // namespace rh::redfish
