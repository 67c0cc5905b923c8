// The table of commands: one for each read, one for each class of write, and the rest. Parsing, help and
// completion all come from it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/readings/read.hpp"
#include "rh-cli/call.hpp"

namespace rh::cli {

enum class Section { reads, writes, approval, review, other, hidden };

struct Command {
  std::string_view name;  // one word, or two as in "audit show"
  Section section;
  // In a form, T and NAME complete as targets, FILE as a file, and a|b as those words. So do flags' values.
  std::vector<std::string> forms;
  std::string_view summary;
  std::vector<Flag> flags;
  std::vector<std::string_view> examples;  // each without the leading "rackhands"
  Exit (*run)(Call&);
  bool takes_words_as_given = false;  // flags too
  std::optional<WriteClass> writes;

  [[nodiscard]] std::vector<std::string> usages() const;  // "rackhands power [T...]"
};

const std::vector<Command>& commands();
const std::vector<Flag>& global_flags();
std::string flag_for(const readings::Filter& filter);
std::string_view short_name(const Flag& flag);  // "-n", or empty

}  // namespace rh::cli
