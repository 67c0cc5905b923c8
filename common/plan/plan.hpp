// A plan is a closed value: an operation, and the few choices that its BMC leaves open. It never holds a
// free method, path or body.
#pragma once

#include "common/plan/operation.hpp"
#include "common/targets/targets.hpp"

namespace rh::plan {

struct Plan {
  Operation operation;
  RequestChoices choices;
  std::string etag;  // sent as If-Match on a PATCH, unless empty
};
RH_FIELDS(Plan, operation, choices, etag)

// A plan that is within the grammar, and within what its target's own configuration allows. Only check()
// makes one, and only one can be shown, signed or sent.
class CheckedPlan {
 public:
  const Plan& operator*() const { return plan_; }
  const Plan* operator->() const { return &plan_; }

  // The one way from a plan to a request, for showing and for sending.
  enum class Credentials { included, masked };  // those in an image's URL
  [[nodiscard]] Request request(Credentials credentials) const;

 private:
  friend Result<CheckedPlan> check(Plan plan, const targets::Target& target, Mode mode);
  explicit CheckedPlan(Plan plan) : plan_(std::move(plan)) {}

  Plan plan_;
};

// The gate and the actor each run it.
Result<CheckedPlan> check(Plan plan, const targets::Target& target, Mode mode);
// The part of check() that needs no choices, so that the gate can refuse before it asks the reader.
Status check_target(std::optional<WriteClass> write_class, const targets::Target& target, Mode mode);
bool is_patch(const Plan& plan);
// Whether a worker may close the session at this path.
bool is_session_path(std::string_view path);

}  // namespace rh::plan

template <>
inline constexpr std::string_view rh::json::key<& rh::plan::Plan::choices> = "route";
