// What a daemon sends while it works on many targets, and what both say of their files.
#pragma once

#include "common/base/terms.hpp"
#include "common/json/fields.hpp"

namespace rh::calls {

enum class Via { redfish, ipmi, fallback };
constexpr auto names_of(Via /*tag*/) {
  return name_list("redfish", "ipmi", "ipmi (fallback)");
}
constexpr Via via_of(Protocol protocol, bool after_redfish_failed = false) {
  if (protocol == Protocol::redfish) return Via::redfish;
  return after_redfish_failed ? Via::fallback : Via::ipmi;
}

// One target's answer.
struct Entry {
  std::string target;      // the caller fills it in, from the names
  std::optional<Via> via;  // nothing when no protocol was reached
  std::string fallback_reason;
  json::Value data;  // the struct of its read; null after an error
  std::optional<Error> error;
  std::optional<double> seconds;
};
RH_FIELDS(Entry, target, via, fallback_reason, data, error, seconds)

BOOST_DEFINE_ENUM_CLASS(RemarkKind, warning, notice, trace)

struct Remark {
  RemarkKind kind = RemarkKind::warning;
  std::string target;  // may be empty
  std::string text;
};
RH_FIELDS(Remark, kind, target, text)

// Each holds one of the three. The names come first: those of every entry to come, in the file's order.
struct Event {
  SparseOptional<std::vector<std::string>> names;
  SparseOptional<Entry> entry;
  std::size_t index = 0;  // of the entry, among the names
  SparseOptional<Remark> remark;
};
RH_FIELDS(Event, names, entry, index, remark)

// The daemons read their files once, so those on disk may no longer be the ones that decide.
struct FileInForce {
  std::string path;
  Text digest;  // of its text; nothing when the daemon found no file
};
RH_FIELDS(FileInForce, path, digest)

struct FilesInForce {
  std::optional<FileInForce> targets, pins, policy;
  std::optional<Error> policy_error;  // why the policy grants nothing, when it did not load
};
RH_FIELDS(FilesInForce, targets, pins, policy, policy_error)

}  // namespace rh::calls
