// The one call that the gate makes to the reader: how would this BMC take this operation, by fresh reads?
#pragma once

#include "common/plan/plan.hpp"

namespace rh::plan {

struct PrepareRequest {
  std::string call = "prepare";
  Operation operation;  // with its target's exact name, and an image's credentials masked
};
RH_FIELDS(PrepareRequest, call, operation)

struct Update {
  std::string id;
  std::string name;
};
RH_FIELDS(Update, id, name)

// What a BMC shows of firmware updates under way.
struct Updates {
  // From best to worst. `hidden`: this BMC shows this account no tasks, so waiting would not help.
  // `unread`: it has tasks, and they could not all be read.
  enum class Sight { whole, hidden, unread };

  std::vector<Update> running;
  Sight sight = Sight::unread;
  std::string cause;  // unless the sight is whole

  void miss(Sight how, const std::string& why);  // keeps the worst
};

struct Prepared {
  RequestChoices choices;
  std::string etag;   // of choices.path, for a PATCH
  std::string model;  // "Dell PowerEdge R750"
  // What the write would change, to follow the word "currently": "On", "no override", "slot CD empty". The
  // gate refuses at confirmation if it differs from what was shown, so it holds nothing that drifts.
  std::string state;
  json::Value updates;  // this and the next two are set and read by the functions below
  Text tasks_hidden, tasks_unread;
  std::string fallback_reason;
  std::optional<Fingerprint> pin;  // local mode: the certificate that was remembered on first use
  std::vector<std::string> warnings;

  void set_firmware_updates(const Updates& seen);  // only for an action that endangers them
  [[nodiscard]] Updates firmware_updates() const;  // anything but a list of updates counts as unread
  void vet();                                      // every text comes out printable and short
};
RH_FIELDS(Prepared, choices, etag, model, state, updates, tasks_hidden, tasks_unread, fallback_reason, pin,
          warnings)

}  // namespace rh::plan

template <>
inline constexpr std::string_view rh::json::key<& rh::plan::Prepared::choices> = key<&plan::Plan::choices>;
