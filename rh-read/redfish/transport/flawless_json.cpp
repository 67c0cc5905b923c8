#include "rh-read/redfish/transport/flawless_json.hpp"

#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/src.hpp>
#include <charconv>

namespace rh::redfish {
namespace {

using Code = boost::json::error_code;
using Chars = boost::json::string_view;

// Boost's events. Members wait on a stack until their container ends, which then takes no more than it needs.
class Assembler {
 public:
  // NOLINTBEGIN(readability-identifier-naming): Boost's names
  static constexpr std::size_t max_object_size = 512;  // keys are compared in pairs
  static constexpr std::size_t max_array_size = SIZE_MAX, max_key_size = SIZE_MAX, max_string_size = SIZE_MAX;
  // NOLINTEND(readability-identifier-naming)

  explicit Assembler(std::size_t most_values) : values_left_(most_values) {}
  json::Value take() { return std::move(stack_.at(0).second); }

  static bool on_document_begin(Code& /*code*/) { return true; }
  static bool on_document_end(Code& /*code*/) { return true; }
  static bool on_comment_part(Chars /*text*/, Code& /*code*/) { return true; }
  static bool on_comment(Chars /*text*/, Code& /*code*/) { return true; }
  static bool on_number_part(Chars /*text*/, Code& code) { return give_up(code); }

  bool on_array_begin(Code& code) { return add({}, code); }
  bool on_object_begin(Code& code) { return add({}, code); }
  bool on_array_end(std::size_t count, Code& /*code*/) {
    json::Array items;
    items.reserve(count);
    for (auto item = last(count); item != stack_.end(); ++item) items.push_back(std::move(item->second));
    return close(count, std::move(items));
  }
  bool on_object_end(std::size_t count, Code& code) {
    for (auto member = last(count); member != stack_.end(); ++member) {
      const auto has_its_key = [&](const json::Member& other) { return other.first == member->first; };
      if (std::any_of(member + 1, stack_.end(), has_its_key)) return give_up(code);
    }
    return close(count,
                 json::Object(std::make_move_iterator(last(count)), std::make_move_iterator(stack_.end())));
  }

  bool on_key_part(Chars part, std::size_t /*so_far*/, Code& /*code*/) { return append(key_, part); }
  bool on_key(Chars part, std::size_t /*size*/, Code& /*code*/) { return append(key_, part); }
  bool on_string_part(Chars part, std::size_t /*so_far*/, Code& /*code*/) { return append(text_, part); }
  bool on_string(Chars part, std::size_t /*size*/, Code& code) {
    if (text_.empty()) return add(std::string(part.data(), part.size()), code);
    return append(text_, part) && add(std::exchange(text_, {}), code);
  }

  bool on_null(Code& code) { return add({}, code); }
  bool on_bool(bool flag, Code& code) { return add(flag, code); }
  bool on_int64(std::int64_t number, Chars /*text*/, Code& code) { return add(number, code); }
  static bool on_uint64(std::uint64_t /*number*/, Chars /*text*/, Code& code) { return give_up(code); }
  // Boost's own conversion can be off in the last digit.
  bool on_double(double number, Chars text, Code& code) {
    const bool is_huge_integer = text.find_first_of(".eE") == Chars::npos;
    if (is_huge_integer || std::from_chars(text.begin(), text.end(), number).ec != std::errc())
      return give_up(code);
    return add(number, code);
  }

 private:
  static bool give_up(Code& code) {
    code = boost::json::error::syntax;
    return false;
  }
  static bool append(std::string& text, Chars part) {
    text.append(part.data(), part.size());
    return true;
  }
  json::Object::iterator last(std::size_t count) { return stack_.end() - static_cast<std::ptrdiff_t>(count); }

  bool add(json::Value value, Code& code) {
    if (values_left_-- == 0) return give_up(code);
    stack_.emplace_back(key_, std::move(value));
    key_.clear();
    return true;
  }
  bool close(std::size_t count, json::Value container) {
    stack_.erase(last(count), stack_.end());
    stack_.back().second = std::move(container);
    return true;
  }

  std::size_t values_left_;
  json::Object stack_;
  std::string key_;
  std::string text_;
};

}  // namespace

std::optional<json::Value> parse_if_flawless(std::string_view text, json::Limits limits) {
  if (text.find("\\u0000") != std::string_view::npos) return std::nullopt;
  boost::json::parse_options options;
  options.max_depth = limits.depth;
  boost::json::basic_parser<Assembler> parser(options, limits.values);
  Code code;
  if (parser.write_some(false, text.data(), text.size(), code) != text.size() || code) return std::nullopt;
  json::Value root = parser.handler().take();
  return root.is_object() ? std::optional(std::move(root)) : std::nullopt;
}

}  // namespace rh::redfish
