// Which target of one targets.yaml is the same machine as a target of another.
#pragma once

#include <map>

#include "common/targets/targets.hpp"

namespace rh::cli {

class Pairing {
 public:
  // With no mode, the answer holds for both.
  Pairing(const targets::Fleet& own, const targets::Fleet& others, std::optional<Mode> mode);

  // One that can be written to in every way that `target` can, with the same name if possible. Else null.
  [[nodiscard]] const targets::Target* match_for(const targets::Target& target) const;

 private:
  using Routes = std::set<std::string>;
  [[nodiscard]] Routes routes_to(const targets::Target& target) const;

  const targets::Fleet& others_;
  std::optional<Mode> mode_;
  std::map<Routes, const targets::Target*> by_routes_;
};

}  // namespace rh::cli
