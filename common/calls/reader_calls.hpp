// The requests and answers of rh-read, but for the reads' own structs and those of the gate.
#pragma once

#include "common/actions/actions.hpp"
#include "common/calls/events.hpp"

namespace rh::calls {

BOOST_DEFINE_ENUM_CLASS(ReaderCall, read, prepare, read_back, make_way, standings, observe, capture, files,
                        vendors)

// docs/protocol.md says which call takes which fields.
struct ReaderRequest {
  ReaderCall call = ReaderCall::read;
  std::string what;                      // a read's name, or kDoctor
  std::vector<std::string> targets;      // none means all
  json::Value options = json::Object{};  // the read's filters
  std::optional<Protocol> via;
  std::optional<std::int64_t> parallel, budget_ms;
  bool trace = false;
  std::string target;
  std::optional<plan::Action> action;
  std::string path;  // the plan's
};
RH_FIELDS(ReaderRequest, call, what, targets, options, via, parallel, budget_ms, trace, target, action, path)

inline constexpr std::string_view kDoctor = "doctor";
BOOST_DEFINE_ENUM_CLASS(Check, configuration, daemons, name, port, certificate, redfish, ipmi, login,
                        privilege, clock, control)
BOOST_DEFINE_ENUM_CLASS(CheckStatus, ok, skipped, unknown, warning, failed)

struct DoctorStep {
  Text target;  // nothing for a step that concerns them all
  Check check;
  std::optional<Protocol> via;
  CheckStatus status;
  std::string detail;
  Text fix;
};
RH_FIELDS(DoctorStep, target, check, via, status, detail, fix)

struct DoctorReport {
  std::vector<DoctorStep> checks;
  std::vector<Protocol> writes_over;  // what the target's own settings let it write over
};
RH_FIELDS(DoctorReport, checks, writes_over)

// A remark, how many resources have been read so far, or one resource with its identifiers replaced.
struct CaptureEvent {
  SparseOptional<Remark> remark;
  SparseOptional<std::size_t> read;
  Sparse<std::string> path;
  json::Value body;
};
RH_FIELDS(CaptureEvent, remark, read, path, body)

struct CaptureSummary {
  std::string target;
  std::size_t resources = 0, failed = 0, replaced = 0;
  std::vector<std::string> gaps;
};
RH_FIELDS(CaptureSummary, target, resources, failed, replaced, gaps)

struct VendorHabit {
  std::string topic, detail;
};
RH_FIELDS(VendorHabit, topic, detail)

struct TestedAgainst {
  std::vector<std::string> captures, mockups;
  bool real_hardware = false;
};
RH_FIELDS(TestedAgainst, captures, mockups, real_hardware)

struct VendorNotes {
  Vendor vendor;
  std::string chosen_by;
  std::vector<VendorHabit> differences;
  TestedAgainst tested_against;
};
RH_FIELDS(VendorNotes, vendor, chosen_by, differences, tested_against)

}  // namespace rh::calls
