#include "rh-mcp/drift.hpp"

#include <map>

#include "common/client/drift.hpp"

namespace rh::mcp {

client::Reading as_drift(const client::Reading& inventory, client::Reading firmware) {
  constexpr std::size_t kListedVersions = 8;
  std::map<std::string, OwnDrift> drift_of;
  for (const client::ModelDrift& model : client::firmware_drift(inventory.entries, firmware.entries)) {
    for (const std::string& target : model.targets)
      drift_of[target] = {model.model, model.targets.size(), model.compared};
    for (const auto& [component, versions] : model.drift) {
      std::vector<CommonVersion> commonest;
      for (std::size_t i = 0; i < std::min(versions.size(), kListedVersions); ++i)
        commonest.push_back({versions[i].version, versions[i].targets.size()});
      for (const client::HeldVersion& held : versions) {
        for (const std::string& target : held.targets)
          drift_of[target].drift.push_back({component, held.version, &held != versions.data(), commonest});
      }
    }
  }
  for (client::Entry& entry : firmware.entries) {
    drift_of[entry.target].notes = client::notes_of(entry);
    entry.data = entry.error ? json::Value() : json::encode(std::move(drift_of[entry.target]));
  }
  return firmware;
}

}  // namespace rh::mcp
