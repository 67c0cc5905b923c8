#include "rh-read/ipmi/signal_lines.hpp"

#include <algorithm>

#include "common/base/text.hpp"

namespace rh::reader::ipmi {
namespace {

// "PSU1_AcOk" has psu, ac and ok.
std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words(1);
  bool after_small = false;
  for (const char letter : name) {
    const bool small = letter >= 'a' && letter <= 'z', capital = letter >= 'A' && letter <= 'Z';
    if (!small && (!capital || after_small)) words.emplace_back();
    if (small || capital) words.back() += text::lower({&letter, 1});
    after_small = small;
  }
  return words;
}

}  // namespace

Line line_named(std::string_view name) {
  const std::vector<std::string> words = words_of_name(name);
  const auto has = [&](std::initializer_list<std::string_view> wanted) {
    return std::ranges::find_first_of(words, wanted) != words.end();
  };
  // "No fault" and "not OK" turn the meaning round, and so does the N of a line that is active when low.
  // "Pres low" is about pressure.
  if (has({"no", "not", "non", "n", "low", "high"})) return Line::unclear;
  if (has({"fault", "flt", "fail", "failed", "failure", "err", "error", "ierr", "caterr", "lost", "loss",
           "bad", "trip", "thermtrip", "timeout", "alarm", "leak"})) {
    return Line::fault;
  }
  // Not "PG": Dell asserts those for a fault.
  if (has({"ok", "good", "gd", "pwrgd", "pgood", "pwrgood", "powergood", "pwrok", "pwok", "acok", "dcok"}))
    return Line::good;
  return has({"present", "presence", "pres", "prsnt", "prs", "installed"}) ? Line::presence : Line::unclear;
}

}  // namespace rh::reader::ipmi
