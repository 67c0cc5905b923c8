// Answers the calls of docs/protocol.md.
#pragma once

#include <deque>

#include "common/wire/server.hpp"
#include "rh-read/reads.hpp"
#include "rh-read/target_reader.hpp"
#include "rh-read/workers.hpp"

namespace rh::reader {

class Reader {
 public:
  // Takes in every password and opens every file, so it comes before confinement.
  Reader(const targets::Fleet& fleet, Mode mode, const std::string& pins_path, json::Value files);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();  // closes every session

  json::Value answer(wire::Call& call);
  void tidy();

 private:
  using ReadOfOne = std::function<json::Value(TargetReader&, const Call&)>;  // gives the entry

  json::Value read(wire::Call& caller);
  json::Value prepare(wire::Call& caller);
  json::Value observe(wire::Call& caller);
  json::Value capture(wire::Call& caller);
  ReadOfOne read_for(const json::Value& request);
  json::Value certificate_of(const targets::Target& target, const Call& call);
  TargetReader& reader_of(const targets::Target& target);
  void for_those_in_use(void (TargetReader::*chore)(), std::size_t width);

  const targets::Fleet& fleet_;
  Mode mode_;
  json::Value files_;  // those in force
  secret::Vault vault_;
  Certificates certificates_;
  redfish::Bmcs bmcs_;
  std::deque<TargetReader> target_readers_;  // in the fleet's order
  Allowance allowance_;
  std::mutex capturing_;  // a whole tree is held in memory
};

}  // namespace rh::reader
