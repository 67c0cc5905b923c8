#include "rh-read/redfish/transport/channel.hpp"

#include "common/net/dial.hpp"
#include "common/plan/plan.hpp"
#include "rh-read/redfish/limits.hpp"
#include "rh-read/redfish/transport/links.hpp"

namespace rh::redfish {
namespace {

using Errand = ConnectionPool::Errand;

// A BMC with no place left may not even refuse.
constexpr std::chrono::seconds kForOneMoreSocket{4};
constexpr Duration kBetweenLooks{250};

bool was_cut(const Result<https::Response>& response) {
  if (!response) return response.error().kind == ErrorKind::unreachable;
  const std::optional<Error>& broken = response->broken_body;
  return response->status < 300 && broken && broken->kind == ErrorKind::unreachable;
}

bool says_busy(const Result<https::Response>& response) {
  return response && (response->status == 429 || response->status == 503);
}

bool may_be_for_want_of_a_place(const Error& problem, const reader::Call& call) {
  const bool own_time_ran_out = problem.kind == ErrorKind::timeout && call.deadline().over();
  return !own_time_ran_out && (problem.kind == ErrorKind::unreachable || problem.kind == ErrorKind::timeout ||
                               problem.kind == ErrorKind::tls);
}

void trace(const reader::Call& call, const https::Request& request, const Result<https::Response>& response,
           Duration took) {
  if (!call.trace) return;
  call.trace(fmt::format("{} {} {} {} ms", name_of(request.method), request.path,
                         response ? std::to_string(response->status) : name_of(response.error().kind),
                         took.count()));
}

bool is_redirect(int status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

// A login has the password in its body, so it goes only where sessions are made.
bool may_take_login(const std::string& path, const std::string& first_path) {
  return key_of(path) == key_of(first_path) || plan::is_session_path(key_of(path) + "/1");
}

}  // namespace

void Channel::open(Lease& lease, const https::Trust& trust, const reader::Call& call,
                   const https::Resumption& earlier) {
  const auto versions = target_.tls_legacy ? https::TlsVersions::legacy : https::TlsVersions::current;
  const Duration started = uptime();
  const Duration patience =
      lease.has_company() ? std::min<Duration>(target_.timeout, kForOneMoreSocket) : target_.timeout;
  Fd socket = net::dial(origin_.endpoint, net::Transport::tcp, call.deadline().at_most(patience)).or_throw();
  const int number = socket.get();
  const https::Extension extend = [&] {
    const Duration left = lease.opens_in_vain() ? Duration::zero() : target_.timeout - lease.waited();
    return call.deadline().at_most(std::min(left, kBetweenLooks));
  };
  https::Connection connection =
      https::Connection::open(std::move(socket), origin_, versions, trust, extend(), extend, earlier)
          .or_throw();
  lease.take({std::move(connection), number}, uptime() - started);
}

Status Channel::connect(Lease& lease, const reader::Call& call) {
  const auto open_with = [&](const https::Resumption& earlier) {
    return attempt([&] { open(lease, certificates_.trust_for(target_, call), call, earlier); });
  };
  std::unique_lock lock(mutex_);
  const https::Resumption earlier = session_;
  lock.unlock();
  Status opened = open_with(earlier);
  if (opened || !earlier) return opened;
  // Some web servers fail on a session that they have forgotten.
  const ErrorKind kind = opened.error().kind;
  if (kind == ErrorKind::timeout || kind == ErrorKind::cancelled) return opened;
  if (kind == ErrorKind::unreachable && lease.has_company()) return opened;
  keep_session(nullptr);
  return open_with(nullptr);
}

void Channel::keep_session(https::Resumption session) {
  const std::scoped_lock lock(mutex_);
  if (session_) --sessions_everywhere_;
  session_ = std::move(session);
  if (session_) ++sessions_everywhere_;
}

void Channel::rest() {
  pool_.rest();
  if (sessions_everywhere_ > limits::kResumableBmcs) keep_session(nullptr);
}

// Opens the lease's connection, if need be.
Result<https::Response> Channel::ask(Lease& lease, const https::Request& request, const reader::Call& call) {
  lease.begin_step();
  if (lease.line() == nullptr) {
    if (const Status opened = connect(lease, call); !opened) return opened.error();
    lease.begin_step();
  }
  Line& line = *lease.line();
  const https::Extension extend = [&] { return call.deadline().at_most(target_.timeout - lease.waited()); };
  Result<https::Response> response = line.connection.exchange(request, extend(), extend);
  if (!response) return response;
  last_answer_ = uptime();
  lease.note_answer();
  if (https::Resumption session = line.has_served ? nullptr : line.connection.resumption())
    keep_session(std::move(session));
  return response;
}

// A BMC may close a kept connection at any moment. So a request that can be repeated gets one more try on a
// new connection, and a login, which would leave a second session, starts on a new one. Where the BMC has no
// place for a new one, the request waits for one that is open.
Result<https::Response> Channel::exchange(const https::Request& request, const reader::Call& call,
                                          const OnResult& on_result) {
  const bool repeatable = request.method != HttpMethod::post;
  bool may_repeat = repeatable;
  std::optional<Lease> lease;
  for (;;) {
    if (call.deadline().over()) reader::out_of_time(call.deadline());
    if (!lease) lease.emplace(pool_, this, call, on_result ? Errand::login : Errand::read);
    if (!repeatable) lease->hang_up();
    const Duration started = uptime();
    Result<https::Response> response = ask(*lease, request, call);
    trace(call, request, response, uptime() - started);
    Line* const line = lease->line();
    if (line == nullptr) {
      if (!may_be_for_want_of_a_place(response.error(), call) ||
          !lease->was_one_too_many(response.error().kind))
        return response;
      lease.reset();
      continue;
    }
    if (on_result) on_result(response);
    const bool is_one_more = !std::exchange(line->has_served, true) && lease->has_company();
    if (is_one_more && says_busy(response)) lease->was_one_too_many(ErrorKind::unavailable);
    if (!was_cut(response) || !std::exchange(may_repeat, false)) return response;
    lease->hang_up();
    if (is_one_more && !response && lease->was_one_too_many(ErrorKind::unreachable)) lease.reset();
  }
}

https::Response Channel::send(https::Request request, const reader::Call& call, const OnResult& on_result) {
  return follow(request, call, on_result);
}

https::Response Channel::follow(https::Request& request, const reader::Call& call,
                                const OnResult& on_result) {
  for (int hops = 0;; ++hops) {
    https::Response response = exchange(request, call, on_result).or_throw();
    const std::optional<std::string> location = response.header("Location");
    if (!is_redirect(response.status) || !location) return response;
    if (hops == limits::kRedirects)
      fail(ErrorKind::protocol, "{} redirects more than {} times", request.path, limits::kRedirects);
    const Result<std::string> path = path_for(*location, origin_);
    if (!path) {
      fail(error(ErrorKind::protocol, "{} redirects to '{}', which is not followed", request.path,
                 text::printable(*location, 120))
               .advise("if that is the BMC, make it the target's address"));
    }
    if (request.body && (response.status == 303 || !may_take_login(*path, request.path))) return response;
    request.path = *path;
    if (response.status == 303)
      request = {.path = *path, .headers = request.headers, .has_room = request.has_room};
  }
}

Fingerprint Channel::shown_certificate(const reader::Call& call) {
  if (!origin_.tls) fail(ErrorKind::unsupported, "{} is plain HTTP, which has no certificate", origin_.url());
  Lease lease(pool_, nullptr, call);
  lease.begin_step();
  open(lease, {.anything = true}, call, nullptr);
  return lease.line()->connection.fingerprint().value();
}

}  // namespace rh::redfish
