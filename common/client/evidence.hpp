// What the reader's observations prove about a write. Nothing here does I/O.
#pragma once

#include <optional>
#include <string>

#include "common/readings/reads/firmware.hpp"
#include "common/writes/goal.hpp"

namespace rh::client {

using writes::Observation;

// What --wait waits for: the write's own effect, or beyond that the end of the boot that it starts.
BOOST_DEFINE_ENUM_CLASS(Until, effect, booted)

// Takes observations in turn, until they prove that the write took effect.
class Evidence {
 public:
  // `baseline` was observed just before the write, and is nothing if that failed.
  Evidence(plan::Operation operation, const std::optional<Observation>& baseline,
           Until until = Until::effect);

  // The proof in words, once there is one.
  std::optional<std::string> take(const Result<Observation>& observation);

 private:
  std::optional<std::string> host_restarted(const Observation& seen);
  std::optional<std::string> host_booted(const Observation& seen);
  [[nodiscard]] std::optional<std::string> bmc_restarted(const Observation& seen) const;

  plan::Operation operation_;
  Until until_;
  bool has_baseline_;
  Observation baseline_;
  Observation progress_;  // the last observation that had a boot progress
  int failed_looks_ = 0, blank_looks_ = 0;
  bool went_down_ = false;
  bool booted_again_ = false;
  bool stage_is_new_ = false;
};

// "BIOS went from 1.2 to 1.3", for each component that differs between two `firmware` reads.
std::vector<std::string> version_changes(const readings::Firmware& before, const readings::Firmware& after);

}  // namespace rh::client
