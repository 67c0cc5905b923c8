#include "common/https/login.hpp"

namespace rh::https {

bool says_sessions_are_full(const Response& response) {
  const auto says = [&](std::string_view word) { return text::icontains(response.body, word); };
  const bool is_json = text::trim(response.body).starts_with('{');
  return response.status >= 300 && is_json &&
         (says("RAC0218") || says("CreateLimitReached") ||
          (says("session") && (says("maximum") || says("limit"))));
}

bool offers_no_session(const Response& response) {
  return response.status == 404 || response.status == 405 || response.status == 501 ||
         says_sessions_are_full(response);
}

}  // namespace rh::https
