#include <mutex>

#include "common/net/dial.hpp"
#include "rh-read/ipmi/chassis.hpp"
#include "rh-read/ipmi/fru_device.hpp"
#include "rh-read/ipmi/inventory.hpp"
#include "rh-read/ipmi/reads.hpp"
#include "rh-read/ipmi/sel.hpp"
#include "rh-read/report.hpp"

namespace rh::reader {
namespace ipmi {
namespace {

using plan::Action;
using rmcp::Privilege;

constexpr Duration kTurnCheck{200};
// A BMC that restarts must be seen to be gone, not waited for.
constexpr Duration kResetTimeout{1500};
constexpr const char* kOverrideHidden =
    "the boot override is unknown: this BMC shows it only to an IPMI Operator";

Answer fetch_boot_flags(Client& client) {
  return client.fetch(kBootOptions, {5, 0, 0});
}

Vendor vendor_for(const targets::Target& target, View device, const Fru& fru) {
  return target.vendor.value_or(vendor_of(device, fru));
}

BootFlags boot_flags_in(const Answer& answer, Client& client, const targets::Target& target) {
  const View reply = client.require(answer, BootFlags::kReplyBytes);
  if (!BootFlags::depends_on_vendor(reply)) return {reply, Vendor::generic};
  const Answer device = client.fetch(kDeviceId);
  return {reply, vendor_for(target, device.data, read_fru(client))};
}

std::string describe(const BootFlags& flags) {
  if (!flags.in_force()) return "no override";
  return fmt::format("{} {}, {}", flags.word, flags.persistent ? "persistent" : "once", name_of(flags.mode));
}

// IPMI has no tasks. All that it shows is a BMC that is updating itself.
plan::Updates updates_by(const Answer& device, const Client& client) {
  constexpr std::size_t kUpToAvailability = 3;
  plan::Updates updates{.sight = plan::Updates::Sight::hidden, .cause = "IPMI has none"};
  if (device.has(kUpToAvailability)) {
    if (is_updating(device.data))
      updates.running = {{"bmc", "the BMC is updating itself, or still starting"}};
  } else if (const Error cause = client.why_not(device);
             cause.kind != ErrorKind::unsupported && cause.kind != ErrorKind::forbidden) {
    updates.miss(plan::Updates::Sight::unread, cause.cause);
  }
  return updates;
}

void refuse_what_ipmi_lacks(Action action) {
  if (action == Action::restart) {
    fail(error(ErrorKind::unsupported, "IPMI has no graceful restart")
             .advise("use `off` and then `on`, or `force-restart`, which does not ask the OS"));
  }
  if (plan::spec_of(action).ipmi == nullptr) {
    fail(error(ErrorKind::unsupported, "IPMI has no standard way to handle {}",
               text::replace_all(name_of(*plan::class_of(action)), "-", " "))
             .advise("that needs Redfish"));
  }
}

template <typename Data>
Data read_if_shown(Bmc& bmc, const Query<Data>& query) {
  if constexpr (Data::kSource == readings::Source::redfish_or_ipmi) return ipmi::read(bmc, query);
  fail(error(ErrorKind::unsupported, "IPMI does not show {}", Data::kName).advise("that needs Redfish"));
}

// Each call has a session of its own, and calls take turns: a BMC has few sessions and one reservation.
class IpmiDriver : public Driver {
 public:
  IpmiDriver(const targets::Target& target, secret::Secret password, secret::BmcKey bmc_key)
      : target_(target), password_(password), bmc_key_(std::move(bmc_key)) {}

  AnyRead::Found read_any(const Call& call, const AnyRead::Query& any) override {
    const auto turn = wait_for_turn(call);
    Bmc bmc{target_, catalogue_, [&](Privilege wanted) { return Client(log_in(call, wanted), call); }};
    return std::visit([&](const auto& query) { return AnyRead::Found(read_if_shown(bmc, query)); }, any);
  }

  plan::Updates updates(const Call& /*call*/) override {
    return {};
  }  // its prepare() has all that IPMI shows

  readings::Text clock_fault(const Call& call) override {
    const auto turn = wait_for_turn(call);
    Client client(log_in(call), call);
    Answer offset;
    client.ask(kSelUtcOffset, {}, offset);
    const Answer time = client.fetch(kSelTime);
    return SelClock::from(client.require(time, 4), offset.data, now()).fault;
  }

  plan::Prepared prepare(const Call& call, const plan::StepRequest& request) override {
    const plan::Operation operation = request.step();
    refuse_what_ipmi_lacks(operation.action);
    const bool boot = plan::class_of(operation.action) == WriteClass::boot;
    const auto turn = wait_for_turn(call);
    Client client(log_in(call, boot ? Privilege::oper : Privilege::user), call);
    Answer device, status;
    client.ask(kDeviceId, {}, device);
    client.ask(kChassisStatus, {}, status);
    const Fru fru = read_fru(client);

    plan::Prepared prepared{.choices = {.via = Protocol::ipmi}, .model = fru.model.value_or("unknown model")};
    if (fru.manufacturer && !text::icontains(prepared.model, *fru.manufacturer))
      prepared.model = *fru.manufacturer + " " + prepared.model;
    prepared.set_firmware_updates(updates_by(device, client));
    if (boot) {
      const Answer flags = fetch_boot_flags(client);
      if (!flags.code) fail(client.why_not(flags));
      const Vendor vendor = vendor_for(target_, device.data, fru);
      const bool is_shown = flags.has(BootFlags::kReplyBytes);
      if (!is_shown) refuse_unless_last(request, "its boot override to the read account over IPMI");
      prepared.state = is_shown ? describe(BootFlags(flags.data, vendor)) : "an unknown override";
      prepared.choices.mode_in_device = vendor == Vendor::supermicro && operation.action == plan::Action::hdd;
    } else if (plan::class_of(operation.action) == WriteClass::identify) {
      prepared.state = writes::on_or_off(light_is_on(status.data)).value_or("in an unknown state");
    } else if (status.has(1) || plan::class_of(operation.action) == WriteClass::power) {
      prepared.state = power_state_of(client.require(status, 1));
    } else {
      prepared.state = "in an unknown power state";  // no reason to keep a sick BMC from being reset
    }
    return prepared;
  }

  writes::Observation observe(const Call& call, Action action, const std::string& /*path*/) override {
    const WriteClass write_class = plan::class_of(action).value();
    const auto turn = wait_for_turn(call);
    Client client(log_in(call, write_class == WriteClass::boot ? Privilege::oper : Privilege::user,
                         write_class == WriteClass::bmc_reset ? kResetTimeout : target_.timeout),
                  call);
    switch (write_class) {
      case WriteClass::power:
        return {.power_state = power_state_of(client.require(client.fetch(kChassisStatus), 1))};
      case WriteClass::boot:
        return observe_override(client);
      case WriteClass::identify:
        return {.light = writes::on_or_off(light_is_on(client.require(client.fetch(kChassisStatus), 1)))};
      case WriteClass::bmc_reset:
      case WriteClass::firmware:
      case WriteClass::virtual_media:
        client.require(client.fetch(kDeviceId), kDeviceIdBytes);
    }
    return {};
  }

 private:
  writes::Observation observe_override(Client& client) const {
    const Answer answer = fetch_boot_flags(client);
    if (answer.code == rmcp::kPrivilegeTooLow) fail(ErrorKind::forbidden, "{}", kOverrideHidden);
    // Some BMCs read the device back without the bits beside it.
    const BootFlags flags = boot_flags_in(answer, client, target_);
    if (!flags.valid) return {.override_target = flags.word};
    return {.override_target = flags.word, .persistent = flags.persistent, .boot_mode = flags.mode};
  }

  void lock_in_time(std::unique_lock<std::timed_mutex>& lock, const Call& call) const {
    const Duration since = uptime();
    while (!lock.try_lock_for(kTurnCheck)) {
      call.excuse_since(since);
      if (call.deadline().aborted()) fail(ErrorKind::cancelled, "interrupted");
      if (call.deadline().over())
        fail(ErrorKind::timeout, "other IPMI reads of {} took all the time", target_.name);
    }
  }

  // Reads queue for another lock first, so only one of them at a time competes with a write.
  std::unique_lock<std::timed_mutex> wait_for_turn(const Call& call) {
    std::unique_lock first_of_reads(reads_, std::defer_lock);
    if (!call.for_write) lock_in_time(first_of_reads, call);
    std::unique_lock turn(mutex_, std::defer_lock);
    lock_in_time(turn, call);
    return turn;
  }

  rmcp::Session log_in(const Call& call, Privilege wanted = Privilege::user,
                       Duration timeout = Duration::max()) {
    if (rejection_)
      fail(rejection_->advise("{} (not tried again until the reader restarts)", rejection_->advice));
    const Duration start = uptime();
    rmcp::Link link(net::dial(*target_.ipmi, net::Transport::udp, call.deadline()).or_throw(),
                    target_.ipmi->text(), std::min(timeout, target_.timeout));
    Result<rmcp::Session> session = rmcp::Session::open(
        std::move(link),
        {target_.account.username, password_.reveal(), wanted, Privilege::user, bmc_key_.reveal()},
        call.deadline());
    if (!session && session.error().kind == ErrorKind::auth) rejection_ = session.error();
    if (session && call.trace) {
      call.trace(fmt::format("IPMI login: suite {}, {} level in {} ms", session->suite(),
                             name_of(session->privilege()), (uptime() - start).count()));
    }
    return std::move(session).or_throw();
  }

  const targets::Target& target_;
  secret::Secret password_;
  secret::BmcKey bmc_key_;
  std::timed_mutex reads_;
  std::timed_mutex mutex_;
  std::optional<Error> rejection_;
  Catalogue catalogue_;
};

}  // namespace

readings::Inventory read(Bmc& bmc, const Query<readings::Inventory>& /*query*/) {
  Client client = bmc.log_in(Privilege::oper);
  Answer device, status;
  client.ask(kDeviceId, {}, device);
  client.ask(kChassisStatus, {}, status);
  Fru fru = read_fru(client);
  readings::Inventory out{.vendor = vendor_for(bmc.target, device.data, fru),
                          .manufacturer = fru.manufacturer,
                          .model = fru.model,
                          .serial = fru.serial,
                          .sku = fru.part_number,
                          .bmc_firmware = firmware_version(client.require(device, kDeviceIdBytes)),
                          .identify = light_is_on(status.data),
                          .notes = std::move(fru.notes)};
  if (out.vendor == Vendor::dell) out.service_tag = fru.product.serial;
  if (status.has(1)) {
    out.power_state = power_state_of(status.data);
  } else {
    out.notes.push_back("power state: " + client.why_not(status).message());
  }
  for (const readings::Problem& fault : chassis_faults(status.data))
    out.health = worst(out.health, fault.health);
  out.account = read_account(client, bmc.target.account.username, out.notes);
  return out;
}

readings::Power read(Bmc& bmc, const Query<readings::Power>& /*query*/) {
  Client client = bmc.log_in(Privilege::user);
  return {power_state_of(client.require(client.fetch(kChassisStatus), 1))};
}

readings::Firmware read(Bmc& bmc, const Query<readings::Firmware>& /*query*/) {
  Client client = bmc.log_in(Privilege::user);
  return {{{.name = "BMC",
            .version = firmware_version(client.require(client.fetch(kDeviceId), kDeviceIdBytes)),
            .id = "BMC"}},
          {"IPMI shows only the BMC's own firmware"}};
}

readings::Boot read(Bmc& bmc, const Query<readings::Boot>& /*query*/) {
  Client client = bmc.log_in(Privilege::oper);
  const Answer answer = fetch_boot_flags(client);
  readings::Boot out{.allowed_targets = {"None", "Pxe", "Cd", "Hdd", "Usb", "BiosSetup"},
                     .notes = {"IPMI does not show the boot order"}};
  if (answer.code == rmcp::kPrivilegeTooLow) {
    out.notes.emplace_back(kOverrideHidden);
    return out;
  }
  const BootFlags flags = boot_flags_in(answer, client, bmc.target);
  out.override_target = flags.target;
  out.override_enabled = "Disabled";
  if (!flags.in_force()) return out;
  out.override_enabled = flags.persistent ? "Continuous" : "Once";
  out.boot_mode = flags.mode == BootMode::uefi ? "UEFI" : "Legacy";
  return out;
}

readings::Report read(Bmc& bmc, const Query<readings::Report>& /*query*/) {
  bmc.log_in(Privilege::user);  // a BMC that is silent costs one timeout, and not one for each part
  const auto read_part = [&](const auto& query) { return read_if_shown(bmc, query); };
  ReportParts parts;
  parts.add_all_but_events(read_part);
  parts.add<&readings::Report::events>(read_part);
  return std::move(parts).finish();
}

}  // namespace ipmi

std::unique_ptr<Driver> make_ipmi_driver(const targets::Target& target, secret::Secret password,
                                         secret::BmcKey bmc_key) {
  return std::make_unique<ipmi::IpmiDriver>(target, password, std::move(bmc_key));
}

}  // namespace rh::reader
