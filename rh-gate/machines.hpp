// What the gate keeps for each machine, whichever name it goes by. All gates that share a log share it.
#pragma once

#include "common/base/file.hpp"
#include "rh-gate/context.hpp"

namespace rh::gate {

// Holds this file against every other write, or fails. `operation` is LOCK_EX or LOCK_SH.
Fd lock_against_writes(const std::string& path, int operation, const std::string& target);
// Among all gates, it makes one step of checking the state folder, changing it and recording `dispatched`.
Fd take_dispatch_lock(const Context& context);
// Keeps all other writes from this machine for as long as the descriptors last, or fails.
std::vector<Fd> lock_machine(const std::string& state_dir, const targets::Target& target);

// When one of these actions was last dispatched to a machine. Both fail on a file that cannot be read whole.
// A time in the future counts as now. To set one, the caller holds the dispatch lock.
std::optional<Time> last_dispatch(const Context& context, const targets::Target& target,
                                  const std::vector<plan::Action>& actions);
void set_last_dispatch(const Context& context, const targets::Target& target, plan::Action action,
                       std::optional<Time> time);
std::map<plan::Action, Time> last_dispatches(const Context& context, const targets::Target& target);

// It grows with each boot or media write to a machine. Times could not tell two in one second
// apart. To count one, the caller holds the dispatch lock.
std::int64_t armings_of(const Context& context, const targets::Target& target);
void count_arming(const Context& context, const targets::Target& target);

}  // namespace rh::gate
