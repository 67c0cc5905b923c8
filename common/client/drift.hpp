// Where machines of one model run different firmware.
#pragma once

#include "common/client/reads.hpp"

namespace rh::client {

struct HeldVersion {
  Text version;  // nothing for the machines that do not list the component
  std::vector<std::string> targets;
};
RH_FIELDS(HeldVersion, version, targets)

// A component drifts when the machines that list it differ.
struct DriftingComponent {
  std::string component;
  std::vector<HeldVersion> versions;  // the commonest first, and those without it last
};
RH_FIELDS(DriftingComponent, component, versions)

struct ModelDrift {
  std::string model;
  std::vector<std::string> targets;
  std::size_t compared = 0;  // the components that at least two machines list
  std::vector<DriftingComponent> drift;
};
RH_FIELDS(ModelDrift, model, targets, compared, drift)

std::string component_of(const readings::FirmwareItem& item);  // the name that machines of one model share

// Each takes an `inventory` and a `firmware` read of the same targets. An entry of the second that cannot be
// compared gets the error that says why, so that it does not pass for one with no drift.
std::vector<Text> models_of(const std::vector<Entry>& inventory, std::vector<Entry>& firmware);
std::vector<ModelDrift> firmware_drift(const std::vector<Entry>& inventory, std::vector<Entry>& firmware);

}  // namespace rh::client
