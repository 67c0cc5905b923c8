// One BMC's IPMI side: from a datagram to its answers, with no I/O.
#pragma once

#include "mockups/ipmi/commands.hpp"

namespace rh::mock::ipmi {

class Responder {
 public:
  explicit Responder(Bmc& bmc) : controller_{bmc} {}

  struct Arrival {
    std::string datagram;
    std::size_t trip;  // one more than that of the last answer which left before it came
    bool overloaded;   // it is one too many in flight
  };
  struct Answers {
    std::vector<std::string> datagrams;
    Duration delay{0};
  };
  Answers answer(const Arrival& arrival, const Settings& settings);

 private:
  Rule rule_for(const std::string& command, const std::string& data, const Settings& settings);
  std::size_t record(const Arrival& arrival, Record::Entry entry);
  Answers answer_handshake(const Arrival& arrival, const Settings& settings);
  Answers answer_sessionless(const Arrival& arrival, const Settings& settings);
  Answers answer_in_session(const Arrival& arrival, const Settings& settings);

  Controller controller_;
  std::shared_ptr<const Options> options_;  // whose rules `matches_` counts
  std::vector<std::size_t> matches_;
};

}  // namespace rh::mock::ipmi
