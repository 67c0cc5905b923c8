#include "rh-read/redfish/transport/client.hpp"

#include "common/https/redfish.hpp"
#include "common/plan/plan.hpp"
#include "rh-read/redfish/fields.hpp"
#include "rh-read/redfish/limits.hpp"
#include "rh-read/redfish/transport/links.hpp"

namespace rh::redfish {
namespace {

constexpr int kUnauthorised = 401;

Reply repeat_while_busy(const Client::Read& read, const std::function<Reply()>& ask) {
  constexpr Duration kFirstPause{250};
  for (int tries = 0;; ++tries) {
    Reply reply = ask();
    const Duration pause = reply.retry_after.value_or(kFirstPause * (1 << tries));
    const bool again = reply.error && reply.error->kind == ErrorKind::unavailable &&
                       tries < limits::kBusyRetries && pause < read.call.deadline().remaining() / 2 &&
                       !*read.abandoned;
    if (!again || !read.call.deadline().sleep(pause)) return reply;
  }
}

// Any account may read these, and the managers are the last to fail on a sick BMC.
std::string another_path_than(const std::string& path) {
  const std::string managers = fmt::format("{}Managers", kRootPath);
  return key_of(without_query(path)) == managers ? fmt::format("{}Systems", kRootPath) : managers;
}

// In each form in which an answer could quote them.
std::vector<std::string> secrets_in(const https::Request& request, std::string_view password) {
  constexpr std::size_t kShortestHidden = 6;
  std::vector<std::string> secrets;
  for (const auto& [name, proof] : request.headers) {
    const std::string bare = proof.substr(proof.rfind(' ') + 1);  // without "Basic"
    if (bare.size() >= kShortestHidden) secrets.push_back(bare);
  }
  if (request.body || (!request.headers.empty() && password.size() >= kShortestHidden)) {
    const std::string quoted = Value(password).dump();
    secrets.push_back(quoted.substr(1, quoted.size() - 2));
    secrets.emplace_back(password);
  }
  return secrets;
}

// What to delete to end the session. Under another name than the target's, only a session's path is believed.
std::string session_path(const https::Response& login, const Value& body, const Origin& bmc) {
  for (const std::string& link : {login.header("Location").value_or(""), body["@odata.id"].text_or()}) {
    std::string path = own_path(link, bmc);
    if (path_for(link, bmc) || plan::is_session_path(without_query(path))) return path;
  }
  return "";
}

[[noreturn]] void fail_for_full_sessions(const Origin& bmc) {
  fail(error(ErrorKind::auth, "{} has reached its session limit and refuses a Basic login", bmc.authority())
           .advise("close some of its sessions"));
}

}  // namespace

// The right to offer a password that may be wrong, which one thread holds at a time.
class Client::Turn : boost::noncopyable {
 public:
  // Returns without it as soon as `needless` holds.
  Turn(Client& client, const Read& read, const std::function<bool()>& needless) : client_(client) {
    std::unique_lock lock(client.mutex_);
    const Duration since = uptime();
    wait_until(client.changed_, lock, read.call, [&] {
      // The other read's request may itself be waiting for its turn.
      if (client.logging_in_ != nullptr && client.logging_in_->grace != read.call.grace)
        read.call.excuse_since(since);
      return client.logging_in_ == nullptr || needless() || *read.abandoned;
    });
    client.check_not_rejected();
    if (*read.abandoned) fail(ErrorKind::cancelled, "interrupted");
    held_ = !needless();
    if (held_) client.logging_in_ = &read.call;
  }
  ~Turn() {
    if (!held_) return;
    const std::scoped_lock lock(client_.mutex_);
    client_.logging_in_ = nullptr;
    client_.changed_.notify_all();
  }
  [[nodiscard]] bool held() const { return held_; }

 private:
  Client& client_;
  bool held_ = false;
};

void Client::check_not_rejected() const {
  if (!rejected_at_ || uptime() - *rejected_at_ >= short_pause_.value_or(limits::kRejectedPassword)) return;
  const Error rejected = error(ErrorKind::auth, "{} rejected the user name or password of '{}'{}",
                               origin().authority(), target_.account.username, rejected_with_);
  if (short_pause_) {
    fail(rejected.advise(
        "they worked before the BMC was gone, so it may still be starting (to spare the account, a "
        "running reader waits {} before it tries them again)",
        format_duration(*short_pause_)));
  }
  fail(rejected.advise(
      "correct them{} (to spare the account, a running reader waits {} minutes before it tries them "
      "again)",
      target_.session_auth ? "" : ", or set `session_auth: true` if this BMC takes no Basic logins",
      limits::kRejectedPassword.count()));
}

void Client::reject(const Reply& reply) {
  const std::scoped_lock lock(mutex_);
  if (sessions_ == Sessions::full) {
    sessions_ = Sessions::usable;
    basic_refused_ = true;
    fail_for_full_sessions(origin());
  }
  sessions_ = Sessions::usable;  // a BMC that was starting may have had none yet
  rejected_at_ = uptime();
  rejected_with_ = excerpt(reply.body);
  short_pause_ = offers_.take_rejection();
  check_not_rejected();
  fail(ErrorKind::internal, "a rejected password was not remembered");
}

Client::Read Client::begin(const reader::Call& call) {
  const std::scoped_lock lock(mutex_);
  check_not_rejected();
  offers_.check();
  return {call, accepted_};
}

Reply Client::get(const std::string& path, const Read& read) {
  Result<Reply> reply = attempt([&] { return path == kRootPath ? get_root(read) : get_as_user(path, read); });
  if (!reply) reply = Reply{.error = reply.error()};
  if (path == kRootPath) offers_.watch_for_outage(*reply);
  return std::move(*reply);
}

Reply Client::reply_to(const https::Request& request, const Result<https::Response>& response) const {
  if (!response) return {.error = response.error()};
  return interpret(request.path, *response, secrets_in(request, password_.reveal()));
}

Reply Client::fetch(const std::string& path, const std::optional<https::Header>& proof, const Read& read) {
  https::Request request{.path = path, .has_room = read.has_room};
  if (proof) request.headers.push_back(*proof);
  return repeat_while_busy(read, [&] { return reply_to(request, channel_.send(request, read.call)); });
}

// The root needs no login, so no password goes to a web server that turns out to be no BMC.
Reply Client::get_root(const Read& read) {
  const std::string path(kRootPath);
  Reply reply = fetch(path, std::nullopt, read);
  if (reply.status == kUnauthorised) reply = get_as_user(path, read);
  const bool is_redfish =
      reply.body.has("Systems") || reply.body.has("Chassis") || reply.body.has("RedfishVersion");
  const std::scoped_lock lock(mutex_);
  if (reply.error ? reply.error->kind == ErrorKind::not_found ||
                        (reply.status < 300 && reply.error->kind == ErrorKind::protocol)
                  : !is_redfish) {
    const std::string cause = reply.error ? reply.error->message() : "its root lists no systems";
    reply.error =
        has_shown_redfish_
            ? error(ErrorKind::unavailable, "{}: the BMC may be starting", cause).advise("try again shortly")
            : error(ErrorKind::unsupported, "{} offers no Redfish: {}", origin().url(), cause)
                  .advise("check the address, or give its IPMI address");
  }
  if (reply.error) return reply;
  const Result<std::string> sessions =
      path_for(reply.body["Links"]["Sessions"]["@odata.id"].text_or(), origin());
  sessions_path_ = sessions ? *sessions : "";
  has_shown_redfish_ = true;
  return reply;
}

Reply Client::get_as_user(const std::string& path, const Read& read) {
  if (target_.account.username.empty()) {
    Reply reply = fetch(path, std::nullopt, read);
    if (reply.status != kUnauthorised) return reply;
    fail(error(ErrorKind::auth, "{} wants a login", origin().authority())
             .advise("give a user name and a password"));
  }
  std::string stale_token;
  for (int renewals = 0;; ++renewals) {
    const std::optional<Session> used = session(read, stale_token);
    if (!used) return get_with_password(path, read);
    Reply reply = fetch(path, https::Header{"X-Auth-Token", used->token}, read);
    const std::scoped_lock lock(mutex_);
    if (reply.status != kUnauthorised) {
      working_token_ = used->token;
      return reply;
    }
    // A new session that gets 401 too lacks a privilege, unless it has worked and was dropped in its turn.
    const bool dropped = working_token_ == used->token || !session_ || session_->token != used->token;
    if (renewals == limits::kSessionRenewals || (renewals > 0 && !dropped)) return reply;
    stale_token = used->token;
  }
}

// Called with the turn. Its failure is in the reply, unless the password is rejected or must rest.
Reply Client::offer_password(const std::string& path, const Read& read) {
  if (basic_refused_) fail_for_full_sessions(origin());
  offers_.check();
  const https::Request request{.path = path,
                               .headers = {https::basic_auth(target_.account.username, password_.reveal())},
                               .has_room = read.has_room};
  std::optional<Reply> last;
  const Status sent = attempt([&] {
    channel_.send(request, read.call, [&](const Result<https::Response>& response) {
      last = reply_to(request, response);
      if (last->status == kUnauthorised) return;
      offers_.take(*last);
      offers_.check();
    });
    return kOk;
  });
  if (!sent) return {.error = sent.error()};
  if (last->status == kUnauthorised) reject(*last);
  const std::scoped_lock lock(mutex_);
  if (last->proves_login) {
    ++accepted_;
    accepted_path_ = path;
  }
  return std::move(*last);
}

// One failure may be the path's own, so a second path tells before the offers run out.
Reply Client::try_password(const std::string& path, const Read& read) {
  bool asked_elsewhere = false;
  return repeat_while_busy(read, [&] {
    Reply reply = offer_password(path, read);
    const bool would_take_long = reply.error && reply.error->kind == ErrorKind::timeout;
    if (reply.error && offers_.in_doubt() && !would_take_long && !std::exchange(asked_elsewhere, true))
      offer_password(another_path_than(path), read);
    return reply;
  });
}

Reply Client::get_with_password(const std::string& path, const Read& read) {
  if (const Turn turn(*this, read, [&] { return accepted_ > read.accepted_before; }); turn.held())
    return try_password(path, read);

  Reply reply = fetch(path, https::basic_auth(target_.account.username, password_.reveal()), read);
  if (reply.status != kUnauthorised) return reply;
  // Some BMCs say 401 for a missing privilege. What was readable a moment ago tells which it is.
  std::string readable;
  const Turn turn(*this, read, [&] { return readable = accepted_path_, false; });
  try_password(readable, read);
  return reply;
}

// Nothing means Basic.
std::optional<Client::Session> Client::session(const Read& read, const std::string& stale_token) {
  const Turn turn(*this, read,
                  [&] { return !wants_session() || (session_ && session_->token != stale_token); });
  std::unique_lock lock(mutex_);
  if (turn.held()) {
    const std::optional<Session> stale = std::exchange(session_, std::nullopt);
    const std::string path = sessions_path_;
    lock.unlock();
    if (stale) close(*stale, /*for_write=*/true);  // a write may be waiting for this turn
    if (!path.empty()) log_in(path, read.call);
    lock.lock();
  } else if (wants_session() && !session_) {  // another thread has just begun to renew it
    lock.unlock();
    return session(read, stale_token);
  }
  last_used_ = uptime();
  return session_;
}

void Client::log_in(const std::string& path, const reader::Call& call) {
  if (call.deadline().over()) reader::out_of_time(call.deadline());
  // Not cut short when the caller hangs up: the session would stay open, with nobody knowing its token.
  reader::Call steady = call;
  steady.deadline = reader::fixed(Deadline(std::max<Duration>(call.deadline().remaining(), limits::kLogout)));
  const Value account =
      json::Object{{"UserName", target_.account.username}, {"Password", password_.reveal()}};
  https::Request request{.method = HttpMethod::post, .path = path, .body = account.dump()};
  offers_.check();
  const https::Response response =
      channel_.follow(request, steady, [&](const Result<https::Response>& result) {
        if (!result || !https::says_sessions_are_full(*result)) offers_.take(reply_to(request, result));
      });
  const Reply reply = reply_to(request, response);
  const bool full = https::says_sessions_are_full(response);
  if (reply.status == kUnauthorised && !full) reject(reply);

  const std::string token = response.header("X-Auth-Token").value_or("");
  std::unique_lock lock(mutex_);
  if (reply.status < 300 && !token.empty()) {
    session_ = {token, session_path(response, reply.body, origin())};
    took_login_ = request.path;
  } else if (reply.status < 400 || (!full && https::offers_no_session(response))) {
    sessions_ = Sessions::missing;
  } else if (!full) {
    // Some BMCs answer a wrong password with 400 or 403.
    if (reply.status < 500 && reply.error->kind == ErrorKind::protocol) lock.unlock(), reject(reply);
    fail(*reply.error);
  } else if (basic_refused_) {
    fail(error(ErrorKind::unavailable, "{} has reached its session limit", origin().authority())
             .advise("close some of its sessions"));
  } else {
    sessions_ = Sessions::full;
    lock.unlock();
    call.notice(fmt::format("{} has reached its session limit, so Basic authentication is used",
                            origin().authority()));
  }
}

void Client::close(const Session& session, bool for_write) {
  if (session.path.empty()) return;
  const reader::Call call{
      reader::fixed(Deadline(limits::kLogout)), {}, [](const std::string& /*notice*/) {}, for_write};
  std::ignore = attempt([&] {
    return channel_.send(
        {.method = HttpMethod::remove, .path = session.path, .headers = {{"X-Auth-Token", session.token}}},
        call);
  });
}

void Client::log_out(Duration idle_for) {
  std::unique_lock lock(mutex_);
  if (logging_in_ != nullptr || uptime() - last_used_ < idle_for) return;
  sessions_ = Sessions::usable;
  const std::optional<Session> ended = std::exchange(session_, std::nullopt);
  lock.unlock();
  if (ended) close(*ended);
}

std::string Client::login_path() {
  const std::scoped_lock lock(mutex_);
  return wants_session() ? took_login_.value_or(sessions_path_) : "";
}

}  // namespace rh::redfish
