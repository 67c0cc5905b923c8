#include "rh-cli/review/pairing.hpp"

#include <algorithm>

#include "common/json/json.hpp"

namespace rh::cli {

// Of several names for one machine, a new one most likely replaces one that is gone.
Pairing::Pairing(const targets::Fleet& own, const targets::Fleet& others, std::optional<Mode> mode)
    : others_(others), mode_(mode) {
  for (const targets::Target& other : others.all()) {
    if (own.named(other.name) == nullptr) by_routes_.emplace(routes_to(other), &other);
  }
  for (const targets::Target& other : others.all()) by_routes_.emplace(routes_to(other), &other);
}

// IPMI with no Redfish beside it is a way of its own, as the flash guard then sees no tasks.
Pairing::Routes Pairing::routes_to(const targets::Target& target) const {
  Routes routes;
  for (const Mode mode : values_of<Mode>()) {
    const bool is_local = mode == Mode::local;
    if (mode_.value_or(mode) != mode || (!is_local && !target.control)) continue;
    const auto add = [&](Protocol protocol, const Endpoint& bmc) {
      routes.insert(
          json::Value(json::Array{mode, protocol, bmc.canonical().text(), target.system_key(),
                                  text::lower(target.manager.value_or("")), target.redfish.has_value()})
              .dump());
    };
    if (target.redfish && (is_local || !target.unverified()))
      add(Protocol::redfish, target.redfish->endpoint);
    if (target.ipmi && (is_local || target.ipmi_writes)) add(Protocol::ipmi, *target.ipmi);
  }
  return routes;
}

const targets::Target* Pairing::match_for(const targets::Target& target) const {
  const Routes routes = routes_to(target);
  const targets::Target* namesake = others_.named(target.name);
  if (namesake != nullptr && std::ranges::includes(routes_to(*namesake), routes)) return namesake;
  const auto renamed = by_routes_.find(routes);
  return renamed != by_routes_.end() ? renamed->second : nullptr;
}

}  // namespace rh::cli
