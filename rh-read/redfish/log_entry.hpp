#pragma once

#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {

readings::Event event_from(const Resource& entry, const std::string& source, const Profile& profile,
                           std::optional<std::chrono::seconds> offset);
// How far ahead of UTC a manager says that its clock is, which goes for the times that name no zone.
std::optional<std::chrono::seconds> offset_of(const Value& manager);
// Leaves out what an earlier log, of another id, holds with the same time and text.
void drop_copies(const std::vector<std::string>& ids, std::vector<std::vector<readings::Event>>& logs);

enum class Order { oldest_first, newest_first, unclear };
// Of entries as the BMC listed them.
Order order_of(const std::vector<readings::Event>& events);

// Merges logs, each as the BMC listed it, by time. An entry with no time stays beside its neighbours.
std::vector<readings::Event> newest_first(std::vector<std::vector<readings::Event>> logs);

}  // namespace rh::redfish
