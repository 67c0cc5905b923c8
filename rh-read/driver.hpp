// The one interface behind which Redfish and IPMI stand.
//
// The reader makes one driver per target and protocol at first use, and keeps it until it exits. So a driver
// may keep connections, a session, a rejected password and where things live, but never a reading. Its
// destructor closes its session. Several threads may call it at once.
//
// A driver reports all that it finds, as the BMC gave it. The layers above filter, apply `ignore:`, warn of
// the account, make text printable and fall back. A read that gets nothing throws a Failure; one that gets a
// part returns it with notes, also when its deadline ends.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/plan/prepared.hpp"
#include "common/readings/readings.hpp"
#include "common/secret/vault.hpp"
#include "common/targets/targets.hpp"

namespace rh::reader {

inline constexpr std::chrono::minutes kLargestSkew{5};  // of a clock that counts as right

// One caller's read of one target. Any thread may use it.
struct Call {
  Deadline deadline;
  std::function<void(const std::string&)> trace;   // one request and its time; empty unless asked for
  std::function<void(const std::string&)> notice;  // for a NOTE line; never empty
};

struct EventQuery {
  std::size_t count = 30;
  std::optional<readings::Health> min;
  std::optional<Time> since;
  bool all_logs = false;

  [[nodiscard]] bool admits(const readings::Event& event) const {
    const bool severe = !min || *min == readings::Health::ok ||
                        (event.severity >= *min && event.severity != readings::Health::unknown);
    return severe && (!since || (event.time && *event.time >= *since));
  }
};

struct Watch {
  plan::Action action = plan::Action::check_login;
  std::string path;      // the plan's
  std::string task_uri;  // may be empty
};

// What a driver does not override fails as `unsupported`.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  virtual readings::Inventory inventory(const Call& call) = 0;
  virtual readings::HealthReport health(const Call& call) = 0;
  virtual readings::Power power(const Call& call) = 0;
  virtual readings::Sensors sensors(const Call& call) = 0;
  // Newest first and unfiltered. It may stop once it has the newest `count` that the query admits.
  virtual readings::Events events(const Call& call, const EventQuery& query) = 0;
  virtual readings::Firmware firmware(const Call& call) = 0;
  virtual readings::Boot boot(const Call& call) = 0;
  // What is wrong with the BMC's clock, or nothing. Fails when the BMC does not show its time.
  virtual readings::Text clock_fault(const Call& call) = 0;
  virtual readings::Storage storage(const Call& /*call*/) { lacks("storage"); }
  virtual readings::VirtualMedia vmedia(const Call& /*call*/) { lacks("virtual media"); }
  virtual readings::Tasks tasks(const Call& /*call*/) { lacks("tasks"); }
  virtual readings::Task task(const Call& /*call*/, const std::string& /*id*/) { lacks("tasks"); }
  virtual plan::Updates updates(const Call& /*call*/) { lacks("tasks"); }

  // Fails as `unsupported`, with the choices, when this protocol cannot do it here: that lets the other one
  // be tried. Fails as `refused` when no protocol should, as with two hosts and no `system:`.
  virtual plan::Prepared prepare(const Call& call, const plan::Operation& operation) = 0;
  virtual readings::Observation observe(const Call& call, const Watch& watch) = 0;

  // Called every few seconds, perhaps during a read: closes what has long been idle. It must not wait long.
  virtual void tidy() {}

 private:
  [[noreturn]] static void lacks(std::string_view what) {
    fail(error(ErrorKind::unsupported, "IPMI does not show {}", what).advise("that needs Redfish"));
  }
};

// In ipmi/. It sends nothing yet. The target has an IPMI address, and it and the password outlive the driver.
std::unique_ptr<Driver> make_ipmi_driver(const targets::Target& target, secret::Secret password);

}  // namespace rh::reader
