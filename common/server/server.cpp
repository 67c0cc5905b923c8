#include "common/server/server.hpp"
#include "common/base/crypto.hpp"
#include "common/yaml/yaml.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <list>
#include <thread>

namespace rh::wire {
namespace {

constexpr std::chrono::milliseconds kPauseWhenOutOfDescriptors{50};

void reply(const Fd& connection, Result<json::Value> answer, Duration wait) {
  Reply frame = answer ? Reply{.answer = std::move(*answer)} : Reply{.error = answer.error()};
  std::ignore = send_frame(connection, json::encode(std::move(frame)).dump(), Deadline(wait));
}

class Server {
 public:
  Server(Bounds bounds, const Handler& handler) : bounds_(bounds), handler_(handler) {}

  // Shutting down the reading side aborts each call's deadline, and still lets its answer out.
  ~Server() {
    std::unique_lock lock(mutex_);
    for (const Running& call : calls_) shutdown(call.connection.get(), SHUT_RD);
    lock.unlock();
    calls_.clear();
  }

  void admit(Fd connection) {
    Result<Peer> peer = peer_of(connection);
    if (!peer) return reply(connection, peer.error(), {});
    const std::scoped_lock lock(mutex_);
    calls_.remove_if([](const Running& call) { return !call.connection; });
    const auto own = std::count_if(calls_.begin(), calls_.end(),
                                   [&](const Running& call) { return call.uid == peer->uid; });
    if (static_cast<std::size_t>(own) >= bounds_.calls_per_uid || calls_.size() >= bounds_.calls) {
      return reply(connection,
                   error(ErrorKind::limit, "too many calls at once (the limit is {} for one user)",
                         bounds_.calls_per_uid)
                       .advise("wait for some to end"),
                   {});
    }
    Running& call = calls_.emplace_back(Running{std::move(connection), peer->uid, {}});
    try {
      call.thread = std::jthread([this, &call, who = std::move(*peer)] { run(call, who); });
    } catch (const std::system_error&) {
      reply(call.connection, error(ErrorKind::limit, "the daemon has run out of threads").advise("try again"),
            {});
      calls_.pop_back();
    }
  }

 private:
  struct Running {
    Fd connection;  // empty once the call is over
    uid_t uid;
    std::jthread thread;
  };

  void run(Running& running, const Peer& peer) {
    const Fd& connection = running.connection;
    reply(connection, attempt([&] {
            Call call(connection, peer,
                      receive_json(connection, bounds_.request_bytes, Deadline(kRequestWait)).or_throw());
            return handler_(call);
          }),
          kSendWait);
    const std::scoped_lock lock(mutex_);
    running.connection.reset();
  }

  Bounds bounds_;
  const Handler& handler_;
  std::mutex mutex_;
  std::list<Running> calls_;
};

}  // namespace

void Call::send_event(json::Value event) {
  const std::string frame = json::encode(Reply{.event = std::move(event)}).dump();
  const std::scoped_lock lock(sending_);
  if (!send_frame(connection_, frame, deadline(kSendWait))) shutdown(connection_.get(), SHUT_RDWR);
}

void serve(const Listener& listener, const Fd& stop, Bounds bounds, const Handler& handler) {
  Server server(bounds, handler);
  for (;;) {
    std::array fds{pollfd{listener.fd(), POLLIN, 0}, pollfd{stop.get(), POLLIN, 0}};
    if (poll(fds.data(), fds.size(), -1) < 0) continue;
    if (fds[1].revents != 0) return;
    std::optional<Fd> connection = listener.accept();
    if (!connection) return;
    *connection ? server.admit(std::move(*connection))
                : std::this_thread::sleep_for(kPauseWhenOutOfDescriptors);
  }
}

calls::FileInForce describe_file(const std::string& path, const Text& text) {
  return {resolve_path(path), text ? Text(sha256_hex(*text)) : std::nullopt};
}

calls::FilesInForce files_in_force(const service::Service& service) {
  if (service.mode == Mode::local) return {};
  const std::string pins = service.known_bmcs_path();
  return {describe_file(service.targets_path, service.targets_text),
          describe_file(
              pins, file_exists(pins) ? Text(read_file(pins, yaml::kFileBytes).or_throw()) : std::nullopt)};
}

}  // namespace rh::wire
