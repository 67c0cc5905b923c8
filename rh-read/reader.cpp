#include "rh-read/reader.hpp"

#include "common/passwords/passwords.hpp"
#include "common/selection/selection.hpp"
#include "rh-read/capture/capture.hpp"
#include "rh-read/clean.hpp"
#include "rh-read/doctor.hpp"
#include "rh-read/redfish/vendor_notes.hpp"
#include "rh-read/standing.hpp"
#include "rh-read/steps.hpp"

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
  return {deadline.at_most(target.deadline()), trace ? saying(RemarkKind::trace) : nullptr,
          saying(RemarkKind::notice)};
}

void throw_if_failed(const Attempt& outcome) {
  if (outcome.error) fail(clean(*outcome.error));
}

}  // namespace

Reader::Reader(const service::Service& service, const std::string& pins_path)
    : fleet_(service.fleet),
      mode_(service.mode),
      files_(wire::files_in_force(service)),
      certificates_(fleet_, mode_, pins_path),
      bmcs_(certificates_) {
  secret::Passwords passwords(vault_, mode_);
  for (const Target& target : fleet_.all()) {
    target_readers_.emplace_back(target, passwords.of(target.account),
                                 target.ipmi ? passwords.bmc_key_of(target.account) : secret::BmcKey{},
                                 bmcs_);
  }
}

Reader::~Reader() {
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

Value Reader::answer(wire::Call& call) {
  using calls::ReaderCall;
  const auto request = json::decode<Request>(call.request());
  switch (request.call) {
    case ReaderCall::read:
    case ReaderCall::standings:
      read(call, request);
      break;
    case ReaderCall::prepare:
      return cleaned(json::encode(prepare(call)));
    case ReaderCall::read_back:
      return cleaned(json::encode(read_back(call)));
    case ReaderCall::observe:
      return cleaned(json::encode(observe(call, request)));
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

Reader::ReadOfOne Reader::read_for(const Request& request) {
  if (request.what == readings::Certificate::kName) {
    return [this](TargetReader& reader, const Call& call) {
      return entry_of({}, json::encode(certificate_of(reader.target(), call)));
    };
  }
  if (request.what == calls::kDoctor) {
    return [this, via = request.via](TargetReader& reader, const Call& call) {
      return entry_of({}, json::encode(examine(reader, certificates_, mode_, via, call)));
    };
  }
  const bool for_budget = request.call == calls::ReaderCall::standings;
  return [read = for_budget ? read_standing() : read_named(request.what, request.options), via = request.via,
          for_budget](TargetReader& reader, const Call& call) {
    Value data;
    // IPMI cannot say that one of several systems is up.
    const bool only_redfish = for_budget && reader.target().system;
    const Attempt outcome =
        reader.run(only_redfish ? Protocol::redfish : via, call,
                   [&](Driver& driver, const Call& own) { data = read(driver, own, reader.target()); });
    return entry_of(outcome, std::move(data));
  };
}

void Reader::read(wire::Call& caller, const Request& request) {
  const ReadOfOne read_of_one = read_for(request);
  const std::int64_t parallel = request.parallel.value_or(kDefaultParallel);
  const Duration allowed = std::min(kNoBudget, Duration(request.budget_ms.value_or(kNoBudget.count())));
  json::expect(parallel > 0 && allowed.count() > 0, "each of parallel and budget_ms",
               "a whole number above 0");
  const Deadline budget = caller.deadline(allowed);
  const targets::Selection chosen = select(fleet_, request.targets);
  const bool for_gate = request.call == calls::ReaderCall::standings;  // which takes only small frames
  if (!for_gate) caller.emit(calls::Event{.names = chosen.names()});
  for (std::size_t i = 0; i < chosen.misses.size(); ++i)
    caller.emit(calls::Event{.entry = Entry{.error = clean(chosen.misses[i].error), .seconds = 0},
                             .index = chosen.targets.size() + i});

  const auto read_one = [&](std::size_t index) {
    const Target& target = *chosen.targets[index];
    TargetReader& reader = reader_of(target);
    for (const Error& warning : reader.warnings())
      say(caller, RemarkKind::warning, target, warning.message());
    const Duration started = uptime();
    Result<Entry> entry = attempt([&] {
      if (budget.over())
        fail(error(ErrorKind::timeout, "the time ran out before this target's turn")
                 .advise("read fewer at once"));
      return read_of_one(reader, call_for(caller, target, budget, request.trace));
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

plan::Prepared Reader::prepare(wire::Call& caller) {
  const auto request = json::decode<plan::StepRequest>(caller.request());
  const plan::Operation operation = request.step();
  const Target& target = *fleet_.find(operation.target).or_throw();
  TargetReader& reader = reader_of(target);
  std::mutex noting;
  std::vector<std::string> notices;
  Call call = call_for(caller, target, caller.deadline(kNoBudget));
  call.notice = [&](const std::string& text) {
    const std::scoped_lock lock(noting);
    notices.push_back(target.name + ": " + text);
  };
  // IPMI cannot address one of several systems.
  const bool only_redfish = target.redfish && (target.system || target.manager);
  plan::Prepared prepared;
  const Duration started = uptime();
  const Attempt outcome = reader.run(only_redfish ? operation.via.value_or(Protocol::redfish) : operation.via,
                                     call, [&](Driver& driver, const Call& own) {
                                       prepared = driver.prepare(own, request);
                                       if (request.with_armed) add_armed(driver, own, prepared);
                                     });
  throw_if_failed(outcome);
  check_as_step(request, prepared);
  prepared.fallback_reason = outcome.fallback_reason;
  if (outcome.via == Protocol::ipmi && target.redfish && plan::endangers_update(operation.action)) {
    plan::Updates updates = prepared.firmware_updates();
    reader.add_redfish_updates(updates, call, started, !outcome.fallback_reason.empty());
    prepared.set_firmware_updates(updates);
  }
  if (outcome.via == Protocol::ipmi && target.redfish && request.with_armed &&
      (outcome.fallback_reason.empty() || reader.redfish_client().answered_since(started))) {
    reader.run(Protocol::redfish, call,
               [&](Driver& driver, const Call& own) { add_armed_over_redfish(driver, own, prepared); });
  }
  if (mode_ == Mode::local && outcome.via == Protocol::redfish)
    prepared.pin = certificates_.known_pin(target);
  for (const Error& warning : reader.secret_warnings()) notices.push_back(warning.message());
  prepared.warnings.insert(prepared.warnings.begin(), notices.begin(), notices.end());
  return prepared;
}

plan::ReadBack Reader::read_back(wire::Call& caller) {
  const auto request = json::decode<plan::StepRequest>(caller.request());
  const Target& target = *fleet_.find(request.operation.target).or_throw();
  Call call = call_for(caller, target, caller.deadline(kNoBudget));
  call.notice = [](const std::string& /*text*/) {};  // the gate takes no events
  return reader::read_back(reader_of(target), request, call);
}

calls::CaptureSummary Reader::capture(wire::Call& caller, const Request& request) {
  const Target& target = *fleet_.find(request.target).or_throw();
  Call call = call_for(caller, target, caller.deadline(kNoBudget), request.trace);
  call.deadline = caller.deadline(capture::kLongestCapture);
  const std::unique_lock turn(capturing_, std::try_to_lock);
  if (!turn)
    fail(error(ErrorKind::limit, "the reader is taking another capture")
             .advise("try again when that has ended"));
  for (const Error& warning : reader_of(target).warnings())
    say(caller, RemarkKind::warning, target, warning.message());
  return capture::take(reader_of(target), call,
                       [&](calls::CaptureEvent event) { caller.emit(std::move(event)); });
}

writes::Observation Reader::observe(wire::Call& caller, const Request& request) {
  const Target& target = *fleet_.find(request.target).or_throw();
  json::expect(request.action && class_of(*request.action), json::key<&Request::action>, "that of a write");
  json::expect_at_most(kLongestPath, json::key<&Request::path>, request.path);
  writes::Observation seen;
  throw_if_failed(reader_of(target).run(
      request.via.value_or(Protocol::redfish), call_for(caller, target, caller.deadline(kNoBudget)),
      [&](Driver& driver, const Call& own) { seen = driver.observe(own, *request.action, request.path); }));
  return seen;
}

}  // namespace rh::reader
