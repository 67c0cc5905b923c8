// Which logs a BMC keeps, and which of them tell of the hardware.
#pragma once

#include "rh-read/redfish/resource_tree.hpp"

namespace rh::redfish {

struct Log {
  std::string id;
  std::string name;     // the id, after its owner's where several logs have one id
  std::string owner;    // "Systems/1"
  std::string entries;  // a link
  bool typed_sel = false;
};

struct Logs {
  struct Gap {
    std::string owner;  // "Systems/1", or "Systems" where the owner itself is unread
    Error error;
  };
  std::vector<Log> found;
  std::vector<Gap> gaps;
  bool pending = false;

  [[nodiscard]] Listing unread() const;  // the gaps alone
};

Logs hardware_logs(ResourceTree& tree);
Logs all_logs(ResourceTree& tree);
// The host's log of this id, or else its manager's. Gaps count only when there is none.
Logs find_log(ResourceTree& tree, const Resource& host, std::string_view id);

}  // namespace rh::redfish
