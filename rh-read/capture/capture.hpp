// The `capture` call: a BMC's whole tree, with stand-ins for what identifies the machine.
#pragma once

#include "common/calls/reader_calls.hpp"
#include "rh-read/target_reader.hpp"

namespace rh::capture {

inline constexpr std::chrono::minutes kLongestCapture{30};

struct Tree {
  json::Object resources;  // by path
  std::size_t failed = 0;
  std::vector<std::string> gaps;  // why it is not all that the BMC has
};

// GET only. Fails when the root cannot be read, or the password or the certificate is refused.
Tree crawl(redfish::Client& client, const reader::Call& call,
           const std::function<void(std::size_t)>& on_progress);

// Also replaces the target's own address and user names. Gives how many identifiers there were.
std::size_t anonymise(Tree& tree, const targets::Target& target, std::string_view password);

// Emits the events of docs/protocol.md, and gives the answer.
calls::CaptureSummary take(reader::TargetReader& reader, const reader::Call& call,
                           const std::function<void(calls::CaptureEvent)>& emit);

}  // namespace rh::capture
