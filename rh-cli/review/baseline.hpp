// The firmware that each model should run. Versions are text, so 1.10 is not 1.1.
#pragma once

#include <map>

#include "common/readings/reads/firmware.hpp"

namespace rh::cli {

struct Difference {
  std::string name;
  Text version;  // nothing where the machine lacks the component, or gives no version
  readings::Words expected;
};
RH_FIELDS(Difference, name, version, expected)

struct ModelAndFirmware {
  std::string model;
  readings::Firmware firmware;
};

class Baseline {
 public:
  static Baseline parse(const std::string& text, const std::string& file);
  // The commonest versions of each component that most machines of a model have.
  static Baseline commonest_in(const std::vector<ModelAndFirmware>& machines);

  // Nothing when the baseline lacks the model.
  [[nodiscard]] std::optional<std::vector<Difference>> compare(const ModelAndFirmware& machine) const;
  [[nodiscard]] std::string yaml() const;

 private:
  // Names are looked up in lower case, and shown as they were written.
  template <typename Content>
  using Named = std::map<std::string, std::pair<std::string, Content>>;
  using Components = Named<readings::Words>;

  static Components running_in(const readings::Firmware& firmware);

  Named<Components> models_;
};

}  // namespace rh::cli
