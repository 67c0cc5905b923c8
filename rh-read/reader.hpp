// Answers the calls of docs/protocol.md.
#pragma once

#include <deque>

#include "common/calls/reader_calls.hpp"
#include "common/server/server.hpp"
#include "rh-read/reads.hpp"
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

  void read(wire::Call& caller, const Request& request);
  plan::Prepared prepare(wire::Call& caller);
  plan::ReadBack read_back(wire::Call& caller);
  writes::Observation observe(wire::Call& caller, const Request& request);
  calls::CaptureSummary capture(wire::Call& caller, const Request& request);
  ReadOfOne read_for(const Request& request);
  readings::Certificate certificate_of(const targets::Target& target, const Call& call);
  TargetReader& reader_of(const targets::Target& target);
  void for_those_in_use(void (TargetReader::*chore)(), std::size_t width);

  const targets::Fleet& fleet_;
  Mode mode_;
  calls::FilesInForce files_;
  secret::Vault vault_;
  Certificates certificates_;
  redfish::Bmcs bmcs_;
  std::deque<TargetReader> target_readers_;  // in the fleet's order
  Concurrency concurrency_;
  std::mutex capturing_;  // a whole tree is held in memory
};

}  // namespace rh::reader
