// The locator light of a system or a chassis.
#include "mockups/writes.hpp"

namespace rh::mock {
namespace {

constexpr const char* kActive = "LocationIndicatorActive";
constexpr const char* kLed = "IndicatorLED";

}  // namespace

bool concerns_light(const json::Value& body) {
  return body.has(kActive) || body.has(kLed);
}

Response patch_light(Tree& tree, const std::string& path, const json::Value& body) {
  const auto& [name, value] = body.members().front();
  if (body.members().size() != 1 || !tree[path].has(name))
    reject(400, "PropertyUnknown", "This resource has no such light, or takes nothing beside it.");
  if (name == kActive ? !value.boolean() : !value.text())
    reject(400, "PropertyValueTypeError", fmt::format("{} is of another type.", name));
  const json::Value& listed = tree[path][name + "@Redfish.AllowableValues"];
  check_value(name, value, listed.is_array() ? listed : json::Array{"Lit", "Blinking", "Off"});
  const bool lit = value.is_true() || (value.text() && value.text() != "Off");
  json::Value resource = tree[path];
  if (resource.has(kActive)) resource.set(kActive, lit);
  if (resource.has(kLed)) resource.set(kLed, lit ? value.text_or("Blinking") : "Off");
  tree.update(path, std::move(resource));
  return {};
}

}  // namespace rh::mock
