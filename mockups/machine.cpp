#include "mockups/machine.hpp"

namespace rh::mock {

void Machine::catch_up() {
  for (; !steps_.empty() && steps_.front().first <= uptime(); steps_.pop_front()) {
    const Step step = steps_.front().second;
    state_.power = step == Step::stop ? Power::off : Power::on;
    state_.booting = step == Step::start;
    if (step != Step::start) continue;
    ++state_.restarts;
    if (state_.boot.enabled == "Once") state_.boot = {"None", "Disabled", state_.boot.mode};
  }
}

Machine::State Machine::state() {
  const std::lock_guard lock(mutex_);
  catch_up();
  return state_;
}

bool Machine::reset(Reset type) {
  const std::lock_guard lock(mutex_);
  catch_up();
  const bool off = state_.power == Power::off;
  if (type == Reset::button) type = off ? Reset::on : Reset::shutdown;
  if (off != (type == Reset::on)) return false;

  const bool graceful = type == Reset::shutdown || type == Reset::restart;
  if (type == Reset::nmi || manner_.ignores == Ignores::all) return true;
  if (graceful && manner_.ignores == Ignores::graceful) return true;

  Duration due = uptime() + manner_.delay;
  steps_.clear();
  if (type != Reset::on) steps_.emplace_back(due, Step::stop);
  if (type == Reset::force_off || type == Reset::shutdown) {
    state_.power = Power::powering_off;
    return true;
  }
  if (type == Reset::on) {
    state_.power = Power::powering_on;
  } else {
    due += manner_.restart_off;
  }
  steps_.emplace_back(due, Step::start);
  steps_.emplace_back(due + manner_.boot, Step::run);
  return true;
}

void Machine::set_boot(BootOverride boot) {
  const std::lock_guard lock(mutex_);
  catch_up();
  state_.boot = std::move(boot);
}

void Machine::set_power(Power power) {
  const std::lock_guard lock(mutex_);
  steps_.clear();
  state_.power = power;
  state_.booting = false;
}

void Machine::set_manner(Manner manner) {
  const std::lock_guard lock(mutex_);
  manner_ = manner;
}

}  // namespace rh::mock
