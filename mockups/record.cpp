#include "mockups/record.hpp"

#include <poll.h>

#include <algorithm>

namespace rh::mock {

std::size_t Record::add(Entry entry) {
  const std::lock_guard lock(mutex_);
  entries_.push_back(std::move(entry));
  return forgotten_ + entries_.size() - 1;
}

void Record::finish(std::size_t number, int status, bool applied) {
  const std::lock_guard lock(mutex_);
  if (number < forgotten_) return;
  Entry& entry = entries_.at(number - forgotten_);
  entry.status = status;
  entry.applied = applied;
}

// Asks the kernel, so that a connection which the client has closed never counts, however late its thread
// notices.
std::size_t Record::live_connections() const {
  std::vector<pollfd> polled;
  polled.reserve(sockets_.size());
  for (const int socket : sockets_) polled.push_back({.fd = socket, .events = POLLRDHUP});
  return polled.size() - static_cast<std::size_t>(std::max(0, ::poll(polled.data(), polled.size(), 0)));
}

std::size_t Record::opened(int socket) {
  const std::lock_guard lock(mutex_);
  peak_connections_ = std::max(peak_connections_, live_connections() + 1);
  sockets_.insert(socket);
  ++connections_;
  return ++last_connection_;
}

void Record::closing(int socket) {
  const std::lock_guard lock(mutex_);
  sockets_.erase(socket);
}

void Record::shook_hands(bool resumed) {
  const std::lock_guard lock(mutex_);
  ++(resumed ? resumed_handshakes_ : full_handshakes_);
}

void Record::forget() {
  const std::lock_guard lock(mutex_);
  forgotten_ += entries_.size();
  entries_.clear();
  connections_ = full_handshakes_ = resumed_handshakes_ = 0;
  peak_connections_ = live_connections();
}

json::Value Record::requests() const {
  const std::lock_guard lock(mutex_);
  json::Array list;
  for (const Entry& entry : entries_) {
    const Request& request = entry.request;
    list.emplace_back(json::Object{{"protocol", entry.protocol},
                                   {"method", request.method},
                                   {"path", request.path},
                                   {"query", request.query},
                                   {"user", entry.user},
                                   {"headers", json::Object(request.headers.begin(), request.headers.end())},
                                   {"text", request.body},
                                   {"connection", request.connection},
                                   {"status", entry.status},
                                   {"write", entry.write},
                                   {"applied", entry.applied}});
  }
  return list;
}

json::Value Record::counts() const {
  const std::lock_guard lock(mutex_);
  return json::Object{{"requests", entries_.size()},
                      {"connections", connections_},
                      {"open_connections", live_connections()},
                      {"peak_connections", peak_connections_},
                      {"full_handshakes", full_handshakes_},
                      {"resumed_handshakes", resumed_handshakes_}};
}

}  // namespace rh::mock
