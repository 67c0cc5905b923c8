// One run of rackhands: the command, its words and flags, and the daemons once it needs them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/launch/daemons.hpp"
#include "common/options/options.hpp"

namespace rh::cli {

enum class Exit {
  done = 0,
  not_ok = 1,
  error = 2,
  refused = 3,
  not_seen = 4,
  unknown = 5,
  rejected = 6,
  interrupted = 130
};

BOOST_DEFINE_ENUM_CLASS(Format, table, json, csv, prometheus, nagios)

struct Command;

class Call {
 public:
  const Command* command = nullptr;
  std::vector<std::string> words;  // those after the command's name
  Options options;

  const launch::Setup& setup();
  // The first call decides which daemons local mode starts. From then on Ctrl-C aborts every deadline.
  const launch::Daemons& daemons(launch::Need need);

  [[nodiscard]] Format format() const;
  [[nodiscard]] bool json() const;    // never fails
  [[nodiscard]] bool nagios() const;  // never fails
  [[nodiscard]] bool verbose() const { return options.has("verbose"); }

  // Each gives nothing for a flag that is absent, and fails on a value that does not fit.
  [[nodiscard]] std::optional<std::int64_t> count(const std::string& flag) const;  // 1 or more
  [[nodiscard]] std::optional<Time> time(const std::string& flag) const;           // a time, or an age
  [[nodiscard]] std::optional<Duration> duration(const std::string& flag) const;
  template <NamedEnum E>
  [[nodiscard]] std::optional<E> choice(const std::string& flag) const {
    const auto word = options.get(flag);
    if (word && !parse_enum<E>(*word)) reject_choice(flag, *word, choices_of<E>());
    return word ? parse_enum<E>(*word) : std::nullopt;
  }

  void expect_words(std::size_t least, std::size_t most) const;
  [[noreturn]] void reject(std::string_view problem) const;  // a usage error that ends in the command's form
  [[noreturn]] static void reject_choice(const std::string& flag, const std::string& word,
                                         const std::vector<std::string>& choices);

 private:
  std::optional<launch::Setup> setup_;
  std::optional<launch::Daemons> daemons_;
};

// What the user typed, fit for a message: short, and without the credentials of a URL.
std::string in_quotes(std::string_view word);
std::string for_a_shell(const std::string& word);               // in a command that is offered for pasting
std::string counted(std::size_t count, std::string_view noun);  // "1 error", "2 errors"
std::string some_of(std::vector<std::string> names, std::size_t most);  // "a, b and 7 more"

}  // namespace rh::cli
