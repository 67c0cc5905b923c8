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

#include "common/calls/prepared.hpp"
#include "common/readings/readings.hpp"
#include "common/secret/vault.hpp"
#include "common/targets/targets.hpp"
#include "common/writes/writes.hpp"
#include "rh-read/call.hpp"

namespace rh::reader {

inline constexpr std::chrono::minutes kLargestSkew{5};  // of a clock that counts as right

// A query for any one read, and its data.
template <typename /*takes the first comma*/, typename... Data>
struct AnyOf {
  using Query = std::variant<readings::Query<Data>...>;
  using Found = std::variant<Data...>;
};
#define RH_ONE_MORE(Data) , readings::Data
using AnyRead = AnyOf<void RH_FOR_EACH_READ(RH_ONE_MORE)>;

class Driver : boost::noncopyable {
 public:
  virtual ~Driver() = default;

  template <typename Data>
  Data read(const Call& call, const readings::Query<Data>& query = {}) {
    return std::get<Data>(read_any(call, query));
  }
  // What is wrong with the BMC's clock, or nothing. Fails when the BMC does not show its time.
  virtual Text clock_fault(const Call& call) = 0;
  virtual plan::Updates updates(const Call& call) = 0;
  // Fails as `unsupported`, with the choices, when this protocol cannot do it here: that lets the other one
  // be tried. Fails as `refused` when no protocol should, as with two hosts and no `system:`. A step that
  // another is to follow is `unsupported` where it could not be read back.
  virtual plan::Prepared prepare(const Call& call, const plan::StepRequest& request) = 0;
  virtual writes::Observation observe(const Call& call, plan::Action action,
                                      const std::string& path_of_plan) = 0;

  // Called every few seconds, perhaps during a read: closes what has long been idle. It must not wait long.
  virtual void tidy() {}

 private:
  virtual AnyRead::Found read_any(const Call& call, const AnyRead::Query& query) = 0;
};

// For a driver's prepare(), where the BMC does not show `what` a step changes.
inline void refuse_unless_last(const plan::StepRequest& request, std::string_view what) {
  if (request.is_last()) return;
  fail(error(ErrorKind::unsupported, "this BMC does not show {}, so no step can safely follow that one", what)
           .advise(Remedy::by_caller, "make each write by itself, and check it at the machine's console"));
}

// In ipmi/. It sends nothing yet. The target has an IPMI address, and it and the secrets outlive the driver.
std::unique_ptr<Driver> make_ipmi_driver(const targets::Target& target, secret::Secret password,
                                         secret::BmcKey bmc_key);

}  // namespace rh::reader
