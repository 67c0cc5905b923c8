// Who is asking: Basic authentication, sessions and the lock-out.
#pragma once

#include <map>
#include <string>

#include "mockups/setup.hpp"

namespace rh::mock {

enum class Role { reader, control };

class Logins {
 public:
  // A login or a logout.
  [[nodiscard]] static bool concerns(const Tree& tree, const Request& request);
  Response answer(const Setup& setup, const Request& request, const std::string& origin);

  // The name that the request offers, right or wrong.
  [[nodiscard]] std::string user_of(const Tree& tree, const Request& request) const;
  // Rejects with 401.
  Role authenticate(const Settings& settings, const Request& request);

  void drop_sessions() { sessions_.clear(); }
  void forget() { logins_ = bad_logins_ = 0; }
  [[nodiscard]] json::Value counts() const;

 private:
  struct Session {
    std::string user;
    Role role;
    std::string path;
    std::size_t uses = 0;
  };
  Role check_password(const Settings& settings, const Account& offered);
  Response log_in(const Setup& setup, const Request& request, const std::string& origin);

  std::map<std::string, Session> sessions_;  // by token
  std::size_t last_session_ = 0;
  std::size_t logins_ = 0;
  std::size_t bad_logins_ = 0;
};

}  // namespace rh::mock
