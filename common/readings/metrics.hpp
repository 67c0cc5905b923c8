// Prometheus's text format.
#pragma once

#include "common/readings/layout.hpp"

namespace rh::readings {

using Labels = std::vector<std::pair<std::string_view, std::string>>;

template <auto... Fields>
Labels labels(const auto& item) {
  return {{json::key<Fields>, plain_text(value_of(item.*Fields))}...};
}

// Gauges, gathered by name: the format wants each name's samples together, and each series once.
class Metrics {
 public:
  void begin(std::string target);
  // What is unknown has no sample.
  void add(std::string_view name, std::string_view help, const Labels& labels, Number value,
           double divisor = 1);
  void add_health(std::string_view part, const Labels& labels, Health health);
  // The labels of one of the target's parts. A second part that looks the same gets `copy="2"`.
  Labels part(Labels labels);
  [[nodiscard]] std::string text() const;

 private:
  [[nodiscard]] std::string label_text(const Labels& labels) const;

  std::string target_;
  std::map<std::string, int> parts_;
  std::set<std::string> series_;
  std::map<std::string, std::string> families_;
};

}  // namespace rh::readings
