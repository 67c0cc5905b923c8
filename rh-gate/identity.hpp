// Who is calling: the kernel's word, and what the user database adds to it.
#pragma once

#include "common/wire/sockets.hpp"
#include "rh-gate/tracked_plan.hpp"

namespace rh::gate {

class Identities {
 public:
  // Before confinement, as the C library can load the code of its sources only then.
  Identities(const policy::Policy& policy, Mode mode);

  // Root is never looked up. Fails for a uid that may be lent to another user.
  [[nodiscard]] Identity identify(const wire::Peer& peer) const;

 private:
  [[nodiscard]] std::vector<gid_t> listed_groups(uid_t uid) const;

  std::optional<Identity> local_user_;  // looked up once, as a local gate can reach no directory
  std::map<std::string, gid_t> restricting_groups_;
  std::string sources_;
};

}  // namespace rh::gate
