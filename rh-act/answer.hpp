// What a BMC's answer to a write means.
#pragma once

#include "common/https/connection.hpp"
#include "rh-act/write.hpp"

namespace rh::act {

// Its texts may still hold secrets that the BMC echoed.
plan::Receipt receipt_for(const https::Response& response, const Origin& bmc);

// For an answer to a request that carried the password.
Login login_shown_by(const https::Response& response);

// The resource that the answer points to: as the BMC wrote it, and as a path to request from this BMC.
std::string link_in(const https::Response& response);
std::string location_of(const https::Response& response, const Origin& bmc);

}  // namespace rh::act
