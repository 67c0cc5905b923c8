#include "mockups/connection.hpp"

#include <Poco/Exception.h>
#include <Poco/Net/HTTPRequest.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <unistd.h>

#include <istream>

namespace rh::mock {
namespace {

constexpr std::int64_t kBodyBytes = 256 << 20;  // the control port takes whole trees

}  // namespace

Connection::Connection(Fd socket) : socket_(std::move(socket)), tls_(nullptr, SSL_free) {}

bool Connection::start_tls(const Tls& tls, bool may_resume) {
  tls_.reset(SSL_new(tls.context().get()));
  if (tls_ && !may_resume) SSL_set_options(tls_.get(), SSL_OP_NO_TICKET);  // and there is no session cache
  return tls_ && SSL_set_fd(tls_.get(), socket()) == 1 && SSL_accept(tls_.get()) == 1;
}

bool Connection::was_resumed() const {
  return SSL_session_reused(tls_.get()) == 1;
}

Connection::int_type Connection::underflow() {
  const ssize_t count = tls_ ? SSL_read(tls_.get(), input_.data(), static_cast<int>(input_.size()))
                             : ::read(socket(), input_.data(), input_.size());
  if (count <= 0) return traits_type::eof();
  setg(input_.data(), input_.data(), input_.data() + count);
  return traits_type::to_int_type(input_.front());
}

std::optional<Request> Connection::read_request() {
  if (sgetc() == traits_type::eof()) return std::nullopt;
  std::istream in(this);
  Poco::Net::HTTPRequest head;
  std::int64_t length = 0;
  try {
    head.read(in);
    if (head.hasContentLength()) length = head.getContentLength64();
  } catch (const Poco::Exception&) {
    return std::nullopt;
  }
  if (in.eof() || length < 0 || length > kBodyBytes) return std::nullopt;

  const std::string& target = head.getURI();
  const std::size_t mark = target.find('?');
  Request request{.method = head.getMethod(),
                  .path = target.substr(0, mark),
                  .query = mark == std::string::npos ? "" : target.substr(mark + 1)};
  for (const auto& header : head) request.headers[text::lower(header.first)] = header.second;
  if (!head.getKeepAlive()) request.headers["connection"] = "close";
  request.body.resize(static_cast<std::size_t>(length));
  if (sgetn(request.body.data(), length) != length) return std::nullopt;
  return request;
}

bool Connection::send(std::string_view bytes) {
  if (!tls_) return static_cast<bool>(write_all(socket(), bytes));
  std::size_t written = 0;
  return bytes.empty() || SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &written) == 1;
}

bool Connection::pause(Duration length) const {
  pollfd polled{.fd = socket(), .events = POLLRDHUP};
  return length == Duration::zero() || ::poll(&polled, 1, static_cast<int>(length.count())) == 0;
}

void Connection::wait_for_hang_up() const {
  pollfd polled{.fd = socket(), .events = POLLRDHUP};
  ::poll(&polled, 1, -1);
}

void Connection::say_goodbye() {
  if (tls_) SSL_shutdown(tls_.get());
}

}  // namespace rh::mock
