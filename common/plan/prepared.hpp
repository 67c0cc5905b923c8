// The reader's answer to `prepare`, from fresh reads.
#pragma once

#include "common/plan/plan.hpp"

namespace rh::plan {

// What a BMC shows of firmware updates under way.
struct Updates {
  struct Update {
    std::string id;
    std::string name;
  };
  // From best to worst. `hidden`: this BMC shows this account no tasks, so waiting would not help.
  // `unread`: it has tasks, and they could not all be read.
  enum class Sight { whole, hidden, unread };

  std::vector<Update> running;
  Sight sight = Sight::unread;
  std::string cause;  // unless the sight is whole

  void miss(Sight how, const std::string& why);  // keeps the worst
};

struct Prepared {
  Route route;
  std::string etag;   // of route.path, for a PATCH
  std::string model;  // "Dell PowerEdge R750"
  // What the write would change, to follow the word "currently": "On", "no override", "slot CD empty". The
  // gate refuses at confirmation if it differs from what was shown, so it holds nothing that drifts.
  std::string state;
  Updates updates;  // only for an action that endangers them
  std::string fallback_reason;
  std::optional<Fingerprint> pin;  // local mode: the certificate that was remembered on first use
  std::vector<std::string> warnings;

  [[nodiscard]] json::Value to_json() const;
  // Every text comes out printable and short.
  static Prepared from_json(const json::Value& value);
};

}  // namespace rh::plan
