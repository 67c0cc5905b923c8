#include "common/readings/layout.hpp"

#include <Poco/String.h>

namespace rh::readings {

std::string plain_text(const json::Value& value) {
  if (const auto flag = value.boolean()) return *flag ? "yes" : "no";
  if (value.is_array()) return text::join(value.texts());
  return value.number() ? value.dump() : value.text_or();
}

Cell plain_cell(const json::Value& value) {
  const std::string words = plain_text(value);
  return {words.empty() ? "-" : words};
}

Cell health_cell(Health health) {
  constexpr std::array kColours{Colour::green, Colour::dim, Colour::yellow, Colour::red};
  return {std::string(name_of(health)), kColours.at(static_cast<std::size_t>(health))};
}

Cell measure(Number number, std::string_view unit) {
  return {number ? std::string(text::trim(fmt::format("{:.6g} {}", *number + 0.0, unit))) : "-"};
}

Cell drive_size(Count bytes) {
  if (!bytes) return {"-"};
  const double gigabytes = static_cast<double>(*bytes) / 1e9;
  return {gigabytes >= 1000 ? fmt::format("{:.2f} TB", gigabytes / 1000)
                            : fmt::format("{:.0f} GB", gigabytes)};
}

std::string title_for(std::string_view name) {
  return Poco::toUpper(text::replace_all(name, "_", " "));
}

}  // namespace rh::readings
