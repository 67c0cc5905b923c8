#include "common/json/fields.hpp"

namespace rh::json {
namespace {

constexpr std::size_t kLongestErrorText = 2000;

// `message` is the whole sentence, which is all that release 0.1.0 sends and reads.
struct ErrorFields {
  ErrorKind kind;
  std::string message;
  Text cause;
  std::string advice;
  std::optional<Remedy> remedy;
  SparseOptional<Time> retry_at;
};
RH_FIELDS(ErrorFields, kind, message, cause, advice, remedy, retry_at)

}  // namespace

Value encode_error(const Error& error) {
  return encode(
      ErrorFields{error.kind, error.message(), error.cause, error.advice, error.remedy, error.retry_at});
}

Error decode_error(const Value& value) {
  const auto fields = decode<ErrorFields>(value, "an error");
  return {fields.kind, text::printable(fields.cause.value_or(fields.message), kLongestErrorText),
          text::printable(fields.advice, kLongestErrorText), fields.remedy.value_or(Remedy::by_operator),
          fields.retry_at};
}

void expect(bool fits, std::string_view name, std::string_view what) {
  if (!fits) fail(ErrorKind::usage, "{} must be {}", name, what);
}

void expect_at_most(std::size_t bytes, std::string_view name, std::string_view text) {
  expect(text.size() <= bytes, name, fmt::format("text of at most {} bytes", bytes));
}

}  // namespace rh::json
