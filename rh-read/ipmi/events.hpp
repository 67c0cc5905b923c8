#pragma once

#include "rh-read/ipmi/catalogue.hpp"

namespace rh::reader::ipmi {

// Newest first, in the log's own order.
readings::Events read_events(Client& client, Catalogue& catalogue, const readings::EventFilters& query);

}  // namespace rh::reader::ipmi
