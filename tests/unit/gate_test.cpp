// The life of a plan, with the gate's clock, reader, actor and log replaced.
#include "rh-gate/gate.hpp"

#include <gtest/gtest.h>

#include <filesystem>

namespace rh::gate {
namespace {

using audit::Phase;
using calls::PlanStatus;
using namespace std::chrono_literals;

constexpr uid_t kRequester = 1001, kApprover = 1002, kSecondApprover = 1003, kBystander = 1004;

// Each hook runs once, in the middle of the gate's call, and may call the gate again. That would hang if the
// gate held its mutex over the plans.
struct World : Clock, Reader, Actor, Log {
  using Hook = std::function<void()>;
  static void run(Hook& hook) {
    if (hook) std::exchange(hook, {})();
  }

  [[nodiscard]] Time now() const override { return Time(std::chrono::floor<std::chrono::seconds>(elapsed)); }
  [[nodiscard]] Duration uptime() const override { return elapsed; }
  [[nodiscard]] plan::Prepared prepare(const plan::StepRequest& request,
                                       Deadline /*deadline*/) const override {
    run(in_reader);
    const bool login = request.operation.action == plan::Action::check_login;
    plan::Prepared prepared{
        .choices = {.path = login ? "/redfish/v1/Systems" : "/redfish/v1/Systems/1/Actions/Reset",
                    .variant = variants_of(request.operation.action)[0]}};
    prepared.set_firmware_updates({.sight = plan::Updates::Sight::whole});
    return prepared;
  }
  [[nodiscard]] plan::ReadBack read_back(const plan::StepRequest& /*request*/,
                                         Deadline /*deadline*/) const override {
    return {};
  }
  [[nodiscard]] Fd ask_for_way(const std::string& /*target*/) const override { return {}; }
  [[nodiscard]] Standings standings(const std::set<std::string>& names,
                                    Deadline /*deadline*/) const override {
    Standings all_up;
    for (const std::string& name : names) all_up[name] = {plan::Standing::State::up};
    return all_up;
  }
  [[nodiscard]] plan::Receipt send(const plan::CheckedPlan& /*plan*/, const targets::Target& /*target*/,
                                   const std::optional<Fingerprint>& /*pin*/) const override {
    ++sent;
    run(in_actor);
    return {plan::Delivery::accepted, "accepted"};
  }
  Status append(audit::Record record) const override {
    run(in_log);
    if (log_is_full) return Error{ErrorKind::refused, "the disk is full"};
    phases.push_back(record.phase);
    return kOk;
  }
  [[nodiscard]] std::int64_t size() const override { return 0; }
  [[nodiscard]] std::optional<Phase> last_phase(const std::string& /*id*/,
                                                std::int64_t /*size*/) const override {
    return {};
  }

  Duration elapsed = 1000h;
  bool log_is_full = false;
  mutable Hook in_reader, in_actor, in_log;
  mutable int sent = 0;
  mutable std::vector<Phase> phases;
};

std::string new_folder() {
  std::string path = std::filesystem::temp_directory_path() / "gate-test-XXXXXX";
  return mkdtemp(path.data());
}

// One plan to switch off one machine, under these grants.
struct Scene {
  explicit Scene(
      const std::string& grants =
          "- {name: a, who: [user:1001], may: [power], targets: [all], approvers: [user:1002, user:1003]}")
      : rules{fleet, policy::Policy::parse("version: 1\ngrants:\n" + grants, "policy")} {}
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;
  ~Scene() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

  [[nodiscard]] Call by(uid_t uid) const {
    return {{{uid, {}}, std::to_string(uid)},
            {.allow = {"all"},
             .operation = operation,
             .token = view.confirm_token,
             .id = view.id,
             .typed_name = "a"}};
  }
  void plan() { view = gate.plan(by(kRequester)); }

  // Whether the gate took the call. `abandon` answers alike either way, so its record tells.
  bool takes(Event event, uid_t uid) {
    const std::size_t records = world.phases.size();
    const std::map<Event, calls::PlanView (Gate::*)(const Call&)> calls{{Event::show, &Gate::show},
                                                                        {Event::confirm, &Gate::confirm},
                                                                        {Event::review, &Gate::review},
                                                                        {Event::approve, &Gate::approve},
                                                                        {Event::deny, &Gate::deny}};
    if (event == Event::abandon) return gate.abandon(by(uid)), world.phases.size() > records;
    const auto answer = attempt([&] { return (gate.*calls.at(event))(by(uid)); });
    EXPECT_TRUE(answer || answer.error().kind == ErrorKind::refused) << answer.error().cause;
    return static_cast<bool>(answer);
  }

  // As the requester is told it, to whom an approval that is being recorded is one that is still awaited.
  State state() {
    const auto shown = attempt([&] { return gate.show(by(kRequester)); });
    if (shown)
      return shown->status == PlanStatus::approval_required ? State::awaiting_approval : State::confirmable;
    if (text::icontains(shown.error().cause, "has expired")) return State::expired;
    return text::icontains(shown.error().cause, "still in flight") ? State::in_flight : State::ended;
  }

  // Brings a new plan into the state, and runs `work` while it is there.
  void in(State wanted, const World::Hook& work) {
    plan();
    if (wanted == State::recording_approval) world.in_log = work;
    if (wanted == State::in_flight) world.in_actor = work;
    if (wanted != State::awaiting_approval) takes(Event::approve, kSecondApprover);
    if (wanted == State::expired) world.elapsed += kTokenLifetime;
    if (wanted == State::in_flight || wanted == State::ended) takes(Event::confirm, kRequester);
    if (wanted != State::recording_approval && wanted != State::in_flight) work();
  }

  std::string folder = new_folder();
  targets::Fleet fleet =
      targets::Fleet::parse("targets: [{name: a, redfish: h, allow: all}]", "targets", Mode::local);
  Rules rules;
  World world;
  Gate gate{rules, {world, world, world, world, fleet, folder, Mode::local}};
  plan::Operation operation{.target = "a", .action = plan::Action::off};
  calls::PlanView view;
};

std::string name_for(State state, Event event, Role by) {
  return fmt::format("{} {} {}", name_of(state), name_of(event), name_of(by));
}

// All that may happen, written apart from the gate's own table.
std::optional<State> expected(State state, Event event, Role by) {
  const bool waits = state == State::awaiting_approval || state == State::recording_approval;
  const bool open = waits || state == State::confirmable;
  const bool settled = open && state != State::recording_approval;
  const auto if_so = [](bool allowed, State next) { return allowed ? std::optional(next) : std::nullopt; };
  switch (event) {
    case Event::show:
      return if_so(by == Role::requester && open, state);
    case Event::confirm:
      return if_so(by == Role::requester && open, waits ? state : State::in_flight);
    case Event::abandon:
      return if_so(by == Role::requester && (open || state == State::expired), State::ended);
    case Event::review:
      return if_so(by == Role::approver && waits, state);
    case Event::approve:
      return if_so(by == Role::approver && state == State::awaiting_approval, State::recording_approval);
    case Event::deny:
      return if_so((by == Role::requester || by == Role::approver) && waits, State::ended);
    case Event::approvals_complete:
      return if_so(by == Role::gate && state == State::recording_approval, State::confirmable);
    case Event::approvals_incomplete:
      return if_so(by == Role::gate && state == State::recording_approval, State::awaiting_approval);
    case Event::finish:
      return if_so(by == Role::gate && state == State::in_flight, State::ended);
    case Event::put_back:
      return if_so(by == Role::gate && state == State::in_flight, State::confirmable);
    case Event::time_out:
      return if_so(by == Role::gate && settled, State::expired);
    case Event::shut_down:
      return if_so(by == Role::gate && settled, State::ended);
  }
  return std::nullopt;
}

void for_every_case(const std::function<void(State, Event, Role)>& check) {
  for (const State state : values_of<State>()) {
    for (const Event event : values_of<Event>()) {
      for (const Role by : values_of<Role>()) {
        SCOPED_TRACE(name_for(state, event, by));
        check(state, event, by);
      }
    }
  }
}

TEST(PlanLife, TheStoreTakesEveryEventInEveryStateOnlyAsTheTableSays) {
  const World world;
  for_every_case([&](State state, Event event, Role by) {
    PlanStore store(world);
    TrackedPlan plan{.token = "t", .state = state, .expires = world.elapsed + 1s};
    ASSERT_TRUE(store.add(plan));
    bool changed = false;
    const std::optional<State> next = expected(state, event, by);
    EXPECT_EQ(store.apply(plan, event, by, [&](TrackedPlan& /*kept*/) { changed = true; }), next.has_value());
    EXPECT_EQ(changed, next.has_value());
    EXPECT_EQ(store.with_token("t").value().state, next.value_or(state));
  });
}

// An approval and a write run to their ends within their calls.
State seen_after(State state, std::optional<State> next) {
  if (next == State::in_flight) return State::ended;
  if (next == State::recording_approval && state != next) return State::confirmable;
  return next.value_or(state) == State::recording_approval ? State::awaiting_approval : next.value_or(state);
}

TEST(PlanLife, TheGateTakesEveryCallInEveryStateOnlyAsTheTableSays) {
  const std::map<Role, uid_t> uids{
      {Role::requester, kRequester}, {Role::approver, kApprover}, {Role::bystander, kBystander}};
  int tried = 0;
  for_every_case([&](State state, Event event, Role by) {
    if (event > Event::deny || by == Role::gate) return;
    Scene scene;
    scene.in(state, [&] {
      ++tried;
      const int sent = scene.world.sent;
      const std::optional<State> next = expected(state, event, by);
      EXPECT_EQ(scene.takes(event, uids.at(by)), next.has_value());
      EXPECT_EQ(scene.world.sent - sent, next == State::in_flight ? 1 : 0);
      EXPECT_EQ(scene.state(), seen_after(state, next));
    });
  });
  EXPECT_EQ(tried, 6 * 6 * 3);
}

TEST(PlanLife, ARequestAndThenItsApprovalExpireAtTheirTimes) {
  Scene scene;
  scene.plan();
  scene.world.elapsed += policy::kApprovalWait - 1ms;
  EXPECT_TRUE(scene.takes(Event::approve, kApprover));
  scene.world.elapsed += kTokenLifetime - 1ms;
  EXPECT_EQ(scene.state(), State::confirmable);
  scene.world.elapsed += 1ms;
  EXPECT_EQ(scene.state(), State::expired);

  scene.plan();
  scene.world.elapsed += policy::kApprovalWait;
  EXPECT_FALSE(scene.takes(Event::approve, kApprover));
  EXPECT_EQ(scene.state(), State::expired);
}

TEST(PlanLife, AnApprovalThatIsNotInTheLogDoesNotCount) {
  Scene scene;
  scene.plan();
  scene.world.log_is_full = true;
  EXPECT_FALSE(scene.takes(Event::approve, kApprover));
  scene.world.log_is_full = false;
  EXPECT_EQ(scene.gate.confirm(scene.by(kRequester)).status, PlanStatus::approval_required);
  EXPECT_EQ(scene.world.sent, 0);
  EXPECT_TRUE(scene.takes(Event::approve, kApprover));
  EXPECT_EQ(scene.state(), State::confirmable);
}

TEST(PlanLife, ADenialDuringAnApprovalWinsAndTheLogSaysSo) {
  Scene scene;
  scene.in(State::recording_approval, [&] { EXPECT_TRUE(scene.takes(Event::deny, kApprover)); });
  EXPECT_EQ(scene.world.phases,
            (std::vector{Phase::planned, Phase::requested, Phase::denied, Phase::approved, Phase::refused}));
  EXPECT_FALSE(scene.takes(Event::confirm, kRequester));
  EXPECT_EQ(scene.world.sent, 0);
}

TEST(PlanLife, EachGrantNeedsItsOwnApproval) {
  Scene scene(
      "- {name: a, who: [user:1001], may: [power], targets: [all], approvers: [user:1002]}\n"
      "- {name: b, who: [user:1001], may: [power], targets: [all], approvers: [user:1003]}");
  scene.plan();
  EXPECT_TRUE(scene.takes(Event::approve, kApprover));
  EXPECT_FALSE(scene.takes(Event::approve, kApprover));
  EXPECT_EQ(scene.state(), State::awaiting_approval);
  EXPECT_TRUE(scene.takes(Event::approve, kSecondApprover));
  EXPECT_EQ(scene.state(), State::confirmable);
}

TEST(PlanLife, NoCallHoldsThePlansWhileItWaitsForTheLogOrTheReader) {
  for (const Event event : {Event::confirm, Event::abandon, Event::approve, Event::deny}) {
    for (const State state : {State::awaiting_approval, State::confirmable, State::ended}) {
      Scene scene;
      scene.in(state, [&] {
        int asked = 0;
        const std::size_t records = scene.world.phases.size();
        const auto ask = [&] { std::ignore = scene.gate.pending(scene.by(kApprover)), ++asked; };
        scene.world.in_log = scene.world.in_reader = ask;
        scene.takes(event, event == Event::approve ? kApprover : kRequester);
        EXPECT_EQ(asked > 0, scene.world.phases.size() > records);
      });
    }
  }
}

TEST(PlanLife, AStoppingGateEndsItsPlansAndRecordsThoseThatNeededApproval) {
  Scene scene;
  scene.in(State::confirmable, [&] { scene.gate.shut_down(); });
  EXPECT_EQ(scene.world.phases,
            (std::vector{Phase::planned, Phase::requested, Phase::approved, Phase::refused}));
  EXPECT_EQ(scene.state(), State::ended);
}

TEST(PlanLife, NoConditionBindsTheLoginCheck) {
  Scene scene(
      "- {name: a, who: [user:1001], may: [power], targets: [all], approvers: [user:1003], limit: {count: 1, "
      "per: 1h}}");
  scene.in(State::ended, [&] { EXPECT_FALSE(attempt([&] { scene.plan(); })); });
  scene.operation.action = plan::Action::check_login;
  scene.plan();
  EXPECT_EQ(scene.gate.confirm(scene.by(kRequester)).status, PlanStatus::done);
  EXPECT_EQ(scene.world.sent, 2);
}

}  // namespace
}  // namespace rh::gate
