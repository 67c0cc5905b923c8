// Reads an audit log and its rotated files as a stream, in constant memory.
#pragma once

#include <functional>
#include <vector>

#include "common/audit/chain.hpp"
#include "rh-cli/review/audit_files.hpp"

namespace rh::audit {

struct Line {
  const std::string& file;
  std::size_t number;
  std::string_view text;  // cut at kLongestLine
  bool ended;             // by a newline

  [[nodiscard]] std::string where() const { return fmt::format("{}:{}", file, number); }
};

// Starts at `offset` in the first file, and stops when `visit` returns false. Fails on a file that cannot be
// read.
void for_each_line(const Files& files, const std::function<bool(const Line&)>& visit, std::size_t offset = 0);

struct Verification {
  std::optional<std::string> problem;  // "FILE:LINE: what is wrong", for the first bad line
  std::size_t records = 0;
  std::int64_t first_seq = 0;  // above 1 when older files have been removed
  Link head;
  std::vector<std::string> notes;  // torn lines, and where the chain starts
};

// `head` is a hash that was kept elsewhere, such as in the journal. The chain must pass through it.
Verification verify(const Files& files, const std::optional<std::string>& head = std::nullopt);

}  // namespace rh::audit
