// The columns of each read.
#include <algorithm>
#include <map>

#include "common/readings/health.hpp"
#include "rh-cli/output/layout.hpp"

namespace rh::cli {
namespace {

using json::Value;
using readings::Health;

Cell or_blank(const Value& value, const Value& /*row*/) {
  return {plain_text(value)};
}

Cell measure(const Value& value, std::string_view unit) {
  const auto number = value.number();
  return {number ? std::string(text::trim(fmt::format("{:.6g} {}", *number, unit))) : "-"};
}

Cell with_unit(const Value& value, const Value& row) {
  return measure(value, row["unit"].text_or());
}

Cell percent(const Value& value, const Value& /*row*/) {
  return measure(value, "%");
}

Cell gibibytes(const Value& value, const Value& /*row*/) {
  return measure(value, "GiB");
}

// In powers of ten, as on a drive's label.
Cell capacity(const Value& value, const Value& /*row*/) {
  const auto bytes = value.number();
  if (!bytes) return {"-"};
  return {*bytes >= 1e12 ? fmt::format("{:.2f} TB", *bytes / 1e12) : fmt::format("{:.0f} GB", *bytes / 1e9)};
}

Cell boot_order(const Value& order, const Value& row) {
  return {order.items().empty() ? "-" : plain_text(row.has("order_names") ? row["order_names"] : order)};
}

Cell problem_text(const Value& component, const Value& row) {
  if (component.is_null()) return {};
  std::string words = component.text_or();
  if (!row["detail"].text_or().empty()) words += ": " + row["detail"].text_or();
  if (row["ignored"].is_true())
    return {fmt::format("{} ({}, ignored)", words, row["health"].text_or()), Colour::dim};
  return {row["health"] == row["overall"] ? words : fmt::format("{} ({})", words, row["health"].text_or())};
}

Cell power_text(const Value& state, const Value& row) {
  std::vector<std::string> hosts;
  for (const Value& host : row["systems"].items())
    hosts.push_back(host["id"].text_or() + " " + host["power_state"].text_or("unknown"));
  return {state.text_or("unknown") + (hosts.empty() ? "" : " (" + text::join(hosts) + ")")};
}

Cell storage_health(const Value& health, const Value& row) {
  if (!row["failure_predicted"].is_true()) return health_cell(health);
  return {health.text_or() + ", failure predicted", Colour::red};
}

Cell sensor_state(const Value& state, const Value& row) {
  return {row["detail"].text_or(state.text() == "Enabled" ? "" : state.text_or())};
}

Cell event_time(const Value& time, const Value& row) {
  return {time.text_or(row["raw_time"].text_or("-"))};
}

Cell event_message(const Value& message, const Value& row) {
  return {message.text_or() + (row["repaired"].is_true() ? " (repaired)" : "")};
}

Cell task_phase(const Value& phase, const Value& /*row*/) {
  return {phase.text_or("unknown"), phase.text() == "failed" ? Colour::red : Colour::none};
}

Cell pin_state(const Value& pinned, const Value& row) {
  if (pinned.is_null()) return {"none"};
  if (pinned == row["fingerprint"]) return {"matches " + row["pinned_in"].text_or()};
  return {"DIFFERS from " + row["pinned_in"].text_or(), Colour::red};
}

json::Array health_rows(const Value& data) {
  json::Array rows = data["problems"].items();
  std::ranges::stable_sort(rows, std::greater{}, [](const Value& problem) {
    return std::pair(!problem["ignored"].is_true(), problem["health"].as<Health>());
  });
  if (rows.empty()) rows.emplace_back();
  for (Value& row : rows) row.set("overall", data["overall"]).set("power_state", data["power_state"]);
  return rows;
}

json::Array storage_rows(const Value& data) {
  json::Array rows{json::Object{{"type", "overall"}, {"health", data["health"]}}};
  for (const std::string type : {"controller", "drive", "volume"}) {
    for (Value part : data[type + "s"].items()) {
      const Value kind = part.has("raid") ? part["raid"] : part["media"];
      const Value name = part["name"].is_null() ? part["id"] : part["name"];
      rows.push_back(std::move(part.set("type", type).set("kind", kind).set("name", name)));
    }
  }
  return rows;
}

json::Array the_task(const Value& data) {
  return {data["task"]};
}

// clang-format off
std::map<std::string_view, Layout> make_layouts() {
  const std::vector<Column> task_columns{
      {"id", "ID"}, {"name", "NAME"}, {"phase", "PHASE", task_phase}, {"state", "STATE"}, {"health"},
      {"percent", "DONE", percent}, {"started", "STARTED"}, {"ended", "ENDED", nullptr, true},
      {"firmware_update"}, {"messages", "MESSAGES", or_blank}};
  return {
    {"targets", {.columns = {{"redfish", "REDFISH"}, {"ipmi", "IPMI"}, {"tags", "TAGS"}, {"allow", "ALLOWS"},
                             {"writes", "USABLE NOW"}}}},
    {"inventory", {.columns = {{"vendor"}, {"manufacturer", "MAKER", nullptr, true}, {"model", "MODEL"},
                               {"serial", "SERIAL"}, {"sku", "SKU", nullptr, true},
                               {"hostname", "HOSTNAME", nullptr, true}, {"bios", "BIOS"},
                               {"bmc", "BMC", nullptr, true}, {"bmc_firmware", "BMC FIRMWARE"},
                               {"cpu_count", "CPUS", nullptr, true}, {"cpu_model", "CPU MODEL", nullptr, true},
                               {"memory_gib", "MEMORY", gibibytes, true}, {"power_state", "POWER"},
                               {"health", "HEALTH", health_cell}, {"account.user", "ACCOUNT", nullptr, true},
                               {"account.role", "ROLE", nullptr, true},
                               {"account.privileges", "PRIVILEGES", nullptr, true},
                               {"account.can_control", "CAN CONTROL", nullptr, true}},
                   .ranked_by = "health", .block_when_alone = true, .spare = {"BMC FIRMWARE", "BIOS"}}},
    {"health", {.columns = {{"overall", "HEALTH", health_cell}, {"power_state", "POWER"}, {"part"},
                            {"component", "PROBLEM", problem_text}, {"health"}, {"detail"}, {"ignored"}},
                .rows = health_rows, .ranked_by = "overall"}},
    {"power", {.columns = {{"power_state", "POWER", power_text}}}},
    {"storage", {.columns = {{"type", "TYPE"}, {"id"}, {"name", "NAME", or_blank}, {"controller"}, {"location"},
                             {"health", "HEALTH", storage_health}, {"state", "STATE", sensor_state},
                             {"model", "MODEL"}, {"serial"}, {"firmware"}, {"kind", "KIND"}, {"protocol"},
                             {"capacity_bytes", "SIZE", capacity}, {"life_left_percent", "LIFE", percent},
                             {"failure_predicted"}},
                 .rows = storage_rows, .ranked_by = "health", .spare = {"MODEL", "KIND", "SIZE"}}},
    {"sensors", {.columns = {{"name", "SENSOR"}, {"kind", "KIND"}, {"reading", "READING", with_unit}, {"unit"},
                             {"health", "HEALTH", health_cell}, {"lower_critical", "LOW", with_unit},
                             {"upper_critical", "HIGH", with_unit}, {"state", "STATE", sensor_state}, {"chassis"},
                             {"detail"}},
                 .list = "sensors", .when_empty = "no sensors to show", .ranked_by = "health",
                 .spare = {"KIND", "LOW"}}},
    {"events", {.columns = {{"time", "TIME", event_time}, {"severity", "SEVERITY", health_cell}, {"source", "LOG"},
                            {"id", "ID"}, {"message", "MESSAGE", event_message}},
                .list = "events", .when_empty = "no events to show", .spare = {"ID", "LOG"}}},
    {"firmware", {.columns = {{"name", "COMPONENT"}, {"version", "VERSION"}, {"id"}, {"updateable", "UPDATEABLE"}},
                  .list = "firmware", .when_empty = "no firmware is listed"}},
    {"boot", {.columns = {{"override_target", "OVERRIDE"}, {"override_enabled", "ENABLED"}, {"boot_mode", "MODE"},
                          {"order", "ORDER", boot_order}, {"allowed_targets", "ALLOWED", nullptr, true}},
              .block_when_alone = true}},
    {"vmedia", {.columns = {{"id", "SLOT"}, {"name"}, {"media_types", "MEDIA"}, {"inserted", "INSERTED"},
                            {"image", "IMAGE"}, {"write_protected"}, {"connected_via"}},
                .list = "slots", .when_empty = "no virtual media slots"}},
    {"tasks", {.columns = task_columns, .list = "tasks", .when_empty = "no tasks", .spare = {"STATE", "STARTED"}}},
    {"task", {.columns = task_columns, .rows = the_task, .block_when_alone = true}},
    {"tls-fingerprint", {.columns = {{"address", "ADDRESS"}, {"fingerprint", "FINGERPRINT"},
                                     {"pinned", "PIN", pin_state}, {"pinned_in"}}}},
  };
}
// clang-format on

}  // namespace

const Layout& layout_of(std::string_view what) {
  static const auto layouts = make_layouts();
  return layouts.at(what);
}

}  // namespace rh::cli
