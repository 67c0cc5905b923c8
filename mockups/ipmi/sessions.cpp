#include "mockups/ipmi/sessions.hpp"

#include <algorithm>

namespace rh::mock::ipmi {
namespace {

constexpr Duration kIdleLimit{60'000};
constexpr const char* kGuid = "rh-mock-guid-016";

std::string padded(std::string secret) {
  secret.resize(20);
  return secret;
}

}  // namespace

Level Sessions::limit_of(unsigned user_id, const Options& options) {
  return user_id == kControlId ? options.control_level : Level::user;
}

Session* Sessions::find(unsigned id) {
  const auto found = sessions_.find(id);
  if (found == sessions_.end()) return nullptr;
  found->second.last_used = uptime();
  return &found->second;
}

std::size_t Sessions::active() const {
  return static_cast<std::size_t>(std::count_if(sessions_.begin(), sessions_.end(),
                                                [](const auto& entry) { return entry.second.active; }));
}

std::string Sessions::handshake(unsigned type, const std::string& payload, const Settings& settings) {
  if (type == 0x10) return open(payload, *settings.ipmi);
  Session* session = find(peek(payload, 4, 4));
  if (session == nullptr) return octets(peek(payload, 0), 0x02);
  if (type == 0x14) return verify(*session, payload, *settings.ipmi);
  return session->active ? "" : challenge(*session, payload, settings);
}

std::string Sessions::open(const std::string& payload, const Options& options) {
  const std::string offered = octets(peek(payload, 12), peek(payload, 20), peek(payload, 28));
  const bool sha256 = offered == octets(3, 4, 1);
  const std::string suite = sha256 ? "17" : (offered == octets(1, 1, 1) ? "3" : "");
  const bool known = std::find(options.suites.begin(), options.suites.end(), suite) != options.suites.end();
  const std::string tag = part(payload, 0, 1), client = part(payload, 4, 4);
  if (!known && options.suite_refusal == SuiteRefusal::silence) return "";
  if (!known && options.suite_refusal == SuiteRefusal::short_status) return tag + octets(0x04);
  if (!known && options.suite_refusal == SuiteRefusal::status) return tag + octets(0x11, 0, 0) + client;

  std::erase_if(sessions_, [](const auto& entry) { return uptime() - entry.second.last_used > kIdleLimit; });
  if (sessions_.size() >= options.session_slots) return tag + octets(0x01, 0, 0) + client;
  const unsigned id = peek(random_octets(4), 0, 4) | 1, level = peek(payload, 1) == 0 ? 4 : peek(payload, 1);
  sessions_[id] = {.id = id,
                   .client_id = peek(client, 0, 4),
                   .keys = {sha256},
                   .open_level = level,
                   .last_used = uptime()};
  std::string reply = tag + octets(0, level, 0) + client + little(id, 4);
  for (std::size_t i = 0; i < 3; ++i) reply += octets(i, 0, 0, 8, known ? peek(offered, i) : 0, 0, 0, 0);
  return reply;
}

std::string Sessions::refuse(Session& session, const std::string& payload, unsigned status) {
  std::string reply = octets(peek(payload, 0), status, 0, 0) + little(session.client_id, 4);
  if (!session.active) close(session.id);
  return reply;
}

std::string Sessions::challenge(Session& session, const std::string& payload, const Settings& settings) {
  const Options& options = *settings.ipmi;
  const unsigned role = peek(payload, 24);
  session.user = part(payload, 28, peek(payload, 27));
  if (session.user != settings.reader.user && session.user != settings.control.user)
    return refuse(session, payload, 0x0D);
  const bool control = session.user == settings.control.user;
  session.user_id = control ? kControlId : kReaderId;
  const Level asked = static_cast<Level>(role & 0x0F), limit = limit_of(session.user_id, options);
  if (asked > limit && options.level_refusal != LevelRefusal::late)
    return refuse(session, payload, options.level_refusal == LevelRefusal::role ? 0x0A : 0x0D);

  session.ceiling = std::min(asked, limit);
  session.password =
      padded(part((control ? settings.control : settings.reader).password, 0, options.password_bytes));
  session.identity =
      octets(options.hashes_open_level ? (role & 0xF0) | session.open_level : role, session.user.size()) +
      session.user;
  session.client_random = part(payload, 8, 16);
  session.random = random_octets(16);  // anew for a repeated RAKP 1, which the client must survive
  const std::string client = little(session.client_id, 4);
  return octets(peek(payload, 0), 0, 0, 0) + client + session.random + kGuid +
         keyed_hash(session.keys.sha256, session.password,
                    client + little(session.id, 4) + session.client_random + session.random + kGuid +
                        session.identity);
}

std::string Sessions::verify(Session& session, const std::string& payload, const Options& options) {
  if (peek(payload, 1) != 0) {
    close(session.id);
    return "";
  }
  const bool sha256 = session.keys.sha256;
  const std::string client = little(session.client_id, 4);
  if (session.random.empty() ||
      part(payload, 8) != keyed_hash(sha256, session.password, session.random + client + session.identity))
    return refuse(session, payload, 0x0F);
  const std::string kg = padded(options.kg);
  const std::string sik = keyed_hash(sha256, kg == padded("") ? session.password : kg,
                                     session.client_random + session.random + session.identity);
  session.keys.k1 = keyed_hash(sha256, sik, std::string(20, '\1'));
  session.keys.k2 = keyed_hash(sha256, sik, std::string(20, '\2'));
  session.active = true;
  return octets(peek(payload, 0), 0, 0, 0) + client +
         part(keyed_hash(sha256, sik, session.client_random + little(session.id, 4) + kGuid), 0,
              sha256 ? 16 : 12);
}

}  // namespace rh::mock::ipmi
