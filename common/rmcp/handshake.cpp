#include "common/rmcp/handshake.hpp"

#include <map>

#include "common/rmcp/packet.hpp"

namespace rh::rmcp {
namespace {

constexpr std::size_t kLongestName = 16, kLongestPassword = 20, kOldLongestPassword = 16;
constexpr int kMostHandshakes = 5, kRakpSends = 5;
constexpr Duration kPauseWhenFull{200};
constexpr Byte kLookUpByName = 0x10;

enum Payload : Byte { kOpen = 0x10, kOpened, kRakp1, kRakp2, kRakp3, kRakp4 };
enum Refusal : Byte {
  kNoResources = 0x01,
  kUnknownSession = 0x02,
  kInactiveSession = 0x08,
  kBadRole = 0x09,
  kRoleNotAllowed = 0x0A,
  kNoResourcesAtRole = 0x0B,
  kBadNameLength = 0x0C,
  kNameNotAllowed = 0x0D,
  kBadProof = 0x0F,
};

// Why one handshake ended, and what another could change.
struct Setback {
  enum class Next { stop, repeat, ask_for_less } next;
  Error error;
};
using Next = Setback::Next;

class Handshake {
 public:
  // `has_resent` lasts from one handshake to the next: after a resend, a second answer may still be on its
  // way.
  Handshake(Link& link, const Login& login, Privilege level, const Deadline& deadline, bool& has_resent)
      : link_(link),
        login_(login),
        level_(level),
        deadline_(deadline),
        may_be_late_(has_resent),
        has_resent_(has_resent) {
    exchange_.our_id = random_bytes(4);
    exchange_.our_id[0] |= 1;  // never zero
    exchange_.our_random = random_bytes(16);
  }

  std::variant<Keys, Setback> run() {
    std::optional<Setback> setback = open();
    if (!setback) setback = check_password();
    if (!setback) setback = prove_ourselves();
    if (!setback) return keys_;
    abandon();
    return *setback;
  }

 private:
  // Frees the BMC's session slot.
  void abandon() {
    if (!exchange_.bmc_id.empty()) link_.send(wrap(kRakp3, join({{0, kBadProof, 0, 0}, exchange_.bmc_id})));
    exchange_.bmc_id.clear();
  }

  // A refusal may be as short as its tag and status, and may name any session.
  std::optional<Bytes> receive(Payload type, const Deadline& until) {
    while (const std::optional<Bytes> datagram = link_.receive(until)) {
      std::optional<Bytes> reply = unwrap(type, *datagram);
      if (reply && reply->size() >= 2 && ((*reply)[1] != 0 || slice(*reply, 4, 4) == exchange_.our_id))
        return reply;
    }
    return std::nullopt;
  }

  std::optional<Bytes> ask(Payload type, const Bytes& body) {
    const Byte tag = exchange_.our_id[1];
    // Some BMCs refuse with tag 0 and name no session. Where that may be a late answer to an earlier
    // handshake, it counts once a second such refusal has come, or nothing else has.
    std::optional<Bytes> untagged;
    for (int misses = 0; misses < kRakpSends && !deadline_.over(); ++misses) {
      link_.send(wrap(type, join({{tag, 0, 0, 0}, exchange_.bmc_id, body})));
      has_resent_ = has_resent_ || misses > 0;
      const Deadline until = deadline_.at_most(link_.patience(misses));
      while (std::optional<Bytes> reply = receive(static_cast<Payload>(type + 1), until)) {
        if (untagged && (*reply)[1] == kUnknownSession) return untagged;
        if ((*reply)[0] == tag || slice(*reply, 4, 4) == exchange_.our_id) return reply;
        if ((*reply)[0] != 0) continue;
        const bool is_ours = type == kRakp1 && !may_be_late_;  // a RAKP 4 may answer abandon()
        if (is_ours || untagged) return reply;
        untagged = reply;
      }
    }
    return untagged;
  }

  [[nodiscard]] Setback silence() const { return {Next::repeat, link_.silence(deadline_)}; }

  // It says nothing of the password, but is not repeated, as a BMC may count each login that fails.
  [[nodiscard]] Setback cut_short() const {
    return {Next::stop, error(ErrorKind::protocol, "{} cut its answer to the IPMI login short", link_.peer())
                            .advise("try again")};
  }

  [[nodiscard]] Setback refusal(Byte status) const {
    const std::string& peer = link_.peer();
    if (status == kNoResources || status == kNoResourcesAtRole) {
      return {Next::repeat, error(ErrorKind::unavailable, "{} has no free IPMI session", peer)
                                .advise("idle ones end within a minute or so")};
    }
    if (status == kBadRole || status == kRoleNotAllowed) {
      return {Next::ask_for_less, error(ErrorKind::forbidden, "{} refuses user '{}' the {} level", peer,
                                        login_.user, name_of(level_))
                                      .advise("raise the account's IPMI privilege")};
    }
    if (status == kNameNotAllowed || status == kBadNameLength) {  // some BMCs say this of a level too high
      return {Next::ask_for_less,
              error(ErrorKind::auth, "{} knows no IPMI user '{}'{}", peer, login_.user,
                    level_ > Privilege::user ? fmt::format(" with the {} level", name_of(level_)) : "")
                  .advise("check the name, and that it has IPMI access")};
    }
    // A message that was sent again, or crossed another, can cause these. Any other would only come again.
    const bool passing = status == kUnknownSession || status == kInactiveSession || status == kBadProof;
    return {passing ? Next::repeat : Next::stop,
            error(ErrorKind::protocol, "{} ended the IPMI login with status 0x{:02X}", peer, status)};
  }

  void offer(const Suite& suite, Byte tag) {
    link_.send(wrap(kOpen, join({{tag, static_cast<Byte>(level_), 0, 0},
                                 exchange_.our_id,
                                 {0, 0, 0, 8, suite.authentication, 0, 0, 0},
                                 {1, 0, 0, 8, suite.integrity, 0, 0, 0},
                                 {2, 0, 0, 8, suite.cipher, 0, 0, 0}})));
  }

  bool agrees(const Bytes& reply, const Suite& suite) {
    if (reply[1] != 0 || reply.size() < 36) return false;
    exchange_.suite = suite;
    exchange_.bmc_id = slice(reply, 8, 4);
    return reply[16] == suite.authentication && reply[24] == suite.integrity && reply[32] == suite.cipher;
  }

  // Offers suite 17, and suite 3 once that is refused, whatever the status. Under silence they take turns,
  // two offers each.
  std::optional<Setback> open() {
    std::vector<Suite> suites{kSuite17, kSuite3};
    std::map<Byte, std::pair<Suite, Duration>> offers;  // by tag, with the time sent
    const Deadline limit = deadline_.at_most(link_.timeout());
    Byte tag = exchange_.our_id[2];
    std::optional<Setback> reason;  // the last refusal that spoke of more than the suite
    for (int misses = 0; !suites.empty() && (!reason || misses < kRakpSends); ++misses) {
      if (reason && limit.over()) break;
      if (limit.over() || link_.broken()) return Setback{Next::stop, link_.silence(deadline_)};
      const Suite& next = suites[static_cast<std::size_t>(misses / 2) % suites.size()];
      offers[++tag] = {next, uptime()};
      offer(next, tag);
      const Deadline until = limit.at_most(link_.patience(misses));
      while (const std::optional<Bytes> reply = receive(kOpened, until)) {
        const auto answered = offers.extract((*reply)[0]);
        if (answered.empty()) continue;
        const Suite suite = answered.mapped().first;
        link_.measured(uptime() - answered.mapped().second);
        if (agrees(*reply, suite)) return std::nullopt;
        exchange_.bmc_id.clear();  // a session with other algorithms is left to expire
        const Setback why = refusal((*reply)[1]);
        // A suite that was only full may allow the level, so its refusal stands before the other's.
        if (why.error.kind == ErrorKind::unavailable || (why.error.kind == ErrorKind::forbidden && !reason))
          reason = why;
        std::erase_if(suites, [&](const Suite& other) { return other.id == suite.id; });
        break;
      }
    }
    if (reason) return reason;
    return Setback{
        Next::ask_for_less,  // a BMC can limit each suite to a level
        error(ErrorKind::unsupported, "{} takes neither IPMI cipher suite 17 nor 3 at the {} level",
              link_.peer(), name_of(level_))
            .advise("enable one on the BMC")};
  }

  std::optional<Setback> check_password() {
    const Byte role = kLookUpByName | static_cast<Byte>(level_);
    const Bytes name = join({{low_byte(login_.user.size())}, Bytes(login_.user.begin(), login_.user.end())});
    exchange_.identity = join({{role}, name});
    const std::optional<Bytes> reply = ask(kRakp1, join({exchange_.our_random, {role, 0, 0}, name}));
    if (!reply) return silence();
    if ((*reply)[1] != 0) return refusal((*reply)[1]);
    exchange_.bmc_random = slice(*reply, 8, 16);
    exchange_.bmc_guid = slice(*reply, 24, 16);
    keys_ = Keys::derive(exchange_, login_.password);
    if (reply->size() < 40 + keys_.rakp2.size()) return cut_short();
    if (same_proof(keys_.rakp2, slice(*reply, 40, keys_.rakp2.size()))) return std::nullopt;
    return Setback{
        Next::stop,
        error(ErrorKind::auth, "{} rejected the IPMI password of user '{}'", link_.peer(), login_.user)
            .advise("{}", login_.password.size() > kOldLongestPassword
                              ? "check it, and whether the BMC kept only its first 16 bytes"
                              : "check it before trying again, as BMCs lock accounts")};
  }

  // The password is right by now. A refusal means that a repeated RAKP 1 changed the BMC's random number.
  std::optional<Setback> prove_ourselves() {
    const std::optional<Bytes> reply = ask(kRakp3, keys_.rakp3);
    if (!reply) return silence();
    if ((*reply)[1] != 0) return refusal((*reply)[1]);
    if (reply->size() < 8 + keys_.rakp4.size()) return cut_short();
    const Bytes proof = slice(*reply, 8, keys_.rakp4.size());
    if (login_.bmc_keys.empty() && same_proof(keys_.rakp4, proof)) return std::nullopt;
    for (const std::string_view bmc_key : login_.bmc_keys) {
      keys_ = Keys::derive(exchange_, login_.password, bmc_key);
      if (same_proof(keys_.rakp4, proof)) return std::nullopt;
    }
    const bool given = !login_.bmc_keys.empty();
    return Setback{
        Next::stop,
        error(ErrorKind::auth, "{} took the password, but its session key differs: {}", link_.peer(),
              given ? "the BMC key (Kg) is probably wrong" : "it probably has a BMC key (Kg)")
            .advise("{}", given ? "correct the ipmi_key_file, or remove it if this BMC has no key"
                                : "put that key in a file, and name it with ipmi_key_file")};
  }

  Link& link_;
  const Login& login_;
  Privilege level_;
  const Deadline& deadline_;
  bool may_be_late_;
  bool& has_resent_;
  Exchange exchange_{};
  Keys keys_{};
};

}  // namespace

Result<Admitted> shake_hands(Link& link, const Login& login, const Deadline& deadline) {
  if (login.user.size() > kLongestName)
    return error(ErrorKind::config, "an IPMI user name has at most {} bytes", kLongestName)
        .advise("use a shorter one");
  if (login.password.size() > kLongestPassword)
    return error(ErrorKind::config, "an IPMI password has at most {} bytes", kLongestPassword)
        .advise("set a shorter one");
  Privilege level = login.wanted;
  std::optional<Error> doubt;
  bool has_resent = false;
  for (int round = 1;; ++round) {
    std::variant<Keys, Setback> outcome = Handshake(link, login, level, deadline, has_resent).run();
    if (Keys* keys = std::get_if<Keys>(&outcome)) return Admitted{std::move(*keys), level, doubt};
    const Setback& setback = std::get<Setback>(outcome);
    if (setback.next == Next::ask_for_less && level != login.least) {
      level = login.least;
      if (setback.error.kind == ErrorKind::unsupported) doubt = setback.error;  // no user was named yet
    } else if (setback.next != Next::repeat || round >= kMostHandshakes || link.broken() ||
               !deadline.sleep(round * kPauseWhenFull)) {
      return setback.error;
    }
  }
}

}  // namespace rh::rmcp
