#pragma once

#include "common/targets/targets.hpp"

namespace rh::targets {

struct Selection {
  struct Miss {
    std::string word;
    Error error;
  };
  std::vector<const Target*> targets;  // in the file's order, each once
  std::vector<Miss> misses;            // words that name nothing

  [[nodiscard]] std::vector<std::string> names() const;  // of the targets, and then the misses' words
};

// Names, ranges such as db-[01-12], tag:NAME and all. No word at all means all.
Selection select(const Fleet& fleet, const std::vector<std::string>& words);
// For reads: also patterns with `*`, `&WORD` (only those also in it) and `!WORD` (none of those). Fails when
// such a word matches nothing, or no target is left.
Selection select_by_patterns(const Fleet& fleet, const std::vector<std::string>& words);

}  // namespace rh::targets
