// The inventories that machines can be imported from. Each takes only a name, addresses and tags.
#pragma once

#include <string>
#include <vector>

#include "common/base/result.hpp"

namespace rh::cli {

inline constexpr std::size_t kMostListed = 200'000;  // switches and the like too

struct ListedMachine {
  std::string place;  // "row 7", for messages
  std::string name, redfish, ipmi;
  std::vector<std::string> tags;
  std::string flaw;  // why it must be left out, if the source can tell
};

// Each fails when the text as a whole is not of that kind.
std::vector<ListedMachine> machines_in_csv(const std::string& text);
std::vector<ListedMachine> machines_in_netbox(const std::string& text);
std::vector<ListedMachine> machines_in_ansible(const std::string& text, const std::string& address_variable);

}  // namespace rh::cli
