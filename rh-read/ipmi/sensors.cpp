#include "rh-read/ipmi/measure.hpp"
#include "rh-read/ipmi/reads.hpp"

namespace rh::reader::ipmi {
namespace {

constexpr std::size_t kPowerReplyBytes = 18;

Bytes power_request() {
  return {0xDC, 0x01, 0x00, 0x00};
}

void add_watts(const Answer& power, readings::Sensors& report) {
  constexpr Byte kMeasuring = 0x40;
  if (power.code == rmcp::kPrivilegeTooLow) {
    report.notes.emplace_back("DCMI power: the BMC refused the request at the User level");
  } else if (power.code && power.has_failed(kPowerReplyBytes)) {  // some with no DCMI are just silent
    report.notes.push_back("DCMI power: " + power.error().message());
  }
  if (!power.has(kPowerReplyBytes)) return;
  readings::Sensor sensor{
      .name = "DCMI Power", .kind = readings::SensorKind::power, .unit = "W", .state = "Disabled"};
  // OpenBMC measures, and leaves the bit clear.
  if (const std::uint32_t watts = rmcp::number_at(power.data, 1, 2);
      (power.data[17] & kMeasuring) != 0 || (watts != 0 && watts != 0xFFFF)) {
    sensor.reading = watts;
    sensor.state = "Enabled";
  }
  report.sensors.push_back(std::move(sensor));
}

// The sensors of the SDR, and into `power` what DCMI says to a User.
readings::Sensors read_as_user(Bmc& bmc, Answer& power) {
  Client client = bmc.log_in(rmcp::Privilege::user);
  Catalogue& catalogue = bmc.catalogue;
  Answer chassis;
  client.ask(kPowerReading, power_request(), power);
  client.ask(kChassisStatus, {}, chassis);
  catalogue.refresh(client);
  readings::Sensors report{.notes = catalogue.defects()};
  if (catalogue.failure()) report.notes = {"sensor records: " + catalogue.failure()->message()};
  std::size_t unread = 0;
  std::vector<Error> lapses;
  for (Measured& measured : measure(client, catalogue.sensors(), chassis, LiveLimits::all)) {
    if (measured.sight == Measured::Sight::failed || measured.sight == Measured::Sight::elsewhere) ++unread;
    if (measured.lapse) lapses.push_back(*measured.lapse);
    report.sensors.push_back(std::move(measured.sensor));
  }
  if (unread > 0) {
    report.notes.push_back(fmt::format("{} of {} sensors could not be read{}", unread, report.sensors.size(),
                                       client.cut_short() ? ": " + client.cut_short()->message() : ""));
  }
  if (!lapses.empty()) {
    report.notes.push_back(
        fmt::format("the present limits or factors of {} of {} sensors could not be read: {}", lapses.size(),
                    report.sensors.size(), lapses.front().message()));
  }
  return report;
}

// A session cannot rise above the level of its login, so this takes another.
void ask_as_operator(Bmc& bmc, Answer& power, readings::Notes& notes) {
  const Status asked = attempt([&] {
    Client client = bmc.log_in(rmcp::Privilege::oper);
    if (client.privilege() < rmcp::Privilege::oper) return;
    if (const Answer answer = client.fetch(kPowerReading, power_request()); answer.code) power = answer;
  });
  if (!asked) notes.push_back("DCMI power, as an Operator: " + asked.error().message());
}

}  // namespace

readings::Sensors read(Bmc& bmc, const Query<readings::Sensors>& /*query*/) {
  Answer power;
  readings::Sensors report = read_as_user(bmc, power);
  const bool has_watts = std::ranges::any_of(report.sensors, [](const readings::Sensor& sensor) {
    return sensor.kind == readings::SensorKind::power && sensor.reading;
  });
  if (power.code == rmcp::kPrivilegeTooLow && !has_watts) ask_as_operator(bmc, power, report.notes);
  if (bmc.catalogue.failure() && !power.has(kPowerReplyBytes)) fail(*bmc.catalogue.failure());
  add_watts(power, report);
  return report;
}

}  // namespace rh::reader::ipmi
