#include "common/client/reads.hpp"

namespace rh::client {
namespace {

constexpr std::size_t kLongestText = 4096;

std::string clean(const json::Value& value) {
  return text::printable(value.text_or(), kLongestText);
}

// Puts the events of one call in order.
class Collector {
 public:
  explicit Collector(const ReadListener& listener) : listener_(listener) {}

  Reading run(const wire::DaemonClient& door, const json::Value& request, Deadline deadline) {
    const auto answer = door.call(request, deadline, [this](const json::Value& event) { take(event); });
    if (!answer) {
      reading_.cut_short = answer.error();
    } else if (!started_ || count_ != arrived_.size()) {
      reading_.cut_short = error(ErrorKind::daemon, "the daemon ended without an answer").advise("try again");
    }
    for (std::size_t i = 0; i < arrived_.size(); ++i) {
      if (!arrived_[i]) reading_.entries[i].error = reading_.cut_short;
    }
    return std::move(reading_);
  }

 private:
  void take(const json::Value& event) {
    if (event.has("names")) start(event["names"]);
    if (event.has("entry")) take_entry(event);
    if (event.has("warning"))
      remark({Remark::Kind::warning, clean(event["target"]), clean(event["warning"])});
    if (event.has("notice")) remark({Remark::Kind::notice, clean(event["target"]), clean(event["notice"])});
    if (event.has("trace")) remark({Remark::Kind::trace, clean(event["target"]), clean(event["trace"])});
  }

  void start(const json::Value& names) {
    if (std::exchange(started_, true)) return;
    for (const json::Value& name : names.items()) reading_.entries.push_back({.target = clean(name)});
    arrived_.resize(reading_.entries.size());
    if (listener_.on_start) listener_.on_start(arrived_.size());
  }

  void take_entry(const json::Value& event) {
    const auto index = static_cast<std::size_t>(event["index"].integer().value_or(-1));
    if (index >= arrived_.size() || arrived_[index]) return;
    const json::Value& given = event["entry"];
    if (given["error_kind"].as<ErrorKind>() == ErrorKind::cancelled)
      return;  // the call's own error will say why
    arrived_[index] = true;
    Entry& entry = reading_.entries[index];
    entry.via = clean(given["via"]);
    entry.fallback_reason = clean(given["fallback_reason"]);
    entry.data = json::printable(given["data"], kLongestText);
    entry.seconds = event["seconds"].number();
    if (!given["error"].is_null()) {
      entry.error =
          Error{given["error_kind"].as<ErrorKind>().value_or(ErrorKind::internal), clean(given["error"])};
    } else if (!entry.data.is_object()) {
      entry.error = error(ErrorKind::daemon, "the daemon sent neither data nor an error").advise("try again");
    }
    ++count_;
    if (listener_.on_entry) listener_.on_entry(entry, count_, arrived_.size());
    if (!listener_.keep_data) entry.data = {};
  }

  void remark(Remark remark) {
    if (listener_.on_remark) listener_.on_remark(remark);
    if (remark.kind != Remark::Kind::trace) reading_.remarks.push_back(std::move(remark));
  }

  const ReadListener& listener_;
  Reading reading_;
  bool started_ = false;
  std::vector<bool> arrived_;
  std::size_t count_ = 0;
};

}  // namespace

json::Value Entry::to_json() const {
  json::Value value = json::Object{{"target", target}, {"via", via.empty() ? json::Value() : via}};
  if (!fallback_reason.empty()) value.set("fallback_reason", fallback_reason);
  if (!data.is_null()) value.set("data", data);
  if (error) value.set("error", error->message()).set("error_kind", error->kind);
  return value;
}

std::string Remark::line() const {
  return target.empty() || text.starts_with(target + ":") ? text : target + ": " + text;
}

Reading read(const wire::DaemonClient& reader, const ReadRequest& request, Deadline deadline,
             const ReadListener& listener) {
  json::Value call = json::Object{
      {"call", "read"}, {"what", request.what}, {"targets", request.targets}, {"options", request.options}};
  if (request.via) call.set("via", request.via);
  if (request.parallel) call.set("parallel", request.parallel);
  if (request.budget) call.set("budget_ms", request.budget->count());
  if (request.trace) call.set("trace", true);
  return Collector(listener).run(reader, call, deadline);
}

Result<json::Value> read_one(const wire::DaemonClient& reader, const ReadRequest& request,
                             Deadline deadline) {
  Reading reading = read(reader, request, deadline);
  if (reading.cut_short) return *reading.cut_short;
  if (reading.entries.size() != 1)
    return error(ErrorKind::usage, "this takes one target, not {}", reading.entries.size())
        .advise("give one name");
  if (reading.entries[0].error) return *reading.entries[0].error;
  return std::move(reading.entries[0].data);
}

Reading list_targets(const wire::DaemonClient& gate, const std::vector<std::string>& targets,
                     const ClassSet& allow, Deadline deadline, const ReadListener& listener) {
  return Collector(listener).run(
      gate, json::Object{{"call", "targets"}, {"targets", targets}, {"allow", class_names(allow)}}, deadline);
}

}  // namespace rh::client
