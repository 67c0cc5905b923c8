#include "rh-gate/ticket.hpp"

#include <unistd.h>

#include "common/base/accounts.hpp"

namespace rh::gate {
namespace {

constexpr std::size_t kLongestRecordedTarget = 300;

std::string via_of(const plan::Prepared& prepared) {
  const bool fell_back = prepared.route.via == Protocol::ipmi && !prepared.fallback_reason.empty();
  return fmt::format("{}{}", name_of(prepared.route.via), fell_back ? " (fallback)" : "");
}

std::string summary_of(const Ticket& ticket) {
  const plan::Prepared& prepared = *ticket.prepared;
  std::vector<std::string> facts;
  if (!prepared.model.empty()) facts.push_back(prepared.model);
  if (!prepared.route.variant.empty() && plan::class_of(ticket.operation.action) != WriteClass::boot) {
    facts.push_back("ResetType=" + prepared.route.variant);
  }
  if (prepared.route.mode && !ticket.operation.mode)
    facts.push_back(fmt::format("{} mode", name_of(*prepared.route.mode)));
  if (!prepared.state.empty()) facts.push_back("currently " + prepared.state);
  return ticket.operation.text() + (facts.empty() ? "" : " (" + text::join(facts) + ")");
}

json::Value op_of(const Ticket& ticket) {
  const plan::Operation& operation = ticket.operation;
  json::Value args = json::Object{};
  if (const auto via = ticket.prepared ? ticket.prepared->route.via : operation.via) args.set("via", via);
  if (operation.persistent) args.set("persistent", true);
  if (operation.mode) args.set("mode", operation.mode);
  if (plan::takes_image(operation.action)) args.set("image", plan::shown_image(operation.image));
  if (!operation.despite_task.empty()) args.set("despite_task", text::printable(operation.despite_task));
  return json::Object{
      {"target", text::printable(text::mask_url_secrets(operation.target), kLongestRecordedTarget)},
      {"class", plan::class_of(operation.action)},
      {"action", operation.action},
      {"args", args}};
}

void add_request(json::Value& fields, const Ticket& ticket) {
  const plan::ShownRequest shown = plan::show(ticket.plan());
  fields.set("summary", summary_of(ticket))
      .set("method", shown.method)
      .set("path", shown.path)
      .set("body", shown.body);
}

std::vector<std::string> lines_of(const Ticket& ticket) {
  const plan::Prepared& prepared = *ticket.prepared;
  std::vector<std::string> lines = plan::show(ticket.plan()).lines;
  lines.insert(lines.begin(), summary_of(ticket));
  lines.push_back("via " + via_of(prepared) +
                  (prepared.fallback_reason.empty() ? "" : ": " + prepared.fallback_reason));
  if (plan::endangers_update(ticket.operation.action) &&
      prepared.updates.sight != plan::Updates::Sight::whole)
    lines.emplace_back("the BMC's tasks cannot be read, so a firmware update could be running");
  lines.insert(lines.end(), ticket.notes.begin(), ticket.notes.end());
  return lines;
}

std::vector<std::string> approvers_of(const Ticket& ticket) {
  std::set<std::string> approvers;
  for (const policy::Grant* grant : ticket.awaiting) {
    std::vector<std::string> any_of;
    any_of.reserve(grant->approvers.size());
    for (const policy::Principal& principal : grant->approvers) any_of.push_back(principal.text());
    approvers.insert(text::join(any_of, " or "));
  }
  return {approvers.begin(), approvers.end()};
}

}  // namespace

Asker the_gate() {
  return {{geteuid(), {}}, user_name(geteuid()), "gate"};
}

json::Value record_of(audit::Phase phase, const Asker& asker) {
  return json::Object{{"time", format_time(now())},
                      {"actor", asker.actor},
                      {"phase", phase},
                      {"uid", asker.caller.uid},
                      {"user", asker.user}};
}

json::Value record_of(audit::Phase phase, const Asker& asker, const Ticket& ticket) {
  json::Value record = record_of(phase, asker).set("op", op_of(ticket));
  if (ticket.prepared) add_request(record, ticket);
  std::vector<std::string> grants;
  grants.reserve(ticket.grants.size());
  for (const policy::Grant* grant : ticket.grants) grants.push_back(grant->name);
  record.set("plan_id", ticket.id.empty() ? json::Value() : ticket.id)
      .set("grant", grants.empty() ? json::Value() : text::join(grants));
  if (!ticket.reason.empty()) record.set("reason", ticket.reason);
  if (asker.caller.uid != ticket.requester.caller.uid) record.set("requester", ticket.requester.user);
  return record;
}

json::Value view_of(const Ticket& ticket, std::optional<Stage> stage) {
  using std::chrono::seconds;
  json::Value view = json::Object{
      {"status",
       stage.value_or(ticket.awaiting.empty() ? Stage::confirmation_required : Stage::approval_required)},
      {"id", ticket.id},
      {"target", ticket.target->name},
      {"action", ticket.operation.action},
      {"via", via_of(*ticket.prepared)},
      {"lines", lines_of(ticket)},
      {"expires", format_time(now() + std::chrono::round<seconds>(ticket.expires - uptime()))},
      {"requester", ticket.requester.user},
      {"age_seconds", std::chrono::floor<seconds>(uptime() - ticket.created).count()},
      {"reason", ticket.reason},
      {"approvers", approvers_of(ticket)},
      {"warnings", ticket.prepared->warnings},
      {"wait_timeout_ms", ticket.target->wait_timeout.count()}};
  add_request(view, ticket);
  if (!ticket.prepared->fallback_reason.empty())
    view.set("fallback_reason", ticket.prepared->fallback_reason);
  return view;
}

}  // namespace rh::gate
