#include "rh-mcp/tool.hpp"

#include <algorithm>
#include <cmath>

#include "common/json_output/output.hpp"
#include "rh-mcp/limits.hpp"

namespace rh::mcp {
namespace {

using json::Object;
using json::Value;

Value schema_of(const Parameter& parameter) {
  Value schema = Value().set("type", parameter.type);
  if (!parameter.description.empty()) schema.set("description", parameter.description);
  if (!parameter.choices.empty()) schema.set("enum", parameter.choices);
  if (parameter.type == Type::array) schema.set("items", Value().set("type", "string"));
  if (parameter.type == Type::integer) schema.set("minimum", parameter.least).set("maximum", parameter.most);
  return schema;
}

Value input_schema(const std::vector<Parameter>& parameters) {
  Value properties = Object{};
  std::vector<std::string> required;
  for (const Parameter& parameter : parameters) {
    properties.set(parameter.name, schema_of(parameter));
    if (parameter.required) required.push_back(parameter.name);
  }
  Value schema = Object{{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
  if (!required.empty()) schema.set("required", required);
  return schema;
}

std::string wanted(const Parameter& parameter) {
  if (!parameter.choices.empty()) return "one of: " + text::join(parameter.choices);
  switch (parameter.type) {
    case Type::integer:
      return fmt::format("an integer from {} to {}", parameter.least, parameter.most);
    case Type::boolean:
      return "true or false";
    case Type::array:
      return "a list of strings, none of them empty";
    case Type::string:
      break;
  }
  return "a string";
}

bool is_blank(const Value& value) {
  return value.is_null() || (value.text() && text::trim(*value.text()).empty());
}

// Each of these three gives null for a value that does not fit.
Value fit_string(const Parameter& parameter, const Value& value) {
  if (!value.text()) return {};
  const std::string_view word = text::trim(*value.text());
  if (parameter.choices.empty()) return word;
  const auto choice = std::ranges::find_if(parameter.choices,
                                           [&](const std::string& one) { return text::iequals(one, word); });
  return choice == parameter.choices.end() ? Value() : Value(*choice);
}

Value fit_integer(const Parameter& parameter, const Value& value) {
  const auto number = value.number();  // to JSON Schema, 30.0 is an integer
  if (!number || std::trunc(*number) != *number || *number < static_cast<double>(parameter.least) ||
      *number > static_cast<double>(parameter.most))
    return {};
  return static_cast<std::int64_t>(*number);
}

Value fit_array(const Value& value) {
  if (!value.is_array()) return {};
  Value words = json::Array{};
  for (const Value& item : value.items()) {
    if (!item.text() || is_blank(item)) return {};
    words.push(text::trim(*item.text()));
  }
  return words;
}

Value fit(const Parameter& parameter, const Value& value) {
  Value fitted = parameter.type == Type::string    ? fit_string(parameter, value)
                 : parameter.type == Type::integer ? fit_integer(parameter, value)
                 : parameter.type == Type::array   ? fit_array(value)
                                                   : Value(value.boolean());
  if (fitted.is_null()) {
    fail(error(ErrorKind::usage, "{} must be {}, not {}", parameter.name, wanted(parameter),
               in_quotes(value.dump()))
             .suggest(value.text_or(), parameter.choices));
  }
  return fitted;
}

}  // namespace

ToolResult ToolResult::failed(const Error& error, std::string_view next) {
  Value body = Object{{"error", error.message()}, {"error_kind", error.kind}};
  if (error.retry_at) body.set("retry_at", json::encode(*error.retry_at));
  if (!next.empty()) body.set("next", next);
  return {Kind::failed, std::move(body)};
}

ToolResult ToolResult::question(Value form, std::string state) {
  Value request = Object{{"method", "elicitation/create"}, {"params", std::move(form)}};
  return {Kind::question, Object{{"resultType", "input_required"},
                                 {"requestState", std::move(state)},
                                 {"inputRequests", Value().set(kQuestionKey, std::move(request))}}};
}

Value ToolResult::result(Revision revision) const {
  if (kind == Kind::question) return body;
  Value inert = json::printable(body);
  Value result = Value().set("content", Value().push(Object{{"type", "text"}, {"text", inert.dump()}}));
  // Some clients hold even an error against the output schema, so an error is text alone.
  if (kind == Kind::done && revision >= Revision::with_structure)
    result.set("structuredContent", std::move(inert));
  result.set("isError", kind == Kind::failed);
  return result;
}

Value Tool::listing(Revision revision) const {
  const bool reads = !writes;
  Value listed = Object{{"name", name},
                        {"description", description},
                        {"inputSchema", input_schema(parameters)},
                        {"annotations", Object{{"title", title},
                                               {"readOnlyHint", reads},
                                               {"destructiveHint", !reads},
                                               {"idempotentHint", reads},
                                               {"openWorldHint", true}}}};
  if (revision >= Revision::with_structure) listed.set("title", title).set("outputSchema", output_schema);
  return listed;
}

Value Tool::checked(const Value& arguments) const {
  if (arguments.dump().size() > limits::kArgumentBytes) {
    fail(error(ErrorKind::usage, "the arguments are over {} bytes", limits::kArgumentBytes)
             .advise("name many targets by tag:NAME or by a range"));
  }
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const Parameter& parameter : parameters) names.push_back(parameter.name);
  for (const auto& [key, value] : arguments.members()) {
    if (std::ranges::find(names, key) == names.end()) {
      fail(error(ErrorKind::usage, "{} has no argument {} (it takes {})", name, in_quotes(key),
                 text::join(names))
               .suggest(key, names));
    }
  }
  Value out = Object{};
  for (const Parameter& parameter : parameters) {
    const Value& value = arguments[parameter.name];
    if (!is_blank(value)) {
      out.set(parameter.name, fit(parameter, value));
    } else if (parameter.required) {
      fail(ErrorKind::usage, "{} needs the argument {}, which is {}", name, parameter.name,
           wanted(parameter));
    }
  }
  // A name that came out empty must not turn into a read of the whole fleet.
  if ((arguments["target"].text() || arguments["targets"].is_array()) && target_words(out).empty() &&
      !out.has("cursor"))
    fail(error(ErrorKind::usage, "the target is empty").advise("give a name, tag:NAME or all"));
  return out;
}

std::vector<std::string> target_words(const Value& arguments) {
  std::vector<std::string> words = arguments["targets"].texts();
  if (arguments.has("target")) words.insert(words.begin(), arguments["target"].text_or());
  return words;
}

}  // namespace rh::mcp
