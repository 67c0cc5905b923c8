#include "rh-gate/gate.hpp"

#include <algorithm>
#include <array>

#include "common/base/random.hpp"
#include "rh-gate/flash_guard.hpp"

namespace rh::gate {
namespace {

using audit::Phase;
using namespace std::chrono_literals;

constexpr std::size_t kLongestOwnWords = 2000;
constexpr std::size_t kLongestActor = 32;
constexpr std::size_t kIdBytes = 6;
// One user can cause 1,000 records at once and then one a second, so none can quickly fill the log's disk.
// A request counts once more for each 250 bytes, as masking can make them four times as many.
constexpr Duration kCostOfARecord = 1s;
constexpr std::size_t kBytesThatCostARecord = 250;
constexpr Duration kAllowance = 1000 * kCostOfARecord;

const targets::Target* one_target(const targets::Fleet& fleet, const std::string& given) {
  const std::string word = text::lower(text::trim(given));
  if (word == "all" || word.starts_with("tag:") || word.find_first_of(" ,[*") != std::string::npos) {
    fail(ErrorKind::refused, "a write takes the name of one machine, which '{}' is not",
         text::printable(text::mask_url_secrets(given), 80));
  }
  return fleet.find(text::mask_url_secrets(given)).or_throw();
}

std::vector<const policy::Grant*> needing_approval(const Ticket& ticket) {
  std::vector<const policy::Grant*> grants = ticket.grants;
  std::erase_if(grants, [&](const policy::Grant* grant) {
    return grant->approvers.empty() || ticket.operation.action == plan::Action::check_login;
  });
  return grants;
}

std::string ending_of(const plan::Receipt& receipt) {
  if (receipt.delivery == plan::Delivery::unknown) return "outcome unknown, " + receipt.message;
  return (receipt.delivery == plan::Delivery::not_sent ? "not sent, " : "") + receipt.message;
}

void add_warnings(Ticket& ticket, Mode mode) {
  std::vector<std::string>& warnings = ticket.prepared->warnings;
  for (std::string& warning : ticket.target->warnings()) warnings.push_back(std::move(warning));
  if (!ticket.target->control) {
    warnings.push_back(ticket.target->name +
                       ": one account both reads and writes; give it a control: account to keep that "
                       "password from the reader");
  }
  if (mode == Mode::local && !ticket.awaiting.empty())
    warnings.emplace_back("this plan needs another user's approval, which only system mode can give");
  std::sort(warnings.begin(), warnings.end());
  warnings.erase(std::unique(warnings.begin(), warnings.end()), warnings.end());
}

}  // namespace

std::string own_words(const wire::Call& call, std::string_view key) {
  return text::printable(text::mask_url_secrets(plan::text_field(call.request(), key, kLongestOwnWords)));
}

json::Value Gate::handle(wire::Call& call) {
  struct Entry {
    std::string_view name;
    json::Value (Gate::*handler)(wire::Call&, const Asker&);
  };
  static constexpr std::array kCalls{Entry{"targets", &Gate::list_targets},
                                     Entry{"files", &Gate::files},
                                     Entry{"plan", &Gate::plan},
                                     Entry{"show", &Gate::show},
                                     Entry{"confirm", &Gate::confirm},
                                     Entry{"abandon", &Gate::abandon},
                                     Entry{"pending", &Gate::pending},
                                     Entry{"review", &Gate::review},
                                     Entry{"approve", &Gate::approve},
                                     Entry{"deny", &Gate::deny}};
  Asker asker = identities_.identify(call.peer());
  asker.actor = text::printable(call.request()["actor"].text_or("unknown"), kLongestActor);
  for (const Entry& entry : kCalls) {
    if (call.request()["call"].text() == entry.name) return (this->*entry.handler)(call, asker);
  }
  fail(error(ErrorKind::usage, "rh-gate has no such call").advise("use programs of one version"));
}

json::Value Gate::list_targets(wire::Call& call, const Asker& asker) {
  const ClassSet enabled = parse_classes(call.request()["allow"].texts());
  const targets::Selection selection = rules_.fleet.select(call.request()["targets"].texts());
  std::vector<std::string> names;
  names.reserve(selection.targets.size() + selection.misses.size());
  for (const targets::Target* target : selection.targets) names.push_back(target->name);
  for (const targets::Selection::Miss& miss : selection.misses) names.push_back(miss.word);
  call.emit(json::Object{{"names", names}});
  if (rules_.policy_error) call.emit(json::Object{{"warning", rules_.policy_error->message()}});
  std::size_t index = 0;
  const auto emit = [&](json::Value entry) {
    call.emit(json::Object{{"index", index++}, {"entry", std::move(entry)}});
  };
  for (const targets::Target* target : selection.targets) {
    for (const std::string& warning : target->warnings())
      call.emit(json::Object{{"warning", warning}, {"target", target->name}});
    const json::Value data = json::Object{
        {"name", target->name},
        {"redfish", target->redfish ? json::Value(target->redfish->url()) : nullptr},
        {"ipmi", target->ipmi ? json::Value(target->ipmi->text(targets::kIpmiPort)) : nullptr},
        {"tags", target->tags},
        {"allow", class_names(target->allow)},
        {"writes",
         class_names(usable_classes(rules_.policy, asker.caller, *target, enabled, backend_.mode))}};
    emit(json::Object{{"target", target->name},
                      {"via", target->redfish ? Protocol::redfish : Protocol::ipmi},
                      {"data", data}});
  }
  for (const targets::Selection::Miss& miss : selection.misses) {
    emit(json::Object{{"target", miss.word},
                      {"via", nullptr},
                      {"error", miss.error.message()},
                      {"error_kind", miss.error.kind}});
  }
  return json::Object{};
}

json::Value Gate::files(wire::Call& /*call*/, const Asker& /*asker*/) {
  return json::Object{{"files", rules_.files},
                      {"policy_error", rules_.policy_error ? rules_.policy_error->message() : json::Value()}};
}

json::Value Gate::plan(wire::Call& call, const Asker& asker) {
  spend_allowance(call);
  Ticket ticket{asker, plan::Operation::from_json(call.request()["operation"]), own_words(call, "reason")};
  const bool dry_run = plan::flag_field(call.request(), "dry_run");
  const Status planned = attempt([&] {
    ticket.target = one_target(rules_.fleet, ticket.operation.target);
    ticket.operation.target = ticket.target->name;
    policy::Verdict verdict = authorise(call, asker, ticket);
    ticket.grants = std::move(verdict.grants);
    ticket.notes = std::move(verdict.notes);
    ticket.awaiting = needing_approval(ticket);
    plan::Prepared prepared = backend_.prepare(ticket, call.deadline(1h));
    refuse_during_update(ticket, prepared.updates, books_.history);
    ticket.prepared = std::move(prepared);
    add_warnings(ticket, backend_.mode);
    ticket.id = text::hex(random_bytes(kIdBytes));
    ticket.created = uptime();
    ticket.expires = ticket.created + (ticket.awaiting.empty() ? rules_.token_lifetime : kApprovalWait);
    return kOk;
  });
  if (!planned) refuse(record_of(Phase::refused, asker, ticket), planned.error());

  json::Value entry = record_of(Phase::planned, asker, ticket);
  record(dry_run ? entry.set("dry_run", true) : entry);
  if (dry_run) return view_of(ticket, Stage::planned);
  const std::scoped_lock lock(mutex_);
  if (const Status added = attempt([&] { tickets_.add(ticket); }); !added)
    refuse(record_of(Phase::refused, asker, ticket), added.error());
  return view_of(ticket).set("confirm_token", ticket.token);
}

json::Value Gate::show(wire::Call& call, const Asker& asker) {
  const std::scoped_lock lock(mutex_);
  return view_of(ticket_for_token(call, asker));
}

json::Value Gate::confirm(wire::Call& call, const Asker& asker) {
  std::unique_lock lock(mutex_);
  Ticket& kept = ticket_for_token(call, asker);
  if (!kept.awaiting.empty()) return view_of(kept);
  kept.ending = "it is still in flight";
  Ticket ticket = kept;
  lock.unlock();

  ticket.requester = asker;
  const Result<plan::Receipt> receipt = attempt([&] {
    // The caller's groups can differ from those at planning, and with them the approvals that are due.
    if (authorise(call, asker, ticket).grants != ticket.grants)
      fail(error(ErrorKind::refused, "other grants apply now than at planning")
               .advise(Remedy::by_caller, "make a new plan"));
    return execute(ticket, backend_, books_);
  });
  lock.lock();
  if (Ticket* spent = tickets_.with_id(ticket.id)) {
    spent->ending = receipt ? ending_of(*receipt) : "refused, " + receipt.error().message();
  }
  lock.unlock();
  if (receipt) return view_of(ticket, Stage::done).set("result", receipt->to_json());
  // Whatever its kind, the caller must learn that nothing was sent. Only a bug leaves that open.
  const ErrorKind kind =
      receipt.error().kind == ErrorKind::internal ? ErrorKind::internal : ErrorKind::refused;
  refuse(record_of(Phase::refused, asker, ticket), {kind, receipt.error().message()});
}

json::Value Gate::abandon(wire::Call& call, const Asker& asker) {
  const std::string why = own_words(call, "why");
  const std::scoped_lock lock(mutex_);
  Ticket* ticket = tickets_.with_token(call.request()["token"].text_or());
  if (ticket != nullptr && ticket->requester.caller.uid == asker.caller.uid && !ticket->ending) {
    ticket->ending = "not confirmed, " + why;
    record(record_of(Phase::refused, asker, *ticket).set("cause", *ticket->ending));
  }
  return json::Object{};
}

policy::Verdict Gate::authorise(const wire::Call& call, const Asker& asker, const Ticket& ticket) const {
  if (rules_.policy_error) fail(*rules_.policy_error);
  const ClassSet enabled = parse_classes(call.request()["allow"].texts());
  policy::Verdict verdict =
      decide(rules_.policy, {asker.caller, *ticket.target, ticket.operation, enabled, backend_.mode});
  if (!verdict.allowed) fail({ErrorKind::refused, verdict.reason});
  if (ticket.operation.action == plan::Action::check_login) return verdict;
  const Status within = attempt([&] { books_.limits.check(verdict.grants); });
  if (within) return verdict;
  verdict.notes.insert(verdict.notes.begin(), within.error().message());
  fail({within.error().kind, text::join(verdict.notes, "; ")});
}

// With the lock held.
Ticket& Gate::ticket_for_token(const wire::Call& call, const Asker& asker) {
  Ticket attempted{asker, plan::Operation::from_json(call.request()["operation"])};
  Ticket* ticket = tickets_.with_token(text::trim(call.request()["token"].text_or()));
  const auto objection = objection_to_token(ticket, asker.caller.uid, attempted.operation);
  if (!objection) return *ticket;
  spend_allowance(call);
  if (ticket != nullptr) attempted.id = ticket->id;
  refuse(record_of(Phase::token_rejected, asker, attempted), {ErrorKind::refused, *objection});
}

void Gate::spend_allowance(const wire::Call& call) {
  const std::size_t records = 1 + call.request().dump().size() / kBytesThatCostARecord;
  const std::scoped_lock lock(allowance_mutex_);
  Duration& used_until = allowance_used_until_[call.peer().uid];
  if (used_until > uptime() + kAllowance)
    fail(error(ErrorKind::limit, "this user has asked for too many writes")
             .advise("nothing was sent, so slow down and try again"));
  used_until = std::max(used_until, uptime()) + static_cast<int>(records) * kCostOfARecord;
}

void Gate::record(const json::Value& entry) {
  {
    const std::scoped_lock lock(orphans_mutex_);
    if (!orphans_closed_) InFlight::close_orphans(books_.log, books_.state_dir);
    orphans_closed_ = true;
  }
  books_.log.append(entry).or_throw();
}

void Gate::refuse(json::Value entry, const Error& cause) {
  const Status recorded = attempt([&] { record(entry.set("cause", text::printable(cause.message()))); });
  if (!recorded && recorded.error().message() != cause.message())
    report("WARN  " + recorded.error().message());
  fail(cause);
}

void Gate::record_start() {
  json::Value digests;
  for (const auto& [name, file] : rules_.files.members()) digests.set(name, file["digest"]);
  json::Value entry = record_of(Phase::started, the_gate()).set("version", RACKHANDS_VERSION);
  if (rules_.policy_error) entry.set("cause", rules_.policy_error->message());
  record(entry.set("digests", digests));
}

void Gate::drop_approvals() {
  const std::scoped_lock lock(mutex_);
  for (const Ticket& ticket : tickets_.all()) {
    if (ticket.is_open() && !needing_approval(ticket).empty()) {
      record(record_of(Phase::refused, ticket.requester, ticket)
                 .set("cause", "the gate stopped, which drops every plan and its approvals"));
    }
  }
}

}  // namespace rh::gate
