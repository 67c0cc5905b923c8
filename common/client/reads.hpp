// Reads through rh-read, and the gate's list of targets. Every text that comes back is printable.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/base/terms.hpp"
#include "common/wire/sockets.hpp"

namespace rh::client {

struct ReadRequest {
  std::string what;                  // as in docs/protocol.md
  std::vector<std::string> targets;  // none means all
  json::Value options = json::Object{};
  std::optional<Protocol> via;
  std::optional<std::int64_t> parallel;
  std::optional<Duration> budget;
  bool trace = false;
};

// One target's answer.
struct Entry {
  std::string target;
  std::string via;  // empty when no protocol was reached
  std::string fallback_reason;
  json::Value data;  // null, or what was read before an error
  std::optional<Error> error;
  std::optional<double> seconds;

  [[nodiscard]] json::Value to_json() const;  // as --json prints it
};

struct Remark {
  enum class Kind { warning, notice, trace };
  Kind kind = Kind::warning;
  std::string target;  // may be empty
  std::string text;

  [[nodiscard]] std::string line() const;  // the text, after its target unless it starts with that
};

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

Reading read(const wire::DaemonClient& reader, const ReadRequest& request, Deadline deadline,
             const ReadListener& listener = {});
// The data of a read of exactly one target.
Result<json::Value> read_one(const wire::DaemonClient& reader, const ReadRequest& request, Deadline deadline);
Reading list_targets(const wire::DaemonClient& gate, const std::vector<std::string>& targets,
                     const ClassSet& allow, Deadline deadline, const ReadListener& listener = {});

}  // namespace rh::client
