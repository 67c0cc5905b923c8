#include "mockups/writes.hpp"
#include "common/json_repair/repair.hpp"

#include <algorithm>

namespace rh::mock {

json::Value parse_body(const Request& request) {
  if (!text::icontains(request.header("content-type"), "application/json")) {
    reject(415, "HeaderInvalid", "The Content-Type must be application/json.");
  }
  Result<json::Value> body = json::parse_with_any_escapes(request.body);
  if (!body || !body->is_object()) reject(400, "MalformedJSON", "The body is not a JSON object.");
  return std::move(body).or_throw();
}

Action find_action(const Tree& tree, const std::string& target) {
  const std::string key = key_of(target);
  std::optional<Action> found;
  for (const std::string& path : tree.paths()) {
    for (const json::Member& action : tree[path]["Actions"].members()) {
      if (key_of(action.second["target"].text_or()) != key) continue;
      // A Settings resource may repeat its owner's actions.
      if (!found || key.starts_with(path + "/")) found = Action{action.first, path, action.second};
    }
  }
  if (found) return *found;
  if (tree.find(target) != nullptr) reject(405, "OperationNotAllowed", "This resource takes no POST.");
  reject(404, "ResourceMissingAtURI", fmt::format("No action has the target {}.", target));
}

void check_value(const std::string& name, const json::Value& value, const json::Value& allowed) {
  const json::Array& choices = allowed.items();
  if (choices.empty() || !value.text() || std::find(choices.begin(), choices.end(), value) != choices.end())
    return;
  reject(400, "PropertyValueNotInList",
         fmt::format("{} is not an allowed value for {}.", value.dump(), name));
}

void check_parameters(const Tree& tree, const Action& action, const json::Value& body) {
  const json::Array& listed = tree[action.offer["@Redfish.ActionInfo"].text_or()]["Parameters"].items();
  for (const json::Value& parameter : listed) {
    const std::string name = parameter["Name"].text_or();
    if (parameter["Required"].is_true() && !body.has(name)) {
      reject(400, "ActionParameterMissing", fmt::format("The action needs the parameter {}.", name));
    }
  }
  for (const json::Member& given : body.members()) {
    const json::Value& inline_values = action.offer[given.first + "@Redfish.AllowableValues"];
    json::Value allowed = inline_values;
    bool known = listed.empty() || !inline_values.is_null();
    for (const json::Value& parameter : listed) {
      if (parameter["Name"].text() != given.first) continue;
      known = true;
      for (const json::Value& value : parameter["AllowableValues"].items()) allowed.push(value);
    }
    if (!known)
      reject(400, "ActionParameterUnknown", fmt::format("The action has no parameter {}.", given.first));
    check_value(given.first, given.second, allowed);
  }
}

void check_writable(const Settings& settings, const json::Value& body) {
  for (const std::string& name : settings.read_only) {
    if (body.has(name) || body["Boot"].has(name)) {
      reject(400, "PropertyNotWritable", fmt::format("The property {} is read-only.", name));
    }
  }
}

void check_if_match(const Setup& setup, const Request& request) {
  const IfMatch mode = setup.settings.if_match;
  std::string tag =
      setup.settings.etags == Etags::none ? "" : setup.tree[request.path]["@odata.etag"].text_or();
  if (!request.headers.contains("if-match")) {
    if (tag.empty() || mode == IfMatch::optional || mode == IfMatch::refused) return;
    reject(428, "PreconditionRequired", "This change needs an If-Match header.");
  }
  if (mode == IfMatch::strong && tag.starts_with("W/")) tag.erase(0, 2);
  const std::string given = request.header("if-match");
  if (mode == IfMatch::refused || (!tag.empty() && given != tag && given != "*")) {
    reject(412, "PreconditionFailed", "The ETag does not match.");
  }
}

std::string required_text(const json::Value& body, const char* name) {
  std::string value = body[name].text_or();
  if (value.empty())
    reject(400, "ActionParameterMissing", fmt::format("The action needs the parameter {}.", name));
  return value;
}

Response no_op_response(const Settings& settings, std::string_view message) {
  if (settings.no_op == NoOp::conflict) return message_response(409, "IDRAC.2.8.PSU501", message);
  if (settings.no_op == NoOp::bad_state)
    return message_response(400, "iLO.2.14.InvalidOperationForSystemState", message);
  return message_response(200, "NoOperation", message);
}

}  // namespace rh::mock
