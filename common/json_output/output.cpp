#include "common/json_output/output.hpp"

namespace rh::json {
namespace {

void append_pretty(std::string& out, const Value& value, std::size_t indent) {
  if (value.items().empty() && value.members().empty()) {
    out += value.dump();
    return;
  }
  const char* before = value.is_array() ? "[\n" : "{\n";
  const auto next_line = [&]() -> std::string& {
    return out.append(std::exchange(before, ",\n")).append(indent + 2, ' ');
  };
  for (const Value& item : value.items()) append_pretty(next_line(), item, indent + 2);
  for (const auto& [name, member] : value.members())
    append_pretty(next_line().append(Value(name).dump()).append(": "), member, indent + 2);
  out.append("\n").append(indent, ' ').append(value.is_array() ? "]" : "}");
}

}  // namespace

std::string pretty(const Value& value, std::size_t indent) {
  std::string out;
  append_pretty(out, value, indent);
  return out;
}

Value printable(Value value, std::size_t max_characters) {
  if (const auto text = value.text()) return text::printable(*text, max_characters);
  if (value.is_array()) {
    for (Value& item : value.edit_items()) item = printable(std::move(item), max_characters);
  } else if (value.is_object()) {
    for (auto& [key, member] : value.edit_members()) {
      key = text::printable(key, max_characters);
      member = printable(std::move(member), max_characters);
    }
  }
  return value;
}

Value with_property(Value schema, std::string_view name, Value property) {
  return schema.set("properties", Value(schema["properties"]).set(name, std::move(property)));
}

}  // namespace rh::json
