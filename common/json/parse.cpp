#include <Poco/Exception.h>
#include <Poco/JSON/Parser.h>

#include <algorithm>
#include <limits>

#include "common/json/json.hpp"

namespace rh::json {
namespace {

// Builds a Value from POCO's events. POCO's own tree costs 300 bytes for each byte of "[{},{},…]".
class Builder final : public Poco::JSON::Handler {
 public:
  Builder(Limits limits, Duplicates duplicates) : limits_(limits), duplicates_(duplicates) {}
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
      if (duplicates_ == Duplicates::refused) {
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
  Duplicates duplicates_;
  Value root_;
  std::vector<Value*> open_;
  std::vector<Member*> by_key_;
  std::string key_;
  std::size_t count_ = 0;
};

// POCO would cut a text short there.
bool has_escaped_nul(std::string_view text) {
  for (std::size_t at = text.find('\\'); at != std::string_view::npos; at = text.find('\\', at + 2)) {
    if (text.substr(at).starts_with("\\u0000")) return true;
  }
  return false;
}

}  // namespace

Result<Value> parse(std::string_view text, Limits limits, Duplicates duplicates) {
  if (text.find('\0') != std::string_view::npos || has_escaped_nul(text) || !text::is_utf8(text))
    return Error{ErrorKind::protocol, "not valid JSON (it is not UTF-8 text, or holds a NUL)"};
  Poco::SharedPtr<Builder> builder(new Builder(limits, duplicates));
  Poco::JSON::Parser parser(builder);  // never reused: it keeps the remains of a failed document
  parser.setDepth(limits.depth + 2);
  try {
    parser.parse(std::string(text));
  } catch (const Failure& failure) {
    return failure.error();
  } catch (const Poco::Exception& problem) {
    return error(ErrorKind::protocol, "not valid JSON ({})", text::printable(problem.message(), 80));
  }
  Value root = builder->take();
  if (!root.is_array() && !root.is_object()) return Error{ErrorKind::protocol, "not a JSON object or array"};
  return root;
}

}  // namespace rh::json
