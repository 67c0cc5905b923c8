// An order to stop the writes to some machines, as the gate stores, lists and records it.
#pragma once

#include "common/json/fields.hpp"

namespace rh::plan {

struct Freeze {
  std::string id;
  std::vector<std::string> targets;     // as they were given
  Text who;                             // user:NAME or group:NAME; nothing for everyone
  std::optional<std::uint32_t> who_id;  // nothing if that name did not resolve
  std::string by;
  std::optional<std::uint32_t> by_uid;
  std::string reason;
  Time since;
  std::optional<Time> until;
};
RH_FIELDS(Freeze, id, targets, who, who_id, by, by_uid, reason, since, until)

}  // namespace rh::plan
