#pragma once

#include "common/https/connection.hpp"
#include "common/json/json.hpp"

namespace rh::redfish {

// What came of one request.
struct Reply {
  int status = 0;    // 0 with no answer
  json::Value body;  // of an error too
  std::string etag;
  std::optional<Error> error;
  std::size_t bytes = 0;
  std::size_t claimed = 0;  // of the reader's memory
  std::optional<Duration> retry_after;
  bool cut = false;           // the body did not come whole
  bool proves_login = false;  // only a caller whose password was right gets this answer
};

// The BMC's own words, as " (…)", or "". `raw` stands in for a body that is no JSON.
std::string excerpt(const json::Value& body, const std::string& raw = "");

// Parses the body, and words what is wrong with the answer. An error may quote the request, so the
// secrets are blanked in it.
Reply interpret(const std::string& path, const https::Response& response,
                const std::vector<std::string>& secrets);

}  // namespace rh::redfish
