#include "rh-read/reader.hpp"

#include <sys/resource.h>

#include "common/passwords/passwords.hpp"
#include "common/selection/selection.hpp"
#include "rh-read/capture/capture.hpp"
#include "rh-read/clean.hpp"
#include "rh-read/doctor.hpp"
#include "rh-read/redfish/vendor_notes.hpp"
#include "rh-read/standing.hpp"

namespace rh::reader {
namespace {

using calls::Entry;
using calls::RemarkKind;
using json::Value;
using targets::Target;

constexpr std::int64_t kDefaultParallel = 256;
constexpr std::size_t kLongestPath = 2048;
constexpr Duration kNoBudget = std::chrono::days(7);

Value cleaned(Value value) {
  clean(value);
  return value;
}

Entry entry_of(const Attempt& outcome, Value data = {}) {
  return {.via = calls::via_of(outcome.via, !outcome.fallback_reason.empty()),
          .fallback_reason = clean(outcome.fallback_reason),
          .data = cleaned(std::move(data)),
          .error = outcome.error ? std::optional(clean(*outcome.error)) : std::nullopt};
}

void say(wire::Call& caller, RemarkKind kind, const Target& target, const std::string& text) {
  caller.emit(calls::Event{.remark = calls::Remark{kind, target.name, clean(text)}});
}

Call call_for(wire::Call& caller, const Target& target, const Deadline& deadline, bool trace = false) {
  const auto saying = [&](RemarkKind kind) -> std::function<void(const std::string&)> {
    return [&caller, &target, kind](const std::string& text) {
      say(caller, kind, target, target.name + ": " + text);
    };
  };
  return {fixed(deadline), trace ? saying(RemarkKind::trace) : nullptr, saying(RemarkKind::notice)};
}

std::size_t most_open_files() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur;
}

std::string key_of(std::string_view read, std::optional<Protocol> via) {
  return fmt::format("{} {}", read, via ? name_of(*via) : "");
}

}  // namespace

Reader::Reader(const service::Service& service, const std::string& pins_path)
    : fleet_(service.fleet),
      mode_(service.mode),
      files_(wire::files_in_force(service)),
      certificates_(fleet_, mode_, pins_path),
      descriptors_(most_open_files()),
      bmcs_(certificates_, descriptors_.resting),
      gate_calls_(service, certificates_, bmcs_),
      capacity_(descriptors_.reads) {
  secret::Passwords passwords(vault_, mode_);
  for (const Target& target : fleet_.all()) {
    target_readers_.emplace_back(target, passwords.of(target.account),
                                 target.ipmi ? passwords.bmc_key_of(target.account) : secret::BmcKey{},
                                 bmcs_);
  }
}

Reader::~Reader() {
  sharing_.stop();
  for_those_in_use(&TargetReader::close, kDefaultParallel);
}

void Reader::tidy() {
  constexpr std::size_t kAtOnce = 16;
  for_those_in_use(&TargetReader::tidy, kAtOnce);
}

void Reader::for_those_in_use(void (TargetReader::*chore)(), std::size_t width) {
  std::vector<TargetReader*> used;
  for (TargetReader& reader : target_readers_) {
    if (reader.in_use()) used.push_back(&reader);
  }
  side_by_side(used.size(), width,
               [&](std::size_t index) { std::ignore = attempt([&] { (used[index]->*chore)(); }); });
}

TargetReader& Reader::reader_of(const Target& target) {
  return target_readers_.at(static_cast<std::size_t>(&target - fleet_.all().data()));
}

TargetReader& Reader::reader_named(const std::string& name) {
  return reader_of(*fleet_.find(name).or_throw());
}

Value Reader::answer(wire::Call& call) {
  using calls::ReaderCall;
  const auto request = json::decode<Request>(call.request());
  switch (request.call) {
    case ReaderCall::read:
    case ReaderCall::standings:
      read(call, request);
      break;
    case ReaderCall::prepare:
    case ReaderCall::read_back: {
      const auto step = json::decode<plan::StepRequest>(call.request());
      TargetReader& reader = reader_named(step.operation.target);
      return cleaned(request.call == ReaderCall::prepare
                         ? json::encode(gate_calls_.prepare(call, reader, step))
                         : json::encode(gate_calls_.read_back(call, reader, step)));
    }
    case ReaderCall::make_way:
      gate_calls_.make_way(call, reader_named(request.target).target());
      break;
    case ReaderCall::observe:
      return observe(call, request);
    case ReaderCall::capture:
      return cleaned(json::encode(capture(call, request)));
    case ReaderCall::files:
      return json::encode(files_);
    case ReaderCall::vendors:
      return json::encode(redfish::describe_vendors());
  }
  return json::Object{};
}

readings::Certificate Reader::certificate_of(const Target& target, const Call& call) {
  if (!target.redfish)
    fail(ErrorKind::unsupported, "{} has only IPMI, which has no certificate", target.name);
  readings::Certificate shown{target.redfish->endpoint.text(), bmcs_.shown_certificate(target, call).text()};
  if (const auto pin = target.tls_fingerprint ? target.tls_fingerprint : certificates_.known_pin(target)) {
    shown.pinned = pin->text();
    shown.pinned_in = target.tls_fingerprint ? "tls_fingerprint" : "known_bmcs";
  }
  return shown;
}

Reader::Wanted Reader::read_for(const Request& request) {
  if (request.what == readings::Certificate::kName) {
    return {request.what, [this](TargetReader& reader, const Call& call) {
              return entry_of({}, json::encode(certificate_of(reader.target(), call)));
            }};
  }
  if (request.what == calls::kDoctor) {
    return {key_of(request.what, request.via),
            [this, via = request.via](TargetReader& reader, const Call& call) {
              return entry_of({}, json::encode(examine(reader, certificates_, mode_, via, call)));
            }};
  }
  const bool for_budget = request.call == calls::ReaderCall::standings;
  const Read read = for_budget ? read_standing() : read_named(request.what, request.options);
  const auto fetch = [read, via = request.via, for_budget](TargetReader& reader, const Call& call) {
    Value data;
    // IPMI cannot say that one of several systems is up.
    const bool only_redfish = for_budget && reader.target().system;
    const Attempt outcome =
        reader.run(only_redfish ? Protocol::redfish : via, call,
                   [&](Driver& driver, const Call& own) { data = read.fetch(driver, own, reader.target()); });
    return entry_of(outcome, std::move(data));
  };
  return {key_of(for_budget ? "standing" : read.key, request.via), fetch, read.narrow};
}

// The target's own time starts when the read does.
SharedFinding Reader::read_in_turn(const Wanted& wanted, const std::shared_ptr<Capacity::Job>& job,
                                   TargetReader& reader, const Call& caller) {
  const auto work = [this, read = wanted.read, job, &reader](const Call& callers) {
    Claim claim(capacity_, job, callers);
    Grace grace;
    const auto deadline = [&, ends_at = uptime() + reader.target().deadline()] {
      return callers.deadline().at_most(ends_at + grace.total() - uptime());
    };
    return std::make_shared<const Finding>(
        read(reader, {deadline, callers.trace, callers.notice, false, &grace, &claim}), capacity_);
  };
  return sharing_.read(fmt::format("{} {}", reader.target().name, wanted.key), caller, work);
}

void Reader::read(wire::Call& caller, const Request& request) {
  const Wanted wanted = read_for(request);
  const std::int64_t parallel = request.parallel.value_or(kDefaultParallel);
  const Duration allowed = std::min(kNoBudget, Duration(request.budget_ms.value_or(kNoBudget.count())));
  json::expect(parallel > 0 && allowed.count() > 0, "each of parallel and budget_ms",
               "a whole number above 0");
  const Deadline budget = caller.deadline(allowed);
  const targets::Selection chosen = select_by_patterns(fleet_, request.targets);
  const bool for_gate = request.call == calls::ReaderCall::standings;  // which takes only small frames
  if (!for_gate) caller.emit(calls::Event{.names = chosen.names()});
  for (std::size_t i = 0; i < chosen.misses.size(); ++i)
    caller.emit(calls::Event{.entry = Entry{.error = clean(chosen.misses[i].error), .seconds = 0},
                             .index = chosen.targets.size() + i});

  const auto job = std::make_shared<Capacity::Job>(Capacity::Job{.single = chosen.targets.size() == 1});
  std::mutex delivering;
  const auto read_one = [&](std::size_t index) {
    const Target& target = *chosen.targets[index];
    TargetReader& reader = reader_of(target);
    for (const Error& warning : reader.warnings())
      say(caller, RemarkKind::warning, target, warning.message());
    const Duration started = uptime();
    const Result<SharedFinding> found = attempt([&] {
      if (budget.over())
        fail(error(ErrorKind::timeout, "the time ran out before this target's turn")
                 .advise("read fewer at once"));
      return read_in_turn(wanted, job, reader, call_for(caller, target, budget, request.trace));
    });
    const std::scoped_lock one_at_a_time(delivering);
    const auto turn = deliveries_.turn(caller.peer().uid, found ? (*found)->parcel.bytes() : 0);
    Result<Entry> entry = attempt([&] {
      Entry own = found.or_throw()->entry;
      if (!own.error) own.data = wanted.narrow(std::move(own.data));
      return own;
    });
    if (!entry) entry = entry_of({target.redfish ? Protocol::redfish : Protocol::ipmi, "", entry.error()});
    const Value& account = entry->data[json::key<&readings::Inventory::account>];
    if (const auto warning = account[json::key<&readings::Account::warning>].text())
      say(caller, RemarkKind::warning, target, fmt::format("{}: {}", target.name, *warning));
    if (for_gate) entry->target = target.name;
    entry->seconds = std::chrono::duration<double>(uptime() - started).count();
    caller.emit(calls::Event{.entry = std::move(*entry), .index = index});
  };
  const Concurrency::Share share(concurrency_, caller.peer().uid,
                                 std::min(static_cast<std::size_t>(parallel), chosen.targets.size()));
  side_by_side(chosen.targets.size(), share.size(), [&](std::size_t index) {
    if (!budget.aborted()) std::ignore = attempt([&] { read_one(index); });
  });
  if (budget.aborted()) fail(ErrorKind::cancelled, "interrupted");
}

calls::CaptureSummary Reader::capture(wire::Call& caller, const Request& request) {
  TargetReader& reader = reader_named(request.target);
  const Target& target = reader.target();
  const Call call = call_for(caller, target, caller.deadline(capture::kLongestCapture), request.trace);
  const std::unique_lock turn(capturing_, std::try_to_lock);
  if (!turn)
    fail(error(ErrorKind::limit, "the reader is taking another capture")
             .advise("try again when that has ended"));
  for (const Error& warning : reader.warnings()) say(caller, RemarkKind::warning, target, warning.message());
  return capture::take(reader, call, [&](calls::CaptureEvent event) { caller.emit(std::move(event)); });
}

Value Reader::observe(wire::Call& caller, const Request& request) {
  TargetReader& observed = reader_named(request.target);
  json::expect(request.action && class_of(*request.action), json::key<&Request::action>, "that of a write");
  json::expect_at_most(kLongestPath, json::key<&Request::path>, request.path);
  const Protocol via = request.via.value_or(Protocol::redfish);
  const auto look = [via, action = *request.action, path = request.path](TargetReader& reader,
                                                                         const Call& call) {
    writes::Observation seen;
    const Attempt outcome = reader.run(
        via, call, [&](Driver& driver, const Call& own) { seen = driver.observe(own, action, path); });
    return entry_of(outcome, json::encode(std::move(seen)));
  };
  const std::string key = key_of(fmt::format("observe {} {}", name_of(*request.action), request.path), via);
  const SharedFinding found =
      read_in_turn({key, look}, std::make_shared<Capacity::Job>(Capacity::Job{.single = true}), observed,
                   call_for(caller, observed.target(), caller.deadline(kNoBudget)));
  if (found->entry.error) fail(*found->entry.error);
  return found->entry.data;
}

}  // namespace rh::reader
