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
    for (const readings::FirmwareItem& item : json::decode<readings::Firmware>(entry.data).firmware) {
      const std::string version(text::trim(item.version.value_or("")));
      if (!version.empty()) versions[component_of(item)][entry.target].insert(version);
    }
  }
};

// Empty when the machines that list the component agree.
std::vector<HeldVersion> differing_versions(const Names& targets,
                                            const std::map<std::string, std::set<std::string>>& by_target) {
  std::map<std::string, Names> holders;
  Names without;
  for (const std::string& target : targets) {
    const auto found = by_target.find(target);
    (found == by_target.end() ? without : holders[text::join({found->second.begin(), found->second.end()})])
        .push_back(target);
  }
  if (holders.size() < 2) return {};
  std::vector<HeldVersion> versions;
  versions.reserve(holders.size() + 1);
  for (const auto& [version, names] : holders) versions.push_back({version, names});
  std::ranges::stable_sort(versions, std::greater{},
                           [](const HeldVersion& one) { return one.targets.size(); });
  if (!without.empty()) versions.push_back({std::nullopt, without});
  return versions;
}

Result<std::string> model_of(const Entry* inventory) {
  if (inventory != nullptr && inventory->error) return *inventory->error;
  const std::string model =
      inventory == nullptr ? "" : json::decode<readings::Inventory>(inventory->data).model.value_or("");
  if (model.empty())
    return Error{ErrorKind::unsupported, "its BMC names no model, so it is compared with no other machine"};
  return model;
}

ModelDrift describe(const std::string& name, const Model& model) {
  ModelDrift found{name, model.targets};
  for (const auto& [component, by_target] : model.versions) {
    found.compared += by_target.size() > 1 ? 1U : 0U;
    if (auto versions = differing_versions(model.targets, by_target); !versions.empty())
      found.drift.push_back({component, std::move(versions)});
  }
  return found;
}

}  // namespace

// Dell ends a network port's name with its MAC address, which no other machine shares.
std::string component_of(const readings::FirmwareItem& item) {
  const std::string name = item.name.value_or(item.id.value_or("unnamed"));
  const std::size_t dash = name.rfind(" - ");
  const std::string_view tail = dash == std::string::npos ? "" : std::string_view(name).substr(dash + 3);
  const bool is_mac = tail.size() == 17 && std::ranges::count(tail, ':') == 5;
  return is_mac ? name.substr(0, dash) : name;
}

std::vector<Text> models_of(const std::vector<Entry>& inventory, std::vector<Entry>& firmware) {
  std::map<std::string, const Entry*> inventory_of;
  for (const Entry& entry : inventory) inventory_of[entry.target] = &entry;
  std::vector<Text> models;
  for (Entry& entry : firmware) {
    const Result<std::string> model = entry.error ? *entry.error : model_of(inventory_of[entry.target]);
    if (!model) entry.error = model.error();
    models.push_back(model ? Text(*model) : std::nullopt);
  }
  return models;
}

std::vector<ModelDrift> firmware_drift(const std::vector<Entry>& inventory, std::vector<Entry>& firmware) {
  const std::vector<Text> names = models_of(inventory, firmware);
  std::map<std::string, Model> models;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (const Text& name = names[i]) models[*name].add(firmware[i]);
  }
  std::vector<ModelDrift> described;
  described.reserve(models.size());
  for (const auto& [name, model] : models) described.push_back(describe(name, model));
  return described;
}

}  // namespace rh::client
