#include "rh-read/capture/stand_ins.hpp"

#include <algorithm>

#include "rh-read/redfish/fields.hpp"

namespace rh::capture {
namespace {

constexpr std::size_t kShortestSought = 4;
constexpr std::size_t kShortestUnique = 6;  // a shorter serial or number turns up by chance
constexpr std::size_t kLongestSought = 256;
constexpr std::size_t kFewestHexDigits = 12;
constexpr std::size_t kMostHexDigits = 128;

// A serial is also found inside a word, as in ILOMXQ302099S. The host db1 is not found in db12.
bool stands_apart(std::string_view text, std::size_t at, std::size_t length, Kind kind) {
  const std::string_view name = text.substr(at, length);
  if (only(name, kDigits)) return !digit_at(text, at - 1) && !digit_at(text, at + length);
  if (kind == Kind::serial && name.find_first_of(kDigits) != std::string_view::npos) return true;
  return !alnum_at(text, at - 1) && !alnum_at(text, at + length);
}

std::string stand_in_for(Kind kind, std::string_view name, std::size_t number) {
  if (kind == Kind::secret) return std::string(kRemoved);
  if (kind == Kind::serial) return fmt::format("ANONSN{:04}", number);
  return fmt::format("anon{}{}{}", kind == Kind::user ? "user" : "host", number,
                     kind == Kind::host && is_dns_name(name) ? ".example" : "");
}

bool follows_the_word_version(std::string_view text, std::size_t at) {
  constexpr std::size_t kNear = 12;
  const std::string before = text::lower(text.substr(at - std::min(at, kNear), std::min(at, kNear)));
  return (before.ends_with('v') && !alnum_at(text, at - 2)) ||
         redfish::mentions_any(before, {"version", "revision"});
}

}  // namespace

void StandIns::add(Kind kind, std::string_view name, bool everyday) {
  const std::string key = text::lower(name);
  if (key.empty() || names_.contains(key)) return;
  names_.emplace(key, Name{kind, std::string(name), stand_in_for(kind, name, ++counts_[kind])});
  const bool is_a_name = (kind == Kind::host || kind == Kind::user) && !only(key, kDigits);
  if (!everyday && key.size() >= (is_a_name ? kShortestSought : kShortestUnique) &&
      key.size() <= kLongestSought)
    beginnings_[key.substr(0, kShortestSought)].insert(key.size());
}

bool StandIns::add_hex(std::string_view identifier) {
  const std::string digits = hex_digits_of(identifier);
  if (digits.size() < kFewestHexDigits || digits.size() > kMostHexDigits) return false;
  if (only(digits, "0") || only(digits, "f")) return true;
  // 02 marks a MAC address as made up.
  hex_.try_emplace(digits, fmt::format("02{:0{}x}", hex_.size() + 1, digits.size() - 2));
  hex_lengths_.insert(digits.size());
  return true;
}

// From the ranges kept for benchmarks and for documentation.
void StandIns::add_address(const IpAddress& address) {
  const std::size_t number = addresses_.size() + 1;
  addresses_.try_emplace(
      address.canonical,
      address.v6 ? fmt::format("2001:db8::{:x}:{:x}", number >> 16U, number & 0xFFFFU)
                 : fmt::format("198.{}.{}.{}", 18 + (number >> 16U), (number >> 8U) & 0xFFU, number & 0xFFU));
}

const StandIns::Name* StandIns::find(std::string_view name) const {
  const auto found = names_.find(text::lower(name));
  return found != names_.end() ? &found->second : nullptr;
}

StandIns::Match StandIns::name_at(std::string_view lower, std::size_t at) const {
  const auto lengths = beginnings_.find(std::string(lower.substr(at, kShortestSought)));
  if (lengths == beginnings_.end()) return {};
  for (const std::size_t length : lengths->second) {
    if (at + length > lower.size()) continue;
    const Name* name = find(lower.substr(at, length));
    if (name != nullptr && stands_apart(lower, at, length, name->kind)) return {length, name->stand_in};
  }
  return {};
}

// With any separators or none. The stand-in gets the same ones.
StandIns::Match StandIns::hex_at(std::string_view text, std::size_t at) const {
  if (hex_lengths_.empty()) return {};
  std::string digits;
  std::vector<std::size_t> places;
  for (std::size_t i = at; i < text.size() && digits.size() < *hex_lengths_.begin(); ++i) {
    if (kHexDigits.find(text[i]) != std::string_view::npos) {
      digits += text[i];
      places.push_back(i - at);
    } else if (places.empty() || !alnum_at(text, i - 1) || !only(text.substr(i, 1), ":-. ")) {
      break;
    }
  }
  for (const std::size_t length : hex_lengths_) {
    if (length > digits.size()) continue;
    const auto found = hex_.find(text::lower(digits.substr(0, length)));
    if (found == hex_.end()) continue;
    std::string stand_in(text.substr(at, places[length - 1] + 1));
    for (std::size_t i = 0; i < length; ++i) stand_in[places[i]] = found->second[i];
    return {stand_in.size(), stand_in};
  }
  return {};
}

StandIns::Match StandIns::address_at(std::string_view text, std::size_t at) {
  const std::optional<IpAddress> address = ip_address_at(text, at);
  if (!address) return {};
  if (!addresses_.contains(address->canonical)) {
    const bool is_version =
        address->padded || versions_.contains(address->canonical) || follows_the_word_version(text, at);
    if (!address->v6 && is_version) return {};
    add_address(*address);
  }
  return {address->length, addresses_.at(address->canonical)};
}

std::string StandIns::rewrite(std::string_view text, bool is_version) {
  const std::string lower = text::lower(text);
  std::string out;
  for (std::size_t at = 0; at < text.size();) {
    Match match = hex_at(text, at);
    if (Match name = name_at(lower, at); name.length > match.length) match = std::move(name);
    if (match.length == 0 && !is_version) match = address_at(text, at);
    out += match.length > 0 ? std::string_view(match.stand_in) : text.substr(at, 1);
    at += std::max<std::size_t>(match.length, 1);
  }
  return out;
}

}  // namespace rh::capture
