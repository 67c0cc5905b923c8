// A host's power and boot state, whichever protocol changes it. Safe to use from any thread.
#pragma once

#include <deque>
#include <mutex>
#include <string>

#include "common/base/names.hpp"
#include "common/base/time.hpp"

namespace rh::mock {

enum class Power { on, off, powering_on, powering_off };
constexpr auto names_of(Power /*tag*/) {
  return name_list("On", "Off", "PoweringOn", "PoweringOff");
}

enum class Reset { on, force_off, shutdown, restart, force_restart, cycle, nmi, button };
constexpr auto names_of(Reset /*tag*/) {
  return name_list("On", "ForceOff", "GracefulShutdown", "GracefulRestart", "ForceRestart", "PowerCycle",
                   "Nmi", "PushPowerButton");
}

BOOST_DEFINE_ENUM_CLASS(Ignores, nothing, graceful, all)

// In Redfish's words. Empty where the BMC has no such property.
struct BootOverride {
  std::string target;
  std::string enabled;
  std::string mode;
  bool operator==(const BootOverride&) const = default;
};

class Machine {
 public:
  struct Manner {
    Ignores ignores = Ignores::nothing;
    Duration delay{0};        // from a request to its effect
    Duration restart_off{0};  // how long a restart or a cycle reads Off
    Duration boot{1000};      // from power to a running system
  };
  struct State {
    Power power = Power::on;
    bool booting = false;
    std::size_t restarts = 0;  // every start counts, from Off too
    BootOverride boot;
    bool operator==(const State&) const = default;
  };

  [[nodiscard]] State state();
  // False when there is nothing to do in this state, such as ForceOff or a restart while Off.
  bool reset(Reset type);
  void set_boot(BootOverride boot);
  void set_power(Power power);  // at once, and not as a request
  void set_manner(Manner manner);

 private:
  enum class Step { stop, start, run };
  void catch_up();

  std::mutex mutex_;
  Manner manner_;
  State state_;
  std::deque<std::pair<Duration, Step>> steps_;  // due at that uptime
};

}  // namespace rh::mock
