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

// The starts of sentences that say nothing.
constexpr auto kFillers =
    name_list("A general error has occurred. See", "See ExtendedInfo", "See @Message.ExtendedInfo",
              "GeneralError.", "ExtendedInfo.", "None.", "No response action");
// More than a receipt holds. No text is cut here, as half a secret could not be blanked.
constexpr std::size_t kEnoughWords = 4096;

// Those of the Base registry are the same on every BMC.
enum class Wording { own, stock_with_arguments, stock };

struct Message {
  std::string key;  // the last part of its id
  std::string text;
  bool critical = false;
  std::string resolution;
  Wording wording = Wording::own;
};

json::Value body_of(const https::Response& response) {
  Result<json::Value> body = json::parse_lenient(response.body);
  return body ? std::move(*body) : json::Value();
}

bool is_filler(const std::string& sentence) {
  return std::ranges::any_of(kFillers,
                             [&](std::string_view start) { return (sentence + ".").starts_with(start); });
}

void add_once(std::string& words, const std::string& more) {
  if (words.size() > kEnoughWords || words.find(more) != std::string::npos) return;
  if (!words.empty()) words += words.ends_with('.') ? " " : "; ";
  words += more;
}

Message message_from(const json::Value& info) {
  const std::string id = info["MessageId"].text_or(info["MessageID"].text_or());
  Message message{
      .key = id.substr(id.rfind('.') + 1),
      .text = info["Message"].text_or(info["message"].text_or()),
      .critical = info["Severity"].text() == "Critical" || info["MessageSeverity"].text() == "Critical",
      .resolution = info["Resolution"].text_or()};
  if (id.empty() && info["code"].text_or().ends_with("Success")) message.key = "Success";
  if (message.text.empty()) message.text = message.key;
  const json::Array& arguments = info["MessageArgs"].items();
  if (!arguments.empty() && is_filler(message.text)) message.text.clear();
  for (const json::Value& argument : arguments) add_once(message.text, argument.text_or(argument.dump()));
  if (id.starts_with("Base.") && message.key != "GeneralError")
    message.wording = arguments.empty() ? Wording::stock : Wording::stock_with_arguments;
  return message;
}

// Messages stand at the top, under `error`, beside a property or under a vendor's key. Those in an
// ExtendedInfo always count.
void collect(const json::Value& value, bool counts, std::vector<Message>& messages) {
  for (const json::Value& item : value.items()) collect(item, counts, messages);
  for (const auto& [name, member] : value.members())
    collect(member, counts || name.ends_with("ExtendedInfo"), messages);
  if (!counts || !value.is_object()) return;
  Message message = message_from(value);
  if (message.critical || !message.text.empty() || !message.resolution.empty())
    messages.push_back(std::move(message));
}

std::vector<Message> messages_of(const https::Response& response) {
  const json::Value body = body_of(response);
  std::vector<Message> messages;
  collect(body, false, messages);
  if (messages.empty() && body.has("error")) {
    const std::string code = body["error"]["code"].text_or();
    const std::string key = code.substr(code.rfind('.') + 1);
    messages.push_back({key, body["error"]["message"].text_or(body["error"].text_or(key)),
                        key != "Success" && key != "NoOperation"});
  }
  // The other messages of a resource are about its health or its past, and not about this request.
  const bool is_resource =
      response.status < 300 && (body.has("@odata.id") || body.has("Id") || body.has("TaskState"));
  collect(is_resource ? body["error"] : body, true, messages);
  return messages;
}

// The most telling words come first, as a receipt is short.
std::string words_of(const https::Response& response, const std::vector<Message>& messages) {
  std::string words;
  for (const Wording wording : {Wording::own, Wording::stock_with_arguments, Wording::stock}) {
    for (const auto part : {&Message::text, &Message::resolution}) {
      for (const Message& message : messages) {
        if (message.wording == wording && message.key != "Success" && !is_filler(message.*part))
          add_once(words, message.*part);
      }
    }
  }
  if (!words.empty()) return words;
  if (!messages.empty()) return messages[0].key == "Success" ? "" : messages[0].text;
  // A body that was cut, or that has markup or escapes, may hold a secret in a form that would not be
  // blanked.
  const bool is_plain = !response.broken_body && response.body.find_first_of("<{&\\") == std::string::npos;
  return is_plain && response.status >= 400 ? response.body : "";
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
  const Result<std::string> path = https::path_for(link_in(response), bmc, https::SameBmc::assumed);
  return path ? *path : "";
}

// A BMC that objects to the request itself has let the caller in.
Login login_shown_by(const https::Response& response) {
  const int status = response.status;
  if (status == 401) return Login::rejected;
  if (status == 500) return Login::server_error;
  if (status == 403) return Login::write_denied;
  if (status == 400)
    return std::ranges::any_of(messages_of(response), is_refusal) ? Login::worked : Login::write_denied;
  return status / 100 == 2 || status == 409 || status == 412 || status == 428 ? Login::worked
                                                                              : Login::unknown;
}

plan::Receipt receipt_for(const https::Response& response, const Origin& bmc) {
  const std::vector<Message> messages = messages_of(response);
  plan::Receipt receipt{.delivery = delivery_of(response, messages), .status = response.status};
  receipt.message = fmt::format(
      "{} (HTTP {})", receipt.delivery == Delivery::unknown ? "unclear answer" : name_of(receipt.delivery),
      response.status);
  if (response.status == 401) receipt.message += ": the BMC does not accept the control account's password";
  if (response.status / 100 == 3) receipt.message += ": a redirect, which a write never follows";
  if (receipt.delivery == Delivery::rejected && response.status / 100 == 2)
    receipt.message += ", but a part of it may stand";
  if (const std::string words = words_of(response, messages); !words.empty()) receipt.message += ": " + words;
  if (response.status == 401) {
    receipt.problem = Error{ErrorKind::auth, receipt.message}.advise("correct it, and restart rackhands");
    receipt.message = receipt.problem->message();
  }
  const std::string location = location_of(response, bmc);
  const bool names_task = text::icontains(location, "/task") || text::icontains(location, "/job");
  if (receipt.delivery == Delivery::accepted &&
      (names_task || (response.status == 202 && response.header("Location")))) {
    receipt.task_uri = location;
  }
  return receipt;
}

}  // namespace rh::act
