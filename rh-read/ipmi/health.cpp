#include "rh-read/ipmi/chassis.hpp"
#include "rh-read/ipmi/measure.hpp"
#include "rh-read/ipmi/reads.hpp"

namespace rh::reader::ipmi {
namespace {

using Sight = Measured::Sight;

// They may be of any part that a sensor can watch.
readings::Problem unseen_sensors(const std::string& why) {
  return {
      .part = HealthPart::system,
      .component = "Sensors",
      .detail = why,
      .also_hides = {HealthPart::chassis, HealthPart::fans, HealthPart::temperatures, HealthPart::voltages,
                     HealthPart::power, HealthPart::storage, HealthPart::processors, HealthPart::memory}};
}

readings::Problem problem_of(const Measured& measured) {
  const readings::Sensor& sensor = measured.sensor;
  std::string detail = sensor.detail.value_or("");
  if (sensor.reading)
    detail = fmt::format("{:g}{}, {}", *sensor.reading, sensor.unit ? " " + *sensor.unit : "", detail);
  return {.part = measured.part,
          .component = sensor.name,
          .health = sensor.health,
          .detail = detail,
          .location = measured.record->location,
          .origin = fmt::format("{}\n{}", measured.record->identity, measured.fault)};
}

// One sensor with no reading is a part that the board lacks. But a running machine has temperatures, so when
// nothing is measured, the BMC is blind, as it is for a while after a reset.
bool measures_nothing(const std::vector<Measured>& all) {
  std::size_t answered = 0, read = 0, gauges = 0, gauges_read = 0, failed = 0;
  for (const Measured& one : all) {
    failed += one.sight == Sight::failed ? 1 : 0;
    if (one.sight != Sight::read && one.sight != Sight::none) continue;
    const bool gauge = one.record->reading_type == kThresholdType;
    ++answered;
    read += one.sight == Sight::read ? 1 : 0;
    gauges += gauge ? 1 : 0;
    gauges_read += gauge && one.sight == Sight::read ? 1 : 0;
  }
  if (answered == 0 && failed > 0) return false;  // each is a problem of its own
  return read == 0 || (gauges > 1 && gauges_read == 0);
}

void add_sensors(Client& client, const Catalogue& catalogue, const Answer& chassis,
                 readings::HealthReport& report) {
  if (catalogue.failure()) return report.problems.push_back(unseen_sensors(catalogue.failure()->message()));
  for (const std::string& defect : catalogue.defects()) report.problems.push_back(unseen_sensors(defect));
  const std::vector<Measured> all =
      measure(client, catalogue.sensors(), chassis, LiveLimits::where_they_decide);
  for (const Measured& one : all) {
    if (one.sight == Sight::failed || is_alarm(one.sensor.health)) report.problems.push_back(problem_of(one));
  }
  if (!host_is_off(chassis.data) && measures_nothing(all)) {
    readings::Problem& blind = report.problems.emplace_back(
        unseen_sensors("the BMC has no readings, although the host is not off; it may still be starting"));
    blind.origin = "no readings";
  }
  // Asking again would never help, and an Unknown that never clears would hide the next one.
  if (const auto elsewhere = std::ranges::count(all, Sight::elsewhere, &Measured::sight); elsewhere > 0) {
    report.notes.push_back(
        fmt::format("{} of {} sensors belong to other controllers, and were not read; `sensors` names them",
                    elsewhere, all.size()));
  }
}

}  // namespace

readings::HealthReport read(Bmc& bmc, const Query<readings::HealthReport>& /*query*/) {
  Client client = bmc.log_in(rmcp::Privilege::user);
  Answer status;
  client.ask(kChassisStatus, {}, status);
  bmc.catalogue.refresh(client);
  if (!status.has(1) && bmc.catalogue.failure()) fail(client.why_not(status));
  readings::HealthReport report{.limited = true};
  add_sensors(client, bmc.catalogue, status, report);
  for (readings::Problem& fault : chassis_faults(status.data, report.problems))
    report.problems.push_back(std::move(fault));
  if (status.has(1)) report.power_state = power_state_of(status.data);
  if (!status.has(3)) {
    report.problems.push_back({.part = HealthPart::chassis,
                               .component = "Chassis",
                               .detail = client.why_not(status).message(),
                               .also_hides = {HealthPart::power, HealthPart::storage, HealthPart::fans}});
  }
  return report;
}

}  // namespace rh::reader::ipmi
