// The ways in which BMCs differ that need state, and so cannot be a rule. docs/mock.md describes each.
#pragma once

#include <string>
#include <vector>

#include "common/json/json.hpp"
#include "mockups/ipmi/options.hpp"
#include "mockups/machine.hpp"

namespace rh::mock {

BOOST_DEFINE_ENUM_CLASS(Link, up, closed, silent)

BOOST_DEFINE_ENUM_CLASS(Surplus, closed, queued, busy)

BOOST_DEFINE_ENUM_CLASS(Auth, any, session, none)

enum class Sessions { normal, missing, no_location, absolute_location, no_token };
constexpr auto names_of(Sessions /*tag*/) {
  return name_list("normal", "missing", "no-location", "absolute-location", "no-token");
}

BOOST_DEFINE_ENUM_CLASS(Expand, on, off, reject, ignore, thin)

BOOST_DEFINE_ENUM_CLASS(Skip, on, reject, ignore)

BOOST_DEFINE_ENUM_CLASS(IfMatch, optional, required, strong, refused)

BOOST_DEFINE_ENUM_CLASS(Etags, both, header, body, none)

enum class NoOp { accept, conflict, bad_state };
constexpr auto names_of(NoOp /*tag*/) {
  return name_list("accept", "conflict", "bad-state");
}

BOOST_DEFINE_ENUM_CLASS(TaskStart, both, location, body, monitor, untracked)

enum class TaskEnd { completed, never, exception, killed, critical, staged, needs_reset, lost };
constexpr auto names_of(TaskEnd /*tag*/) {
  return name_list("completed", "never", "exception", "killed", "critical", "staged", "needs-reset", "lost");
}

struct Account {
  std::string user;
  std::string password;
};

struct Settings {
  Link link = Link::up;
  Duration latency{0};
  Duration handshake{0};
  Duration full_handshake{0};
  bool resumption = true;
  bool one_at_a_time = false;
  std::size_t max_connections = 0;  // 0 for no limit
  Surplus surplus = Surplus::closed;

  Account reader{"rackhands-ro", "mock-read-7Hq2"};
  Account control{"rackhands-ctl", "mock-control-9Zk4"};
  Auth auth = Auth::any;
  Sessions sessions = Sessions::normal;
  std::size_t session_slots = 64;
  std::size_t session_uses = 0;  // 0 for no limit, as in the next two
  std::size_t lockout_after = 0;

  std::size_t page_size = 0;
  Expand expand = Expand::on;
  Skip skip = Skip::on;
  Etags etags = Etags::both;

  IfMatch if_match = IfMatch::optional;
  NoOp no_op = NoOp::accept;
  std::vector<std::string> read_only;
  bool boot_mode_resets = false;
  bool boot_pending = false;
  Machine::Manner host;
  Duration reboot{3000};
  TaskStart task_start = TaskStart::both;
  TaskEnd task_end = TaskEnd::completed;
  Duration task{1000};

  std::shared_ptr<const ipmi::Options> ipmi = ipmi::Options::defaults();

  void change(const json::Value& changes);
};

}  // namespace rh::mock
