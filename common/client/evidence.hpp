// What the reader's observations prove about a write. Nothing here does I/O.
#pragma once

#include <optional>
#include <string>

#include "common/plan/operation.hpp"

namespace rh::client {

// An answer to `observe` in words: "power is On", "the slot is empty".
std::string describe_state(plan::Action action, const json::Value& seen);

// Whether this one observation shows what the operation asks for. Never so for a restart, which ends where
// it began.
bool is_goal(const plan::Operation& operation, const json::Value& seen);

// Whether it shows an override or a slot that is other than asked. What it leaves unknown does not count.
bool contradicts(const plan::Operation& operation, const json::Value& seen);

// Takes observations in turn, until they prove that the write took effect.
class Evidence {
 public:
  // `baseline` was observed just before the write, and is null if that failed.
  Evidence(plan::Operation operation, json::Value baseline);

  // The proof in words, once there is one.
  std::optional<std::string> take(const Result<json::Value>& observation);

 private:
  std::optional<std::string> host_restarted(const json::Value& seen);
  [[nodiscard]] std::optional<std::string> bmc_restarted(const json::Value& seen) const;

  plan::Operation operation_;
  json::Value baseline_;
  json::Value progress_;  // the last observation that had a boot progress
  int failed_looks_ = 0;
  bool went_down_ = false;
  bool booted_again_ = false;
};

// "BIOS went from 1.2 to 1.3", for each component that differs between two `firmware` reads.
std::vector<std::string> version_changes(const json::Value& before, const json::Value& after);

}  // namespace rh::client
