#include "mockups/message.hpp"

namespace rh::mock {

std::string Request::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

Response json_response(int status, const json::Value& body) {
  return {.status = status, .body = std::make_shared<const std::string>(body.dump())};
}

Response message_response(int status, std::string_view id, std::string_view message) {
  const bool failed = status >= 400;
  const json::Value detail = json::Object{
      {"MessageId", fmt::format("{}{}", id.find('.') == std::string_view::npos ? "Base.1.12." : "", id)},
      {"Message", message},
      {"Severity", failed ? "Critical" : "OK"}};
  const json::Value error = json::Object{{"code", failed ? "Base.1.12.GeneralError" : "Base.1.12.Success"},
                                         {"message", "See ExtendedInfo for more information."},
                                         {"@Message.ExtendedInfo", json::Array{detail}}};
  return json_response(status, json::Object{{"error", error}});
}

void reject(int status, std::string_view id, std::string_view message) {
  throw Rejection{message_response(status, id, message)};
}

}  // namespace rh::mock
