#include "rh-read/redfish/bmcs.hpp"

#include "rh-read/redfish/limits.hpp"
#include "rh-read/redfish/reads.hpp"

namespace rh::redfish {
namespace {

using reader::Call;

class RedfishDriver final : public reader::Driver {
 public:
  RedfishDriver(const targets::Target& target, Client& client) : target_(target), client_(client) {}
  ~RedfishDriver() override { client_.log_out(Duration::zero()); }

  readings::Inventory inventory(const Call& call) override { return run(call, "inventory", read_inventory); }
  readings::HealthReport health(const Call& call) override { return run(call, "health", read_health); }
  readings::Power power(const Call& call) override { return run(call, "power", read_power); }
  readings::Sensors sensors(const Call& call) override { return run(call, "sensors", read_sensors); }
  readings::Firmware firmware(const Call& call) override { return run(call, "firmware", read_firmware); }
  readings::Boot boot(const Call& call) override { return run(call, "boot", read_boot); }
  readings::Storage storage(const Call& call) override { return run(call, "storage", read_storage); }
  readings::VirtualMedia vmedia(const Call& call) override { return run(call, "vmedia", read_media); }
  readings::Tasks tasks(const Call& call) override { return run(call, "tasks", read_tasks); }

  plan::Updates updates(const Call& call) override { return run(call, "updates", read_updates); }

  Text clock_fault(const Call& call) override {
    return run(call, "", [asked_at = now()](Walk& walk) { return read_clock_fault(walk, asked_at); });
  }

  readings::Task task(const Call& call, const std::string& id) override {
    return run(call, "", [&](Walk& walk) { return read_task(walk, id); });
  }

  readings::Events events(const Call& call, const reader::EventQuery& query) override {
    Walk walk(client_, layout_, call, target_);
    return collect_events(walk, query);
  }

  plan::Prepared prepare(const Call& call, const plan::Operation& operation) override {
    return run(call, fmt::format("prepare {}", name_of(operation.action)),
               [&](Walk& walk) { return redfish::prepare(walk, operation); });
  }

  readings::Observation observe(const Call& call, const reader::Watch& watch) override {
    return run(call, "", [&](Walk& walk) { return redfish::observe(walk, watch); });
  }

  void tidy() override {
    client_.log_out(limits::kIdle);
    client_.lanes().close_idle(limits::kIdle);
  }

 private:
  template <typename Read>
  std::invoke_result_t<Read, Walk&> run(const Call& call, const std::string& kind, const Read& read) {
    Walk walk(client_, layout_, call, target_);
    return walk.settle([&] { return read(walk); }, kind);
  }

  const targets::Target& target_;
  Client& client_;
  Layout layout_;
};

// All of a target that a Client depends on.
std::string client_key(const targets::Target& target) {
  const auto& pin = target.tls_fingerprint;
  return Value(json::Array{target.redfish.value().url(), target.account.username,
                           static_cast<int>(target.account.from),
                           target.account.from == targets::PasswordFrom::text ? target.account.where
                                                                              : target.account.source,
                           pin ? pin->text() : "", target.ca_file, target.insecure, target.tls_legacy,
                           target.session_auth, target.timeout.count()})
      .dump();
}

}  // namespace

Bmcs::Bmcs(reader::Certificates& certificates) : certificates_(certificates) {}
Bmcs::~Bmcs() = default;

Lanes& Bmcs::lanes_to(const Origin& origin) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Lanes>& lanes = lanes_[origin.endpoint.text()];
  if (!lanes) lanes = std::make_unique<Lanes>();
  return *lanes;
}

std::unique_ptr<reader::Driver> Bmcs::make_driver(const targets::Target& target, secret::Secret password) {
  return std::make_unique<RedfishDriver>(target, client_for(target, password));
}

Client& Bmcs::client_for(const targets::Target& target, secret::Secret password) {
  Lanes& lanes = lanes_to(target.redfish.value());
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Client>& client = clients_[client_key(target)];
  if (!client) client = std::make_unique<Client>(target, password, lanes, certificates_);
  return *client;
}

Fingerprint Bmcs::shown_certificate(const targets::Target& target, const Call& call) {
  return Channel(target, lanes_to(target.redfish.value()), certificates_).shown_certificate(call);
}

}  // namespace rh::redfish
