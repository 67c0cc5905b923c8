#include "common/client/reads.hpp"

namespace rh::client {
namespace {

constexpr std::size_t kLongestText = 4096;

// Puts the events of one call in order.
class Collector {
 public:
  explicit Collector(const ReadListener& listener) : listener_(listener) {}

  Reading run(const wire::DaemonClient& daemon, const auto& request, Deadline deadline) {
    const auto ask_on = [&](const Fd& connection) {
      places_.reset();
      return decode_answer<json::Value>(
          daemon.exchange(connection, json::encode(request), deadline, [this](json::Value sent) {
            Result<calls::Event> event = decode_answer<calls::Event>(std::move(sent), kLongestText);
            if (event) take(std::move(*event));  // an entry that is malformed counts as missing
          }));
    };
    const Result<Fd> connection = daemon.connect();
    Result<json::Value> answer = connection ? ask_on(*connection) : connection.error();
    // On a bastion the socket outlives a restart of its daemon, so the next one can finish the read.
    if (connection && !answer && answer.error().kind == ErrorKind::daemon && !daemon.control_socket()) {
      const Result<Fd> again = daemon.connect();
      Result<json::Value> second = again ? ask_on(*again) : answer;
      if (second || second.error().kind != ErrorKind::daemon) answer = std::move(second);
    }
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
  void take(calls::Event event) {
    if (event.names) start(*event.names);
    if (event.entry && places_ && event.index < places_->size())
      take_entry((*places_)[event.index], std::move(*event.entry));
    if (event.remark) remark(std::move(*event.remark));
  }

  void start(const std::vector<std::string>& names) {
    if (places_) return;
    if (!std::exchange(started_, true)) {
      for (const std::string& name : names) reading_.entries.push_back({.target = name});
      arrived_.resize(reading_.entries.size());
      if (listener_.on_start) listener_.on_start(arrived_.size());
    }
    // A daemon that has restarted may have other targets.
    std::multimap<std::string_view, std::size_t> known;
    for (const Entry& entry : reading_.entries) known.emplace(entry.target, known.size());
    std::vector<std::size_t>& places = places_.emplace();
    for (const std::string& name : names) {
      const auto found = known.lower_bound(name);
      const bool is_known = found != known.end() && found->first == name;
      places.push_back(is_known ? known.extract(found).mapped() : SIZE_MAX);
    }
  }

  void take_entry(std::size_t index, Entry given) {
    if (index >= arrived_.size() || arrived_[index]) return;
    if (given.error && given.error->kind == ErrorKind::cancelled)
      return;  // the call's own error will say why
    arrived_[index] = true;
    given.target = reading_.entries[index].target;
    Entry& entry = reading_.entries[index] = std::move(given);
    if (!entry.error && !entry.data.is_object())
      entry.error = error(ErrorKind::daemon, "the daemon sent neither data nor an error").advise("try again");
    ++count_;
    if (listener_.on_entry) listener_.on_entry(entry, count_, arrived_.size());
    if (!listener_.keep_data) entry.data = {};
  }

  void remark(Remark remark) {
    if (listener_.on_remark) listener_.on_remark(remark);
    if (remark.kind != RemarkKind::trace) reading_.remarks.push_back(std::move(remark));
  }

  const ReadListener& listener_;
  Reading reading_;
  bool started_ = false;
  std::optional<std::vector<std::size_t>>
      places_;  // in the reading, for each index of the daemon that now answers
  std::vector<bool> arrived_;
  std::size_t count_ = 0;
};

}  // namespace

ShownEntry shown(Entry entry) {
  ShownEntry out{.target = entry.target, .via = entry.via, .fallback_reason = entry.fallback_reason};
  if (!entry.data.is_null()) out.data.emplace(std::move(entry.data));
  if (entry.error) out.error = entry.error->message();
  if (entry.error) out.error_kind = entry.error->kind;
  return out;
}

std::string line_of(const Remark& remark) {
  const auto& [kind, target, text] = remark;
  return target.empty() || text.starts_with(target + ":") ? text : target + ": " + text;
}

// Every read that has notes has them under this key.
readings::Notes notes_of(const Entry& entry) {
  return entry.data[json::key<&readings::Power::notes>].texts();
}

Reading read(const wire::DaemonClient& reader, const ReaderRequest& request, Deadline deadline,
             const ReadListener& listener) {
  return Collector(listener).run(reader, request, deadline);
}

Result<json::Value> read_one(const wire::DaemonClient& reader, const ReaderRequest& request,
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
  const calls::GateRequest request{
      .call = calls::GateCall::targets, .allow = class_names(allow), .targets = targets};
  return Collector(listener).run(gate, request, deadline);
}

std::vector<readings::Outcome> outcomes_of(const std::vector<Entry>& entries) {
  std::vector<readings::Outcome> outcomes;
  outcomes.reserve(entries.size());
  for (const Entry& entry : entries)
    outcomes.push_back({&entry.data, entry.error ? std::optional(entry.error->kind) : std::nullopt});
  return outcomes;
}

}  // namespace rh::client
