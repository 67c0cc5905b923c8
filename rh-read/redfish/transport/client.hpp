// One account's way into one BMC: Basic or a session, and a long rest for a rejected password.
#pragma once

#include "rh-read/redfish/transport/channel.hpp"
#include "rh-read/redfish/transport/offers.hpp"

namespace rh::redfish {

class Client : boost::noncopyable {
 public:
  // One read. Until the BMC has taken the password during it, its requests go one at a time: a password that
  // was changed since the last read then counts as one bad login, and not as four.
  struct Read {
    const reader::Call& call;
    std::uint64_t accepted_before;
    std::shared_ptr<std::atomic<bool>> abandoned = std::make_shared<std::atomic<bool>>();
    std::function<bool(std::string_view)> has_room;  // for each piece of an answer
  };

  Client(const targets::Target& target, secret::Secret password, ConnectionPool& pool,
         reader::Certificates& certificates)
      : target_(target),
        password_(password),
        channel_(target, pool, certificates),
        offers_(fmt::format("'{}' at {}", target.account.username, origin().authority())) {}

  Read begin(const reader::Call& call);  // fails while the password stands rejected
  Reply get(const std::string& path, const Read& read);
  // Where a session is opened, or "" when this BMC is reached with Basic. The actor follows no redirect, so
  // it is the path that took the last login.
  std::string login_path();
  // Ends the session when it has not been used for that long.
  void log_out(Duration idle_for);

  void rest() { channel_.rest(); }

  [[nodiscard]] const Origin& origin() const { return channel_.origin(); }
  [[nodiscard]] bool answered_since(Duration time) const { return channel_.answered_since(time); }
  [[nodiscard]] ConnectionPool& pool() const { return channel_.pool(); }

 private:
  struct Session {
    std::string token;
    std::string path;
  };
  // Why a target with `session_auth` uses Basic.
  enum class Sessions { usable, missing, full };
  class Turn;

  Reply get_root(const Read& read);
  Reply get_as_user(const std::string& path, const Read& read);
  Reply get_with_password(const std::string& path, const Read& read);
  Reply try_password(const std::string& path, const Read& read);
  Reply offer_password(const std::string& path, const Read& read);
  Reply fetch(const std::string& path, const std::optional<https::Header>& proof, const Read& read);
  [[nodiscard]] Reply reply_to(const https::Request& request, const Result<https::Response>& response) const;
  std::optional<Session> session(const Read& read, const std::string& stale_token);
  void log_in(const std::string& path, const reader::Call& call);
  void close(const Session& session, bool for_write = false);
  [[noreturn]] void reject(const Reply& reply);
  void check_not_rejected() const;
  [[nodiscard]] bool wants_session() const { return target_.session_auth && sessions_ == Sessions::usable; }

  const targets::Target& target_;
  secret::Secret password_;
  Channel channel_;
  Offers offers_;

  std::mutex mutex_;
  std::condition_variable changed_;
  const reader::Call* logging_in_ = nullptr;
  std::uint64_t accepted_ = 0;  // how often the BMC has taken the password
  std::string accepted_path_;
  std::optional<Duration> rejected_at_;
  std::string rejected_with_;            // the BMC's words, which may say that the account is locked
  std::optional<Duration> short_pause_;  // after that rejection, if the BMC may be starting
  bool has_shown_redfish_ = false;
  std::string sessions_path_;
  std::optional<std::string> took_login_;  // the path, after any redirect
  Sessions sessions_ = Sessions::usable;
  std::atomic<bool> basic_refused_ = false;
  std::optional<Session> session_;
  std::string working_token_;
  Duration last_used_{};
};

}  // namespace rh::redfish
