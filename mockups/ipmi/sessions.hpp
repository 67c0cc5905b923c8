// The RMCP+ logins of one BMC.
#pragma once

#include <set>

#include "mockups/ipmi/options.hpp"
#include "mockups/ipmi/wire.hpp"
#include "mockups/settings.hpp"

namespace rh::mock::ipmi {

struct Session {
  unsigned id = 0, client_id = 0;
  SessionKeys keys;
  unsigned open_level = 0;
  std::string user, password, identity, client_random, random;
  unsigned user_id = 0;
  Level ceiling = Level::none, level = Level::user;
  bool active = false;
  unsigned sent = 0;
  std::set<unsigned> received;
  Duration last_used{};
};

class Sessions {
 public:
  static constexpr unsigned kReaderId = 2, kControlId = 3;
  static Level limit_of(unsigned user_id, const Options& options);

  // The payload that answers Open Session, RAKP 1 or RAKP 3; empty for none.
  std::string handshake(unsigned type, const std::string& payload, const Settings& settings);
  Session* find(unsigned id);
  bool close(unsigned id) { return sessions_.erase(id) != 0; }
  void close_all() { sessions_.clear(); }
  [[nodiscard]] std::size_t active() const;

 private:
  std::string open(const std::string& payload, const Options& options);
  std::string challenge(Session& session, const std::string& payload, const Settings& settings);
  std::string verify(Session& session, const std::string& payload, const Options& options);
  std::string refuse(Session& session, const std::string& payload, unsigned status);

  std::map<unsigned, Session> sessions_;
};

}  // namespace rh::mock::ipmi
