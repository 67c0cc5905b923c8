#include <gtest/gtest.h>

#include "common/client/settle.hpp"

namespace rh::client {
namespace {

Duration longest_wait_for_restart(Duration wait_timeout, bool may_leave_no_evidence) {
  const wire::DaemonClient reader(wire::Daemon::reader, "/nonexistent");
  const PlanView view{.wait_timeout_ms = wait_timeout.count(),
                      .steps = {{.write_class = WriteClass::power, .action = "force-restart"}},
                      .may_leave_no_evidence = may_leave_no_evidence};
  return Watch(reader, {.target = "a", .action = plan::Action::force_restart}, view, 0).longest_wait();
}

TEST(Watch, WaitsTwoMinutesAtMostForARestartThatCanLeaveNoEvidence) {
  using namespace std::chrono_literals;
  EXPECT_EQ(longest_wait_for_restart(30min, true), 2min);
  EXPECT_EQ(longest_wait_for_restart(20s, true), 20s);
  EXPECT_EQ(longest_wait_for_restart(30min, false), 30min);
}

}  // namespace
}  // namespace rh::client
