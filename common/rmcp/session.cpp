#include "common/rmcp/session.hpp"

namespace rh::rmcp {
namespace {

constexpr Byte kApplication = 0x06, kSetSessionPrivilege = 0x3B, kCloseSession = 0x3C;
constexpr Byte kLevelNotForUser = 0x80, kLevelOverLimit = 0x81;
constexpr Duration kLongestClose{1600}, kPauseWhenNotReady{100};
constexpr int kMostLevelRequests = 3;

bool is_not_ready(const Result<Reply>& reply) {
  return reply && (reply->code == kBusy || reply->code == kTimedOut || reply->code == kStarting);
}

}  // namespace

Result<Session> Session::open(Link link, const Login& login, const Deadline& deadline) {
  Result<Admitted> admitted = shake_hands(link, login, deadline);
  if (!admitted) return admitted.error();
  Session session(std::move(link), std::move(admitted->keys));
  session.doubt_ = admitted->doubt;
  const Privilege level = admitted->ceiling;
  if (level == Privilege::user) return session;

  const Request raise{kApplication, kSetSessionPrivilege, {static_cast<Byte>(level)}};
  Result<Reply> reply = session.ask(raise, deadline);
  for (int asked = 1; asked < kMostLevelRequests && is_not_ready(reply); ++asked) {
    if (deadline.sleep(kPauseWhenNotReady)) reply = session.ask(raise, deadline);
  }
  if (!reply) return reply.error();
  if (reply->code == kDone) {
    session.privilege_ = level;
  } else if (reply->code != kLevelNotForUser && reply->code != kLevelOverLimit &&
             reply->code != kPrivilegeTooLow) {
    session.doubt_ = error(ErrorKind::unavailable, "{} answered the request for the {} level with: {}",
                           session.link_.peer(), name_of(level), describe_code(reply->code))
                         .advise("try again shortly");
  }
  if (session.privilege_ >= login.least) return session;
  if (session.doubt_) return *session.doubt_;
  return error(ErrorKind::forbidden, "{} refuses user '{}' the {} level", session.link_.peer(), login.user,
               name_of(level))
      .advise("raise the account's IPMI privilege");
}

Session::~Session() {
  if (!link_.is_open()) return;
  // If this fails, the BMC ends the session when it has been idle.
  (void)attempt([&] { return ask({kApplication, kCloseSession, keys_.bmc_id}, Deadline(kLongestClose)); });
}

bool Session::send(const Request& request, Byte tag) {
  return link_.send(seal(keys_, ++sequence_, random_bytes(kBlockBytes), encode_request(request, tag)));
}

std::optional<Reply> Session::receive(const Deadline& deadline) {
  while (const std::optional<Bytes> datagram = link_.receive(deadline)) {
    const std::optional<Unsealed> packet = unseal(keys_, *datagram);
    if (!packet || !received_.admit(packet->sequence)) continue;
    if (std::optional<Reply> reply = decode_reply(packet->message)) return reply;
  }
  return std::nullopt;
}

std::optional<Reply> Session::await(const Request& request, Byte tag, const Deadline& deadline) {
  std::optional<Reply> reply = receive(deadline);
  while (reply && !reply->answers(request, tag)) reply = receive(deadline);
  return reply;
}

Result<Reply> Session::ask(const Request& request, const Deadline& deadline) {
  const Deadline limit = deadline.at_most(link_.timeout());
  const Byte tag = next_tag();
  for (int misses = 0; !limit.over() && !link_.broken(); ++misses) {
    send(request, tag);
    if (std::optional<Reply> reply = await(request, tag, limit.at_most(link_.patience(misses))))
      return *reply;
  }
  return link_.silence(deadline);
}

Result<std::optional<Reply>> Session::send_once(const Request& request, const Deadline& deadline) {
  const Byte tag = next_tag();
  if (deadline.over() || link_.broken() || !send(request, tag)) return link_.silence(deadline);
  // From here on nothing may pass for "not sent".
  const auto reply = attempt([&] { return await(request, tag, deadline.at_most(link_.timeout())); });
  return reply ? *reply : std::nullopt;
}

}  // namespace rh::rmcp
