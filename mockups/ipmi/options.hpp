// The setting `ipmi`: what a BMC holds and how it misbehaves over IPMI. docs/mock-ipmi.md describes each key.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "mockups/ipmi/contents.hpp"

namespace rh::mock::ipmi {

enum class Level { none, callback, user, oper, administrator };
constexpr auto names_of(Level /*tag*/) {
  return name_list("none", "callback", "user", "operator", "administrator");
}

enum class SuiteRefusal { status, short_status, silence, suite_0 };
constexpr auto names_of(SuiteRefusal /*tag*/) {
  return name_list("status", "short", "silence", "suite-0");
}

BOOST_DEFINE_ENUM_CLASS(LevelRefusal, role, name, late)

enum class Dcmi { on, inactive, operator_only, off };
constexpr auto names_of(Dcmi /*tag*/) {
  return name_list("on", "inactive", "operator-only", "off");
}

// Which answers of a login have message tag 0. An anonymous refusal names no session either.
enum class ZeroTag { never, refusals, anonymous_refusals, always };
constexpr auto names_of(ZeroTag /*tag*/) {
  return name_list("never", "refusals", "anonymous-refusals", "always");
}

BOOST_DEFINE_ENUM_CLASS(BadChecksum, none, header, data, both)

BOOST_DEFINE_ENUM_CLASS(Drop, never, before, after)

// A false answer, sent ahead of the true one.
enum class Decoy { none, bad_mac, unauthenticated, other_session, old_sequence, other_tag, other_command };
constexpr auto names_of(Decoy /*tag*/) {
  return name_list("none", "bad-mac", "unauthenticated", "other-session", "old-sequence", "other-tag",
                   "other-command");
}

struct Rule {
  std::string command;  // its name in the record
  std::string data;     // what the request's data starts with
  std::size_t after = 0, times = SIZE_MAX;

  std::string reply;  // the completion code and data, in place of carrying it out
  Drop drop = Drop::never;
  Duration delay{0};
  Decoy decoy = Decoy::none;
};

struct Options {
  bool silent = false;
  std::vector<std::string> suites{"17", "3"};
  SuiteRefusal suite_refusal = SuiteRefusal::status;
  std::string kg;
  ZeroTag zero_tag = ZeroTag::never;
  BadChecksum bad_checksum = BadChecksum::none;
  std::size_t password_bytes = 20;
  Level control_level = Level::administrator;
  LevelRefusal level_refusal = LevelRefusal::role;
  bool hashes_open_level = false;
  std::size_t session_slots = 16;

  std::size_t lose_percent = 0, duplicate_percent = 0, late_percent = 0, seed = 1;
  Duration late{400};
  std::size_t in_flight = SIZE_MAX;
  bool says_busy = false;

  std::size_t longest_read = 255;
  std::size_t too_long_code = 0xCA;  // 0 for silence
  std::size_t cancel_every = 0;
  bool sel_needs_reservation = false;
  bool fru_in_words = false;
  Dcmi dcmi = Dcmi::on;
  Duration boot_timeout{60'000};
  std::vector<Rule> rules;
  Contents contents;

  json::Value source = json::Object{};
  // These options with the keys of `changes` replaced; null restores a default.
  [[nodiscard]] std::shared_ptr<const Options> changed(const json::Value& changes) const;
  static std::shared_ptr<const Options> defaults();
};

}  // namespace rh::mock::ipmi
