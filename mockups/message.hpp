// An HTTP request and its answer, apart from how they travel.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "common/json/json.hpp"

namespace rh::mock {

using Headers = std::map<std::string, std::string>;

struct Request {
  std::string method;
  std::string path;  // as sent, like the query
  std::string query;
  Headers headers;  // names in lower case
  std::string body;
  std::size_t connection = 0;
  bool reused = false;  // not the first on its connection

  [[nodiscard]] std::string header(const std::string& name) const;
  [[nodiscard]] bool reads() const { return method == "GET" || method == "HEAD"; }
};

struct Response {
  int status = 204;
  Headers headers;
  std::shared_ptr<const std::string> body;  // shared by every BMC of a fleet; null for none
};

Response json_response(int status, const json::Value& body);
// `id` is a key of the Base registry, or a full message id.
Response message_response(int status, std::string_view id, std::string_view message);

// Thrown to answer a request with an error.
struct Rejection {
  Response response;
};
[[noreturn]] void reject(int status, std::string_view id, std::string_view message);

}  // namespace rh::mock
