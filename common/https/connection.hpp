// One HTTP/1.1 connection on a socket that the caller made. It never reconnects, resends or follows a
// redirect, and sends nothing before the certificate is accepted.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/file.hpp"
#include "common/base/terms.hpp"
#include "common/base/time.hpp"
#include "common/https/trust.hpp"

namespace rh::https {

inline constexpr std::size_t kHeadBytes = 64 * 1024;
inline constexpr std::size_t kBodyBytes = 8 * 1024 * 1024;

using Header = std::pair<std::string, std::string>;

// Host, Accept and User-Agent are added, and with a body Content-Type and Content-Length. A path or header
// with a control byte is refused.
struct Request {
  HttpMethod method = HttpMethod::get;
  std::string path;
  std::vector<Header> headers;
  std::optional<std::string> body;
  std::size_t max_body = kBodyBytes;               // of the response
  std::function<bool(std::string_view)> has_room;  // if set, may refuse each piece of the response's body
};

struct Response {
  int status = 0;
  std::vector<Header> headers;
  std::string body;
  std::optional<Error> broken_body;  // the status and headers count, but the body is cut, late or too large

  [[nodiscard]] std::optional<std::string> header(std::string_view name) const;
};

Header basic_auth(std::string_view username, std::string_view password);

enum class TlsVersions { current, legacy };

// Asked for a later deadline when one has passed. Only the reader has any.
using Extension = std::function<Deadline()>;

// What lets a new connection skip the full handshake. The actor never keeps one.
struct TlsSession;
using Resumption = std::shared_ptr<const TlsSession>;

// Opens every file that TLS needs. Call it before confinement.
void prepare_tls();

class Connection {
 public:
  // Fails with `tls`, `certificate`, `timeout`, `unreachable` or `cancelled`. A resumed connection
  // shows no certificate, so `trust` judges the one that its session was made with.
  static Result<Connection> open(Fd socket, const Origin& origin, TlsVersions versions, const Trust& trust,
                                 Deadline deadline, const Extension& extend = {},
                                 const Resumption& earlier = {});
  Connection(Connection&&) noexcept;
  Connection& operator=(Connection&&) noexcept;
  ~Connection();

  // With no status line: `unreachable` (closed), `timeout`, `protocol`, `limit` or `cancelled`. Only `usage`
  // proves that no byte has left.
  Result<Response> exchange(const Request& request, Deadline deadline, const Extension& extend = {});
  // False after an error or a "Connection: close", and once the BMC has hung up.
  [[nodiscard]] bool reusable() const;
  [[nodiscard]] const std::optional<Fingerprint>& fingerprint() const;  // nothing over http://
  [[nodiscard]] Resumption resumption() const;  // TLS 1.3 gives it with the first answer

 private:
  struct State;
  explicit Connection(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace rh::https
