// All that one BMC was asked, over any protocol. Safe to use from any thread.
#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "mockups/message.hpp"

namespace rh::mock {

class Record {
 public:
  struct Entry {
    std::string protocol = "redfish";
    Request request;
    std::string user;
    bool write = false;
    bool applied = false;
    int status = 0;
  };

  // Returns the entry's number, for `finish`.
  std::size_t add(Entry entry);
  void finish(std::size_t number, int status, bool applied);

  // Returns the connection's id. Call `closing` before the socket is closed.
  std::size_t opened(int socket);
  void closing(int socket);
  void shook_hands(bool resumed);

  void forget();
  [[nodiscard]] json::Value requests() const;
  [[nodiscard]] json::Value counts() const;

 private:
  [[nodiscard]] std::size_t live_connections() const;

  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  std::size_t forgotten_ = 0;
  std::set<int> sockets_;
  std::size_t last_connection_ = 0;
  std::size_t connections_ = 0;
  std::size_t peak_connections_ = 0;
  std::size_t full_handshakes_ = 0;
  std::size_t resumed_handshakes_ = 0;
};

}  // namespace rh::mock
