// Answers the calls of docs/protocol.md.
#pragma once

#include <deque>

#include "common/calls/reader_calls.hpp"
#include "common/server/server.hpp"
#include "rh-read/capacity.hpp"
#include "rh-read/gate_calls.hpp"
#include "rh-read/reads.hpp"
#include "rh-read/sharing.hpp"
#include "rh-read/target_reader.hpp"
#include "rh-read/workers.hpp"

namespace rh::reader {

class Reader : boost::noncopyable {
 public:
  // Takes in every password and opens every file, so it comes before confinement.
  Reader(const service::Service& service, const std::string& pins_path);
  ~Reader();  // closes every session

  json::Value answer(wire::Call& call);
  void tidy();

 private:
  using Request = calls::ReaderRequest;
  using ReadOfOne = std::function<calls::Entry(TargetReader&, const Call&)>;
  struct Wanted {
    std::string key;  // the same for reads that can be shared
    ReadOfOne read;
    std::function<json::Value(json::Value)> narrow = std::identity();
  };

  void read(wire::Call& caller, const Request& request);
  SharedFinding read_in_turn(const Wanted& wanted, const std::shared_ptr<Capacity::Job>& job,
                             TargetReader& reader, const Call& caller);
  json::Value observe(wire::Call& caller, const Request& request);
  calls::CaptureSummary capture(wire::Call& caller, const Request& request);
  Wanted read_for(const Request& request);
  readings::Certificate certificate_of(const targets::Target& target, const Call& call);
  TargetReader& reader_of(const targets::Target& target);
  TargetReader& reader_named(const std::string& name);
  void for_those_in_use(void (TargetReader::*chore)(), std::size_t width);

  const targets::Fleet& fleet_;
  Mode mode_;
  calls::FilesInForce files_;
  secret::Vault vault_;
  Certificates certificates_;
  Descriptors descriptors_;
  redfish::Bmcs bmcs_;
  GateCalls gate_calls_;
  std::deque<TargetReader> target_readers_;  // in the fleet's order
  Concurrency concurrency_;
  Capacity capacity_;
  Sharing sharing_;
  Deliveries deliveries_;
  std::mutex capturing_;  // a whole tree is held in memory
};

}  // namespace rh::reader
