#pragma once

#include <sys/eventfd.h>

#include "common/base/file.hpp"

namespace rh::mcp {

// A descriptor that stays readable once it is raised, which ends every Deadline made with it.
class Alarm {
 public:
  Alarm() : event_(eventfd(0, EFD_CLOEXEC)) {
    if (!event_)
      fail(error(ErrorKind::limit, "cannot make a descriptor: {}", errno_text()).advise("raise `ulimit -n`"));
  }
  void raise() const { eventfd_write(event_.get(), 1); }
  [[nodiscard]] int fd() const { return event_.get(); }

 private:
  Fd event_;
};

}  // namespace rh::mcp
