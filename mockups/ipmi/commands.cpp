#include "mockups/ipmi/commands.hpp"

#include <algorithm>
#include <array>

namespace rh::mock::ipmi {
namespace {

constexpr unsigned kUnknown = 0xC1, kCancelled = 0xC5, kBadLength = 0xC7, kOutOfRange = 0xC9,
                   kNotPresent = 0xCB, kBadField = 0xCC, kTooLow = 0xD4, kNotNow = 0xD5;
constexpr unsigned kExampleMaker = 32473;  // IANA's number for documentation
constexpr std::array kBootTargets{"None", "Pxe", "Hdd", "", "Diags", "Cd", "BiosSetup", "",
                                  "",     "",    "",    "", "",      "",   "",          "Usb"};

std::string done(const std::string& data = "") {
  return '\0' + data;
}

std::string clock_bytes() {
  return little(static_cast<std::uint64_t>(now().time_since_epoch().count()), 4);
}

std::string auth_capabilities(const Context& /*context*/) {
  return done(octets(1, 0x80, 0x04, 0x02, 0, 0, 0, 0));
}

std::string device_id(const Context& /*context*/) {
  return done(octets(0x20, 1, 3, 0x45, 2, 0x8F) + little(kExampleMaker, 3) + little(1, 2));
}

std::string set_privilege(const Context& context) {
  const auto level = static_cast<Level>(peek(context.message.data, 0));
  if (level > context.session.ceiling) return octets(0x81);
  if (level != Level::none) context.session.level = level;
  return done(octets(context.session.level));
}

std::string close_session(const Context& context) {
  return context.controller.sessions.close(peek(context.message.data, 0, 4)) ? done() : octets(0x87);
}

std::string session_info(const Context& context) {
  return done(octets(1, context.options.session_slots, context.controller.sessions.active(),
                     context.session.user_id, context.session.level, 0x11));
}

std::string user_access(const Context& context) {
  const Level limit = Sessions::limit_of(peek(context.message.data, 1), context.options);
  return done(octets(3, 0x42, 1, 0x10 + static_cast<int>(limit)));
}

std::string cold_reset(const Context& context) {
  context.controller.bmc.reboot();
  if (context.controller.bmc.restarting()) context.controller.sessions.close_all();
  return done();
}

std::string chassis_status(const Context& context) {
  const Power power = context.controller.bmc.machine().state().power;
  return done(
      octets(power == Power::on || power == Power::powering_off, 0, 0x40 | context.controller.light << 4));
}

// A light that is on for some seconds stays on here.
std::string chassis_identify(const Context& context) {
  const std::string& data = context.message.data;
  if (data.size() > 2) return octets(kBadLength);
  const bool for_a_while = data.empty() || peek(data, 0) != 0;
  context.controller.light = (peek(data, 1) & 1) != 0 ? 2 : static_cast<unsigned>(for_a_while);
  return done();
}

std::string chassis_control(const Context& context) {
  constexpr std::array kResets{Reset::force_off,     Reset::on,  Reset::cycle,
                               Reset::force_restart, Reset::nmi, Reset::shutdown};
  const unsigned control = peek(context.message.data, 0);
  if (context.message.data.size() != 1) return octets(kBadLength);
  if (control >= kResets.size()) return octets(kBadField);
  const bool acted = context.controller.bmc.machine().reset(kResets.at(control));
  return acted || control < 2 || control == 5 ? done() : octets(kNotNow);
}

std::string set_boot_options(const Context& context) {
  Controller& controller = context.controller;
  const std::string& data = context.message.data;
  const unsigned parameter = peek(data, 0) & 0x7F, flags = peek(data, 1);
  if (parameter == 3) controller.boot_timer_off = (flags & 0x08) != 0;
  if (parameter != 5) return parameter < 5 ? done() : octets(0x80);
  if (data.size() != 6) return octets(kBadLength);
  const std::string target = kBootTargets.at(peek(data, 2) >> 2 & 15);
  if (target.empty() || peek(data, 2) >= 0x80) return octets(kBadField);  // the top bit would clear the CMOS
  Machine& machine = controller.bmc.machine();
  if ((flags & 0x80) == 0) {
    machine.set_boot({"None", "Disabled", machine.state().boot.mode});
  } else {
    machine.set_boot(
        {target, (flags & 0x40) != 0 ? "Continuous" : "Once", (flags & 0x20) != 0 ? "UEFI" : "Legacy"});
  }
  controller.boot_expires.reset();
  if (!controller.boot_timer_off) controller.boot_expires = uptime() + context.options.boot_timeout;
  return done();
}

std::string get_boot_options(const Context& context) {
  const unsigned parameter = peek(context.message.data, 0);
  if (parameter != 5) return parameter < 5 ? done(octets(1, parameter, 0, 0)) : octets(0x80);
  const BootOverride boot = context.controller.bmc.machine().state().boot;
  const auto device = std::find(kBootTargets.begin(), kBootTargets.end(), boot.target) - kBootTargets.begin();
  if (boot.enabled != "Once" && boot.enabled != "Continuous") return done(octets(1, 5, 0, 0, 0, 0, 0));
  const int flags = 0x80 | (boot.enabled == "Continuous" ? 0x40 : 0) | (boot.mode == "UEFI" ? 0x20 : 0);
  return done(octets(1, 5, flags, device % 16 * 4, 0, 0, 0));
}

template <std::string SensorReplies::*Reply>
std::string about_sensor(const Context& context) {
  const auto& sensors = context.options.contents.sensors;
  const auto found = sensors.find({context.message.lun, peek(context.message.data, 0)});
  if (found == sensors.end()) return octets(kNotPresent);
  return (found->second.*Reply).empty() ? octets(0xCD) : done(found->second.*Reply);
}

std::string too_long(const Options& options) {
  return options.too_long_code == 0 ? "" : octets(options.too_long_code);
}

// Empty for a device that is not there.
std::string fru_of(const Context& context) {
  const Contents& contents = context.options.contents;
  if (const unsigned id = peek(context.message.data, 0); id != 0)
    return contents.other_frus.contains(id) ? contents.other_frus.at(id) : "";
  Bmc& bmc = context.controller.bmc;
  return contents.fru.empty() ? make_fru(bmc.get(bmc.describe_machine()["system"].text_or())) : contents.fru;
}

std::string fru_info(const Context& context) {
  const std::string image = fru_of(context);
  if (image.empty()) return octets(kNotPresent);
  return done(little(image.size(), 2) + octets(context.options.fru_in_words));
}

std::string read_fru(const Context& context) {
  const std::size_t unit = context.options.fru_in_words ? 2 : 1, count = peek(context.message.data, 3);
  if (count > context.options.longest_read) return too_long(context.options);
  const std::string bytes = part(fru_of(context), unit * peek(context.message.data, 1, 2), count);
  return bytes.empty() ? octets(kOutOfRange) : done(octets(bytes.size() / unit) + bytes);
}

template <Chain Contents::*Records>
std::string repository_info(const Context& context) {
  const Chain& chain = context.options.contents.*Records;
  return done(octets(0x51) + little(chain.records.size(), 2) + little(4096, 2) + little(chain.stamp, 4) +
              little(0, 4) + octets(0x02));
}

template <Reservation Controller::*Held>
std::string reserve(const Context& context) {
  Reservation& held = context.controller.*Held;
  held = {held.id % 0xFFFF + 1};
  return done(little(held.id, 2));
}

std::string read_record(const Context& context, const Chain& chain, Reservation& held, bool always_reserved) {
  const std::string& data = context.message.data;
  const std::size_t offset = peek(data, 4), count = peek(data, 5);
  if (data.size() != 6) return octets(kBadLength);
  if (held.reads++ == context.options.cancel_every && held.reads > 1) ++held.id;  // as if by another client
  const unsigned given = peek(data, 0, 2);
  if (given == 0 ? always_reserved || offset != 0 : given != held.id) return octets(kCancelled);
  const Chain::Link* link = chain.find(peek(data, 2, 2));
  if (link == nullptr) return octets(kNotPresent);
  if (count != 0xFF && offset + count > link->bytes.size()) return octets(kOutOfRange);
  const std::string bytes = part(link->bytes, offset, count);
  return bytes.size() > context.options.longest_read ? too_long(context.options)
                                                     : done(little(link->next, 2) + bytes);
}

std::string get_sdr(const Context& context) {
  return read_record(context, context.options.contents.sdr, context.controller.sdr, false);
}

std::string get_sel_entry(const Context& context) {
  return read_record(context, context.options.contents.sel, context.controller.sel,
                     context.options.sel_needs_reservation);
}

std::string power_reading(const Context& context) {
  const Dcmi dcmi = context.options.dcmi;
  if (dcmi == Dcmi::off || peek(context.message.data, 0) != 0xDC) return octets(kUnknown);
  if (dcmi == Dcmi::operator_only && context.session.level < Level::oper) return octets(kTooLow);
  const bool measuring = dcmi != Dcmi::inactive;
  return done(octets(0xDC) + little(measuring ? 182 : 0, 2) + little(96, 2) + little(311, 2) +
              little(175, 2) + clock_bytes() + little(1000, 4) + octets(measuring ? 0x40 : 0));
}

std::string unknown(const Context& /*context*/) {
  return octets(kUnknown);
}

constexpr std::array kCommands{
    Command{"Get Chassis Status", 0x00, 0x01, Level::user, false, chassis_status},
    Command{"Chassis Control", 0x00, 0x02, Level::oper, true, chassis_control},
    Command{"Chassis Identify", 0x00, 0x04, Level::oper, true, chassis_identify},
    Command{"Set System Boot Options", 0x00, 0x08, Level::oper, true, set_boot_options},
    Command{"Get System Boot Options", 0x00, 0x09, Level::oper, false, get_boot_options},
    Command{"Get Sensor Reading Factors", 0x04, 0x23, Level::user, false,
            about_sensor<&SensorReplies::factors>},
    Command{"Get Sensor Thresholds", 0x04, 0x27, Level::user, false,
            about_sensor<&SensorReplies::thresholds>},
    Command{"Get Sensor Reading", 0x04, 0x2D, Level::user, false, about_sensor<&SensorReplies::reading>},
    Command{"Get Device ID", 0x06, 0x01, Level::user, false, device_id},
    Command{"Cold Reset", 0x06, 0x02, Level::administrator, true, cold_reset},
    Command{"Get Channel Authentication Capabilities", 0x06, 0x38, Level::none, false, auth_capabilities},
    Command{"Set Session Privilege Level", 0x06, 0x3B, Level::user, false, set_privilege},
    Command{"Close Session", 0x06, 0x3C, Level::user, false, close_session},
    Command{"Get Session Info", 0x06, 0x3D, Level::user, false, session_info},
    Command{"Get User Access", 0x06, 0x44, Level::oper, false, user_access},
    Command{"Get Channel Cipher Suites", 0x06, 0x54, Level::none, false, unknown},
    Command{"Get FRU Inventory Area Info", 0x0A, 0x10, Level::user, false, fru_info},
    Command{"Read FRU Data", 0x0A, 0x11, Level::user, false, read_fru},
    Command{"Get SDR Repository Info", 0x0A, 0x20, Level::user, false, repository_info<&Contents::sdr>},
    Command{"Reserve SDR Repository", 0x0A, 0x22, Level::user, false, reserve<&Controller::sdr>},
    Command{"Get SDR", 0x0A, 0x23, Level::user, false, get_sdr},
    Command{"Get SEL Info", 0x0A, 0x40, Level::user, false, repository_info<&Contents::sel>},
    Command{"Reserve SEL", 0x0A, 0x42, Level::user, false, reserve<&Controller::sel>},
    Command{"Get SEL Entry", 0x0A, 0x43, Level::user, false, get_sel_entry},
    Command{"Get SEL Time", 0x0A, 0x48, Level::user, false,
            [](const Context&) { return done(clock_bytes()); }},
    Command{"Get SEL Time UTC Offset", 0x0A, 0x5C, Level::user, false,
            [](const Context&) { return done(little(0, 2)); }},
    Command{"DCMI Get Power Reading", 0x2C, 0x02, Level::user, false, power_reading}};

}  // namespace

const Command& command_for(const Message& message) {
  static constexpr Command kOther{"Unknown", 0, 0, Level::user, false, unknown};
  for (const Command& command : kCommands) {
    if (command.netfn == message.netfn && command.code == message.command) return command;
  }
  return kOther;
}

void drop_stale_override(Controller& controller) {
  if (!controller.boot_expires || uptime() < *controller.boot_expires) return;
  Machine& machine = controller.bmc.machine();
  machine.set_boot({"None", "Disabled", machine.state().boot.mode});
  controller.boot_expires.reset();
}

}  // namespace rh::mock::ipmi
