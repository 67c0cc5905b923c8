#include <map>

#include "common/plan/image_url.hpp"
#include "common/plan/plan.hpp"

namespace rh::plan {
namespace {

constexpr std::uint8_t kChassis = 0x00;
constexpr std::uint8_t kApplication = 0x06;

json::Value boot_body(const Plan& plan) {
  const bool clear = plan.operation.action == Action::none;
  json::Value boot = json::Object{};
  if (!plan.route.variant.empty()) boot.set("BootSourceOverrideTarget", plan.route.variant);
  boot.set("BootSourceOverrideEnabled",
           clear ? "Disabled" : (plan.operation.persistent ? "Continuous" : "Once"));
  if (plan.route.mode)
    boot.set("BootSourceOverrideMode", plan.route.mode == BootMode::uefi ? "UEFI" : "Legacy");
  return json::Object{{"Boot", boot}};
}

json::Value image_body(const Plan& plan) {
  const Route& route = plan.route;
  const bool update = plan.operation.action == Action::update;
  json::Value body = json::Object{{update ? "ImageURI" : "Image", plan.operation.image}};
  if (!update && (route.by_patch || route.send_inserted)) body.set("Inserted", true);
  if (!update && (route.by_patch || route.send_write_protected)) body.set("WriteProtected", true);
  if (route.send_protocol) {
    body.set(update ? "TransferProtocol" : "TransferProtocolType",
             ImageUrl::parse(plan.operation.image).or_throw().transfer_protocol());
  }
  return body;
}

HttpRequest http_request(const Plan& plan) {
  const Route& route = plan.route;
  const Action action = plan.operation.action;
  const bool patch = class_of(action) == WriteClass::boot ||
                     (class_of(action) == WriteClass::virtual_media && route.by_patch);
  HttpRequest request{patch ? HttpMethod::patch : HttpMethod::post, route.path, json::Object{}};
  if (action == Action::check_login) return {HttpMethod::get, route.path, nullptr};
  if (class_of(action) == WriteClass::boot) {
    request.body = boot_body(plan);
  } else if (takes_image(action)) {
    request.body = image_body(plan);
  } else if (patch) {
    request.body = json::Object{{"Image", nullptr}, {"Inserted", false}};
  } else if (!route.variant.empty()) {
    request.body.set("ResetType", route.variant);
  }
  return request;
}

IpmiRequest ipmi_boot_request(const Plan& plan) {
  constexpr std::uint8_t kValid = 0x80, kPersistent = 0x40, kUefi = 0x20;
  const auto set_option = [](std::vector<std::uint8_t> data) {
    return IpmiCommand{"Set System Boot Options", kChassis, 0x08, std::move(data)};
  };
  if (plan.operation.action == Action::none) return {std::nullopt, set_option({0x05, 0, 0, 0, 0, 0})};
  const std::map<Action, std::uint8_t> devices{{Action::pxe, 0x04},
                                               {Action::hdd, 0x08},
                                               {Action::cd, 0x14},
                                               {Action::bios, 0x18},
                                               {Action::usb, 0x3C}};
  const auto flags = static_cast<std::uint8_t>(kValid | (plan.operation.persistent ? kPersistent : 0) |
                                               (plan.route.mode == BootMode::uefi ? kUefi : 0));
  // Parameter 3 keeps the BMC from dropping the override after 60 seconds.
  return {set_option({0x03, 0x08}), set_option({0x05, flags, devices.at(plan.operation.action), 0, 0, 0})};
}

IpmiRequest ipmi_request(const Plan& plan) {
  const Action action = plan.operation.action;
  if (class_of(action) == WriteClass::boot) return ipmi_boot_request(plan);
  if (action == Action::reset) return {std::nullopt, {"Cold Reset", kApplication, 0x02, {}}};
  if (action == Action::check_login) return {std::nullopt, {"Get Device ID", kApplication, 0x01, {}}};
  const std::map<Action, std::uint8_t> controls{{Action::force_off, 0}, {Action::on, 1},
                                                {Action::cycle, 2},     {Action::force_restart, 3},
                                                {Action::nmi, 4},       {Action::off, 5}};
  return {std::nullopt, {"Chassis Control", kChassis, 0x02, {controls.at(action)}}};
}

std::string bytes_of(const IpmiCommand& command) {
  std::string bytes = fmt::format("0x{:02x} 0x{:02x}", command.netfn, command.command);
  for (const std::uint8_t byte : command.data) bytes += fmt::format(" 0x{:02x}", byte);
  return bytes;
}

}  // namespace

Request request_of(const Plan& plan) {
  if (plan.route.via == Protocol::ipmi) return ipmi_request(plan);
  return http_request(plan);
}

ShownRequest show(const Plan& plan) {
  Plan masked = plan;
  if (takes_image(plan.operation.action)) masked.operation.image = shown_image(plan.operation.image);
  const Request request = request_of(masked);
  if (const auto* http = std::get_if<HttpRequest>(&request)) {
    const std::string method(name_of(http->method));
    return {method,
            http->path,
            http->body,
            {method + " " + http->path + (http->body.is_null() ? "" : " " + http->body.dump())}};
  }
  const auto& ipmi = std::get<IpmiRequest>(request);
  ShownRequest shown{"IPMI", std::string(ipmi.write.name), bytes_of(ipmi.write), {}};
  for (const auto& command : {ipmi.prelude, std::optional(ipmi.write)}) {
    if (command) shown.lines.push_back(fmt::format("IPMI {} (raw {})", command->name, bytes_of(*command)));
  }
  return shown;
}

}  // namespace rh::plan
