#include "rh-read/redfish/transport/channel.hpp"

#include "common/net/dial.hpp"
#include "common/plan/plan.hpp"
#include "rh-read/redfish/limits.hpp"
#include "rh-read/redfish/transport/links.hpp"

namespace rh::redfish {
namespace {

bool was_cut(const Result<https::Response>& response) {
  if (!response) return response.error().kind == ErrorKind::unreachable;
  const std::optional<Error>& broken = response->broken_body;
  return response->status < 300 && broken && broken->kind == ErrorKind::unreachable;
}

bool is_redirect(int status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

// A login has the password in its body, so it goes only where sessions are made.
bool may_take_login(const std::string& path, const std::string& first_path) {
  return key_of(path) == key_of(first_path) || plan::is_session_path(key_of(path) + "/1");
}

}  // namespace

https::Connection Channel::open(const https::Trust& trust, const Deadline& deadline) {
  const auto versions = target_.tls_legacy ? https::TlsVersions::legacy : https::TlsVersions::current;
  Fd socket = net::dial(origin_.endpoint, net::Transport::tcp, deadline).or_throw();
  return https::Connection::open(std::move(socket), origin_, versions, trust, deadline).or_throw();
}

// A BMC may close a kept connection at any moment. So a request that can be repeated gets one more try on a
// new connection, and a login, which would leave a second session, starts on a new one.
Result<https::Response> Channel::exchange(const https::Request& request, const reader::Call& call,
                                          const OnResult& on_result) {
  if (call.deadline.over()) out_of_time(call.deadline);
  ConnectionPool::Lease lease(pool_, this, call.deadline);
  const Deadline deadline = call.deadline.at_most(target_.timeout);
  const auto once = [&] {
    const Duration started = uptime();
    Result<https::Response> response = attempt([&] {
      if (!lease.connection) lease.connection = open(certificates_.trust_for(target_, call), deadline);
      return lease.connection->exchange(request, deadline).or_throw();
    });
    if (call.trace) {
      call.trace(fmt::format("{} {} {} {} ms", name_of(request.method), request.path,
                             response ? std::to_string(response->status) : name_of(response.error().kind),
                             (uptime() - started).count()));
    }
    if (response) last_answer_ = uptime();
    if (on_result && lease.connection) on_result(response);
    return response;
  };
  const bool repeatable = request.method != HttpMethod::post;
  if (!repeatable) lease.connection.reset();
  Result<https::Response> response = once();
  if (!repeatable || !lease.connection || !was_cut(response)) return response;
  lease.connection.reset();
  return once();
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
    if (response.status == 303) request = {.path = *path, .headers = request.headers};
  }
}

Fingerprint Channel::shown_certificate(const reader::Call& call) {
  if (!origin_.tls) fail(ErrorKind::unsupported, "{} is plain HTTP, which has no certificate", origin_.url());
  const ConnectionPool::Lease lease(pool_, nullptr, call.deadline);
  return open({.anything = true}, call.deadline.at_most(target_.timeout)).fingerprint().value();
}

}  // namespace rh::redfish
