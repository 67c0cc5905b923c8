// What replaces each identifier of one capture. Stand-ins are counted, so none can be traced back.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "rh-read/capture/shapes.hpp"

namespace rh::capture {

inline constexpr std::string_view kRemoved = "REMOVED";

enum class Kind { serial, host, user, secret };

class StandIns {
 public:
  struct Name {
    Kind kind;
    std::string spelling;
    std::string stand_in;
  };

  // A name that is short, or an `everyday` word, is not looked for inside other text.
  void add(Kind kind, std::string_view name, bool everyday);
  // False unless it is long enough, and all hex digits and separators.
  bool add_hex(std::string_view identifier);
  void add_address(const IpAddress& address);
  // Looks like an address, and is left alone unless it is also added as one.
  void add_version(const IpAddress& version) { versions_.insert(version.canonical); }

  [[nodiscard]] const Name* find(std::string_view name) const;  // in any letter case
  // One pass, so that a stand-in is never replaced again.
  std::string rewrite(std::string_view text, bool is_version = false);
  [[nodiscard]] std::size_t size() const { return names_.size() + hex_.size() + addresses_.size(); }

 private:
  struct Match {
    std::size_t length = 0;
    std::string stand_in;
  };
  [[nodiscard]] Match name_at(std::string_view lower, std::size_t at) const;
  [[nodiscard]] Match hex_at(std::string_view text, std::size_t at) const;
  Match address_at(std::string_view text, std::size_t at);

  using Lengths = std::set<std::size_t, std::greater<>>;
  std::unordered_map<std::string, Name> names_;          // in lower case
  std::unordered_map<std::string, Lengths> beginnings_;  // of the names that are looked for
  std::map<Kind, std::size_t> counts_;
  std::unordered_map<std::string, std::string> hex_;
  Lengths hex_lengths_;
  std::unordered_map<std::string, std::string> addresses_;
  std::set<std::string> versions_;
};

}  // namespace rh::capture
