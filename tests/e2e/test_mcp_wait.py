"""wait_for, and what a refusal tells the model to do next."""

import json
import re

import pytest
from rig.approval import RESTART
from rig.bastion import AGENT, OPERATOR, OTHER_AGENT
from rig.cluster import IMAGES, budget
from rig.mcp import ALL_TOOLS, READ_TOOLS, REVISIONS
from rig.reader import DELL_SYSTEM

BRIEF = ("--client-timeout", "4s")


def write(session, tool="power_action", **arguments):
    plan = session.call(tool, **arguments)
    session.response(session.begin_call(tool, **arguments, confirm_token=plan["confirm_token"]))
    return plan["id"]


def outcome(session, plan_id, **more):
    while (result := session.call("wait_for", plan_id=plan_id, **more))["status"] == "waiting":
        assert "again" in result["next"]
    return result


def test_it_waits_for_the_approval_and_sends_nothing(guarded, serve_as):
    scene = guarded()
    session = serve_as(AGENT, *BRIEF)
    plan = session.call("power_action", **RESTART)
    assert session.call("wait_for", plan_id=plan["id"])["status"] == "waiting" and "wait_for" in plan["next"]
    patient = serve_as(AGENT)
    waiting = patient.begin_call("wait_for", plan_id=plan["id"])
    scene.approve(plan)
    result = patient.success("wait_for", patient.response(waiting))
    assert result["status"] == "approved" and plan["confirm_token"] not in json.dumps(result)
    assert not scene.bmc.writes() and scene.bastion.phases() == ["planned", "requested", "approved"]


def test_a_denial_gives_its_reason_and_a_lapse_says_which(guarded, serve_as):
    scene = guarded(approval_wait="3s", approval_lasts="1s")
    session = serve_as(AGENT)
    denied, late, unseen = (session.call("power_action", **RESTART) for _ in range(3))
    scene.bastion.call(OPERATOR, "deny", id=denied["id"], reason="a backup runs")
    scene.approve(late)
    for plan, status, words in [(denied, "denied", "a backup runs"), (unseen, "expired", "nobody approved"),
                                (late, "expired", "not confirmed")]:
        result = session.call("wait_for", plan_id=plan["id"])
        assert result["status"] == status and words in result["message"] and "Nothing was sent" in result["next"]


def test_another_users_plan_is_as_unknown_as_none(guarded, serve_as):
    plan = guarded().bastion.plan(AGENT, RESTART)
    other = serve_as(OTHER_AGENT)
    assert other.failed_call("wait_for", plan_id=plan["id"]) == other.failed_call("wait_for", plan_id="0" * 12)


def test_a_boot_is_followed_over_several_calls_and_a_restart_of_the_gate(guarded, serve_as):
    scene = guarded(scenario={"boot_ms": 7000})
    session = serve_as(AGENT, *BRIEF)
    plan = scene.approve(session.call("power_action", **RESTART))
    session.call("power_action", **RESTART, confirm_token=plan["confirm_token"])
    assert session.call("wait_for", plan_id=plan["id"], until="booted")["status"] == "waiting"
    scene.bastion.restart("gate")
    assert outcome(session, plan["id"], until="booted")["status"] == "observed"
    assert scene.bmc.get(DELL_SYSTEM)["BootProgress"]["LastState"] == "OSRunning" and scene.restarts() == 1


def test_a_server_that_did_not_see_the_machine_before_claims_no_restart(guarded, serve_as):
    scene = guarded()
    plan = scene.approved()
    scene.bastion.confirm(AGENT, RESTART, plan)
    for until in ("effect", "booted"):
        result = serve_as(AGENT).call("wait_for", plan_id=plan["id"], until=until)
        assert result["status"] == "no_evidence" and "Do not repeat" in result["next"]


UPDATE = {"tool": "update_firmware", "target": "a", "image_uri": f"{IMAGES}a.bin"}


@pytest.mark.parametrize("arguments, scenario, status", [
    (RESTART, {}, "observed"),
    (RESTART, {"rules": [{"method": "write", "drop": "after"}]}, "observed"),
    (RESTART, {"host_ignores": "all"}, "no_evidence"),
    (RESTART, {"rules": [{"method": "write", "drop": "before"}]}, "no_evidence"),
    (RESTART, {"rules": [{"method": "write", "status": 400}]}, "failed"),
    ({"target": "a", "action": "nmi"}, {}, "no_evidence"),
    ({"target": "a", "action": "off"}, {"power_ms": 1000}, "observed"),
    ({"tool": "reset_bmc", "target": "a"}, {"reboot_ms": 1500}, "observed"),
    ({"tool": "set_boot_override", "target": "a", "boot_target": "pxe", "then": "cycle"}, {}, "observed"),
    ({"tool": "set_boot_override", "target": "a", "boot_target": "pxe"},
     {"rules": [{"method": "write", "status": 204}]}, "failed"),
    (UPDATE, {}, "observed"),
    (UPDATE, {"task_end": "staged"}, "staged"),
    (UPDATE, {"task_end": "exception"}, "failed"),
    (UPDATE, {"task_start": "untracked"}, "no_evidence"),
])
def test_each_effect(mock, rack, serve, arguments, scenario, status):
    bmc = rack.add("a", mock(**scenario), allow="all", wait_timeout="4s" if status != "observed" else None)
    session = serve("--allow", "all")
    plan_id = write(session, **arguments)
    sent = len(bmc.writes())
    result = outcome(session, plan_id)
    assert (result["status"], len(bmc.writes())) == (status, sent), result
    assert ("Do not repeat" in result["next"]) == (status in ("failed", "no_evidence"))


@pytest.mark.parametrize("asked_before", [False, True])
def test_a_later_restart_is_no_evidence_of_an_earlier_one(mock, rack, serve, asked_before):
    rack.add("a", mock(host_ignores="graceful"), allow="all", wait_timeout="2s")
    session = serve("--allow", "all")
    ignored = write(session, target="a", action="restart")
    assert not asked_before or outcome(session, ignored)["status"] == "no_evidence"
    write(serve("--allow", "all") if asked_before else session, **RESTART)
    assert outcome(session, ignored)["status"] == "no_evidence"


def test_a_plan_that_stopped_has_failed_and_an_update_says_whether_a_version_changed(mock, rack, serve):
    bmc = rack.add("a", mock(), allow="all")
    session = serve("--allow", "all")
    assert "no version was seen to change" in outcome(session, write(session, **UPDATE))["message"]
    bmc.rule(method="write", drop="before")
    result = outcome(session, write(session, "set_boot_override", target="a", boot_target="pxe", then="cycle"))
    assert result["status"] == "failed" and "stays armed" in result["next"]


def test_a_boot_that_cannot_be_followed_is_an_error_that_leaves_the_write_alone(mock, rack, serve):
    rack.add("a", mock("supermicro-x11"), allow="all")
    session = serve("--allow", "all")
    for arguments, words in [(RESTART, "no boot stage"), ({"target": "a", "action": "force-off"}, "boots the host")]:
        result = session.failed_call("wait_for", plan_id=write(session, **arguments), until="booted")
        assert words in result["error"] and "do not repeat" in result["next"]


def test_each_refusal_has_a_safe_next_step(guarded, serve_as):
    scene = guarded(start=False, limit={"count": 1, "per": "1h"}, scenario={"task_end": "never"})
    bastion = scene.bastion
    bastion.grants[0]["may"] += ["bmc-reset"]
    bastion.grants.append({"name": "root", "who": ["user:0"], "may": ["firmware", "power"], "targets": ["all"],
                           "images": [IMAGES]})
    bastion.policy_keys = {"budgets": [budget(targets=["all"])], "deny": [
        {"name": "never", "who": ["group:61001"], "actions": ["power.nmi"], "targets": ["all"]}]}
    bastion.start()
    session, root = serve_as(AGENT), AGENT._replace(uid=0, groups=())
    refusals = {"deny": session.failed_call("power_action", target="a", action="nmi"),
                "grant": session.failed_call("update_firmware", target="a", image_uri=f"{IMAGES}a.bin")}
    on = {"target": "a", "action": "on"}
    bastion.confirm(AGENT, on, scene.approved(on))
    refusals["limit"] = session.failed_call("power_action", **on)
    bastion.write(root, {"target": "a", "action": "update", "image": f"{IMAGES}a.bin"})
    refusals["flash"] = session.failed_call("reset_bmc", target="a")
    refusals["budget"] = session.failed_call("power_action", target="b", action="off")
    bastion.run(root, "freeze", "all", "--reason", "incident")
    refusals["freeze"] = session.failed_call("set_boot_override", target="a", boot_target="pxe")
    for name, refusal in refusals.items():
        assert "sent nothing" in refusal["next"] and "Tell the human" in refusal["next"], name
        assert not re.search(r"--\w|despite|thaw|policy\.yaml|targets\.yaml", json.dumps(refusal)), refusal
    assert all(f"before {refusals[name]['retry_at']}" in refusals[name]["next"] for name in ("budget", "limit"))


@pytest.mark.parametrize("revision", REVISIONS[2:])
def test_with_elicitation_off_a_client_that_declares_it_is_not_asked(mock, rack, serve, revision):
    bmc = rack.add("a", mock(), allow="all")
    printed = rack.run("--allow", "power", "mcp", "--elicitation", "off", "--print-config").json
    (server,) = printed["mcpServers"].values()
    session = serve(*server["args"], asks=True, revision=revision)
    plan = session.call("power_action", **RESTART)
    assert not bmc.writes()
    assert session.call("power_action", **RESTART, confirm_token=plan["confirm_token"])["status"] == "done"
    assert len(bmc.writes()) == 1 and not any("method" in message for message in session.received)
    assert rack.run("mcp", "--elicitation", "maybe").code == 2


def test_the_tool_list_is_small(rack, serve):
    rack.add("a", redfish="https://127.0.0.1:1")
    assert list(serve().tools) == READ_TOOLS
    tools = serve("--allow", "all").tools
    assert list(tools) == ALL_TOOLS

    def size(keys):
        listed = [{key: tool[key] for key in keys or tool} for tool in tools.values()]
        return len(json.dumps(listed, separators=(",", ":")))
    assert size(("name", "description", "inputSchema")) <= 14_000 and size(None) <= 35_000
