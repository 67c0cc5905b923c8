#include "rh-mcp/schemas.hpp"

#include "common/readings/health.hpp"

namespace rh::mcp {
namespace {

using json::Object;
using json::Value;
using Names = std::vector<std::string>;

Value typed(std::string_view type) {
  return Value().set("type", type);
}

Value nullable(std::string_view type) {
  return Value().set("anyOf", Value().push(typed(type)).push(typed("null")));
}

Value list_of(Value item) {
  return typed("array").set("items", std::move(item));
}

Value words() {
  return list_of(typed("string"));
}

Value health() {
  return typed("string").set("enum", choices_of<readings::Health>());
}

Value described(Value schema, std::string_view description) {
  return schema.set("description", description);
}

// An object with these texts, each of which may be null, and these other fields.
Value record(const Names& texts, const Object& others = {}) {
  Object properties;
  for (const std::string& name : texts) properties.emplace_back(name, nullable("string"));
  properties.insert(properties.end(), others.begin(), others.end());
  return typed("object").set("properties", std::move(properties));
}

Value holding(const std::string& list, Value item) {
  return record({}, {{list, list_of(std::move(item))}});
}

Value inventory() {
  return record({"vendor", "manufacturer", "model", "serial", "sku", "bios", "bmc", "bmc_firmware",
                 "power_state", "cpu_model", "hostname", "system"},
                {{"health", health()},
                 {"cpu_count", nullable("integer")},
                 {"memory_gib", nullable("number")},
                 {"systems", words()},
                 {"account", record({"user", "role", "source", "warning"},
                                    {{"can_control", nullable("boolean")}, {"privileges", words()}})}});
}

Value storage() {
  const json::Member state{"health", health()};
  const json::Member capacity{"capacity_bytes", nullable("integer")};
  const Value drive = record(
      {"id", "name", "controller", "location", "model", "serial", "firmware", "media", "protocol", "state"},
      {state,
       capacity,
       {"life_left_percent", nullable("number")},
       {"failure_predicted", nullable("boolean")}});
  return record(
      {}, {state,
           {"controllers", list_of(record({"id", "name", "model", "firmware", "state"}, {state}))},
           {"drives", list_of(drive)},
           {"volumes", list_of(record({"id", "name", "controller", "raid", "state"}, {state, capacity}))}});
}

Value sensor() {
  return record({"name", "kind", "unit", "state", "chassis", "detail"},
                {{"reading", nullable("number")},
                 {"health", health()},
                 {"upper_critical", nullable("number")},
                 {"lower_critical", nullable("number")}});
}

Value events() {
  return record({},
                {{"events", list_of(record({"id", "time", "message", "source"}, {{"severity", health()}}))},
                 {"logs", words()},
                 {"hidden_no_severity", typed("integer")},
                 {"hidden_no_time", typed("integer")}});
}

Value firmware() {
  const Value drifting =
      record({"component", "version"},
             {{"differs", described(typed("boolean"), "This machine is not on the commonest version.")},
              {"commonest", list_of(record({"version"}, {{"machines", typed("integer")}}))}});
  return record(
      {"model"},
      {{"firmware", list_of(record({"name", "version", "id"}, {{"updateable", nullable("boolean")}}))},
       {"machines", described(typed("integer"), "With drift: how many of this model were read.")},
       {"compared", described(typed("integer"), "With drift: components that two or more of them list.")},
       {"drift", list_of(drifting)}});
}

Value slot() {
  return record({"id", "name", "image", "connected_via"}, {{"media_types", words()},
                                                           {"inserted", nullable("boolean")},
                                                           {"write_protected", nullable("boolean")}});
}

Value task() {
  return record({"id", "name", "state", "phase", "started", "ended", "uri"},
                {{"health", health()},
                 {"percent", nullable("number")},
                 {"messages", words()},
                 {"firmware_update", typed("boolean")}});
}

Value data_of(std::string_view what) {
  const Value problem =
      record({"component", "detail", "part"}, {{"health", health()}, {"ignored", typed("boolean")}});
  const Value all = Object{
      {"targets",
       record({"name", "redfish", "ipmi"}, {{"tags", words()}, {"allow", words()}, {"writes", words()}})},
      {"inventory", inventory()},
      {"health", record({"power_state"}, {{"overall", health()}, {"problems", list_of(problem)}})},
      {"power", record({"power_state"}, {{"systems", list_of(record({"id", "power_state"}))}})},
      {"storage", storage()},
      {"sensors", holding("sensors", sensor())},
      {"events", events()},
      {"firmware", firmware()},
      {"boot", record({"override_target", "override_enabled", "boot_mode"},
                      {{"order", words()}, {"allowed_targets", words()}})},
      {"vmedia", holding("slots", slot())},
      {"tasks", holding("tasks", task())},
      {"task", record({}, {{"task", task()}})}};
  Value data = all[what];
  return data.set("properties",
                  Value(data["properties"]).set("notes", described(words(), "What could not be read.")));
}

Value counts(std::string_view description) {
  return described(typed("object").set("additionalProperties", typed("integer")), description);
}

}  // namespace

Value read_schema(std::string_view what, std::string_view counted) {
  Object summary{{"targets", typed("integer")},
                 {"failed", described(typed("integer"), "Targets with an error.")},
                 {"items", described(typed("integer"), "List items on all pages together.")},
                 {"items_by_health", counts("Those items by health or severity.")}};
  if (!counted.empty()) summary.emplace_back(counted, counts("Targets by this field."));
  const Value entry =
      record({"via"},
             {{"target", typed("string")},
              {"fallback_reason", typed("string")},
              {"data", data_of(what)},
              {"error", typed("string")},
              {"error_kind", typed("string")},
              {"warnings", words()},
              {"partial", described(typed("boolean"), "Other pages hold more of this target's lists.")},
              {"totals", counts("The full length of each list, when partial.")},
              {"shortened", described(typed("boolean"), "Long texts or lists were cut; raise max_chars.")}})
          .set("required", Names{"target"});
  return record({}, {{"read_at", described(typed("string"), "When the reading was taken.")},
                     {"age_seconds", described(typed("integer"), "On later pages: how old the reading is.")},
                     {"summary", record({}, summary)},
                     {"warnings", words()},
                     {"results", list_of(entry)},
                     {"truncated", typed("boolean")},
                     {"remaining", typed("integer")},
                     {"problems_remaining", typed("integer")},
                     {"cursor", typed("string")},
                     {"next", typed("string")}})
      .set("required", Names{"read_at", "summary", "results", "truncated"});
}

Value write_schema() {
  const Value result = record({}, {{"outcome", typed("string").set("enum", Names{"accepted", "observed"})},
                                   {"message", typed("string")},
                                   {"state", typed("string")},
                                   {"task_id", typed("string")}});
  return record(
             {},
             {{"status",
               typed("string").set("enum", Names{"confirmation_required", "approval_required", "done"})},
              {"target", typed("string")},
              {"id", described(typed("string"), "The plan's id, as the audit log and an approver see it.")},
              {"plan", typed("string")},
              {"via", typed("string")},
              {"fallback_reason", typed("string")},
              {"warnings", words()},
              {"approvers", words()},
              {"confirm_token", typed("string")},
              {"expires", typed("string")},
              {"result", result},
              {"next", typed("string")}})
      .set("required", Names{"status", "target", "plan", "via", "next"});
}

}  // namespace rh::mcp
