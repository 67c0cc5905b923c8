// The two calls that the gate makes to the reader: how would this BMC take this step of an operation, by
// fresh reads? And does a step that was sent read back as asked?
#pragma once

#include "common/plan/plan.hpp"
#include "common/plan/receipt.hpp"

namespace rh::plan {

struct StepRequest {
  std::string call = "prepare";  // or read_back
  Operation operation;           // the whole, with its target's exact name and an image's credentials masked
  std::size_t index = 0;
  std::optional<RequestChoices> sent;  // for read_back
  bool with_armed = false;             // for prepare: also read what the host would boot from

  [[nodiscard]] Operation step() const { return operation.steps().at(index); }
  [[nodiscard]] bool is_last() const { return index + 1 == operation.steps().size(); }
  void vet() const { json::expect(index < operation.steps().size(), "index", "that of a step"); }
};
RH_FIELDS(StepRequest, call, operation, index, sent, with_armed)

struct WayRequest {
  std::string call = "make_way";
  std::string target;
};
RH_FIELDS(WayRequest, call, target)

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
  bool shows_restarts = false;       // for a power action: the BMC has a reset time or a boot stage
  Text armed_override, armed_media;  // in words, if asked for; nothing where they could not be read

  void set_firmware_updates(const Updates& seen);  // only for an action that endangers them
  [[nodiscard]] Updates firmware_updates() const;  // anything but a list of updates counts as unread
  void vet();                                      // every text comes out printable and short
};
RH_FIELDS(Prepared, choices, etag, model, state, updates, tasks_hidden, tasks_unread, fallback_reason, pin,
          warnings, shows_restarts, armed_override, armed_media)

}  // namespace rh::plan

template <>
inline constexpr std::string_view rh::json::key<& rh::plan::Prepared::choices> = key<&plan::Plan::choices>;
