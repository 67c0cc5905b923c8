#include "rh-cli/shell/interrupt.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace rh::cli {
namespace {

int interrupt_fd = -1;
bool at_terminal = false;
volatile std::sig_atomic_t by_ctrl_c = 0;

// The kernel sends the signal for a key, also when every stream is redirected.
void on_signal(int number, siginfo_t* origin, void* /*context*/) {
  const int saved = errno;
  if (number == SIGINT && (at_terminal || origin->si_code == SI_KERNEL)) by_ctrl_c = 1;
  eventfd_write(interrupt_fd, 1);
  errno = saved;
}

}  // namespace

void catch_interrupts() {
  if (interrupt_fd >= 0) return;
  interrupt_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  at_terminal = isatty(STDIN_FILENO) != 0 || isatty(STDOUT_FILENO) != 0 || isatty(STDERR_FILENO) != 0;
  struct sigaction action {};
  action.sa_sigaction = on_signal;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

void die_if_ctrl_c() {
  if (by_ctrl_c != 0) std::raise(SIGINT);  // the handler has reset itself
}

bool interrupted() {
  return until_interrupted().aborted();
}

Deadline until_interrupted(Duration at_most) {
  return Deadline(at_most, interrupt_fd);
}

}  // namespace rh::cli
