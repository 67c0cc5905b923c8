#include <Poco/Exception.h>
#include <Poco/JSON/Parser.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "common/json/json.hpp"

namespace rh::json {
namespace {

enum class Strictness { strict, lenient };

// Builds a Value from POCO's events. POCO's own tree costs 300 bytes for each byte of "[{},{},…]".
class Builder final : public Poco::JSON::Handler {
 public:
  Builder(Limits limits, Strictness strictness) : limits_(limits), strictness_(strictness) {}
  Value take() { return std::move(root_); }

  void reset() override {}
  void startObject() override { open(Object{}); }
  void startArray() override { open(Array{}); }
  void endObject() override {
    drop_duplicates(open_.back()->edit_members());
    open_.pop_back();
  }
  void endArray() override { open_.pop_back(); }
  void key(const std::string& name) override { key_ = name; }
  void null() override { add(nullptr); }
  void value(int number) override { add(number); }
  void value(unsigned number) override { add(number); }
  void value(Poco::Int64 number) override { add(number); }
  void value(Poco::UInt64 number) override { add(static_cast<double>(number)); }
  void value(double number) override { add(number); }
  void value(bool flag) override { add(flag); }
  void value(const std::string& text) override { add(text); }

 private:
  Value& add(Value value) {
    if (++count_ > limits_.values) fail(ErrorKind::limit, "JSON with over {} values", limits_.values);
    if (open_.empty()) return root_ = std::move(value);
    if (open_.back()->is_array()) return open_.back()->edit_items().emplace_back(std::move(value));
    return open_.back()->edit_members().emplace_back(std::move(key_), std::move(value)).second;
  }

  void open(Value container) {
    if (open_.size() == limits_.depth)
      fail(ErrorKind::limit, "JSON nested over {} levels deep", limits_.depth);
    open_.push_back(&add(std::move(container)));
  }

  void drop_duplicates(Object& members) {
    by_key_.clear();
    for (Member& member : members) by_key_.push_back(&member);
    std::sort(by_key_.begin(), by_key_.end(),
              [](Member* a, Member* b) { return std::tie(a->first, a) < std::tie(b->first, b); });
    std::vector<bool> dropped;
    for (std::size_t i = 1; i < by_key_.size(); ++i) {
      if (by_key_[i - 1]->first != by_key_[i]->first) continue;
      if (strictness_ == Strictness::strict) {
        fail(ErrorKind::protocol, "JSON with the key '{}' twice", text::printable(by_key_[i]->first, 40));
      }
      dropped.resize(members.size());
      dropped[static_cast<std::size_t>(by_key_[i - 1] - members.data())] = true;
    }
    if (dropped.empty()) return;
    Object kept;
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (!dropped[i]) kept.push_back(std::move(members[i]));
    }
    members = std::move(kept);
  }

  Limits limits_;
  Strictness strictness_;
  Value root_;
  std::vector<Value*> open_;
  std::vector<Member*> by_key_;
  std::string key_;
  std::size_t count_ = 0;
};

// The code unit of a \uXXXX escape at the start of `text`.
std::optional<unsigned> escaped_unit(std::string_view text) {
  unsigned unit = 0;
  if (!text.starts_with("\\u") || text.size() < 6) return std::nullopt;
  return std::from_chars(&text[2], &text[2] + 4, unit, 16).ptr == &text[2] + 4 ? std::optional(unit)
                                                                               : std::nullopt;
}

// Copies the escape at the start of `text` in a form that POCO takes, and returns its length. POCO
// would cut a key short at \u0000, and refuse the document for half a surrogate pair.
std::size_t copy_escape(std::string_view text, Strictness strictness, std::string& out) {
  const auto unit = escaped_unit(text);
  if (!unit) {
    const bool known =
        text.size() > 1 && std::string_view("\"\\/bfnrt").find(text[1]) != std::string_view::npos;
    out += known || strictness == Strictness::strict ? text.substr(0, 2) : "\\\\";
    return known || strictness == Strictness::strict ? 2 : 1;
  }
  const bool pair =
      (*unit & 0xFC00) == 0xD800 && (escaped_unit(text.substr(6)).value_or(0) & 0xFC00) == 0xDC00;
  const bool broken = *unit == 0 || (!pair && (*unit & 0xF800) == 0xD800);
  out += broken ? "\\ufffd" : text.substr(0, pair ? 12 : 6);
  return pair ? 12 : 6;
}

std::string repair_strings(std::string_view text, Strictness strictness) {
  std::string out;
  out.reserve(text.size());
  bool in_string = false;
  for (std::size_t i = 0; i < text.size();) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (in_string && byte == '\\') {
      i += copy_escape(text.substr(i), strictness, out);
      continue;
    }
    if (byte == '"') in_string = !in_string;
    if (byte >= ' ' || strictness == Strictness::strict) {
      out += text[i];
    } else {
      out += in_string && byte != 0 ? fmt::format("\\u{:04x}", byte) : " ";
    }
    ++i;
  }
  return out;
}

Result<Value> parse_utf8(std::string_view text, Limits limits, Strictness strictness) {
  Poco::SharedPtr<Builder> builder(new Builder(limits, strictness));
  Poco::JSON::Parser parser(builder);  // never reused: it keeps the remains of a failed document
  parser.setDepth(limits.depth + 2);
  try {
    parser.parse(repair_strings(text, strictness));
  } catch (const Failure& failure) {
    return failure.error();
  } catch (const Poco::Exception& problem) {
    return error(ErrorKind::protocol, "not valid JSON ({})", text::printable(problem.message(), 80));
  }
  Value root = builder->take();
  if (!root.is_array() && !root.is_object()) return Error{ErrorKind::protocol, "not a JSON object or array"};
  return root;
}

}  // namespace

Result<Value> parse(std::string_view text, Limits limits) {
  if (text.find('\0') != std::string_view::npos || text::repair_utf8(text) != text) {
    return Error{ErrorKind::protocol, "not valid JSON (it is not UTF-8 text)"};
  }
  return parse_utf8(text, limits, Strictness::strict);
}

Result<Value> parse_lenient(std::string_view bytes, Limits limits) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  return parse_utf8(text::repair_utf8(bytes), limits, Strictness::lenient);
}

}  // namespace rh::json
