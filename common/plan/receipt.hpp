// How a write ended, as the worker saw it.
#pragma once

#include <optional>
#include <string>

#include "common/json/json.hpp"

namespace rh::plan {

// `not_sent` is certain: no byte of the write left. `unknown` means that it may have taken effect.
enum class Delivery { unknown, not_sent, accepted, rejected };
constexpr auto names_of(Delivery /*tag*/) {
  return name_list("unknown", "not-sent", "accepted", "rejected");
}

struct Receipt {
  Delivery delivery = Delivery::unknown;
  std::string message;        // "accepted (HTTP 204)"
  std::optional<int> status;  // HTTP's, or IPMI's completion code
  std::string task_uri;       // a path on the same BMC

  [[nodiscard]] json::Value to_json() const {
    return json::Object{
        {"delivery", delivery}, {"message", message}, {"status", status}, {"task_uri", task_uri}};
  }

  // A worker has parsed what a BMC sent, so its texts come out printable and short.
  static Receipt from_json(const json::Value& value) {
    const auto status = value["status"].integer();
    return {value["delivery"].as<Delivery>().value_or(Delivery::unknown),
            text::printable(text::mask_url_secrets(value["message"].text_or()), 600),
            status ? std::optional(static_cast<int>(*status)) : std::nullopt,
            text::printable(value["task_uri"].text_or(), 512)};
  }
};

}  // namespace rh::plan
