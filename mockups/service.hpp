// What happens on the connections of a BMC's port, and of the control port.
#pragma once

#include <deque>

#include "mockups/bmc.hpp"
#include "mockups/server.hpp"
#include "mockups/tls.hpp"

namespace rh::mock {

// `tls` is null for plain HTTP.
Server::Accept redfish_service(Bmc& bmc, const Tls* tls);
Server::Accept control_service(std::deque<Bmc>& bmcs, Tls* tls);

}  // namespace rh::mock
