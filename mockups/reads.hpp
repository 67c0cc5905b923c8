// GET: paging, $skip, $top, $expand and ETags.
#pragma once

#include "mockups/setup.hpp"

namespace rh::mock {

Response read(const Setup& setup, const Request& request);
// A page of new members, whose next link always leads to another.
Response endless_page(const Request& request);

}  // namespace rh::mock
