#include "common/json_output/output.hpp"

namespace rh::json {

std::string pretty(const Value& value, std::size_t indent) {
  std::vector<std::string> lines;
  for (const Value& item : value.items()) lines.push_back(pretty(item, indent + 2));
  for (const auto& [name, member] : value.members())
    lines.push_back(Value(name).dump() + ": " + pretty(member, indent + 2));
  if (lines.empty()) return value.dump();
  const std::string margin = "\n" + std::string(indent, ' ');
  return (value.is_array() ? "[" : "{") + margin + "  " + text::join(lines, "," + margin + "  ") + margin +
         (value.is_array() ? "]" : "}");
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
