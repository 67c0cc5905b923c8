// The UDP ports of all BMCs, on one thread, with the delay and the losses of the way there and back.
#pragma once

#include <netinet/in.h>

#include <random>

#include "common/base/file.hpp"
#include "mockups/ipmi/responder.hpp"

namespace rh::mock::ipmi {

class Network {
 public:
  Network();
  // On 127.0.0.1. Returns the port, which is any free one for 0.
  std::uint16_t listen(Bmc& bmc, std::uint16_t wanted_port);
  [[noreturn]] void run();

 private:
  using Clock = std::chrono::steady_clock;
  struct Port {
    Fd socket;
    Bmc& bmc;
    Responder responder;
    std::size_t in_flight = 0;
    std::size_t last_trip = 0;
    std::size_t seed = 0;
    std::minstd_rand dice;
  };
  struct Datagram {
    Port* port;
    sockaddr_in peer;
    std::string bytes;
    bool inbound = true;
    std::size_t trip = 0;
  };

  void receive(Port& port);
  void carry(const Datagram& datagram, Duration delay, const Options& options);
  void deliver(const Datagram& datagram);

  Fd epoll_;
  std::deque<Port> ports_;
  std::multimap<Clock::time_point, Datagram> under_way_;
};

}  // namespace rh::mock::ipmi
