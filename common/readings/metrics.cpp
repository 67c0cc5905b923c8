#include "common/readings/metrics.hpp"

namespace rh::readings {

void Metrics::begin(std::string target) {
  target_ = std::move(target);
  parts_.clear();
}

void Metrics::add(std::string_view name, std::string_view help, const Labels& labels, Number value,
                  double divisor) {
  if (!value) return;
  const std::string series = fmt::format("rackhands_{}{{{}}}", name, label_text(labels));
  if (!series_.insert(series).second) return;
  std::string& family = families_[std::string(name)];
  if (family.empty())
    family = fmt::format("# HELP rackhands_{0} {1}\n# TYPE rackhands_{0} gauge\n", name, help);
  family += fmt::format("{} {}\n", series, *value / divisor);
}

void Metrics::add_health(std::string_view part, const Labels& labels, Health health) {
  if (health == Health::unknown) return;
  add(fmt::format("{}_health", part), "0 is OK, 1 Warning and 2 Critical.", labels,
      health == Health::ok ? 0 : static_cast<int>(health) - 1);
}

Labels Metrics::part(Labels labels) {
  if (const int copy = ++parts_[label_text(labels)]; copy > 1)
    labels.emplace_back("copy", std::to_string(copy));
  return labels;
}

std::string Metrics::text() const {
  std::string out;
  for (const auto& [name, family] : families_) out += family;
  return out;
}

std::string Metrics::label_text(const Labels& labels) const {
  const auto escaped = [](std::string_view value) {
    return text::replace_all(text::replace_all(text::printable(value), "\\", "\\\\"), "\"", "\\\"");
  };
  std::string out = fmt::format("target=\"{}\"", escaped(target_));
  for (const auto& [name, value] : labels) {
    if (!value.empty()) out += fmt::format(",{}=\"{}\"", name, escaped(value));
  }
  return out;
}

}  // namespace rh::readings
