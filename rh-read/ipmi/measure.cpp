#include "rh-read/ipmi/measure.hpp"

#include <set>

#include "rh-read/ipmi/chassis.hpp"

namespace rh::reader::ipmi {
namespace {

void ask_limits(Client& client, const SensorKey& key, Sample& sample) {
  const auto take = [&sample](const Answer& answer) {
    if (answer.has(7)) sample.limits = Limits::from_reply(answer.data);
    if (answer.has_failed(7)) sample.lapse = answer.error();
  };
  client.ask(kSensorThresholds, {key.number}, take, key.lun);
}

void ask_factors(Client& client, const SensorKey& key, Sample& sample) {
  for (const auto raw : {std::optional(sample.reading.data[0]), sample.limits.raw[Limits::kLowerCritical],
                         sample.limits.raw[Limits::kUpperCritical]}) {
    if (!raw) continue;
    Bytes& factors = sample.factors[*raw];
    const auto take = [&factors, &sample](const Answer& answer) {
      factors = rmcp::slice(answer.data, 1, 6);
      if (answer.has_failed(7)) sample.lapse = answer.error();
    };
    client.ask(kReadingFactors, {key.number, *raw}, take, key.lun);
  }
}

// Readings first; then limits and factors, for the few sensors that need them.
std::vector<Sample> take_samples(Client& client, const std::vector<SensorRecord>& records, bool host_off,
                                 LiveLimits live_limits) {
  std::vector<Sample> samples(records.size());
  for (std::size_t i = 0; i < records.size(); ++i) {
    const SensorKey& key = records[i].key;
    Sample& sample = samples[i] = {{kSensorReading.name}, records[i].limits};
    sample.at_rest = host_off;
    if (records[i].event_only || !key.is_bmcs_own()) continue;
    client.ask(
        kSensorReading, {key.number}, [&sample](const Answer& answer) { sample.reading = answer; }, key.lun);
    if (live_limits == LiveLimits::all && records[i].limits_may_differ) ask_limits(client, key, sample);
  }
  client.run();

  for (std::size_t i = 0; i < records.size(); ++i) {
    if (live_limits == LiveLimits::where_they_decide && records[i].limits_may_differ &&
        rests_on_limits(records[i], samples[i])) {
      ask_limits(client, records[i].key, samples[i]);
    }
  }
  client.run();

  for (std::size_t i = 0; i < records.size(); ++i) {
    if (records[i].conversion && records[i].conversion->factors_vary() && samples[i].is_valid())
      ask_factors(client, records[i].key, samples[i]);
  }
  client.run();
  return samples;
}

}  // namespace

std::vector<Measured> measure(Client& client, const std::vector<SensorRecord>& records, const Answer& chassis,
                              LiveLimits live_limits) {
  std::vector<Sample> samples = take_samples(client, records, host_is_off(chassis.data), live_limits);
  std::set<Entity> absent;
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (records[i].entity.is_place() && interpret(records[i], samples[i]).part_absent)
      absent.insert(records[i].entity);
  }
  std::vector<Measured> measured;
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (absent.contains(records[i].entity)) samples[i].at_rest = true;
    if (!records[i].event_only) measured.push_back(interpret(records[i], samples[i]));
  }
  return measured;
}

}  // namespace rh::reader::ipmi
