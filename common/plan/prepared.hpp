// The reader's answer to `prepare`, from fresh reads.
#pragma once

#include "common/plan/plan.hpp"

namespace rh::plan {

struct Prepared {
  struct Update {
    std::string id;
    std::string name;
  };

  Route route;
  std::string etag;   // of route.path, for a PATCH
  std::string model;  // "Dell PowerEdge R750"
  // What the write would change, to follow the word "currently": "On", "no override", "slot CD empty". The
  // gate refuses at confirmation if it differs from what was shown, so it holds nothing that drifts.
  std::string state;
  // Firmware updates under way. Nothing when the tasks could not be read, as over IPMI.
  std::optional<std::vector<Update>> updates;
  std::string fallback_reason;
  std::optional<Fingerprint> pin;  // local mode: the certificate that was remembered on first use
  std::vector<std::string> warnings;

  [[nodiscard]] json::Value to_json() const;
  // Every text comes out printable and short.
  static Prepared from_json(const json::Value& value);
};

}  // namespace rh::plan
