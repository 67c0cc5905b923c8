#include "common/client/drift.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace rh::client {
namespace {

using Names = std::vector<std::string>;

struct Model {
  Names targets;
  // Component, then target. Several parts of a machine may share a name.
  std::map<std::string, std::map<std::string, std::set<std::string>>> versions;

  void add(const Entry& entry) {
    targets.push_back(entry.target);
    for (const json::Value& item : entry.data["firmware"].items()) {
      const std::string version(text::trim(item["version"].text_or()));
      if (!version.empty()) versions[component_of(item)][entry.target].insert(version);
    }
  }

  // Dell ends a network port's name with its MAC address, which no other machine shares.
  static std::string component_of(const json::Value& item) {
    const std::string name = item["name"].text_or(item["id"].text_or("unnamed"));
    const std::size_t dash = name.rfind(" - ");
    const std::string_view tail = dash == std::string::npos ? "" : std::string_view(name).substr(dash + 3);
    const bool is_mac = tail.size() == 17 && std::ranges::count(tail, ':') == 5;
    return is_mac ? name.substr(0, dash) : name;
  }
};

// Empty when the machines that list the component agree.
json::Array differing_versions(const Names& targets,
                               const std::map<std::string, std::set<std::string>>& by_target) {
  std::map<std::string, Names> holders;
  Names without;
  for (const std::string& target : targets) {
    const auto found = by_target.find(target);
    (found == by_target.end() ? without : holders[text::join({found->second.begin(), found->second.end()})])
        .push_back(target);
  }
  if (holders.size() < 2) return {};
  json::Array versions;
  for (const auto& [version, names] : holders)
    versions.emplace_back(json::Object{{"version", version}, {"targets", names}});
  std::ranges::stable_sort(versions, std::greater{},
                           [](const json::Value& one) { return one["targets"].items().size(); });
  if (!without.empty()) versions.emplace_back(json::Object{{"version", nullptr}, {"targets", without}});
  return versions;
}

json::Value describe(const std::string& name, const Model& model) {
  json::Array drift;
  std::size_t compared = 0;
  for (const auto& [component, by_target] : model.versions) {
    compared += by_target.size() > 1 ? 1U : 0U;
    json::Array versions = differing_versions(model.targets, by_target);
    if (!versions.empty())
      drift.emplace_back(json::Object{{"component", component}, {"versions", std::move(versions)}});
  }
  return json::Object{
      {"model", name}, {"targets", model.targets}, {"compared", compared}, {"drift", std::move(drift)}};
}

Result<std::string> model_of(const Entry* inventory) {
  if (inventory != nullptr && inventory->error) return *inventory->error;
  const std::string model = inventory == nullptr ? "" : inventory->data["model"].text_or();
  if (model.empty())
    return Error{ErrorKind::unsupported, "its BMC names no model, so it is compared with no other machine"};
  return model;
}

}  // namespace

json::Value firmware_drift(const std::vector<Entry>& inventory, const std::vector<Entry>& firmware) {
  std::map<std::string, const Entry*> inventory_of;
  for (const Entry& entry : inventory) inventory_of[entry.target] = &entry;
  std::map<std::string, Model> models;
  json::Array skipped;
  for (const Entry& entry : firmware) {
    const Result<std::string> model =
        entry.error ? Result<std::string>(*entry.error) : model_of(inventory_of[entry.target]);
    if (model) {
      models[*model].add(entry);
    } else {
      skipped.emplace_back(json::Object{
          {"target", entry.target}, {"error", model.error().message()}, {"error_kind", model.error().kind}});
    }
  }
  json::Array described;
  for (const auto& [name, model] : models) described.push_back(describe(name, model));
  return json::Object{{"models", std::move(described)}, {"skipped", std::move(skipped)}};
}

}  // namespace rh::client
