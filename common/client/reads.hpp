// Reads through rh-read, and the gate's list of targets. Every text that comes back is printable.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/calls/reader_calls.hpp"
#include "common/client/ask.hpp"
#include "common/readings/readings.hpp"

namespace rh::client {

using calls::Entry;
using calls::ReaderRequest;
using calls::Remark;
using calls::RemarkKind;

// An entry as --json and the MCP tools give it. The last four are only for a page of rh-mcp.
struct ShownEntry {
  std::string target;
  std::optional<calls::Via> via;
  Sparse<std::string> fallback_reason;
  SparseOptional<json::Value> data;
  Sparse<std::string> error;
  SparseOptional<ErrorKind> error_kind;
  Sparse<std::vector<std::string>> warnings;
  Sparse<bool> partial, shortened;
  Sparse<std::map<std::string, std::size_t>> totals;
};
RH_FIELDS(ShownEntry, target, via, fallback_reason, data, error, error_kind, warnings, partial, totals,
          shortened)
ShownEntry shown(Entry entry);

std::string line_of(const Remark& remark);  // its text, after its target unless it starts with that
readings::Notes notes_of(const Entry& entry);

struct Reading {
  // One for each name, in the file's order. If the call broke off, those that are missing hold `cut_short`.
  std::vector<Entry> entries;
  std::vector<Remark> remarks;  // without traces
  // Why the call did not end well. With no entries, it never began.
  std::optional<Error> cut_short;
};

// Each is optional, and is called as its event arrives.
struct ReadListener {
  std::function<void(const Entry& entry, std::size_t arrived, std::size_t total)> on_entry;
  std::function<void(std::size_t total)> on_start;
  std::function<void(const Remark&)> on_remark;
  bool keep_data = true;  // false: only on_entry sees `data`, so that a large fleet is never held whole
};

Reading read(const wire::DaemonClient& reader, const ReaderRequest& request, Deadline deadline,
             const ReadListener& listener = {});
// The data of a read of exactly one target.
Result<json::Value> read_one(const wire::DaemonClient& reader, const ReaderRequest& request,
                             Deadline deadline);

template <typename Data>
Result<Data> read_one(const wire::DaemonClient& reader, const std::string& target,
                      const typename Data::Filters& filters, std::optional<Protocol> via, Deadline deadline) {
  return decode_answer<Data>(read_one(
      reader,
      {.what = std::string(Data::kName), .targets = {target}, .options = json::encode(filters), .via = via},
      deadline));
}

Reading list_targets(const wire::DaemonClient& gate, const std::vector<std::string>& targets,
                     const ClassSet& allow, Deadline deadline, const ReadListener& listener = {});

std::vector<readings::Outcome> outcomes_of(const std::vector<Entry>& entries);

}  // namespace rh::client
