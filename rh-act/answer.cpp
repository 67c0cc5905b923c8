#include "rh-act/answer.hpp"
#include "common/https/redfish.hpp"
#include "common/json_repair/repair.hpp"

#include <algorithm>

namespace rh::act {
namespace {

using plan::Delivery;

// The starts of message ids that say "not done", whatever the status is.
constexpr auto kRefusals = name_list("PropertyNot", "PropertyUnknown", "PropertyValueNot",
                                     "PropertyValueType", "PropertyValueFormat", "ActionNotSupported",
                                     "ActionParameter", "InsufficientPrivilege", "InvalidOperation");

struct Message {
  std::string key;  // the last part of its id
  std::string text;
  bool critical;
};

json::Value body_of(const https::Response& response) {
  Result<json::Value> body = json::parse_lenient(response.body);
  return body ? std::move(*body) : json::Value();
}

// Messages stand at the top, under `error`, beside a property or under a vendor's key.
void collect_details(const json::Value& object, std::vector<Message>& messages) {
  for (const auto& [name, value] : object.members()) {
    if (!name.ends_with("ExtendedInfo")) {
      collect_details(value, messages);
      continue;
    }
    for (const json::Value& info : value.is_array() ? value.items() : json::Array{value}) {
      const std::string id = info["MessageId"].text_or(info["MessageID"].text_or());
      const std::string key = id.substr(id.rfind('.') + 1);
      messages.push_back(
          {key, info["Message"].text_or(key),
           info["Severity"].text() == "Critical" || info["MessageSeverity"].text() == "Critical"});
    }
  }
}

std::vector<Message> messages_of(const json::Value& body) {
  std::vector<Message> messages;
  collect_details(body, messages);
  if (messages.empty() && body.has("error")) {
    const std::string code = body["error"]["code"].text_or();
    const std::string key = code.substr(code.rfind('.') + 1);
    messages.push_back({key, body["error"]["message"].text_or(body["error"].text_or(key)),
                        key != "Success" && key != "NoOperation"});
  }
  std::stable_partition(messages.begin(), messages.end(),
                        [](const Message& one) { return one.key != "GeneralError"; });
  return messages;
}

bool is_refusal(const Message& message) {
  return std::ranges::any_of(kRefusals,
                             [&](std::string_view start) { return message.key.starts_with(start); });
}

Delivery delivery_of(const https::Response& response, const std::vector<Message>& messages) {
  const int status = response.status;
  // A service that broke down in the middle, or whose answer is cut, has not said what it did.
  const bool broke_down = status >= 500 && status != 501 && status != 503;
  if ((status == 200 && response.broken_body) || broke_down) return Delivery::unknown;
  if (status == 302 || status == 303) return Delivery::unknown;  // "it is done; see the result elsewhere"
  if (status >= 300) return Delivery::rejected;
  Delivery delivery = Delivery::accepted;
  for (const Message& message : messages) {
    if (is_refusal(message)) return Delivery::rejected;
    if (message.critical || message.key == "GeneralError") delivery = Delivery::unknown;
  }
  return delivery;
}

}  // namespace

std::string link_in(const https::Response& response) {
  const std::string link = response.header("Location").value_or("");
  return link.empty() ? body_of(response)["@odata.id"].text_or() : link;
}

std::string location_of(const https::Response& response, const Origin& bmc) {
  const Result<std::string> path = https::path_for(link_in(response), bmc, https::SameBmc::by_host);
  return path ? *path : "";
}

// A BMC that objects to the request itself has let the caller in.
Login login_shown_by(const https::Response& response) {
  const int status = response.status;
  if (status == 401) return Login::rejected;
  if (status == 500) return Login::server_error;
  if (status == 403) return Login::write_denied;
  if (status == 400)
    return std::ranges::any_of(messages_of(body_of(response)), is_refusal) ? Login::worked
                                                                           : Login::write_denied;
  return status / 100 == 2 || status == 409 || status == 412 || status == 428 ? Login::worked
                                                                              : Login::unknown;
}

plan::Receipt receipt_for(const https::Response& response, const Origin& bmc) {
  const std::vector<Message> messages = messages_of(body_of(response));
  plan::Receipt receipt{.delivery = delivery_of(response, messages), .status = response.status};
  receipt.message = fmt::format(
      "{} (HTTP {})", receipt.delivery == Delivery::unknown ? "unclear answer" : name_of(receipt.delivery),
      response.status);
  if (response.status == 401) {
    receipt.problem =
        error(ErrorKind::auth, "{}: the BMC does not accept the control account's password", receipt.message)
            .advise("correct it, and restart rackhands");
    receipt.message = receipt.problem->message();
  } else if (!messages.empty() && messages[0].key != "Success") {
    receipt.message += ": " + messages[0].text;
  } else if (response.status / 100 == 3) {
    receipt.message += ": a redirect, which a write never follows";
  }
  if (receipt.delivery == Delivery::rejected && response.status / 100 == 2)
    receipt.message += "; a part of it may stand";
  const std::string location = location_of(response, bmc);
  const bool names_task = text::icontains(location, "/task") || text::icontains(location, "/job");
  if (receipt.delivery == Delivery::accepted &&
      (names_task || (response.status == 202 && response.header("Location")))) {
    receipt.task_uri = location;
  }
  return receipt;
}

}  // namespace rh::act
