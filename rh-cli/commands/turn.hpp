// --wait-turn: asking again while a budget is full.
#pragma once

#include "common/client/gate.hpp"
#include "common/writes/pace.hpp"
#include "rh-cli/call.hpp"

namespace rh::cli {

class Turn {
 public:
  Turn(const Call& call, const client::Gate& gate, std::string target);

  // Pauses if the refusal is one to wait out. Returns the error to end with, or nothing to ask again.
  std::optional<Error> wait_out(const Error& refusal);

 private:
  [[nodiscard]] Result<Duration> longest_wait() const;

  const client::Gate& gate_;
  std::string target_;
  bool wanted_;
  std::optional<Duration> longest_;
  std::optional<Deadline> deadline_;  // from the first refusal
  writes::Pace pace_;
  std::string announced_;
};

}  // namespace rh::cli
