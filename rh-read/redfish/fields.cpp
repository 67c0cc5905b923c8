#include "rh-read/redfish/fields.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "rh-read/redfish/limits.hpp"

namespace rh::redfish {
namespace {

bool is_placeholder(const std::string& text) {
  constexpr std::size_t kShortestFiller = 4;
  const std::string bare = text::lower(text::replace_all(text, "-", ""));
  const bool filler = bare.size() >= kShortestFiller &&
                      std::string_view("0fx.").find(bare[0]) != std::string::npos &&
                      bare.find_first_not_of(bare[0]) == std::string::npos;
  return filler || bare.empty() || bare == "*" || mentions_any(text, {"to be filled", "default string"}) ||
         is_any_of(text, {"n/a", "na", "none", "null", "nil", "unknown", "undefined", "not available",
                          "not specified", "not applicable", "not present", "system serial number",
                          "system product name", "0123456789", "123456789", "1234567890"});
}

void add_messages(const Value& found, std::vector<const Value*>& messages) {
  if (found.is_object()) messages.push_back(&found);
  for (const Value& message : found.items()) messages.push_back(&message);
}

bool is_filler(const std::string& sentence) {
  constexpr auto kStarts =
      name_list("A general error has occurred. See", "See ExtendedInfo", "See @Message.ExtendedInfo",
                "GeneralError.", "ExtendedInfo.", "None.", "No response action");
  return std::ranges::any_of(kStarts,
                             [&](std::string_view start) { return (sentence + ".").starts_with(start); });
}

// Also those beside a property, or under a vendor's key.
void add_every_message(const Value& value, std::vector<const Value*>& messages) {
  for (const Value& item : value.items()) add_every_message(item, messages);
  for (const json::Member& member : value.members()) add_every_message(member.second, messages);
  if (message_text(value) || value.has("Resolution")) messages.push_back(&value);
}

// Those of the Base registry are the same on every BMC.
enum class Wording { own, stock_with_arguments, stock };

Wording wording_of(const Value& message) {
  const bool is_wrapper = message.has("code");  // its sentence is free, whatever its code
  if (is_wrapper || !message_id(message).starts_with("Base.") || message_key(message) == "GeneralError")
    return Wording::own;
  return message["MessageArgs"].items().empty() ? Wording::stock : Wording::stock_with_arguments;
}

void append_sentence(std::string& words, const std::string& more) {
  if (!words.empty()) words += words.ends_with('.') ? " " : "; ";
  words += more;
}

void add_if_new(readings::Words& sentences, const Text& more) {
  if (!more || sentences.size() == limits::kSentences || is_filler(*more)) return;
  const auto holds_it = [&](const std::string& said) { return said.find(*more) != std::string::npos; };
  if (std::ranges::none_of(sentences, holds_it)) sentences.push_back(*more);
}

}  // namespace

Text text_of(const Value& value) {
  if (const auto number = value.integer()) return std::to_string(*number);
  if (const auto number = value.number()) return fmt::format("{}", *number);
  const std::string_view trimmed = text::trim(value.text().value_or(""));
  return trimmed.empty() ? Text() : std::string(trimmed);
}

Text identity_of(const Value& value) {
  Text text = text_of(value);
  return text && !is_placeholder(*text) ? text : Text();
}

readings::Number number_of(const Value& value) {
  if (!value.text()) return value.number();
  const std::string_view digits = text::trim(value.text().value_or(""));
  double number = 0;
  const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), number);
  if (problem != std::errc() || end != digits.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

readings::Count count_of(const Value& value) {
  constexpr double kLargest = 9e18;
  const auto number = number_of(value);
  if (!number || *number < 0 || *number > kLargest) return std::nullopt;
  return value.integer().value_or(static_cast<std::int64_t>(*number));
}

readings::MaybeBool flag_of(const Value& value) {
  if (is_word(value, "true") || value.integer() == 1) return true;
  if (is_word(value, "false") || value.integer() == 0) return false;
  return value.boolean();
}

bool is_word(const Value& value, std::string_view word) {
  return text::iequals(text::trim(value.text().value_or("")), word);
}

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view one) { return text::iequals(word, one); });
}

bool mentions_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text::icontains(text, part); });
}

std::optional<ParsedTime> time_of(const Value& value) {
  using namespace std::chrono;
  const auto parsed = parse_time(text::trim(value.text().value_or("")));
  const bool plausible =
      parsed && parsed->time >= sys_days(1990y / 1 / 1) && parsed->time < sys_days(2100y / 1 / 1);
  return plausible ? parsed : std::nullopt;
}

Health health_word(const Value& word) {
  const std::string_view said = text::trim(word.text().value_or(""));
  if (said.empty()) return Health::unknown;
  if (is_any_of(said, {"OK", "Normal", "Informational", "Info", "Repaired"})) return Health::ok;
  if (is_any_of(said, {"Warning", "Caution", "Degraded", "NonCritical"})) return Health::warning;
  if (is_any_of(said, {"Critical", "Fatal", "Error", "Failed", "NonRecoverable"})) return Health::critical;
  return Health::unknown;
}

Health worst_said(Health a, Health b) {
  return a == Health::unknown ? b : b == Health::unknown ? a : worst(a, b);
}

Health own_health_of(const Value& resource) {
  const Value& status = resource["Status"];
  Health health =
      worst_said(health_word(status), health_word(status["Health"]));  // a bare word, or the object
  if (is_word(status["State"], "Degraded")) health = worst(health, Health::warning);
  for (const Value& condition : status["Conditions"].items()) {
    if (const Health said = health_word(condition["Severity"]); is_alarm(said)) health = worst(health, said);
  }
  return health;
}

Health health_of(const Value& resource) {
  Health health = own_health_of(resource);
  for (const char* key : {"HealthRollup", "HealthRollUp"})
    health = worst_said(health, health_word(resource["Status"][key]));
  return health;
}

Text state_of(const Value& resource) {
  return text_of(resource["Status"]["State"]);
}

bool is_absent(const Value& resource) {
  return is_word(resource["Status"]["State"], "Absent");
}

std::string first_sentences(const readings::Words& all) {
  constexpr std::size_t kMostShown = 5;
  readings::Words sentences;
  for (const std::string& sentence : all) {
    if (sentences.size() < kMostShown && std::ranges::count(sentences, sentence) == 0)
      sentences.push_back(sentence);
  }
  return text::join(sentences, " ");
}

Text conditions_of(const Value& resource) {
  readings::Words sentences;
  for (const Value& condition : resource["Status"]["Conditions"].items()) {
    const Text sentence = message_text(condition);
    if (sentence && health_word(condition["Severity"]) != Health::ok) sentences.push_back(*sentence);
  }
  return sentences.empty() ? Text() : first_sentences(sentences);
}

std::string cause_in(const Value& resource) {
  if (const Text conditions = conditions_of(resource)) return *conditions;
  const Text state = state_of(resource);
  return state && !text::iequals(*state, "Enabled") ? fmt::format("its state is {}", *state)
                                                    : std::string(kNoCause);
}

Text power_state_of(const Value& resource) {
  for (const char* word : {"On", "Off", "PoweringOn", "PoweringOff", "Paused"}) {
    if (is_word(resource["PowerState"], word)) return word;
  }
  return identity_of(resource["PowerState"]);
}

std::string message_id(const Value& message) {
  return first_of(text_of(message["MessageId"]), text_of(message["MessageID"]), text_of(message["code"]))
      .value_or("");
}

std::string message_key(const Value& message) {
  const std::string id = message_id(message);
  return id.substr(id.rfind('.') + 1);
}

std::vector<const Value*> messages_in(const Value& body) {
  std::vector<const Value*> messages;
  for (const Value* holder : {&body["error"], &body}) {
    for (const char* key : {"@Message.ExtendedInfo", "ExtendedInfo", "Messages"})
      add_messages((*holder)[key], messages);
  }
  add_messages(body["error"], messages);
  std::ranges::stable_partition(messages,
                                [](const Value* one) { return message_key(*one) != "GeneralError"; });
  return messages;
}

Text message_text(const Value& message) {
  const std::string key = message_key(message);
  return first_of(text_of(message["Message"]), text_of(message["message"]), key.empty() ? Text() : key);
}

Text message_in_full(const Value& message) {
  std::string words = message_text(message).value_or("");
  const json::Array& arguments = message["MessageArgs"].items();
  if (!arguments.empty() && is_filler(words)) words.clear();
  for (std::size_t i = 0; i < std::min(arguments.size(), limits::kSentences); ++i) {
    const std::string argument = text_of(arguments[i]).value_or("");
    if (words.find(argument) == std::string::npos) append_sentence(words, argument);
  }
  return words.empty() ? Text() : words;
}

Text resolution_of(const Value& message) {
  Text resolution = text_of(message["Resolution"]);
  return resolution && !is_filler(*resolution) ? resolution : Text();
}

readings::Words sentences_in(const Value& body) {
  std::vector<const Value*> messages;
  add_every_message(body, messages);
  std::erase_if(messages, [](const Value* message) { return message_key(*message) == "Success"; });
  readings::Words sentences;
  add_if_new(sentences, text_of(body["error"]));
  for (const Wording wording : {Wording::own, Wording::stock_with_arguments, Wording::stock}) {
    for (const auto part : {message_in_full, resolution_of}) {
      for (const Value* message : messages) {
        if (wording_of(*message) == wording) add_if_new(sentences, part(*message));
      }
    }
  }
  return sentences;
}

std::string words_in(const Value& body) {
  std::string words;
  for (const std::string& sentence : sentences_in(body)) append_sentence(words, sentence);
  const std::vector<const Value*> messages = messages_in(body);
  return words.empty() && !messages.empty() ? message_text(*messages.front()).value_or("") : words;
}

}  // namespace rh::redfish
