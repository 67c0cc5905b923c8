#include "rh-cli/shell/interrupt.hpp"

#include <sys/eventfd.h>

#include <cerrno>
#include <csignal>

namespace rh::cli {
namespace {

int interrupt_fd = -1;

void on_signal(int /*number*/) {
  const int saved = errno;
  eventfd_write(interrupt_fd, 1);
  errno = saved;
}

}  // namespace

void catch_interrupts() {
  if (interrupt_fd >= 0) return;
  interrupt_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool interrupted() {
  return until_interrupted().aborted();
}

Deadline until_interrupted(Duration at_most) {
  return Deadline(at_most, interrupt_fd);
}

}  // namespace rh::cli
