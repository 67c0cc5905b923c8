#include "rh-read/clean.hpp"

#include "common/wire/frame.hpp"

namespace rh::reader {
namespace {

constexpr std::size_t kLongestText = 1000;
constexpr std::size_t kMostBytes = wire::kLargeFrameBytes / 2;  // escapes can double them
constexpr std::size_t kBytesPerValue = 20;                      // its key, or its digits

void clean_counting(json::Value& value, std::size_t& bytes) {
  if (const auto text = value.text()) value = clean(*text);
  bytes += kBytesPerValue + value.text().value_or("").size();
  if (bytes > kMostBytes)
    fail(error(ErrorKind::limit, "the answer is over the limit of {} bytes", kMostBytes)
             .advise("ask for less"));
  if (value.is_array()) {
    for (json::Value& item : value.edit_items()) clean_counting(item, bytes);
  } else if (value.is_object()) {
    for (json::Member& member : value.edit_members()) clean_counting(member.second, bytes);
  }
}

}  // namespace

std::string clean(std::string_view text) {
  return text::printable(text::mask_url_secrets(text), kLongestText);
}

Error clean(const Error& error) {
  return {error.kind, clean(error.cause), clean(error.advice), error.remedy};
}

void clean(json::Value& value) {
  std::size_t bytes = 0;
  clean_counting(value, bytes);
}

}  // namespace rh::reader
