#include "rh-cli/commands/audit.hpp"

#include <deque>

#include "policy/policy.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/output/json_list.hpp"
#include "rh-cli/output/table.hpp"
#include "rh-cli/review/audit_log.hpp"

namespace rh::cli {
namespace {

using audit::Phase;

// A table is aligned and printed in pages, so that a log of any length takes little memory.
constexpr std::size_t kRowsPerPage = 2000;
constexpr int kTriesToVerify = 10;

// The log holds names, and a tag may have meant other machines when a record was written.
void expect_plain_name(const std::string& name) {
  if (name == "all" || name.starts_with("tag:") || name.find_first_of(" ,*") != std::string::npos)
    fail(ErrorKind::usage, "--target takes one name or a range such as db-[01-12], not {}", in_quotes(name));
}

class Filter {
 public:
  explicit Filter(const Call& call)
      : phases_(phases_of(call)),
        user_(filter_value(call, "user")),
        plan_(filter_value(call, "plan")),
        since_(call.time("since")),
        until_(call.time("until")) {
    if (const auto pattern = filter_value(call, "target")) {
      const auto names = targets::expand_range(text::lower(*pattern)).or_throw();
      expect_plain_name(names.front());
      targets_.insert(names.begin(), names.end());
    }
  }

  [[nodiscard]] bool passes(const audit::Record& record) const {
    if (!targets_.empty() && !concerns_a_target(record)) return false;
    if (user_ && record.user != *user_ && std::to_string(record.uid) != *user_) return false;
    if (plan_ && !text::iequals(record.plan_id.value_or(Text()).value_or(""), *plan_)) return false;
    if (!phases_.empty() && !phases_.contains(record.phase)) return false;
    return (!since_ || record.time >= *since_) && (!until_ || record.time <= *until_);
  }

 private:
  // A freeze on a tag may concern any name, so it is shown.
  [[nodiscard]] bool concerns_a_target(const audit::Record& record) const {
    if (!record.freeze) return record.op && targets_.contains(text::lower(record.op->target));
    policy::Scope scope;
    for (const std::string& word : record.freeze->targets) std::ignore = scope.add(word);
    return scope.all || !scope.tags.empty() ||
           std::ranges::any_of(scope.names, [&](const std::string& name) { return targets_.contains(name); });
  }

  std::set<std::string> targets_;
  std::set<Phase> phases_;
  std::optional<std::string> user_, plan_;
  std::optional<Time> since_, until_;
};

std::string freeze_text(const plan::Freeze& freeze) {
  return fmt::format("freeze {} for {}{}: {}", freeze.id, freeze.who.value_or("everyone"),
                     freeze.until ? " until " + format_time(*freeze.until) : "",
                     json::encode(freeze.reason).dump());
}

Row row_of(const audit::Record& record) {
  const std::string frozen = record.freeze ? some_of(record.freeze->targets, kMostNamesInCell) : "-";
  const audit::Operation op = record.op.value_or(audit::Operation{.target = frozen, .action = "-"});
  const Phase phase = record.phase;
  const bool went_wrong = phase == Phase::failed || phase == Phase::unknown || phase == Phase::stopped;
  const bool turned_down =
      phase == Phase::refused || phase == Phase::denied || phase == Phase::token_rejected;
  const Colour calm = turned_down ? Colour::yellow : Colour::none;
  std::vector<std::string> details{record.cause, record.result ? record.result->message : ""};
  if (record.step)
    details.insert(details.begin(), fmt::format("step {} of {}", *record.step, record.steps.value_or(0)));
  if (op.args && !op.args->then.empty()) details.insert(details.begin(), "then " + op.args->then);
  if (record.dry_run) details.emplace_back("dry run");
  if (phase == Phase::planned && op.args) details.push_back(op.args->image);
  if (phase == Phase::planned && !record.reason.empty())
    details.push_back("reason: " + json::encode(record.reason).dump());
  if (phase == Phase::requested) details.push_back("waits for " + text::join(record.approvers, " and "));
  if (op.args && !op.args->despite_budget.empty())
    details.push_back("despite budget " + op.args->despite_budget);
  if (record.freeze) details.push_back(freeze_text(*record.freeze));
  std::erase(details, "");
  return {{format_time(record.time)},
          {fmt::format("{} ({})", record.user, record.actor)},
          {std::string(name_of(phase)), went_wrong ? Colour::red : calm},
          {op.target},
          {op.write_class ? fmt::format("{} {}", name_of(*op.write_class), op.action) : op.action},
          {record.plan_id.value_or(Text()).value_or("-")},
          {text::join(details, "; ")}};
}

class Printer {
 public:
  explicit Printer(bool as_json) : as_json_(as_json) {}

  void add(const json::Value& record) {
    as_json_ ? list_.add(record) : page_.add(row_of(json::decode<audit::Record>(record)));
    if (++count_ % kRowsPerPage == 0 && !as_json_) std::exchange(page_, new_page()).print(spare_);
  }

  void finish() const {
    if (as_json_) return list_.finish(), print("\n");
    if (count_ % kRowsPerPage != 0) page_.print(spare_);
    if (count_ == 0) say(Label::note, "no record matches");
  }

 private:
  static Table new_page() { return Table({"TIME", "USER", "PHASE", "TARGET", "WRITE", "PLAN", "DETAIL"}); }

  std::vector<std::string_view> spare_{"PLAN", "DETAIL"};
  bool as_json_;
  std::size_t count_ = 0;
  JsonList list_;
  Table page_ = new_page();
};

std::string existing_log_of(Call& call) {
  std::string path = audit_log_of(call);
  if (!audit::has_files(path))
    fail(error(ErrorKind::config, "there is no audit log at {}", path)
             .advise("no write has been asked for yet, or it is elsewhere"));
  return path;
}

}  // namespace

std::string audit_log_of(Call& call) {
  call.expect_words(0, 1);
  expect_table_or_json(call);
  if (!call.words.empty()) return call.words[0];
  const std::string path =
      call.options.has("audit-log") ? *call.options.get("audit-log") : call.setup().audit_log_path();
  if (path == "off") fail(error(ErrorKind::config, "the audit log is off").advise("name a file to read"));
  return resolve_path(path);
}

std::set<Phase> phases_of(const Call& call) {
  std::set<Phase> phases;
  for (const std::string& list : call.options.all("phase")) {
    for (const std::string& word : text::split(list, ',')) {
      const auto phase = parse_enum<Phase>(word);
      if (!phase) Call::reject_choice("phase", word, choices_of<Phase>());
      phases.insert(*phase);
    }
  }
  return phases;
}

// An empty value usually comes from a shell variable or a command that gave nothing.
std::optional<std::string> filter_value(const Call& call, const std::string& flag) {
  const auto value = call.options.get(flag);
  if (value && text::trim(*value).empty())
    fail(error(ErrorKind::usage, "--{} is empty", flag).advise("give it a value, or leave it out"));
  return value ? std::optional<std::string>(text::trim(*value)) : std::nullopt;
}

Exit run_audit_show(Call& call) {
  const Filter filter(call);
  const auto last = call.count("count");
  const std::string path = existing_log_of(call);
  Printer printer(call.json());
  std::deque<std::string> kept;
  std::size_t unsound = 0;
  std::string first_unsound;
  const auto take = [&](const audit::Line& line) {
    const json::Value whole = audit::unseal(line.text).value_or(json::Value());
    const auto record = attempt([&] { return json::decode<audit::Record>(whole); });
    if (!record && unsound++ == 0) first_unsound = line.where();
    if (!record || !filter.passes(*record)) return true;
    last ? kept.push_back(std::string(line.text)) : printer.add(whole);
    if (last && std::ssize(kept) > *last) kept.pop_front();
    return !output_closed();
  };
  audit::read_files(path, [&](const audit::Files& files) { audit::for_each_line(files, take); });
  for (const std::string& line : kept) printer.add(json::parse(line).or_throw());
  printer.finish();
  if (unsound > 0) {
    say(Label::warn,
        fmt::format(
            "left out {} that a crash tore or someone changed, first {}; run `rackhands audit verify`",
            counted(unsound, "line"), first_unsound));
  }
  return Exit::done;
}

Exit run_audit_verify(Call& call) {
  const auto head = filter_value(call, "head");
  audit::Files files;
  audit::Verification found;
  const auto check = [&](const audit::Files& listed) {
    files = listed;
    found = audit::verify(files, head);
  };
  audit::read_files(existing_log_of(call), check, kTriesToVerify);
  if (call.json()) {
    print_json(json::printable(json::Object{{"ok", !found.problem},
                                            {"problem", found.problem},
                                            {"files", files},
                                            {"records", found.records},
                                            {"first_seq", found.first_seq},
                                            {"head", found.head.hash},
                                            {"notes", found.notes}}));
  } else if (found.problem) {
    answer(Label::failed, *found.problem);
  } else {
    answer(Label::done, fmt::format("the chain holds: {} in {}, head {}", counted(found.records, "record"),
                                    counted(files.size(), "file"), found.head.hash));
  }
  for (const std::string& note : found.notes) say(Label::note, note);
  return found.problem ? Exit::not_ok : Exit::done;
}

}  // namespace rh::cli
