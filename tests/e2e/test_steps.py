"""A plan of several steps: each is sent at most once, only after the last has held, and under every condition."""

import json
import signal

import pytest
from rig import CONTROL, wait_until
from rig.bastion import AGENT, AGENTS, DBA, OPERATOR, SRE, grant, send_frame
from rig.ipmi import answer
from rig.reader import DELL_SYSTEM, ROOT

IMAGES = "https://images.example.net/"
ISO, SYSTEM, SLOT = f"{IMAGES}rescue.iso", f"{ROOT}/Systems/1", f"{ROOT}/Managers/1/VirtualMedia/2"
PATHS = [f"{SLOT}/Actions/VirtualMedia.InsertMedia", SYSTEM, f"{SYSTEM}/Actions/ComputerSystem.Reset"]
REINSTALL = ("--override", "cd", "--image", ISO, "--then", "force-restart")
OPERATION = {"target": "a", "action": "cd", "image": ISO, "then": "force-restart"}
IMAGE, OVERRIDE = f"the image {ISO}", "the one-time boot override cd"
STEPS = pytest.mark.parametrize("step", range(3), ids=["insert", "override", "restart"])


def command(*words):
    return "--allow", "all", "--json", "boot", "a", *(words or REINSTALL), "--yes", "a"


def paths(bmc):
    return [write.path.rstrip("/") for write in bmc.writes()]


def at(step, **effect):
    return {"method": "write", "path": PATHS[step] + "*" * (step != 1), **effect}


def outcomes(result):
    return [step["outcome"] for step in result.json["steps"]]


def story(records):
    return [(record["phase"], record.get("step")) for record in records if record["phase"] != "started"]


@pytest.fixture
def ilo(mock, rack):
    return rack.add("a", mock("hpe-dl380-gen10", boot_ms=500), allow="all", wait_timeout="1s")


@pytest.fixture
def guarded(mock, bastion):
    bastion.grants = [grant(may=["power", "boot", "virtual-media"], images=[IMAGES])]
    return bastion.add("a", mock("hpe-dl380-gen10"))


def test_three_steps_are_shown_confirmed_and_recorded_as_one_plan(ilo, rack):
    dry = rack.run(*command(*REINSTALL, "--dry-run"))
    assert outcomes(dry) == ["planned"] * 3 and not ilo.writes()
    result = rack.run(*command())
    assert result.code == 0 and outcomes(result) == ["observed", "observed", "accepted"] and paths(ilo) == PATHS
    assert result.json["plan"] == dry.json["plan"] and ilo.machine["restarts"] == 1
    for write in ilo.writes():
        assert f"{write.method} {write.path} {write.text}" in dry.json["plan"]
    records = rack.audit()[1:]
    sent = [(phase, n) for n in (1, 2, 3) for phase in ("dispatched", "executed")]
    assert story(records) == [("planned", None), *sent]
    assert {record["plan_id"] for record in records} == {result.json["plan_id"]}
    assert [record["op"]["class"] for record in records[1::2]] == ["virtual-media", "boot", "power"]
    assert len(records[0]["requests"]) == 3 and rack.run("audit", "verify").code == 0


def test_a_boot_that_was_seen_leaves_only_the_image(ilo, rack):
    result = rack.run(*command(*REINSTALL, "--wait", "--until", "booted", "--wait-timeout", "20s"))
    assert (result.code, outcomes(result), result.json["armed"]) == (0, ["observed"] * 3, f"{IMAGE} stays inserted")


FAILURES = {"rejected": ({"status": 400}, 6, "rejected"), "answer lost": ({"drop": "after"}, 5, "unknown"),
            "reads otherwise": ({"status": 204}, 4, "failed")}
ARMED = {  # by the step that failed, and whether it may stand
    (0, False): "nothing of this plan stays armed", (0, True): f"{IMAGE} may be inserted",
    (1, False): f"{IMAGE} stays inserted", (1, True): f"{IMAGE} stays inserted and {OVERRIDE} may be armed",
    (2, False): f"{IMAGE} stays inserted and {OVERRIDE} stays armed",
    (2, True): f"{IMAGE} stays inserted and {OVERRIDE} stays armed until the host boots"}


@STEPS
@pytest.mark.parametrize("way", FAILURES)
def test_no_step_follows_one_that_did_not_hold(ilo, rack, step, way):
    effect, code, outcome = FAILURES[way]
    ilo.rule(**at(step, **effect))
    ignored_restart = step == 2 and way == "reads otherwise"  # only --wait can tell, and the gate does not wait
    result = rack.run(*command(*REINSTALL, *["--wait"] * ignored_restart))
    assert result.code == code and paths(ilo) == PATHS[:step + 1], result
    ending = "accepted" if ignored_restart else outcome
    assert outcomes(result) == ["observed"] * step + [ending] + ["skipped"] * (2 - step)
    armed = ARMED[step, way != "rejected"]
    assert result.json["armed"] == armed and f"WARN  a: {armed}" in result.err
    if not ignored_restart:
        assert story(rack.audit())[-1] == ("stopped", step + 1) and rack.audit()[-1]["cause"].endswith(armed)


@STEPS
@pytest.mark.parametrize("hold", ["before", "after"])
def test_a_gate_that_is_killed_in_a_step_sends_no_more(bastion, guarded, step, hold):
    guarded.rule(**at(step, hold=hold))
    terminal = bastion.start().terminal(OPERATOR, *command())
    guarded.wait_held()
    bastion.stop("gate", kill=True)
    guarded.release()
    assert terminal.wait() == 5 and f"{IMAGE} may be inserted and {OVERRIDE} may be armed" in terminal.output
    bastion.start("gate")
    assert story(bastion.audit())[-3:] == [(phase, step + 1) for phase in ("dispatched", "unknown", "stopped")]
    stopped = next(record for record in bastion.audit() if record["phase"] == "stopped")
    assert stopped["cause"].endswith(ARMED[step, True]) and paths(guarded) == PATHS[:step + 1]
    assert bastion.verify().code == 0 and bastion.restart("gate").phases().count("stopped") == 1


@pytest.mark.parametrize("step, read", [(0, SLOT), (1, SYSTEM)], ids=["insert", "override"])
def test_a_gate_that_is_killed_between_steps_sends_no_more(bastion, guarded, step, read):
    guarded.rule(**at(step, then={"rules": [{"method": "GET", "path": read, "hold": "before", "times": 1}]}))
    terminal = bastion.start().terminal(OPERATOR, *command())
    guarded.wait_held()
    bastion.stop("gate", kill=True)
    guarded.release()
    assert terminal.wait() == 5 and "the slot holds" in terminal.output
    bastion.start("gate")
    assert story(bastion.audit())[-2:] == [("executed", step + 1), ("stopped", step + 1)]
    assert ARMED[step, True] in json.dumps(bastion.audit()) and paths(guarded) == PATHS[:step + 1]


def test_a_gate_that_is_told_to_stop_ends_the_step_and_sends_no_more(bastion, guarded):
    guarded.rule(**at(0, hold="before"))
    terminal = bastion.start().terminal(OPERATOR, *command())
    guarded.wait_held()
    bastion.processes["gate"].terminate()
    guarded.release()
    assert terminal.wait() == 3 and paths(guarded) == PATHS[:1] and f"{IMAGE} stays inserted" in terminal.output
    assert story(bastion.audit())[-2:] == [("executed", 1), ("stopped", 2)]


@STEPS
def test_a_caller_who_has_gone_does_not_stop_the_plan(bastion, guarded, step):
    guarded.rule(**at(step, hold="before"))
    view = bastion.start().plan(OPERATOR, OPERATION)
    with bastion.connect(OPERATOR) as connection:
        send_frame(connection, {"call": "confirm", "allow": ["all"], "operation": OPERATION,
                                "token": view["confirm_token"]})
        guarded.wait_held()
    guarded.release()
    wait_until(lambda: story(bastion.audit())[-1] == ("executed", 3), "the last step")
    assert "used up" in bastion.confirm(OPERATOR, OPERATION, view)["error"]["message"] and paths(guarded) == PATHS


@STEPS
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["killed", "interrupted"])
def test_nor_does_one_in_local_mode(ilo, rack, step, how):
    ilo.rule(**at(step, hold="before"))
    caller = rack.start(*command())
    ilo.wait_held()
    caller.send_signal(how)
    if how == signal.SIGINT:
        assert any("goes on to its end" in line for line in caller.stderr)
    ilo.release()
    wait_until(lambda: story(rack.audit())[-1] == ("executed", 3), "the last step")
    assert paths(ilo) == PATHS


@pytest.mark.parametrize("stored", [{"BootSourceOverrideEnabled": "Continuous"}, {"BootSourceOverrideTarget": "Hdd"},
                                    {"BootSourceOverrideEnabled": "Disabled"}, {"BootSourceOverrideEnabled": None},
                                    {"BootSourceOverrideMode": "Legacy"}], ids=str)
def test_an_override_must_read_back_in_every_respect(mock, rack, stored):
    asked = {"BootSourceOverrideTarget": "Pxe", "BootSourceOverrideEnabled": "Once", "BootSourceOverrideMode": "UEFI"}
    bmc = rack.add("a", mock(), allow="all", wait_timeout="1s")
    shown = {key: value for key, value in (asked | stored).items() if value}
    bmc.rule(method="PATCH", status=204, then={"rules": [
        {"method": "GET", "path": DELL_SYSTEM, "status": 200, "body": bmc.get(DELL_SYSTEM) | {"Boot": shown}}]})
    result = rack.run(*command("--override", "pxe", "--mode", "uefi", "--then", "restart"))
    assert result.code in (4, 5) and outcomes(result)[1] == "skipped" and len(bmc.writes()) == 1, result


def test_an_older_override_to_another_drive_is_not_taken_for_the_new_one(mock, rack):
    older = {"Boot": {"BootSourceOverrideTarget": "Cd", "BootSourceOverrideEnabled": "Once"}}
    bmc = rack.add("a", mock("supermicro-x11", patch={SYSTEM: older}), allow="all", wait_timeout="1s")
    bmc.rule(method="PATCH", path=SYSTEM, status=204)
    assert rack.run(*command()).code == 4 and "UsbCd" in bmc.writes()[-1].text and not bmc.machine["restarts"]


def test_no_restart_follows_an_image_that_has_dropped_out(ilo, rack):
    ilo.rule(**at(1, then={"patch": {SLOT: {"Inserted": False, "Image": ""}}}))
    result = rack.run(*command())
    assert (result.code, result.json["state"], paths(ilo)) == (4, "the slot is empty", PATHS[:2])


def test_an_override_that_outlasts_a_restart_is_said_to_be_armed(mock, rack):
    bmc = rack.add("a", mock("lenovo-sr650-v2", host_ignores="graceful"), allow="all")
    bmc.rule(method="PATCH", then={"patch": {SYSTEM: {"LastResetTime": "2099-01-01T00:00:00Z"}}})
    assert "pxe stays armed" in rack.run(*command("--override", "pxe", "--then", "restart", "--wait")).json["armed"]


def test_settings_that_are_clear_already_prove_nothing(mock, rack):
    bmc = rack.add("a", mock("generic"), allow="all")
    system = bmc.get(bmc.system)
    system["Boot"] |= {"BootSourceOverrideTarget": "Pxe", "BootSourceOverrideEnabled": "Continuous"}
    bmc.rule(method="GET", path=bmc.system, status=200, body=system)
    bmc.set(expand="off")
    assert "currently override Pxe" in rack.run(*command("--override", "none", "--dry-run")).json["plan"]
    assert rack.run(*command("--override", "none", "--then", "restart")).code == 3 and not bmc.writes()


def test_a_slot_of_nulls_cannot_be_read(ilo, rack):
    with ilo.edit(SLOT) as slot:
        slot |= {"Inserted": None, "Image": None}
    assert "what its slot holds" in rack.run(*command()).err and not ilo.writes()


def test_a_step_that_cannot_be_read_back_ends_the_plan_and_one_that_lags_does_not(ilo, rack):
    ilo.rule(**at(1, times=1, then={"rules": [{"method": "GET", "path": SYSTEM, "status": 500}]}))
    result = rack.run(*command("--override", "pxe", "--then", "restart"))
    assert (result.code, outcomes(result), paths(ilo)) == (5, ["unknown", "skipped"], [SYSTEM])
    ilo.clear_rules()
    stale = {"method": "GET", "path": SYSTEM, "status": 200, "body": ilo.get(SYSTEM), "times": 2}
    ilo.rule(**at(1, then={"rules": [stale]}))
    rack.targets[0]["wait_timeout"] = "20s"
    rack.save()
    assert rack.run(*command("--override", "hdd", "--then", "restart")).code == 0 and len(ilo.writes()) == 3


def test_an_override_may_read_back_in_the_settings_alone(mock, rack):
    bmc = rack.add("a", mock("generic", boot_pending=True), allow="all")
    assert rack.run(*command()).code == 0 and len(bmc.writes()) == 3
    settings = f"{DELL_SYSTEM}/Settings"
    pending = {"Boot": {"BootSourceOverrideTarget": "Pxe", "BootSourceOverrideEnabled": "Once"}}
    dell = rack.add("b", mock(rules=[{"method": "PATCH", "status": 204, "then": {"patch": {settings: pending}}}]),
                    allow="all")
    assert rack.run("--allow", "all", "boot", "b", "--override", "pxe", "--then", "restart", "--yes", "b").code == 0
    assert len(dell.writes()) == 2


RUNNING_UPDATE = {"put": {f"{ROOT}/UpdateService": {"Id": "UpdateService", "Oem": {"Hpe": {"State": "Writing"}}}}}


@pytest.mark.parametrize("change, words, cause", [
    ({"patch": {SYSTEM: {"PowerState": "Off"}}}, REINSTALL, "follow the override with `on`"),
    ({}, ("--override", "pxe", "--then", "on"), "follow the override with a restart"),
    ({}, ("--override", "pxe", "--then", "cycle"), "does not offer cycle"),
    (RUNNING_UPDATE, REINSTALL, "a firmware update is running"),
    ({"patch": {SYSTEM: {"Boot": {"BootSourceOverrideTarget": None}}}}, REINSTALL, "does not show its boot override"),
    ({"patch": {SLOT: {"Inserted": None, "Image": None}}}, REINSTALL, "does not show what its slot holds"),
], ids=["off", "on", "not offered", "flashing", "no override to read", "no slot to read"])
def test_what_would_stop_a_later_step_refuses_the_first(ilo, rack, change, words, cause):
    ilo.apply(**change)
    result = rack.run(*command(*words))
    assert result.code == 3 and cause in result.json["error"] and not ilo.writes(), result


@pytest.mark.parametrize("change", [RUNNING_UPDATE, {"patch": {SYSTEM: {"PowerState": "Off"}}}], ids=["flash", "off"])
def test_the_guards_are_asked_again_at_confirmation_and_before_the_last_step(bastion, guarded, change):
    before = {"put": {path: guarded.get(path) for path in (SYSTEM, f"{ROOT}/UpdateService")}}
    view = bastion.start().plan(OPERATOR, OPERATION)
    guarded.apply(**change)
    assert "error" in bastion.confirm(OPERATOR, OPERATION, view) and not guarded.writes()
    guarded.apply(**before).rule(**at(1, then=change))
    result = bastion.run(OPERATOR, *command())
    assert (result.code, outcomes(result), paths(guarded)) == (3, ["observed", "observed", "refused"], PATHS[:2])
    assert result.json["armed"] == ARMED[2, False] and "nothing was sent" not in result.err


def test_the_machine_stays_locked_between_steps(bastion, guarded):
    guarded.rule(**at(0, then={"rules": [{"method": "GET", "path": SLOT, "hold": "before", "times": 1}]}))
    other = {"target": "a", "action": "pxe"}
    view = bastion.start().plan(OPERATOR, other)
    terminal = bastion.terminal(OPERATOR, *command())
    guarded.wait_held()
    assert "in flight" in bastion.confirm(OPERATOR, other, view)["error"]["message"]
    guarded.release()
    assert terminal.wait() == 0 and paths(guarded) == PATHS


def agents(name, *may, **conditions):
    return grant(name, [f"group:{AGENTS}"], may, **conditions)


@pytest.mark.parametrize("grants, keys, allow", [
    ([agents("g", "boot", "virtual-media", "power.restart", images=[IMAGES])], {}, "all"),
    ([agents("g", "boot", "power")], {}, "all"),
    ([agents("g", "boot", "power", "virtual-media", images=[f"{IMAGES}ok/"])], {}, "all"),
    ([agents("g", "boot", "power", "virtual-media", images=[IMAGES])], {"allow": ["boot", "virtual-media"]}, "all"),
    ([agents("g", "boot", "power", "virtual-media", images=[IMAGES])], {}, "boot,virtual-media"),
    ([agents("g", "boot", "power", "virtual-media", images=[IMAGES])], {}, "boot,power"),
], ids=["action", "class", "source", "target", "power is off", "media is off"])
def test_g12_each_step_needs_its_own_three_keys(bastion, mock, grants, keys, allow):
    bmc = bastion.add("a", mock("hpe-dl380-gen10"), **keys)
    bastion.grants = grants
    result = bastion.start().run(AGENT, "--allow", allow, "boot", "a", *REINSTALL, "--yes", "a")
    assert result.code == 3 and not bmc.writes() and bastion.phases() == ["refused"], result


@pytest.mark.parametrize("strict", ["power", "boot", "virtual-media"])
def test_g12_one_approval_of_any_step_binds_the_whole(bastion, guarded, strict):
    bastion.grants = [agents("free", "boot", "power", "virtual-media", images=[IMAGES]),
                      agents("strict", strict, approvers=[f"group:{SRE}"])]
    view = bastion.start().plan(AGENT, OPERATION)
    assert bastion.confirm(AGENT, OPERATION, view)["answer"]["status"] == "approval_required" and not guarded.writes()
    approved = bastion.run(OPERATOR, "approve", view["id"], "--yes", "a")
    assert approved.code == 0 and all(path in approved.out for path in PATHS)
    assert "differs" in bastion.confirm(AGENT, OPERATION | {"then": "restart"}, view)["error"]["message"]
    assert bastion.confirm(AGENT, OPERATION, view)["answer"]["status"] == "done" and paths(guarded) == PATHS


def test_g12_steps_with_different_approvers_need_both(bastion, guarded):
    bastion.grants = [agents("boot", "boot", approvers=[f"group:{SRE}"]),
                      agents("power", "power", approvers=[f"group:{DBA}"])]
    operation = {"target": "a", "action": "pxe", "then": "restart"}
    view = bastion.start().plan(AGENT, operation)
    assert bastion.run(OPERATOR, "approve", view["id"], "--yes", "a").code == 0
    assert bastion.confirm(AGENT, operation, view)["answer"]["status"] == "approval_required" and not guarded.writes()


def test_g12_a_plan_counts_once_against_each_limit_and_a_full_one_refuses_its_first_step(bastion, guarded):
    bastion.grants = [agents("all", "boot", "power", limit={"count": 3, "per": "1h"}),
                      agents("restarts", "power", limit={"count": 2, "per": "1h"})]
    bastion.start()
    codes = [bastion.run(AGENT, *command("--override", "pxe", "--then", "restart")).code for _ in range(3)]
    assert codes == [0, 0, 3] and len(guarded.writes()) == 4
    assert [bastion.run(AGENT, *command("--override", "hdd")).code for _ in range(2)] == [0, 3]


@pytest.mark.parametrize("operation", [
    {"action": "pxe", "then": "force-off"}, {"action": "pxe", "then": "update"}, {"action": "pxe", "then": "cd"},
    {"action": "on", "then": "restart"}, {"action": "insert", "image": ISO, "then": "restart"},
    {"action": "restart", "image": ISO}, {"action": "pxe", "slot": "2"}], ids=str)
def test_no_other_chain_can_be_asked_for(bastion, guarded, operation):
    assert bastion.start().refusal(OPERATOR, {"target": "a"} | operation) and not guarded.requests()


@pytest.mark.parametrize("words, cause", [
    (("--override", "pxe", "--then", "off"), "force-restart"), (("--override", "pxe", "--then", ""), "--then is empty"),
    (("--override", "cd", "--image", " ", "--then", "restart"), "--image is empty"),
    (("--then", "restart"), "--override is missing"), (("--override", "cd", "--slot", "2"), "give an image")])
def test_a_mistaken_command_sends_nothing(ilo, rack, words, cause):
    result = rack.run(*command(*words))
    assert result.code == 2 and cause in result.err and not ilo.requests(), result


def test_an_images_credentials_reach_only_the_bmc(ilo, rack):
    ilo.rule(**at(1, status=400))
    secret = ISO.replace("//", "//fetch:hush-hush@") + "?sig=sealed-lips"
    result = rack.run(*command("--override", "cd", "--image", secret, "--then", "restart"))
    assert result.code == 6 and ilo.writes()[0].body == {"Image": secret} and "stays inserted" in result.err
    everything = result.out + result.err + rack.audit_log.read_text()
    assert "hush-hush" not in everything and "sealed-lips" not in everything


def test_an_idrac_is_not_restarted_into_its_physical_drive(mock, rack):
    bmc = rack.add("a", mock(), allow="all")
    assert "physical drive" in rack.run(*command()).json["error"]
    assert rack.run(*command("--override", "cd", "--then", "restart", "--dry-run")).code == 0  # no image is meant
    bmc.patch(f"{DELL_SYSTEM}/VirtualMedia/2", {"Inserted": True, "Image": ISO})
    assert "physical drive" in rack.run(*command("--override", "cd", "--then", "restart")).json["error"]
    alone = rack.run(*command("--override", "cd", "--dry-run"))
    assert alone.code == 0 and "WARN  on iDRAC" in alone.err and not bmc.writes()


@pytest.mark.parametrize("flags, code, restarts", [(None, 0, 1), ("00 01 05 00 04 00 00 00", 5, 0),
                                                   ("00 01 05 e0 04 00 00 00", 4, 0), ("d4", 3, 0)],
                         ids=["as asked", "not valid", "persistent", "hidden"])
def test_over_ipmi(mock, rack, flags, code, restarts):
    bmc = mock("generic", http=True, ipmi={"rules": [answer("Get System Boot Options", flags)] if flags else []})
    operator = rack.account(*CONTROL)  # a User is not shown the boot flags
    rack.add("a", ipmi=bmc.ipmi, allow="all", boot_mode="uefi", wait_timeout="1s", **operator)
    result = rack.run(*command("--override", "pxe", "--then", "force-restart"))
    assert (result.code, bmc.machine["restarts"], bool(bmc.writes())) == (code, restarts, code != 3), result


def test_over_mcp(ilo, serve):
    arguments = {"target": "a", "boot_target": "cd", "image": ISO, "then": "force-restart"}
    refusal = serve("--allow", "boot,virtual-media").failed_call("set_boot_override", **arguments)
    assert "power writes are off" in refusal["error"] and "--allow" not in json.dumps(refusal)
    agent = serve("--allow", "all")
    plan = agent.call("set_boot_override", **arguments)
    assert all(path in plan["plan"] for path in PATHS) and not ilo.writes()
    done = agent.call("set_boot_override", **arguments, confirm_token=plan["confirm_token"])
    assert [step["class"] for step in done["result"]["steps"]] == ["virtual-media", "boot", "power"]
    assert paths(ilo) == PATHS

    ilo.rule(**at(1, then=RUNNING_UPDATE))
    arguments = {"target": "a", "boot_target": "pxe", "then": "restart"}
    token = agent.call("set_boot_override", **arguments)["confirm_token"]
    stopped = agent.failed_call("set_boot_override", **arguments, confirm_token=token)
    assert "pxe stays armed" in stopped["result"]["armed"] and "sent nothing" not in stopped["next"]
    assert len(ilo.writes()) == 4
