#include "rh-gate/tracked_plan.hpp"

#include <unistd.h>

#include "common/users/users.hpp"

namespace rh::gate {
namespace {

constexpr std::size_t kLongestRecordedTarget = 300;

// The request as people and the audit log see it, with an image's credentials masked.
struct ShownRequest {
  std::string method;  // "IPMI" over IPMI
  std::string path;    // there, the command's name
  json::Value body;    // there, its bytes
  std::vector<std::string> lines;
};

std::string bytes_of(const plan::IpmiCommand& command) {
  std::string bytes = fmt::format("0x{:02x} 0x{:02x}", command.netfn, command.command);
  for (const std::uint8_t byte : command.data) bytes += fmt::format(" 0x{:02x}", byte);
  return bytes;
}

ShownRequest show(const plan::CheckedPlan& plan) {
  const plan::Request request = plan.request(plan::CheckedPlan::Credentials::masked);
  if (const auto* http = std::get_if<plan::HttpRequest>(&request)) {
    const std::string method(name_of(http->method));
    const std::string line =
        method + " " + http->path + (http->body.is_null() ? "" : " " + http->body.dump());
    return {method, http->path, http->body, {line}};
  }
  const auto& ipmi = std::get<plan::IpmiRequest>(request);
  ShownRequest shown{"IPMI", std::string(ipmi.write.name), bytes_of(ipmi.write), {}};
  for (const auto& command : {ipmi.prelude, std::optional(ipmi.write)}) {
    if (command) shown.lines.push_back(fmt::format("IPMI {} (raw {})", command->name, bytes_of(*command)));
  }
  return shown;
}

std::string summary_of(const TrackedPlan& plan) {
  const plan::Prepared& answer = plan.prepared->answer;
  const plan::RequestChoices& choices = plan.prepared->plan->choices;
  std::vector<std::string> facts;
  if (!answer.model.empty()) facts.push_back(answer.model);
  if (!choices.variant.empty() && spec_of(plan.operation.action).redfish.body == plan::reset_body)
    facts.push_back("ResetType=" + choices.variant);
  if (choices.mode && !plan.operation.mode) facts.push_back(fmt::format("{} mode", name_of(*choices.mode)));
  if (!answer.state.empty()) facts.push_back("currently " + answer.state);
  return plan.operation.text() + (facts.empty() ? "" : " (" + text::join(facts) + ")");
}

std::vector<std::string> approvers_of(const TrackedPlan& plan) {
  std::set<std::string> approvers;
  for (const policy::Grant* grant : plan.awaiting) approvers.insert(grant->approvers_text());
  return {approvers.begin(), approvers.end()};
}

}  // namespace

Identity the_gate() {
  return {{geteuid(), {}}, user_name(geteuid()), "gate"};
}

audit::Record record_of(audit::Phase phase, const Identity& who) {
  return {.actor = who.front_end, .phase = phase, .uid = who.caller.uid, .user = who.user};
}

audit::Record record_of(audit::Phase phase, const Identity& who, const TrackedPlan& plan) {
  const plan::Operation& operation = plan.operation;
  audit::Record record = record_of(phase, who);
  record.op = audit::Operation{
      text::printable(text::mask_url_secrets(operation.target), kLongestRecordedTarget),
      class_of(operation.action), std::string(word_of(operation.action)),
      audit::Arguments{.via = plan.prepared ? plan.prepared->plan->choices.via : operation.via,
                       .persistent = operation.persistent,
                       .mode = operation.mode,
                       .image = takes_image(operation.action) ? plan::shown_image(operation.image) : "",
                       .despite_task = text::printable(operation.despite_task)}};
  if (plan.prepared) {
    ShownRequest shown = show(plan.prepared->plan);
    record.summary = summary_of(plan);
    record.method = std::move(shown.method);
    record.path = std::move(shown.path);
    record.body.emplace(std::move(shown.body));
  }
  std::vector<std::string> grants;
  grants.reserve(plan.verdict.grants.size());
  for (const policy::Grant* grant : plan.verdict.grants) grants.push_back(grant->name);
  record.plan_id.emplace(plan.id.empty() ? Text() : plan.id);
  record.grant.emplace(grants.empty() ? Text() : text::join(grants));
  record.reason = plan.reason;
  if (who.caller.uid != plan.requester.caller.uid) record.requester = plan.requester.user;
  return record;
}

calls::PlanView view_of(const TrackedPlan& plan, const Clock& clock,
                        std::optional<calls::PlanStatus> status) {
  using calls::PlanStatus;
  using std::chrono::seconds;
  const plan::Prepared& answer = plan.prepared->answer;
  const calls::Via via = calls::via_of(answer.choices.via, !answer.fallback_reason.empty());
  const ShownRequest shown = show(plan.prepared->plan);
  std::vector<std::string> lines = shown.lines;
  lines.insert(lines.begin(), summary_of(plan));
  lines.push_back(fmt::format("via {}{}{}", name_of(via), answer.fallback_reason.empty() ? "" : ": ",
                              answer.fallback_reason));
  if (endangers_update(plan.operation.action) &&
      answer.firmware_updates().sight != plan::Updates::Sight::whole)
    lines.emplace_back("the BMC's tasks cannot be read, so a firmware update could be running");
  lines.insert(lines.end(), plan.verdict.notes.begin(), plan.verdict.notes.end());
  return {.status = status.value_or(plan.awaiting.empty() ? PlanStatus::confirmation_required
                                                          : PlanStatus::approval_required),
          .id = plan.id,
          .target = plan.target->name,
          .action = std::string(word_of(plan.operation.action)),
          .via = via,
          .lines = lines,
          .expires = clock.now() + std::chrono::round<seconds>(plan.expires - clock.uptime()),
          .requester = plan.requester.user,
          .age_seconds = static_cast<std::int32_t>((clock.uptime() - plan.created) / seconds(1)),
          .reason = plan.reason,
          .approvers = approvers_of(plan),
          .warnings = answer.warnings,
          .wait_timeout_ms = plan.target->wait_timeout.count(),
          .summary = lines.front(),
          .method = shown.method,
          .path = shown.path,
          .body = shown.body,
          .fallback_reason = answer.fallback_reason};
}

}  // namespace rh::gate
