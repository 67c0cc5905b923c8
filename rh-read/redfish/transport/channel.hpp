// HTTP to one BMC: connections, redirects and repeats. It knows nothing of logins.
#pragma once

#include <atomic>

#include "rh-read/certificates.hpp"
#include "rh-read/redfish/transport/connection_pool.hpp"

namespace rh::redfish {

class Channel : boost::noncopyable {
 public:
  Channel(const targets::Target& target, ConnectionPool& pool, reader::Certificates& certificates)
      : target_(target), origin_(target.redfish.value()), pool_(pool), certificates_(certificates) {}

  ~Channel() { keep_session(nullptr); }

  // Hears what came of each copy of a request that has left. By failing it keeps back any further copy. A
  // request that has one offers a password.
  using OnResult = std::function<void(const Result<https::Response>&)>;

  // Follows redirects within the BMC, and those of a login only to its sessions. Fails when there is no
  // answer.
  https::Response send(https::Request request, const reader::Call& call, const OnResult& on_result = {});
  // The same, and `request` becomes the one that was answered.
  https::Response follow(https::Request& request, const reader::Call& call, const OnResult& on_result);
  void rest();  // after a read: lets go of what the reader has too many of
  [[nodiscard]] bool answered_since(Duration time) const { return last_answer_.load() >= time; }
  // Of whatever certificate the BMC shows. Nothing is sent to it.
  Fingerprint shown_certificate(const reader::Call& call);

  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] ConnectionPool& pool() const { return pool_; }

 private:
  using Lease = ConnectionPool::Lease;

  void open(Lease& lease, const https::Trust& trust, const reader::Call& call,
            const https::Resumption& earlier);
  Status connect(Lease& lease, const reader::Call& call);
  Result<https::Response> ask(Lease& lease, const https::Request& request, const reader::Call& call);
  Result<https::Response> exchange(const https::Request& request, const reader::Call& call,
                                   const OnResult& on_result);
  void keep_session(https::Resumption session);

  const targets::Target& target_;
  Origin origin_;
  ConnectionPool& pool_;
  reader::Certificates& certificates_;
  std::atomic<Duration> last_answer_{};  // on the uptime() clock
  std::mutex mutex_;
  https::Resumption session_;
  static inline std::atomic<std::size_t> sessions_everywhere_ = 0;
};

}  // namespace rh::redfish
