#include "rh-read/standing.hpp"

#include "common/plan/standing.hpp"
#include "common/readings/reads/power.hpp"

namespace rh::reader {
namespace {

plan::Standing standing_of(const readings::Power& power) {
  using readings::BootStage;
  using State = plan::Standing::State;
  if (power.power_state != "On")
    return {power.power_state ? State::off : State::down,
            "its power is " + power.power_state.value_or("unknown")};
  if (!power.notes.empty()) return {State::down, "it cannot be read whole: " + power.notes.front()};
  std::set stages{power.boot_stage};
  if (!power.boot_stage) {  // as with several hosts
    for (const readings::HostPower& host : power.systems) stages.insert(host.boot_stage);
  }
  if (stages.contains(BootStage::setup)) return {State::down, "it is in its set-up screen"};
  if (stages.contains(BootStage::post)) return {State::booting, "it is in its POST"};
  return {State::up, ""};
}

}  // namespace

Read read_standing() {
  Read read = read_named(readings::Power::kName, json::Object{});
  read.narrow = [](json::Value power) {
    return json::encode(standing_of(json::decode<readings::Power>(std::move(power))));
  };
  return read;
}

}  // namespace rh::reader
