#include "mockups/logins.hpp"
#include "common/json_repair/repair.hpp"

#include <Poco/Exception.h>
#include <Poco/Net/HTTPBasicCredentials.h>

#include <random>

namespace rh::mock {
namespace {

std::string sessions_path(const Tree& tree) {
  const std::string path = link_in(tree[kRoot]["Links"]["Sessions"]);
  return path.empty() ? "/redfish/v1/SessionService/Sessions" : key_of(path);
}

std::optional<Account> basic_account(const Request& request) {
  const std::string header = request.header("authorization");
  if (!text::iequals(header.substr(0, 6), "Basic ")) return std::nullopt;
  try {
    const Poco::Net::HTTPBasicCredentials credentials(header.substr(6));
    return Account{credentials.getUsername(), credentials.getPassword()};
  } catch (const Poco::Exception&) {
    return Account{};
  }
}

Account login_account(const Request& request) {
  const Result<json::Value> body = json::parse_with_any_escapes(request.body);
  return body ? Account{(*body)["UserName"].text_or(), (*body)["Password"].text_or()} : Account{};
}

[[noreturn]] void unauthorised(std::string_view message) {
  Response response = message_response(401, "NoValidSession", message);
  response.headers["WWW-Authenticate"] = "Basic realm=\"Redfish\"";
  throw Rejection{std::move(response)};
}

}  // namespace

bool Logins::concerns(const Tree& tree, const Request& request) {
  if (request.method == "POST") return key_of(request.path) == sessions_path(tree);
  return request.method == "DELETE" && request.path.starts_with(sessions_path(tree) + "/");
}

std::string Logins::user_of(const Tree& tree, const Request& request) const {
  if (request.method == "POST" && concerns(tree, request)) return login_account(request).user;
  const auto session = sessions_.find(request.header("x-auth-token"));
  return session != sessions_.end() ? session->second.user : basic_account(request).value_or(Account{}).user;
}

Role Logins::check_password(const Settings& settings, const Account& offered) {
  if (settings.lockout_after != 0 && bad_logins_ >= settings.lockout_after)
    unauthorised("The account is locked.");
  const auto is = [&](const Account& known) {
    return offered.user == known.user && offered.password == known.password;
  };
  if (is(settings.control)) return Role::control;
  if (is(settings.reader)) return Role::reader;
  ++bad_logins_;
  unauthorised("The user name or the password is wrong.");
}

Role Logins::authenticate(const Settings& settings, const Request& request) {
  if (settings.auth == Auth::none) return Role::control;
  if (request.headers.contains("x-auth-token")) {
    const auto session = sessions_.find(request.header("x-auth-token"));
    if (session == sessions_.end()) unauthorised("There is no such session.");
    const Role role = session->second.role;
    if (++session->second.uses == settings.session_uses) sessions_.erase(session);
    return role;
  }
  const std::optional<Account> offered = basic_account(request);
  if (!offered || settings.auth == Auth::session) unauthorised("Log in first.");
  return check_password(settings, *offered);
}

Response Logins::log_in(const Setup& setup, const Request& request, const std::string& origin) {
  const Settings& settings = setup.settings;
  const Account offered = login_account(request);
  const Role role = check_password(settings, offered);
  if (sessions_.size() >= settings.session_slots) {
    reject(503, "IDRAC.2.1.RAC0218", "The maximum number of user sessions is reached.");
  }
  const std::string id = std::to_string(++last_session_);
  const std::string path = sessions_path(setup.tree) + "/" + id;
  Response response = json_response(201, link_to(path).set("Id", id).set("UserName", offered.user));
  if (settings.sessions == Sessions::no_token) return response;

  std::random_device random;
  const std::string token = fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
  sessions_.emplace(token, Session{offered.user, role, path});
  ++logins_;
  response.headers["X-Auth-Token"] = token;
  if (settings.sessions != Sessions::no_location) {
    response.headers["Location"] = (settings.sessions == Sessions::absolute_location ? origin : "") + path;
  }
  return response;
}

Response Logins::answer(const Setup& setup, const Request& request, const std::string& origin) {
  if (setup.settings.sessions == Sessions::missing)
    reject(405, "OperationNotAllowed", "There are no sessions.");
  if (request.method == "POST") return log_in(setup, request, origin);
  const auto is_meant = [path = key_of(request.path)](const auto& entry) {
    return entry.second.path == path;
  };
  // The session's own token is enough, and ending the session is no use of it.
  const auto own = sessions_.find(request.header("x-auth-token"));
  if (own == sessions_.end() || !is_meant(*own)) authenticate(setup.settings, request);
  if (std::erase_if(sessions_, is_meant) == 0)
    reject(404, "ResourceMissingAtURI", "There is no such session.");
  return {};
}

json::Value Logins::counts() const {
  return json::Object{{"logins", logins_}, {"bad_logins", bad_logins_}, {"open_sessions", sessions_.size()}};
}

}  // namespace rh::mock
