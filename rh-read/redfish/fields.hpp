// Reads one field as BMCs really send it: of the wrong type, padded, or filled with a placeholder.
#pragma once

#include "common/readings/readings.hpp"

namespace rh::redfish {

using json::Value;
using readings::Health;
using readings::Text;

inline constexpr std::string_view kNoCause = "the BMC gives no cause";

Text text_of(const Value& value);      // trimmed; a number becomes its digits
Text identity_of(const Value& value);  // the same, and nothing for a placeholder
readings::Number number_of(const Value& value);
readings::Count count_of(const Value& value);
readings::MaybeBool flag_of(const Value& value);
bool is_word(const Value& value, std::string_view word);
bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words);
bool mentions_any(std::string_view text, std::initializer_list<std::string_view> parts);
// Nothing for a date that only an unset clock gives.
std::optional<ParsedTime> time_of(const Value& value);

// The first of these that has a value.
template <typename T, typename... Rest>
std::optional<T> first_of(std::optional<T> first, Rest... rest) {
  ((first = first ? first : rest), ...);
  return first;
}

Health health_word(const Value& word);
Health worst_said(Health a, Health b);  // Unknown only if both are
// The worst that a resource's Status says, with its roll-up and conditions. Unknown when it says nothing.
Health health_of(const Value& resource);
Health own_health_of(const Value& resource);  // without the roll-up
Text state_of(const Value& resource);
bool is_absent(const Value& resource);
std::string first_sentences(const readings::Words& all);  // a few that differ, as one detail
Text conditions_of(const Value& resource);                // the BMC's own sentences on what is wrong
std::string cause_in(const Value& resource);              // why it is not OK, as far as its Status says
Text power_state_of(const Value& resource);

// Of a Redfish message. The key is the last dotted part of its id.
std::string message_id(const Value& message);
std::string message_key(const Value& message);
// Those in an error body or beside a resource, the most detailed first.
std::vector<const Value*> messages_in(const Value& body);
Text message_text(const Value& message);
Text message_in_full(const Value& message);  // with the arguments that its sentence lacks
Text resolution_of(const Value& message);    // nothing where it only says that there is none
// What an error body says, wherever it stands: each sentence once, and the most telling first.
readings::Words sentences_in(const Value& body);
std::string words_in(const Value& body);  // the same as one text

}  // namespace rh::redfish
