// The calls of rh-gate. Every text that comes back is printable.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/plan/operation.hpp"
#include "common/plan/receipt.hpp"
#include "common/wire/sockets.hpp"

namespace rh::client {

// The gate bounds its own work. This only ends the wait for one that hangs.
inline constexpr Duration kGateWait = std::chrono::minutes(15);

BOOST_DEFINE_ENUM_CLASS(Actor, cli, mcp)

BOOST_DEFINE_ENUM_CLASS(PlanStatus, planned, confirmation_required, approval_required, denied, done)

// A plan as the gate shows it.
struct View {
  PlanStatus status = PlanStatus::planned;
  std::string id;
  std::string target;
  std::string via;  // redfish, ipmi or "ipmi (fallback)"
  std::string fallback_reason;
  std::vector<std::string> lines;
  std::string summary;
  std::string path;
  std::string confirm_token;  // only from Gate::plan
  std::string expires;
  std::string requester;
  Duration age{};
  std::string reason;
  std::vector<std::string> approvers;
  std::vector<std::string> warnings;
  Duration wait_timeout{};
  plan::Receipt result;  // when done
  json::Value fields;    // all that the gate sent, without the token

  [[nodiscard]] Protocol protocol() const {
    return via.starts_with("ipmi") ? Protocol::ipmi : Protocol::redfish;
  }
  [[nodiscard]] std::string text() const { return text::join(lines, "\n"); }
  static Result<View> from_json(const json::Value& value);
};

struct Pending {
  std::vector<View> plans;
  std::string doubt;  // why the gate cannot tell whether the caller may approve; empty when it can
};

class Gate {
 public:
  Gate(const wire::DaemonClient& door, Actor actor, ClassSet allow)
      : door_(door), actor_(actor), allow_(std::move(allow)) {}

  [[nodiscard]] Result<View> plan(const plan::Operation& operation, const std::string& reason, bool dry_run,
                                  Deadline deadline) const;
  // Spends nothing.
  [[nodiscard]] Result<View> show(const plan::Operation& operation, const std::string& token,
                                  Deadline deadline) const;
  // The one call that can write; `shown` is the plan that the token stands for. An error proves that this
  // call sent nothing. When the gate's answer is lost, the view is `done` and its delivery `unknown`.
  [[nodiscard]] Result<View> confirm(const plan::Operation& operation, const std::string& token,
                                     const View& shown, Deadline deadline) const;
  [[nodiscard]] Status abandon(const std::string& token, const std::string& why, Deadline deadline) const;

  [[nodiscard]] Result<Pending> pending(Deadline deadline) const;
  [[nodiscard]] Result<View> review(const std::string& id, Deadline deadline) const;
  [[nodiscard]] Result<View> approve(const std::string& id, const std::string& typed_name,
                                     Deadline deadline) const;
  [[nodiscard]] Result<View> deny(const std::string& id, const std::string& reason, Deadline deadline) const;

 private:
  [[nodiscard]] json::Value request(std::string_view call) const;
  [[nodiscard]] json::Value request(std::string_view call, const plan::Operation& operation) const;
  [[nodiscard]] Result<View> ask(const json::Value& request, Deadline deadline) const;

  const wire::DaemonClient& door_;
  Actor actor_;
  ClassSet allow_;
};

}  // namespace rh::client
