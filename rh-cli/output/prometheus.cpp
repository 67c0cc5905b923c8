#include "rh-cli/output/prometheus.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/readings/health.hpp"
#include "rh-cli/output/layout.hpp"

namespace rh::cli {
namespace {

using json::Value;
using readings::Health;
using Labels = std::vector<std::pair<std::string_view, std::string>>;
using Number = std::optional<double>;

constexpr std::string_view kHealthScale = "0 is OK, 1 Warning and 2 Critical.";

// Gauges, gathered by name: the format wants each name's samples together, and each series once.
class Metrics {
 public:
  void begin(std::string target) {
    target_ = std::move(target);
    parts_.clear();
  }

  // What is unknown has no sample.
  void add(std::string_view name, std::string_view help, const Labels& labels, Number value) {
    if (!value) return;
    const std::string series = fmt::format("rackhands_{}{{{}}}", name, label_text(labels));
    if (!series_.insert(series).second) return;
    std::string& family = families_[std::string(name)];
    if (family.empty())
      family = fmt::format("# HELP rackhands_{0} {1}\n# TYPE rackhands_{0} gauge\n", name, help);
    family += fmt::format("{} {}\n", series, *value);
  }

  // The labels of one of the target's parts. A second part that looks the same gets `copy="2"`.
  Labels part(Labels labels) {
    if (const int copy = ++parts_[label_text(labels)]; copy > 1)
      labels.emplace_back("copy", std::to_string(copy));
    return labels;
  }

  [[nodiscard]] std::string text() const {
    std::string out;
    for (const auto& [name, family] : families_) out += family;
    return out;
  }

 private:
  static std::string escaped(std::string_view value) {
    return text::replace_all(text::replace_all(text::printable(value), "\\", "\\\\"), "\"", "\\\"");
  }

  [[nodiscard]] std::string label_text(const Labels& labels) const {
    std::string out = fmt::format("target=\"{}\"", escaped(target_));
    for (const auto& [name, value] : labels) {
      if (!value.empty()) out += fmt::format(",{}=\"{}\"", name, escaped(value));
    }
    return out;
  }

  std::string target_;
  std::map<std::string, int> parts_;
  std::set<std::string> series_;
  std::map<std::string, std::string> families_;
};

Labels labels_from(const Value& item, std::initializer_list<std::string_view> fields) {
  Labels labels;
  for (const std::string_view field : fields) labels.emplace_back(field, plain_text(item[field]));
  return labels;
}

Number level(const Value& value) {
  const Health health = value.as<Health>().value_or(Health::unknown);
  if (health == Health::unknown) return std::nullopt;
  return health == Health::ok ? 0 : static_cast<int>(health) - 1;
}

Number flag(const Value& value) {
  return value.boolean() ? Number(value.is_true()) : std::nullopt;
}

Number divided(const Value& value, double divisor) {
  const Number number = value.number();
  return number ? Number(*number / divisor) : std::nullopt;
}

void add_health(Metrics& out, std::string_view part, const Labels& labels, const Value& item) {
  out.add(fmt::format("{}_health", part), kHealthScale, labels, level(item["health"]));
}

void targets(Metrics& out, const Value& data) {
  out.add("target_info", "A target in targets.yaml.", labels_from(data, {"redfish", "ipmi", "tags"}), 1);
}

void inventory(Metrics& out, const Value& data) {
  out.add("inventory_info", "What the machine is.",
          labels_from(data, {"vendor", "manufacturer", "model", "serial", "bios", "bmc", "bmc_firmware"}), 1);
  out.add("cpus", "Installed processors.", {}, data["cpu_count"].number());
  out.add("memory_bytes", "Installed memory.", {}, divided(data["memory_gib"], 1.0 / (1 << 30)));
  out.add("account_can_control", "Whether the account that reads could power the machine off.", {},
          flag(data["account"]["can_control"]));
}

void health(Metrics& out, const Value& data) {
  const Health overall = data["overall"].as<Health>().value_or(Health::unknown);
  for (const Health state : values_of<Health>()) {
    out.add("health", "1 for the machine's overall health, 0 for the other three.",
            {{"health", std::string(name_of(state))}}, state == overall);
  }
  for (const Value& problem : data["problems"].items()) {
    out.add("health_problem", "A part that is not OK.",
            out.part(labels_from(problem, {"part", "component", "health", "ignored"})), 1);
  }
}

void power(Metrics& out, const Value& data) {
  const auto state = data["power_state"].text();
  if (state == "On" || state == "Off") out.add("power_on", "Whether the host is on.", {}, state == "On");
}

void storage(Metrics& out, const Value& data) {
  add_health(out, "storage", {}, data);
  for (const Value& controller : data["controllers"].items())
    add_health(out, "controller", out.part(labels_from(controller, {"id", "name"})), controller);
  for (const Value& volume : data["volumes"].items())
    add_health(out, "volume", out.part(labels_from(volume, {"controller", "id", "name"})), volume);
  for (const Value& drive : data["drives"].items()) {
    const Labels labels = out.part(labels_from(drive, {"controller", "id", "name"}));
    add_health(out, "drive", labels, drive);
    out.add("drive_capacity_bytes", "The drive's size.", labels, drive["capacity_bytes"].number());
    out.add("drive_life_left_ratio", "The drive's remaining life.", labels,
            divided(drive["life_left_percent"], 100));
    out.add("drive_failure_predicted", "Whether the drive expects to fail.", labels,
            flag(drive["failure_predicted"]));
  }
}

void sensors(Metrics& out, const Value& data) {
  static const std::map<std::string, std::string_view> kUnits{
      {"C", "celsius"}, {"%", "ratio"}, {"RPM", "rpm"}, {"V", "volts"}, {"A", "amperes"}, {"W", "watts"}};
  for (const Value& sensor : data["sensors"].items()) {
    const Labels labels = out.part(labels_from(sensor, {"chassis", "kind", "name"}));
    add_health(out, "sensor", labels, sensor);
    const auto unit = kUnits.find(sensor["unit"].text_or());
    if (unit == kUnits.end()) continue;
    const double divisor = unit->first == "%" ? 100 : 1;
    out.add(fmt::format("sensor_{}", unit->second), "A sensor's reading.", labels,
            divided(sensor["reading"], divisor));
    for (const std::string_view limit : {"lower_critical", "upper_critical"}) {
      out.add(fmt::format("sensor_{}_{}", limit, unit->second), "A sensor's critical threshold.", labels,
              divided(sensor[limit], divisor));
    }
  }
}

void events(Metrics& out, const Value& data) {
  for (const Health severity : values_of<Health>()) {
    double count = 0;
    Number newest;
    for (const Value& event : data["events"].items()) {
      if (event["severity"].as<Health>() != severity) continue;
      ++count;
      if (const auto parsed = parse_time(event["time"].text_or()))
        newest = std::max(newest, Number(parsed->time.time_since_epoch().count()));
    }
    const Labels labels{{"severity", std::string(name_of(severity))}};
    out.add("events", "Log entries among those that were read.", labels, count);
    out.add("last_event_timestamp_seconds", "The time of the newest of them.", labels, newest);
  }
}

void firmware(Metrics& out, const Value& data) {
  for (const Value& item : data["firmware"].items())
    out.add("firmware_info", "An installed version.", out.part(labels_from(item, {"name", "version"})), 1);
}

void boot(Metrics& out, const Value& data) {
  out.add("boot_info", "The boot override.",
          labels_from(data, {"override_target", "override_enabled", "boot_mode"}), 1);
}

void vmedia(Metrics& out, const Value& data) {
  for (const Value& slot : data["slots"].items())
    out.add("vmedia_inserted", "Whether the slot holds an image.", out.part(labels_from(slot, {"id"})),
            flag(slot["inserted"]));
}

void tasks(Metrics& out, const Value& data) {
  for (const Value& task : data.has("task") ? json::Array{data["task"]} : data["tasks"].items())
    out.add("task_info", "A task of the BMC.", out.part(labels_from(task, {"id", "name", "phase"})), 1);
}

void certificate(Metrics& out, const Value& data) {
  out.add("certificate_info", "The certificate that the BMC shows.", labels_from(data, {"fingerprint"}), 1);
}

}  // namespace

std::string prometheus_text(const std::string& what, const std::vector<client::Entry>& entries) {
  static const std::map<std::string_view, void (*)(Metrics&, const Value&)> kReads{
      {"targets", targets},
      {"inventory", inventory},
      {"health", health},
      {"power", power},
      {"storage", storage},
      {"sensors", sensors},
      {"events", events},
      {"firmware", firmware},
      {"boot", boot},
      {"vmedia", vmedia},
      {"tasks", tasks},
      {"task", tasks},
      {"tls-fingerprint", certificate}};
  Metrics out;
  const Labels read{{"read", what}};
  for (const client::Entry& entry : entries) {
    out.begin(entry.target);
    out.add("up", "Whether the read succeeded.", read, !entry.error);
    out.add("read_duration_seconds", "How long the read took.", read, entry.seconds);
    if (entry.error) continue;
    out.add("read_notes", "How many notes the read has, such as on parts that could not be read.", read,
            static_cast<double>(entry.data["notes"].items().size()));
    kReads.at(what)(out, entry.data);
  }
  return out.text();
}

}  // namespace rh::cli
