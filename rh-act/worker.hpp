// One forked process for one plan, so that what a hostile BMC sends is never parsed beside the fleet's
// passwords.
#pragma once

#include <sys/types.h>

#include "rh-act/write.hpp"

namespace rh::act {

class Worker {
 public:
  // The child keeps a copy of the job's password. Every other secret is wiped from it by the fork.
  static Worker start(Job job);

  [[nodiscard]] pid_t pid() const { return pid_; }

  struct Ending {
    std::string receipt;  // bytes for the gate, which the actor does not parse
    Login login;
  };
  [[nodiscard]] Ending ending(int wait_status) const;

 private:
  Worker(pid_t pid, Fd channel) : pid_(pid), channel_(std::move(channel)) {}
  pid_t pid_;
  Fd channel_;
};

}  // namespace rh::act
