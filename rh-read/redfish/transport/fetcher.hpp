// The requests of one read, each made once, a few side by side.
#pragma once

#include <deque>
#include <thread>
#include <unordered_map>

#include "rh-read/redfish/transport/client.hpp"

namespace rh::redfish {

class Fetcher : boost::noncopyable {
 public:
  Fetcher(Client& client, const reader::Call& call) : client_(client), read_(client.begin(call)) {}
  ~Fetcher();

  // The reply, which lasts as long as this object. Null while it is on its way; the first call sends for it.
  const Reply* ask(const std::string& path);
  // Sends for all of these as soon as the first two, the root and the one that tries the password, have come.
  void expect(const std::vector<std::string>& paths);

  [[nodiscard]] bool has_asked(const std::string& path);
  // Frees a reply that nothing points into any more. `still_held` is what the read has kept of it.
  void forget(const Reply* reply, std::size_t still_held);

  [[nodiscard]] std::size_t arrivals();
  // Until more than `seen` replies have come and a connection would otherwise stand idle.
  void wait(std::size_t seen);
  // Fails, as wait() does, when the password or the certificate was refused, or the caller has gone.
  void check();

 private:
  using Slot = std::pair<const std::string, std::optional<Reply>>;
  const Reply* enqueue(const std::string& path);
  void work();
  Reply fetch(const std::string& path);
  void store(Slot& slot, Reply reply, std::size_t values);

  Client& client_;
  Client::Read read_;
  std::mutex mutex_;
  std::condition_variable wanted_;
  std::condition_variable arrived_;
  std::unordered_map<std::string, std::optional<Reply>> replies_;
  std::deque<std::pair<std::string, Slot*>> queue_;
  std::vector<std::string> expected_;
  std::atomic<std::size_t> claimed_ = 0;
  std::size_t asked_ = 0;
  std::size_t busy_ = 0;
  std::size_t arrivals_ = 0;
  std::size_t bytes_ = 0;
  std::size_t values_ = 0;
  std::optional<Error> fatal_;
  std::optional<Reply> over_limit_;
  std::vector<std::jthread> threads_;
};

}  // namespace rh::redfish
