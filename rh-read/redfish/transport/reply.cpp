#include "rh-read/redfish/transport/reply.hpp"

#include <mutex>

#include "common/json_repair/repair.hpp"
#include "rh-read/redfish/fields.hpp"
#include "rh-read/redfish/limits.hpp"
#include "rh-read/redfish/transport/flawless_json.hpp"
#include "rh-read/redfish/transport/links.hpp"

namespace rh::redfish {
namespace {

constexpr std::size_t kLongestExcerpt = 400;
constexpr std::size_t kSearchedForALicence = 160;

// Parsing takes several times a body's size, so large bodies take turns.
Result<Value> parse(const std::string& body) {
  constexpr std::size_t kLarge = std::size_t{512} * 1024;
  static std::mutex large_bodies;
  std::unique_lock turn(large_bodies, std::defer_lock);
  if (body.size() > kLarge) turn.lock();
  constexpr json::Limits kLimits{.values = limits::kValuesPerAnswer};
  if (std::optional<Value> flawless = parse_if_flawless(body, kLimits)) return std::move(*flawless);
  return json::parse_lenient(body, kLimits);
}

std::string blanked(std::string text, const std::vector<std::string>& secrets) {
  for (const std::string& secret : secrets) text = text::replace_all(text, secret, "***");
  return text;
}

// After parsing, as JSON can spell a secret in many ways.
void blank(Value& value, const std::vector<std::string>& secrets) {
  if (value.is_array()) {
    for (Value& item : value.edit_items()) blank(item, secrets);
  } else if (value.is_object()) {
    for (json::Member& member : value.edit_members()) blank(member.second, secrets);
  } else if (value.text()) {
    value = blanked(value.text_or(), secrets);
  }
}

std::optional<Duration> retry_after(const https::Response& response) {
  constexpr std::int64_t kLongestSeconds = 3600;
  const auto seconds = text::parse_integer(text::trim(response.header("Retry-After").value_or("")));
  if (seconds.value_or(0) <= 0) return std::nullopt;
  return std::chrono::seconds(std::min(*seconds, kLongestSeconds));
}

Error refusal(const std::string& path, int status, const Value& body, const std::string& raw) {
  std::string said;
  for (const Value* message : messages_in(body))
    said += message_key(*message) + " " + message_text(*message).value_or("") + " ";
  const std::string cause = fmt::format("{} answered HTTP {}{}", path, status, excerpt(body, raw));
  if (mentions_any(said, {"PasswordChangeRequired"})) {
    return error(ErrorKind::forbidden, "{}: the password is right, but the BMC wants it changed first", cause)
        .advise("change it there");
  }
  if (status < 500 && mentions_any(said + raw.substr(0, kSearchedForALicence), {"licens", "licenc"}))
    return error(ErrorKind::forbidden, "{}: the BMC wants a licence for this", cause)
        .advise(Remedy::use_ipmi, "install one, or try --via ipmi");
  if (status == 401 || status == 403 || mentions_any(said, {"InsufficientPrivilege"}))
    return error(ErrorKind::forbidden, "{}: the account lacks the privilege", cause).advise("check its role");
  if (status == 404 || status == 410 ||
      (status < 500 && mentions_any(said, {"ResourceMissingAtURI", "ResourceNotFound"})))
    return {ErrorKind::not_found, cause};
  if (status == 405 || status == 501) return {ErrorKind::unsupported, cause};
  if (status == 429 || (status >= 502 && status <= 504) ||
      mentions_any(said, {"SYS518", "TemporarilyUnavailable", "ResourceNotReady"}))
    return error(ErrorKind::unavailable, "{}: the BMC is busy or starting", cause)
        .advise("try again shortly");
  return {ErrorKind::protocol, cause};
}

}  // namespace

std::string excerpt(const Value& body, const std::string& raw) {
  std::string words = body.is_null() ? std::string(text::trim(raw)) : words_in(body);
  if (body.is_null() && words.starts_with('<')) return " (a web page)";
  if (words.ends_with('.')) words.pop_back();
  // Masked first: half a URL no longer shows which part of it is secret.
  return words.empty()
             ? ""
             : fmt::format(" ({})", text::printable(text::mask_url_secrets(words), kLongestExcerpt));
}

Reply interpret(const std::string& path, const https::Response& response,
                const std::vector<std::string>& secrets) {
  Reply reply{.status = response.status,
              .etag = response.header("ETag").value_or(""),
              .bytes = response.body.size(),
              .retry_after = retry_after(response),
              .cut = response.broken_body.has_value()};
  Result<Value> body = response.broken_body ? Result<Value>(*response.broken_body) : parse(response.body);
  if (body && body->is_object()) reply.body = std::move(*body);
  const std::string shown = key_of(without_query(path));
  const bool only_an_error =
      !reply.body["error"].is_null() && !reply.body.has("Members") && !reply.body.has("Id");
  if (response.status >= 300 || only_an_error) {
    blank(reply.body, secrets);
    // A body that was cut may end in half a secret.
    reply.error =
        refusal(shown, response.status, reply.body, reply.cut ? "" : blanked(response.body, secrets));
  } else if (response.broken_body || (!body && body.error().kind == ErrorKind::limit)) {
    reply.error = body.error().within(shown);
  } else if (reply.body.members().empty()) {
    reply.error = error(ErrorKind::protocol, "{} answered HTTP {} with no Redfish resource{}", shown,
                        response.status, excerpt({}, blanked(response.body, secrets)));
  }
  reply.proves_login =
      response.status < 300 ||
      (response.status < 500 && mentions_any(response.body, {"PasswordChangeRequired", "licens", "licenc"}) &&
       !reply.body.is_null());
  return reply;
}

}  // namespace rh::redfish
