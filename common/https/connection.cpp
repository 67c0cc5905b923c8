#include "common/https/connection.hpp"

#include <Poco/Net/HTTPChunkedStream.h>
#include <Poco/Net/HTTPFixedLengthStream.h>
#include <Poco/Net/HTTPHeaderStream.h>
#include <Poco/Net/HTTPRequest.h>
#include <Poco/Net/HTTPResponse.h>
#include <Poco/Net/HTTPSession.h>
#include <Poco/Net/HTTPStream.h>
#include <Poco/Net/NetException.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "common/https/stream.hpp"

namespace rh::https {
namespace {

constexpr std::size_t kLongestPath = 4096;

using Poco::Net::HTTPResponse;

bool is_sendable(const Request& request) {
  return request.path.starts_with('/') && request.path.size() <= kLongestPath &&
         text::is_visible_ascii(request.path) &&
         std::all_of(request.headers.begin(), request.headers.end(), [](const Header& header) {
           return text::is_visible_ascii(text::replace_all(header.first + header.second, " ", ""));
         });
}

}  // namespace

// POCO's buffer and body streams without its client session, which reconnects and writes again on its own.
class Session final : public Poco::Net::HTTPSession {
 public:
  explicit Session(const Poco::Net::StreamSocket& socket) : HTTPSession(socket) {}
  // POCO leaves the last CRLF of a chunked body unread.
  void skip_line_ends() {
    while (peek() == '\r' || peek() == '\n') get();
  }
  [[nodiscard]] bool holds_stray_bytes() const { return buffered() > 2; }
};

struct Connection::State {
  State(Fd socket, Origin peer)
      : origin(std::move(peer)),
        stream(new BoundedStream(std::move(socket), origin.endpoint)),
        session(Poco::Net::StreamSocket(stream)) {}

  void send(const Request& request) const;
  void receive_head(HTTPResponse& head);
  std::optional<Error> receive_body(const HTTPResponse& head, const Request& request, std::string& body);

  Origin origin;
  BoundedStream* stream;  // owned by the session
  Session session;
  std::optional<Fingerprint> fingerprint;
  bool reusable = true;
};

// In one piece, so that no BMC sees a head without its body.
void Connection::State::send(const Request& request) const {
  Poco::Net::HTTPRequest head(std::string(name_of(request.method)), request.path,
                              Poco::Net::HTTPMessage::HTTP_1_1);
  head.set("Host", origin.authority());
  head.set("Accept", "application/json");
  head.set("User-Agent", "rackhands/" RACKHANDS_VERSION);
  for (const auto& [name, value] : request.headers) head.set(name, value);
  if (request.body) {
    head.setContentType("application/json");
    head.setContentLength(static_cast<std::streamsize>(request.body->size()));
  }
  std::ostringstream out;
  head.write(out);
  const std::string bytes = out.str() + request.body.value_or("");
  stream->sendBytes(bytes.data(), static_cast<int>(bytes.size()), 0);
}

void Connection::State::receive_head(HTTPResponse& head) {
  do {
    head.clear();
    session.skip_line_ends();
    Poco::Net::HTTPHeaderInputStream in(session);
    head.read(in);
    if (stream->failure()) throw Poco::IOException();
  } while (head.getStatus() < HTTPResponse::HTTP_OK);
}

std::optional<Error> Connection::State::receive_body(const HTTPResponse& head, const Request& request,
                                                     std::string& body) {
  const std::size_t max_body = request.max_body;
  if (head.getStatus() == HTTPResponse::HTTP_NO_CONTENT ||
      head.getStatus() == HTTPResponse::HTTP_NOT_MODIFIED)
    return std::nullopt;
  const auto too_large = [&] {
    return error(ErrorKind::limit, "the answer is over the limit of {} bytes", max_body);
  };
  const bool chunked = head.getChunkedTransferEncoding();
  std::optional<std::int64_t> promised = 0;
  std::unique_ptr<std::istream> in;
  if (chunked) {
    in = std::make_unique<Poco::Net::HTTPChunkedInputStream>(session);
  } else if (head.hasContentLength()) {
    promised = text::parse_integer(head.get(HTTPResponse::CONTENT_LENGTH));
    if (promised < 0) return Error{ErrorKind::protocol, "the answer's Content-Length is not a size"};
    if (promised > static_cast<std::int64_t>(max_body)) return too_large();
    in = std::make_unique<Poco::Net::HTTPFixedLengthInputStream>(session, *promised);
  } else {
    in = std::make_unique<Poco::Net::HTTPInputStream>(session);
  }
  std::array<char, 8192> block{};
  while (in->read(block.data(), block.size()).gcount() > 0) {
    const std::string_view piece(block.data(), static_cast<std::size_t>(in->gcount()));
    body += piece;
    if (body.size() > max_body || (request.has_room && !request.has_room(piece))) return too_large();
  }
  if (stream->failure()) return stream->failure();
  if (in->bad() || static_cast<std::int64_t>(body.size()) < promised || (chunked && stream->ended())) {
    return error(ErrorKind::unreachable, "{} closed the connection in the middle of its answer",
                 origin.endpoint.text());
  }
  return std::nullopt;
}

std::optional<std::string> Response::header(std::string_view name) const {
  const auto found = std::find_if(headers.begin(), headers.end(),
                                  [&](const Header& one) { return text::iequals(one.first, name); });
  return found != headers.end() ? std::optional(found->second) : std::nullopt;
}

Header basic_auth(std::string_view username, std::string_view password) {
  const std::string plain = fmt::format("{}:{}", username, password);
  std::string encoded((plain.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                  reinterpret_cast<const unsigned char*>(plain.data()), static_cast<int>(plain.size()));
  return {"Authorization", "Basic " + encoded};
}

Connection::Connection(std::unique_ptr<State> state) : state_(std::move(state)) {}
Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;
Connection::~Connection() = default;

Result<Connection> Connection::open(Fd socket, const Origin& origin, TlsVersions versions, const Trust& trust,
                                    Deadline deadline, const Extension& extend, const Resumption& earlier) {
  return attempt([&] {
    auto state = std::make_unique<State>(std::move(socket), origin);
    if (origin.tls) {
      state->stream->bound(deadline, extend, 0);
      const Chain chain = state->stream->start_tls(versions, earlier);
      trust.check(chain, origin.endpoint).or_throw();
      state->fingerprint = fingerprint_of(chain);
    }
    return Connection(std::move(state));
  });
}

Result<Response> Connection::exchange(const Request& request, Deadline deadline, const Extension& extend) {
  State& state = *state_;
  if (!is_sendable(request)) {
    return error(ErrorKind::usage, "the request for {} holds bytes that HTTP cannot carry",
                 text::printable(request.path, 120));
  }
  if (!std::exchange(state.reusable, false)) return Error{ErrorKind::usage, "the connection is used up"};
  try {
    state.stream->bound(deadline, extend, kHeadBytes);
    state.send(request);
    HTTPResponse head;
    state.receive_head(head);
    Response response{.status = head.getStatus(), .headers = {head.begin(), head.end()}};
    state.stream->bound(deadline, extend, 2 * request.max_body + kHeadBytes);  // with room for chunk headers
    response.broken_body = state.receive_body(head, request, response.body);
    state.reusable = !response.broken_body && head.getKeepAlive() && !state.session.holds_stray_bytes();
    return response;
  } catch (const Poco::Exception& problem) {
    if (state.stream->failure()) return *state.stream->failure();
    const bool garbled = dynamic_cast<const Poco::Net::MessageException*>(&problem) != nullptr ||
                         dynamic_cast<const Poco::SyntaxException*>(&problem) != nullptr;
    if (garbled)
      return error(ErrorKind::protocol, "{} did not answer in HTTP", state.origin.endpoint.text())
          .advise("check the port and the scheme");
    return error(ErrorKind::unreachable, "{} closed the connection without an answer",
                 state.origin.endpoint.text())
        .advise("check that the BMC is up");
  }
}

bool Connection::reusable() const {
  return state_->reusable && state_->stream->idle();
}

const std::optional<Fingerprint>& Connection::fingerprint() const {
  return state_->fingerprint;
}

Resumption Connection::resumption() const {
  return state_->stream->resumption();
}

}  // namespace rh::https
