#include "rh-cli/review/baseline.hpp"

#include <algorithm>

#include "common/client/drift.hpp"
#include "common/yaml/yaml.hpp"
#include "rh-cli/output/yaml_text.hpp"

namespace rh::cli {
namespace {

std::string lookup_name(std::string_view name) {
  return text::lower(text::trim(name));
}

void expect_entries(const yaml::Node& node, std::string_view what) {
  if (node.kind != yaml::Node::Kind::map || node.children.empty())
    fail(node.mistake("{} must stand here", what)
             .advise("`rackhands firmware --print-baseline` shows the form"));
}

}  // namespace

Baseline Baseline::parse(const std::string& text, const std::string& file) {
  const yaml::Node root = yaml::parse(text, file);
  const std::vector<std::string> lines = text::split(text, '\n');
  // The parser gives keys in lower case.
  const auto as_written = [&](const yaml::Node& node) {
    const std::string& line = lines.at(std::min(static_cast<std::size_t>(node.line), lines.size()) - 1);
    const std::size_t at = text::lower(line).find(node.key);
    return at == std::string::npos ? node.key : line.substr(at, node.key.size());
  };
  Baseline baseline;
  expect_entries(root, "models, each with its components,");
  for (const yaml::Node& model : root.children) {
    expect_entries(model, "a model's components, each with its version,");
    Components& components = baseline.models_[lookup_name(model.key)].second;
    for (const yaml::Node& component : model.children) {
      auto& [name, versions] = components[lookup_name(component.key)];
      name = as_written(component);
      const bool is_list = component.kind == yaml::Node::Kind::list && !component.children.empty();
      for (const yaml::Node& version : is_list ? component.children : std::vector{component})
        versions.push_back(version.text());
    }
  }
  return baseline;
}

// Several parts may share a name. One with no version has an empty one.
Baseline::Components Baseline::running_in(const readings::Firmware& firmware) {
  Components components;
  for (const readings::FirmwareItem& item : firmware.firmware) {
    if (item.standby) continue;
    const std::string component = client::component_of(item);
    auto& [name, versions] = components[lookup_name(component)];
    name = text::trim(component);
    const std::string version(text::trim(item.version.value_or("")));
    if (std::ranges::count(versions, version) == 0)
      versions.insert(std::ranges::upper_bound(versions, version), version);
  }
  return components;
}

Baseline Baseline::commonest_in(const std::vector<ModelAndFirmware>& machines) {
  std::map<std::string, std::size_t> of_model;
  Named<Named<std::map<readings::Words, std::size_t>>> seen;
  for (const auto& [model, firmware] : machines) {
    ++of_model[lookup_name(model)];
    auto& [model_name, components] = seen[lookup_name(model)];
    model_name = text::trim(model);
    for (const auto& [key, component] : running_in(firmware)) {
      if (component.second.front().empty()) continue;
      components[key].first = component.first;
      ++components[key].second[component.second];
    }
  }
  Baseline baseline;
  for (const auto& [model_key, model] : seen) {
    for (const auto& [key, component] : model.second) {
      std::size_t holders = 0;
      for (const auto& [versions, count] : component.second) holders += count;
      if (2 * holders <= of_model[model_key]) continue;
      const auto commonest =
          std::ranges::max_element(component.second, {}, [](const auto& one) { return one.second; });
      baseline.models_[model_key].first = model.first;
      baseline.models_[model_key].second[key] = {component.first, commonest->first};
    }
  }
  return baseline;
}

std::optional<std::vector<Difference>> Baseline::compare(const ModelAndFirmware& machine) const {
  const auto model = models_.find(lookup_name(machine.model));
  if (model == models_.end()) return std::nullopt;
  const Components running = running_in(machine.firmware);
  std::vector<Difference> differences;
  for (const auto& [key, component] : model->second.second) {
    const auto& [name, expected] = component;
    const auto found = running.find(key);
    if (found == running.end()) {
      differences.push_back({name, std::nullopt, expected});
      continue;
    }
    for (const std::string& version : found->second.second) {
      if (std::ranges::count(expected, version) == 0)
        differences.push_back({found->second.first, version.empty() ? Text() : version, expected});
    }
  }
  return differences;
}

std::string Baseline::yaml() const {
  std::string out;
  for (const auto& [model_key, model] : models_) {
    out += yaml_text(model.first) + ":\n";
    for (const auto& [key, component] : model.second) {
      readings::Words versions;
      std::ranges::transform(component.second, std::back_inserter(versions), yaml_text);
      out += fmt::format("  {}: {}\n", yaml_text(component.first),
                         versions.size() == 1 ? versions.front() : "[" + text::join(versions) + "]");
    }
  }
  return out;
}

}  // namespace rh::cli
