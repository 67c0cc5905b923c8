// How a write ended, as the worker and then the reader saw it.
#pragma once

#include <optional>
#include <string>

#include "common/json/fields.hpp"

namespace rh::plan {

// `not_sent` is certain: no byte of the write left. `unknown` means that it may have taken effect.
enum class Delivery { unknown, not_sent, accepted, rejected };
constexpr auto names_of(Delivery /*tag*/) {
  return name_list("unknown", "not-sent", "accepted", "rejected");
}

struct Receipt {
  Delivery delivery = Delivery::unknown;
  std::string message;            // "accepted (HTTP 204)"
  std::optional<int> status;      // HTTP's, or IPMI's completion code
  std::string task_uri;           // a path on the same BMC
  SparseOptional<Error> problem;  // where `message` ends in advice: its cause and that advice apart

  static Receipt of(Delivery delivery, const Error& problem) {
    return {.delivery = delivery, .message = problem.message(), .problem = problem};
  }
  // A rejection with a status of success has rejected only a part.
  [[nodiscard]] bool may_stand() const {
    return delivery != Delivery::not_sent &&
           (delivery != Delivery::rejected || status.value_or(0) / 100 == 2);
  }
  void add(const std::string& remark) {
    message += "; " + remark;
    if (problem) problem->cause += "; " + remark;
  }
  // A worker has parsed what a BMC sent, so its texts come out printable and short.
  void vet() {
    message = text::printable(text::mask_url_secrets(message), 600);
    task_uri = text::printable(task_uri, 512);
    if (problem) problem->cause = text::printable(text::mask_url_secrets(problem->cause), 600);
  }
};
RH_FIELDS(Receipt, delivery, message, status, task_uri, problem)

// How a step read back, once the BMC had accepted it.
struct ReadBack {
  enum class Verdict { unknown, otherwise, as_asked };
  Verdict verdict = Verdict::unknown;
  std::string state;  // what was last read, or why nothing was

  void vet() { state = text::printable(text::mask_url_secrets(state), 400); }
};
constexpr auto names_of(ReadBack::Verdict /*tag*/) {
  return name_list("unknown", "otherwise", "as-asked");
}
RH_FIELDS(ReadBack, verdict, state)

}  // namespace rh::plan
