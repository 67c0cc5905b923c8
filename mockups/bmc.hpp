// One simulated BMC. Safe to use from any thread.
#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <string>

#include "mockups/host.hpp"
#include "mockups/logins.hpp"
#include "mockups/places.hpp"
#include "mockups/record.hpp"
#include "mockups/tasks.hpp"

namespace rh::mock {

class Bmc {
 public:
  // `origin` is its own scheme, address and port.
  Bmc(Setup setup, std::string origin);

  // For every protocol.
  Record& record() { return record_; }
  Machine& machine();  // the first host that can be reset
  [[nodiscard]] Settings settings() const;
  [[nodiscard]] Link link() const;  // closed while the BMC restarts
  void reboot();
  [[nodiscard]] bool restarting() const;
  void count_ipmi_sessions(std::size_t open) { ipmi_sessions_ = open; }

  Places& connections() { return connections_; }
  Places& requests() { return requests_; }

  // A Redfish request is first admitted, which records it and finds its rules, and then answered.
  struct Admission {
    std::size_t number;
    bool write;
    Effects effects;  // with the BMC's latency in the delay
  };
  Admission admit(const Request& request);
  Response answer(const Request& request, const Admission& admission);
  void hold();  // until `release`

  // For the control port.
  void apply(const json::Value& scenario);
  void clear_rules();
  void drop_sessions();
  void release();
  void forget();
  json::Value get(const std::string& path);
  json::Value describe_machine();
  [[nodiscard]] json::Value counts() const;

 private:
  // These expect the lock to be held.
  Response handle(const Request& request);
  Response post(const Request& request);
  Response patch(const Request& request);
  Host& main_host();
  Host& host_at(const std::string& path);
  void adopt();
  void catch_up();
  void go_down();

  mutable std::mutex mutex_;
  Setup setup_;
  std::string origin_;
  Record record_;
  Places connections_;
  Places requests_;
  Logins logins_;
  Tasks tasks_;
  std::list<Host> hosts_;  // never shrinks: others keep references to the machines
  Duration down_until_{0};
  std::condition_variable released_;
  std::size_t releases_ = 0;
  std::size_t held_ = 0;
  std::atomic<std::size_t> ipmi_sessions_ = 0;
};

}  // namespace rh::mock
