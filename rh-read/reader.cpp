#include "rh-read/reader.hpp"

#include <algorithm>

#include "rh-read/capture/capture.hpp"
#include "rh-read/clean.hpp"
#include "rh-read/doctor.hpp"
#include "rh-read/redfish/vendor_notes.hpp"

namespace rh::reader {
namespace {

using json::Object;
using json::Value;
using targets::Target;

constexpr std::int64_t kDefaultParallel = 256;
constexpr std::size_t kLongestPath = 2048;
constexpr Duration kNoBudget = std::chrono::days(7);

std::int64_t positive(const Value& request, std::string_view key, std::int64_t otherwise) {
  if (request[key].is_null()) return otherwise;
  const std::int64_t number = request[key].integer().value_or(0);
  if (number < 1) fail(ErrorKind::usage, "{} must be a whole number above 0", key);
  return number;
}

Value entry_of(const std::string& name, const Outcome& outcome, Value data) {
  Value entry = Object{{"target", name}, {"via", outcome.via}};
  if (!outcome.fallback_reason.empty())
    entry.set("via", "ipmi (fallback)").set("fallback_reason", outcome.fallback_reason);
  if (outcome.error) {
    entry.set("error", outcome.error->message()).set("error_kind", outcome.error->kind);
  } else {
    entry.set("data", std::move(data));
  }
  clean(entry);
  return entry;
}

Call call_for(wire::Call& caller, const Target& target, const Deadline& deadline) {
  Call call{deadline.at_most(target.deadline()), {}, [&caller, &target](const std::string& text) {
              caller.emit(Object{{"notice", clean(target.name + ": " + text)}, {"target", target.name}});
            }};
  if (caller.request()["trace"].is_true()) {
    call.trace = [&caller, &target](const std::string& text) {
      caller.emit(Object{{"trace", clean(target.name + ": " + text)}, {"target", target.name}});
    };
  }
  return call;
}

void throw_if_failed(const Outcome& outcome) {
  if (outcome.error) fail({outcome.error->kind, clean(outcome.error->message())});
}

}  // namespace

Reader::Reader(const targets::Fleet& fleet, Mode mode, const std::string& pins_path, Value files)
    : fleet_(fleet),
      mode_(mode),
      files_(std::move(files)),
      certificates_(fleet, mode, pins_path),
      bmcs_(certificates_) {
  for (const Target& target : fleet.all())
    target_readers_.emplace_back(target, vault_.password_of(target.account, mode), bmcs_);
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
  const std::string name = call.request()["call"].text_or();
  if (name == "read") return read(call);
  if (name == "prepare") return prepare(call);
  if (name == "observe") return observe(call);
  if (name == "capture") return capture(call);
  if (name == "files") return Object{{"files", files_}};
  if (name == "vendors") return redfish::describe_vendors();
  fail(ErrorKind::usage, "rh-read has no call '{}'", text::printable(name, 40));
}

Value Reader::certificate_of(const Target& target, const Call& call) {
  if (!target.redfish)
    fail(ErrorKind::unsupported, "{} has only IPMI, which has no certificate", target.name);
  const Fingerprint shown = bmcs_.shown_certificate(target, call);
  const auto pin = target.tls_fingerprint ? target.tls_fingerprint : certificates_.known_pin(target);
  return Object{
      {"address", target.redfish->endpoint.text()},
      {"fingerprint", shown.text()},
      {"pinned", pin ? Value(pin->text()) : Value()},
      {"pinned_in", pin ? Value(target.tls_fingerprint ? "tls_fingerprint" : "known_bmcs") : Value()}};
}

Reader::ReadOfOne Reader::read_for(const Value& request) {
  const std::string what = request["what"].text_or();
  if (what == "tls-fingerprint") {
    return [this](TargetReader& reader, const Call& call) {
      return entry_of(reader.target().name, {}, certificate_of(reader.target(), call));
    };
  }
  if (what == "doctor") {
    return [this, via = plan::enum_field<Protocol>(request, "via")](TargetReader& reader, const Call& call) {
      return entry_of(reader.target().name, {}, examine(reader, certificates_, mode_, via, call));
    };
  }
  return [read = read_named(what, request["options"]), via = plan::enum_field<Protocol>(request, "via")](
             TargetReader& reader, const Call& call) {
    Value data;
    const Outcome outcome = reader.run(
        via, call, [&](Driver& driver, const Call& own) { data = read(driver, own, reader.target()); });
    return entry_of(reader.target().name, outcome, std::move(data));
  };
}

Value Reader::read(wire::Call& caller) {
  const Value& request = caller.request();
  const ReadOfOne read_of_one = read_for(request);
  const auto parallel = static_cast<std::size_t>(positive(request, "parallel", kDefaultParallel));
  const Deadline budget =
      caller.deadline(std::min(kNoBudget, Duration(positive(request, "budget_ms", kNoBudget.count()))));
  const targets::Selection chosen = fleet_.select(request["targets"].texts());

  std::vector<std::string> names;
  names.reserve(chosen.targets.size() + chosen.misses.size());
  for (const Target* target : chosen.targets) names.push_back(target->name);
  for (const auto& miss : chosen.misses) names.push_back(clean(miss.word));
  caller.emit(Object{{"names", names}});
  for (std::size_t i = 0; i < chosen.misses.size(); ++i) {
    const std::size_t index = chosen.targets.size() + i;
    Value entry = entry_of(names[index], {.error = chosen.misses[i].error}, {});
    caller.emit(Object{{"index", index}, {"entry", entry.set("via", nullptr)}, {"seconds", 0}});
  }

  const auto read_one = [&](std::size_t index) {
    const Target& target = *chosen.targets[index];
    TargetReader& reader = reader_of(target);
    const auto warn = [&](const std::string& text) {
      caller.emit(Object{{"warning", clean(text)}, {"target", target.name}});
    };
    for (const std::string& warning : reader.warnings()) warn(warning);
    const Duration started = uptime();
    Result<Value> entry = attempt([&] {
      if (budget.over())
        fail(error(ErrorKind::timeout, "the time ran out before this target's turn")
                 .advise("read fewer at once"));
      return read_of_one(reader, call_for(caller, target, budget));
    });
    if (!entry)
      entry =
          entry_of(target.name, {target.redfish ? Protocol::redfish : Protocol::ipmi, "", entry.error()}, {});
    if (const auto warning = (*entry)["data"]["account"]["warning"].text())
      warn(fmt::format("{}: {}", target.name, *warning));
    Value event =
        Object{{"index", index}, {"seconds", std::chrono::duration<double>(uptime() - started).count()}};
    event.set("entry", std::move(*entry));
    caller.emit(std::move(event));
  };
  const Allowance::Share share(allowance_, caller.peer().uid, std::min(parallel, chosen.targets.size()));
  side_by_side(chosen.targets.size(), share.size(), [&](std::size_t index) {
    if (!budget.aborted()) std::ignore = attempt([&] { read_one(index); });
  });
  if (budget.aborted()) fail(ErrorKind::cancelled, "interrupted");
  return Object{};
}

Value Reader::prepare(wire::Call& caller) {
  const plan::Operation operation = plan::Operation::from_json(caller.request()["operation"]);
  const Target& target = *fleet_.find(operation.target).or_throw();
  TargetReader& reader = reader_of(target);
  const Call call = call_for(caller, target, caller.deadline(kNoBudget));
  // IPMI cannot address one of several systems.
  const bool only_redfish = target.redfish && (target.system || target.manager);
  plan::Prepared prepared;
  const Duration started = uptime();
  const Outcome outcome =
      reader.run(only_redfish ? operation.via.value_or(Protocol::redfish) : operation.via, call,
                 [&](Driver& driver, const Call& own) { prepared = driver.prepare(own, operation); });
  throw_if_failed(outcome);
  prepared.fallback_reason = outcome.fallback_reason;
  if (outcome.via == Protocol::ipmi && target.redfish && plan::endangers_update(operation.action))
    reader.add_redfish_updates(prepared.updates, call, started, !outcome.fallback_reason.empty());
  if (mode_ == Mode::local && outcome.via == Protocol::redfish)
    prepared.pin = certificates_.known_pin(target);
  std::ranges::move(reader.warnings(), std::back_inserter(prepared.warnings));
  Value answer = prepared.to_json();
  clean(answer);
  return answer;
}

Value Reader::capture(wire::Call& caller) {
  const Target& target = *fleet_.find(caller.request()["target"].text_or()).or_throw();
  Call call = call_for(caller, target, caller.deadline(kNoBudget));
  call.deadline = caller.deadline(capture::kLongestCapture);
  const std::unique_lock turn(capturing_, std::try_to_lock);
  if (!turn)
    fail(error(ErrorKind::limit, "the reader is taking another capture")
             .advise("try again when that has ended"));
  return capture::take(reader_of(target), call, [&](Value event) { caller.emit(std::move(event)); });
}

Value Reader::observe(wire::Call& caller) {
  const Value& request = caller.request();
  const Target& target = *fleet_.find(request["target"].text_or()).or_throw();
  const std::optional<plan::Action> action = plan::enum_field<plan::Action>(request, "action");
  if (!action) fail(ErrorKind::usage, "observe needs an action");
  const Watch watch{*action, plan::text_field(request, "path", kLongestPath),
                    plan::text_field(request, "task_uri", kLongestPath)};
  const Protocol via = request["via"].text_or().starts_with("ipmi") ? Protocol::ipmi : Protocol::redfish;
  Value seen;
  throw_if_failed(reader_of(target).run(
      via, call_for(caller, target, caller.deadline(kNoBudget)),
      [&](Driver& driver, const Call& own) { seen = to_json(driver.observe(own, watch)); }));
  clean(seen);
  return seen;
}

}  // namespace rh::reader
