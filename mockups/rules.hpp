// Faults that need no state: a rule picks requests, and says what happens to them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/time.hpp"
#include "mockups/message.hpp"

namespace rh::mock {

// Before and after the request is carried out.
enum class Drop { never, before, after, mid_body, idle };
constexpr auto names_of(Drop /*tag*/) {
  return name_list("never", "before", "after", "mid-body", "idle");
}

BOOST_DEFINE_ENUM_CLASS(Hold, never, before, after)

BOOST_DEFINE_ENUM_CLASS(Framing, length, chunked, close)

BOOST_DEFINE_ENUM_CLASS(Flood, none, text, members, nesting, headers, pages)

struct Effects {
  std::optional<Response> answer;  // in place of the BMC's own
  bool apply = true;               // whether the BMC still carries the request out
  json::Value headers;             // null removes one
  std::vector<std::string> replace;
  std::string raw;
  Drop drop = Drop::never;
  Hold hold = Hold::never;
  Framing framing = Framing::length;
  Flood flood = Flood::none;
  std::size_t size = 0;
  Duration delay{0};
  Duration drip{0};
  json::Value then;  // a scenario
};

class Rules {
 public:
  void add(const json::Value& rule);
  void clear() { rules_.clear(); }
  // The effects of every rule that matches; of two that set the same key, the later wins.
  Effects match(const Request& request, const std::string& user, bool write);

 private:
  struct Rule {
    std::string method = "*";
    std::string path = "*";
    std::string query = "*";
    std::string user = "*";
    std::string body_has;
    std::string lacks_header;
    json::Value has_header;
    bool reused = false;
    std::size_t after = 0;
    std::size_t times = 0;  // 0 for always
    std::size_t seen = 0;
    json::Value effects;

    [[nodiscard]] bool picks(const Request& request, const std::string& caller, bool write) const;
  };
  std::vector<Rule> rules_;
};

}  // namespace rh::mock
