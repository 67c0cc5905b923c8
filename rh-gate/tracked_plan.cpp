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

std::string summary_of(const Step& step) {
  const plan::Operation& operation = step.plan->operation;
  const plan::RequestChoices& choices = step.plan->choices;
  std::vector<std::string> facts;
  if (!step.answer.model.empty()) facts.push_back(step.answer.model);
  if (!choices.variant.empty() && spec_of(operation.action).redfish.body == plan::reset_body)
    facts.push_back("ResetType=" + choices.variant);
  if (choices.mode && !operation.mode) facts.push_back(fmt::format("{} mode", name_of(*choices.mode)));
  if (choices.mode_in_device) facts.emplace_back("by this vendor's own device for the mode");
  if (!step.answer.state.empty()) facts.push_back("currently " + step.answer.state);
  return operation.text() + (facts.empty() ? "" : " (" + text::join(facts) + ")");
}

std::string summary_of(const TrackedPlan& plan) {
  return plan.steps.size() == 1 ? summary_of(plan.steps[0]) : plan.operation.text();
}

// The one that the operation's own action names.
const Step& main_step(const TrackedPlan& plan) {
  return *std::ranges::find(plan.steps, plan.operation.action,
                            [](const Step& step) { return step.plan->operation.action; });
}

calls::Via via_of(const Step& step) {
  return calls::via_of(step.answer.choices.via, !step.answer.fallback_reason.empty());
}

bool may_leave_no_evidence(const Step& step) {
  return spec_of(step.plan->operation.action).proof == plan::Proof::new_boot && !step.answer.shows_restarts;
}

// All that follows a step's summary.
std::vector<std::string> details_of(const Step& step) {
  const plan::Prepared& answer = step.answer;
  std::vector<std::string> lines = show(step.plan).lines;
  lines.push_back(fmt::format("via {}{}{}", name_of(via_of(step)), answer.fallback_reason.empty() ? "" : ": ",
                              answer.fallback_reason));
  if (endangers_update(step.plan->operation.action) &&
      answer.firmware_updates().sight != plan::Updates::Sight::whole)
    lines.emplace_back("the BMC's tasks cannot be read, so a firmware update could be running");
  if (may_leave_no_evidence(step))
    lines.emplace_back(
        "the restart may leave no evidence, as this BMC shows neither a reset time nor a boot stage");
  return lines;
}

std::vector<std::string> lines_of(const TrackedPlan& plan) {
  std::vector<std::string> lines{summary_of(plan)};
  const bool several = plan.steps.size() > 1;
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    if (several) lines.push_back(fmt::format("step {}: {}", i + 1, summary_of(plan.steps[i])));
    for (const std::string& line : details_of(plan.steps[i])) lines.push_back((several ? "  " : "") + line);
  }
  if (several)
    lines.emplace_back("a step is sent only when the one before it reads back as asked; nothing is undone");
  if (plan.armings) {
    const plan::Prepared& last = plan.steps.back().answer;
    lines.push_back(fmt::format("before this plan, {}, and {}",
                                last.armed_override.value_or("the boot override cannot be read"),
                                last.armed_media.value_or("the virtual media cannot be read")));
  }
  lines.insert(lines.end(), plan.budget_lines.begin(), plan.budget_lines.end());
  lines.insert(lines.end(), plan.verdict.notes.begin(), plan.verdict.notes.end());
  return lines;
}

audit::Operation recorded(const plan::Operation& operation) {
  return {text::printable(text::mask_url_secrets(operation.target), kLongestRecordedTarget),
          class_of(operation.action), std::string(word_of(operation.action)),
          audit::Arguments{.via = operation.via,
                           .persistent = operation.persistent,
                           .mode = operation.mode,
                           .image = operation.image.empty() ? "" : plan::shown_image(operation.image),
                           .despite_task = text::printable(operation.despite_task),
                           .slot = text::printable(operation.slot),
                           .then = std::string(operation.then ? word_of(*operation.then) : ""),
                           .despite_budget = text::printable(operation.despite_budget)}};
}

void add_request(audit::Record& record, const Step& step) {
  ShownRequest shown = show(step.plan);
  record.op->args->via = step.plan->choices.via;
  record.method = std::move(shown.method);
  record.path = std::move(shown.path);
  record.body.emplace(std::move(shown.body));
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
  audit::Record record = record_of(phase, who);
  record.op = recorded(plan.operation);
  if (!plan.steps.empty()) {
    record.summary = summary_of(plan);
    add_request(record, main_step(plan));
  }
  for (const Step& step : plan.steps) {
    if (plan.steps.size() > 1) record.requests.push_back(show(step.plan).lines.back());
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

audit::Record record_of(audit::Phase phase, const Identity& who, const plan::Freeze& freeze) {
  audit::Record record = record_of(phase, who);
  record.reason = freeze.reason;
  record.freeze = freeze;
  return record;
}

audit::Record record_of_step(audit::Phase phase, const TrackedPlan& plan, std::size_t index) {
  audit::Record record = record_of(phase, plan.requester, plan);
  if (plan.steps.size() == 1) return record;
  const Step& step = plan.steps.at(index);
  record.op = recorded(step.plan->operation);
  record.summary = summary_of(step);
  add_request(record, step);
  record.requests.clear();
  record.step = index + 1;
  record.steps = plan.steps.size();
  return record;
}

calls::PlanView view_of(const TrackedPlan& plan, const Clock& clock,
                        std::optional<calls::PlanStatus> status) {
  using calls::PlanStatus;
  using std::chrono::seconds;
  const Step& main = main_step(plan);
  const ShownRequest shown = show(main.plan);
  calls::PlanView view{.status = status.value_or(plan.awaiting.empty() ? PlanStatus::confirmation_required
                                                                       : PlanStatus::approval_required),
                       .id = plan.id,
                       .target = plan.target->name,
                       .action = std::string(word_of(plan.operation.action)),
                       .via = via_of(main),
                       .lines = lines_of(plan),
                       .expires = clock.now() + std::chrono::round<seconds>(plan.expires - clock.uptime()),
                       .requester = plan.requester.user,
                       .age_seconds = static_cast<std::int32_t>((clock.uptime() - plan.created) / seconds(1)),
                       .reason = plan.reason,
                       .approvers = approvers_of(plan),
                       .warnings = plan.warnings,
                       .wait_timeout_ms = plan.target->wait_timeout.count(),
                       .summary = summary_of(plan),
                       .method = shown.method,
                       .path = shown.path,
                       .body = shown.body,
                       .fallback_reason = main.answer.fallback_reason,
                       .may_leave_no_evidence = may_leave_no_evidence(plan.steps.back())};
  for (const Step& step : plan.steps) {
    const plan::Action action = step.plan->operation.action;
    const ShownRequest own = show(step.plan);
    view.steps.push_back({class_of(action), std::string(word_of(action)), via_of(step), own.method, own.path,
                          own.body, step.receipt, step.read_back});
    if (step.receipt) view.result = step.receipt;
  }
  return view;
}

}  // namespace rh::gate
