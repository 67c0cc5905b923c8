#include "rh-read/gate_calls.hpp"

#include <sys/stat.h>

#include "common/users/users.hpp"
#include "rh-read/clean.hpp"
#include "rh-read/steps.hpp"

namespace rh::reader {
namespace {

constexpr std::chrono::hours kLongestWrite{1};

}  // namespace

GateCalls::GateCalls(const service::Service& service, Certificates& certificates, redfish::Bmcs& bmcs)
    : mode_(service.mode),
      gate_socket_(wire::socket_path(service.socket_dir, wire::Daemon::gate)),
      packaged_gate_(mode_ == Mode::local ? std::nullopt : uid_named(std::string(service::kGateUser))),
      certificates_(certificates),
      bmcs_(bmcs) {}

// A gate that was started by hand has made its own socket. Under systemd, root has.
bool GateCalls::is_gate(const wire::Call& caller) const {
  struct stat socket {};
  const uid_t uid = caller.peer().uid;
  return mode_ == Mode::local || uid == packaged_gate_ ||
         (stat(gate_socket_.c_str(), &socket) == 0 && uid == socket.st_uid);
}

// The gate takes no events.
Call GateCalls::call_for(const wire::Call& caller, const targets::Target& target) const {
  return {
      fixed(caller.deadline(target.deadline())), {}, [](const std::string& /*notice*/) {}, is_gate(caller)};
}

std::optional<GateCalls::Way> GateCalls::way_for(const Call& call, const targets::Target& target,
                                                 Way::For purpose) {
  if (!call.for_write || !target.redfish) return std::nullopt;
  return std::optional<Way>(std::in_place, bmcs_.pool_for(*target.redfish), purpose);
}

void GateCalls::make_way(wire::Call& caller, const targets::Target& target) {
  const Call call = call_for(caller, target);
  if (!call.for_write) fail(ErrorKind::forbidden, "only the gate can have the reader make way");
  const std::optional<Way> way = way_for(call, target, Way::For::writing);
  caller.emit(calls::Event{});
  std::ignore = caller.deadline(kLongestWrite).sleep(kLongestWrite);
}

plan::ReadBack GateCalls::read_back(const wire::Call& caller, TargetReader& reader,
                                    const plan::StepRequest& request) {
  // It may look for a long while, so other reads go on between its requests.
  return reader::read_back(reader, request, call_for(caller, reader.target()));
}

plan::Prepared GateCalls::prepare(const wire::Call& caller, TargetReader& reader,
                                  const plan::StepRequest& request) {
  const plan::Operation operation = request.step();
  const targets::Target& target = reader.target();
  std::mutex noting;
  std::vector<std::string> notices;
  Call call = call_for(caller, target);
  call.notice = [&](const std::string& text) {
    const std::scoped_lock lock(noting);
    notices.push_back(target.name + ": " + text);
  };
  const std::optional<Way> way = way_for(call, target, Way::For::preparing);
  // IPMI cannot address one of several systems.
  const bool only_redfish = target.redfish && (target.system || target.manager);
  plan::Prepared prepared;
  const Duration started = uptime();
  const Attempt outcome = reader.run(only_redfish ? operation.via.value_or(Protocol::redfish) : operation.via,
                                     call, [&](Driver& driver, const Call& own) {
                                       prepared = driver.prepare(own, request);
                                       if (request.with_armed) add_armed(driver, own, prepared);
                                     });
  if (outcome.error) fail(clean(*outcome.error));
  check_as_step(request, prepared);
  prepared.fallback_reason = outcome.fallback_reason;
  if (outcome.via == Protocol::ipmi && target.redfish && plan::endangers_update(operation.action)) {
    plan::Updates updates = prepared.firmware_updates();
    reader.add_redfish_updates(updates, call, started, !outcome.fallback_reason.empty());
    prepared.set_firmware_updates(updates);
  }
  if (outcome.via == Protocol::ipmi && target.redfish && request.with_armed &&
      (outcome.fallback_reason.empty() || reader.redfish_client().answered_since(started))) {
    reader.run(Protocol::redfish, call,
               [&](Driver& driver, const Call& own) { add_armed_over_redfish(driver, own, prepared); });
  }
  if (mode_ == Mode::local && outcome.via == Protocol::redfish)
    prepared.pin = certificates_.known_pin(target);
  for (const Error& warning : reader.secret_warnings()) notices.push_back(warning.message());
  prepared.warnings.insert(prepared.warnings.begin(), notices.begin(), notices.end());
  return prepared;
}

}  // namespace rh::reader
