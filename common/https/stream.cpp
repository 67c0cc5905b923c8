#include "common/https/stream.hpp"

#include <Poco/Net/Context.h>
#include <Poco/Net/NetException.h>
#include <Poco/Net/SSLException.h>
#include <Poco/Net/SecureStreamSocket.h>
#include <Poco/Version.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

namespace rh::https {
namespace {

using Poco::Net::Context;
using Poco::Net::SecureStreamSocket;

constexpr const char* kFipsCurves = "P-256:P-384:P-521";
// A BMC that keeps its ticket keys across a new certificate must show that certificate within this time.
constexpr std::chrono::hours kResumedFor{1};

// POCO gives no access to the chain after a handshake, which runs on its caller's thread.
thread_local Chain shown_chain;

int note_chain(X509_STORE_CTX* offered, void* /*argument*/) {
  const auto share = [](X509* certificate) {
    X509_up_ref(certificate);
    return std::shared_ptr<X509>(certificate, X509_free);
  };
  shown_chain = {share(X509_STORE_CTX_get0_cert(offered))};
  const STACK_OF(X509)* rest = X509_STORE_CTX_get0_untrusted(offered);
  for (int i = 0; i < sk_X509_num(rest); ++i) shown_chain.push_back(share(sk_X509_value(rest, i)));
  return 1;
}

Context::Ptr make_context(TlsVersions versions) {
  const bool legacy = versions == TlsVersions::legacy;
  Context::Params params;
  params.verificationMode = Context::VERIFY_NONE;  // Connection::open judges the chain, on every connection
  params.loadDefaultCAs = false;
  params.ecdhCurve = kFipsCurves;
  params.cipherList =
      legacy ? "ALL:!aNULL:!eNULL:!PSK:!SRP:@SECLEVEL=0" : "HIGH:!aNULL:!PSK:!SRP:@SECLEVEL=2";
  Context::Ptr context(new Context(Context::TLS_CLIENT_USE, params));
  context->enableExtendedCertificateVerification(false);
  SSL_CTX* raw = context->sslContext();
  // The cheapest first. Where OpenSSL lacks it, as in FIPS mode, this fails and leaves the list as it was.
  SSL_CTX_set1_groups_list(raw, fmt::format("X25519:{}", kFipsCurves).c_str());
  SSL_CTX_set_min_proto_version(raw, legacy ? TLS1_VERSION : TLS1_2_VERSION);
  SSL_CTX_set_options(raw, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF |
                               (legacy ? SSL_OP_LEGACY_SERVER_CONNECT : 0));
#if POCO_VERSION >= 0x010C0000  // which hears of a session only through the cache's callback
  SSL_CTX_set_session_cache_mode(raw, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL_STORE);
#endif
  SSL_CTX_set_mode(raw, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_cert_verify_callback(raw, note_chain, nullptr);
  SSL_CTX_set_quiet_shutdown(raw, 1);  // closing must never wait for the peer
  return context;
}

// OpenSSL may use up a session in the handshake, and several connections start from the same one.
struct SessionCopy : Poco::Net::Session {
  explicit SessionCopy(const Session& original) : Session(SSL_SESSION_dup(original.sslSession())) {}
};

// Never destroyed: at exit OpenSSL may already be gone.
Context::Ptr context_for(TlsVersions versions) {
  if (versions == TlsVersions::legacy) {
    static const auto* const legacy = new Context::Ptr(make_context(versions));
    return *legacy;
  }
  static const auto* const current = new Context::Ptr(make_context(versions));
  return *current;
}

}  // namespace

void prepare_tls() {
  context_for(TlsVersions::current);
  tzset();
}

BoundedStream::BoundedStream(Fd socket, Endpoint peer)
    : socket_(new StreamSocketImpl(socket.release())), peer_(std::move(peer)) {
  socket_.setBlocking(false);
}

void BoundedStream::bound(Deadline deadline, Extension extend, std::size_t budget) {
  deadline_ = deadline;
  extend_ = std::move(extend);
  budget_ = budget;
}

bool BoundedStream::has_time() {
  if (deadline_.remaining() == Duration::zero() && extend_) deadline_ = extend_();
  return deadline_.remaining() > Duration::zero();
}

void BoundedStream::give_up(Error problem) {
  if (!failure_) failure_ = std::move(problem);
  throw Poco::IOException(failure_->cause);
}

template <typename Step>
int BoundedStream::until_done(short plain_event, const Step& step) {
  while (!failure_ && has_time()) {
    ERR_clear_error();
    const int result = step();
    if (result >= 0) return result;
    const short tls_event = result == SecureStreamSocket::ERR_SSL_WANT_WRITE ? POLLOUT : POLLIN;
    const bool ready =
        deadline_.wait_for(socket_.impl()->sockfd(), socket_.secure() ? tls_event : plain_event);
    if (!ready && deadline_.remaining() > Duration::zero()) break;
  }
  if (deadline_.aborted()) give_up({ErrorKind::cancelled, "interrupted"});
  give_up(rh::error(ErrorKind::timeout, "{} did not answer in time", peer_.text())
              .advise("check that the BMC is up, or raise its `timeout`"));
}

Chain BoundedStream::start_tls(TlsVersions versions, const Resumption& earlier) {
  shown_chain.clear();
  // A web server that is starting or dying hangs up; one that disagrees says so.
  Error problem{ErrorKind::unreachable, "the BMC closed the connection"};
  try {
    const bool is_name = peer_.host.find(':') == std::string::npos &&
                         peer_.host.find_first_not_of("0123456789.") != std::string::npos;
    if (earlier && uptime() - earlier->shown_at < kResumedFor) offered_ = new SessionCopy(*earlier->secret);
    SecureStreamSocket secure =
        SecureStreamSocket::attach(socket_, is_name ? peer_.host : "", context_for(versions), offered_);
    socket_ = secure;
    if (until_done(POLLIN, [&] { return secure.completeHandshake(); }) == 1) {
      tls_ = offered_ && secure.sessionWasReused() ? TlsSession{{}, earlier->chain, earlier->shown_at}
                                                   : TlsSession{{}, std::exchange(shown_chain, {}), uptime()};
      if (!tls_.chain.empty()) return tls_.chain;
    }
  } catch (const Poco::Exception& thrown) {
    if (failure_) fail(*failure_);
    if (thrown.message().find("SSL routines") != std::string::npos)
      problem = {ErrorKind::tls, thrown.message().substr(thrown.message().rfind(':') + 1)};
  }
  const std::string_view old_tls = ", and for a BMC with only old TLS set `tls_legacy: true`";
  fail(rh::error(problem.kind, "no TLS connection to {} ({})", peer_.text(), text::trim(problem.cause))
           .advise("check that this port speaks HTTPS{}", versions == TlsVersions::legacy ? "" : old_tls));
}

Resumption BoundedStream::resumption() const {
  if (!socket_.secure()) return nullptr;
  const Poco::Net::Session::Ptr secret = SecureStreamSocket(socket_).currentSession();
  if (!secret || secret == offered_ || SSL_SESSION_is_resumable(secret->sslSession()) != 1) return nullptr;
  return std::make_shared<const TlsSession>(TlsSession{secret, tls_.chain, tls_.shown_at});
}

int BoundedStream::sendBytes(const void* buffer, int length, int /*flags*/) {
  for (int sent = 0; sent < length;) {
    const int count = until_done(
        POLLOUT, [&] { return socket_.sendBytes(static_cast<const char*>(buffer) + sent, length - sent); });
    if (count == 0) throw Poco::Net::ConnectionResetException();
    sent += count;
  }
  // Or a server that writes head and body apart waits 40 ms for our delayed acknowledgement.
  const int on = 1;
  setsockopt(socket_.impl()->sockfd(), IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
  return length;
}

int BoundedStream::receiveBytes(void* buffer, int length, int /*flags*/) {
  if (budget_ == 0)
    give_up(rh::error(ErrorKind::limit, "the answer of {} is over the size limit", peer_.text()));
  const int wanted = static_cast<int>(std::min(budget_, static_cast<std::size_t>(length)));
  const int count = until_done(POLLIN, [&] { return socket_.receiveBytes(buffer, wanted); });
  budget_ -= static_cast<std::size_t>(count);
  ended_ = ended_ || count == 0;
  return count;
}

bool BoundedStream::idle() const {
  pollfd unasked{socket_.impl()->sockfd(), POLLIN, 0};
  return !failure_ && !ended_ && ::poll(&unasked, 1, 0) == 0;
}

}  // namespace rh::https
