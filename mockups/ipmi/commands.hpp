// The IPMI commands of one BMC.
#pragma once

#include "mockups/bmc.hpp"
#include "mockups/ipmi/sessions.hpp"

namespace rh::mock::ipmi {

struct Reservation {
  unsigned id = 0;
  std::size_t reads = 0;
};

// What lasts from one command to the next.
struct Controller {
  Bmc& bmc;
  Sessions sessions;
  Reservation sdr, sel;
  bool boot_timer_off = false;
  unsigned light = 0;  // 0 is off, 1 on for a while, 2 on until it is switched off
  std::optional<Duration> boot_expires;
};

struct Context {
  Controller& controller;
  const Options& options;
  Session& session;
  const Message& message;
};

struct Command {
  const char* name;
  unsigned netfn, code;
  Level level;
  bool write;
  // The completion code and data; empty for no answer.
  std::string (*run)(const Context&);
};

const Command& command_for(const Message& message);
void drop_stale_override(Controller& controller);

}  // namespace rh::mock::ipmi
