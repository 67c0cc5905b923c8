// The life of a plan that has a token. Whatever this table lacks is refused.
#pragma once

#include "common/base/names.hpp"

namespace rh::gate {

BOOST_DEFINE_ENUM_CLASS(State, awaiting_approval,
                        recording_approval,  // an approval counts only once it is in the log
                        confirmable, in_flight, expired, ended)
// The first six are calls. The rest happen inside the gate.
BOOST_DEFINE_ENUM_CLASS(Event, show, confirm, abandon, review, approve, deny, approvals_complete,
                        approvals_incomplete, finish, put_back, time_out, shut_down)
// An approver is whom the policy lets approve for a grant that still waits. That is never the requester.
BOOST_DEFINE_ENUM_CLASS(Role, requester, approver, bystander, gate)

struct Transition {
  State from;
  Event event;
  Role by;
  State to;
};

inline constexpr auto kTransitions = std::to_array<Transition>({
    {State::awaiting_approval, Event::show, Role::requester, State::awaiting_approval},
    {State::awaiting_approval, Event::confirm, Role::requester, State::awaiting_approval},
    {State::awaiting_approval, Event::abandon, Role::requester, State::ended},
    {State::awaiting_approval, Event::deny, Role::requester, State::ended},
    {State::awaiting_approval, Event::review, Role::approver, State::awaiting_approval},
    {State::awaiting_approval, Event::approve, Role::approver, State::recording_approval},
    {State::awaiting_approval, Event::deny, Role::approver, State::ended},
    {State::awaiting_approval, Event::time_out, Role::gate, State::expired},
    {State::awaiting_approval, Event::shut_down, Role::gate, State::ended},

    {State::recording_approval, Event::show, Role::requester, State::recording_approval},
    {State::recording_approval, Event::confirm, Role::requester, State::recording_approval},
    {State::recording_approval, Event::abandon, Role::requester, State::ended},
    {State::recording_approval, Event::deny, Role::requester, State::ended},
    {State::recording_approval, Event::review, Role::approver, State::recording_approval},
    {State::recording_approval, Event::deny, Role::approver, State::ended},
    {State::recording_approval, Event::approvals_complete, Role::gate, State::confirmable},
    {State::recording_approval, Event::approvals_incomplete, Role::gate, State::awaiting_approval},

    {State::confirmable, Event::show, Role::requester, State::confirmable},
    {State::confirmable, Event::confirm, Role::requester, State::in_flight},  // the one way to a write
    {State::confirmable, Event::abandon, Role::requester, State::ended},
    {State::confirmable, Event::time_out, Role::gate, State::expired},
    {State::confirmable, Event::shut_down, Role::gate, State::ended},

    {State::in_flight, Event::finish, Role::gate, State::ended},
    {State::in_flight, Event::put_back, Role::gate, State::confirmable},  // a budget or a freeze held it
    {State::expired, Event::abandon, Role::requester, State::ended},
});

constexpr std::optional<State> next_state(State from, Event event, Role by) {
  for (const Transition& row : kTransitions) {
    if (row.from == from && row.event == event && row.by == by) return row.to;
  }
  return std::nullopt;
}

}  // namespace rh::gate
