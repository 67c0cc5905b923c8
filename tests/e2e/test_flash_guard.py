"""G11: a write that could interrupt a firmware update goes ahead only where none runs, or none can ever be seen."""

import json
import time

import pytest
from rig import closed_port
from rig.bastion import AGENT, AGENTS, OPERATOR, grant
from rig.reader import ROOT, link

FIRMWARE = "https://images.example.net/bios.bin"
SERVICE, TASKS, JOBS = f"{ROOT}/TaskService", f"{ROOT}/TaskService/Tasks", f"{ROOT}/JobService/Jobs"
TASK, JOB = f"{TASKS}/1", f"{JOBS}/J7"
NO_WAIT = {"Retry-After": 600}
LINE = "tasks cannot be read"


def write(rack, *words, name="a"):
    return rack.run("--allow", "all", "--json", words[0], name, *words[1:], "--yes", name)


def force_off(rack, *flags, name="a"):
    return write(rack, "power", "force-off", *flags, name=name)


def listing(*paths):
    return {"Members": [link(path) for path in paths], "Members@odata.count": len(paths)}


def with_jobs(bmc, **job):
    return bmc.apply(patch={ROOT: {"JobService": link(f"{ROOT}/JobService")}}, put={
        f"{ROOT}/JobService": {"Id": "JobService", "Jobs": link(JOBS)}, JOBS: listing(JOB),
        JOB: {**link(JOB), "Id": "J7", "Name": "J7-Update", "JobStatus": "OK", **job}})


def hand_over(bmc):
    return bmc.patch(TASK, {"Messages": [{"MessageId": "Update.1.0.OperationTransitionedToJob", "MessageArgs": [JOB]}]})


@pytest.fixture
def bmc(mock, rack):
    bmc = mock("generic", ipmi={}, expand="off")
    return rack.add("a", bmc, ipmi=bmc.ipmi, allow="all", timeout="2s")


@pytest.mark.parametrize("fault", [
    {"rules": [{"path": SERVICE, "status": 503, "headers": NO_WAIT}]},
    {"rules": [{"path": TASKS, "status": 500}]},
    {"rules": [{"path": TASKS, "hold": "before"}]},
    {"rules": [{"path": TASKS, "status": 200, "body": "<html>"}]},
    {"rules": [{"path": TASK, "drop": "before"}]},
    {"rules": [{"path": TASK, "status": 500, "message_id": "ResourceNotFound"}]},
    {"patch": {TASKS: {"Members@odata.count": 2}}},
    {"patch": {ROOT: {"JobService": link(f"{ROOT}/JobService")}}, "rules": [{"path": "*/JobService", "status": 500}]},
], ids=str)
@pytest.mark.parametrize("via", ["redfish", "ipmi"])
def test_tasks_that_cannot_be_read_refuse_unless_that_is_overridden(rack, bmc, fault, via):
    bmc.apply(**fault)
    refused = force_off(rack, "--via", via)
    assert (refused.code, bmc.writes()) == (3, []) and "--despite-task unknown" in refused.json["error"]
    assert force_off(rack, "--via", via, "--despite-task", "unknown").code == 0
    assert (len(bmc.writes()), rack.audit()[-1]["op"]["args"]["despite_task"]) == (1, "unknown")


def test_it_guards_power_resets_and_updates_and_nothing_else(rack, bmc):
    bmc.rule(path=TASKS, status=500)
    for words in (("power", "on"), ("bmc-reset",), ("firmware-update", FIRMWARE)):
        assert write(rack, *words).code == 3
    assert bmc.writes() == []
    assert write(rack, "boot", "--override", "pxe").code == 0


def test_an_error_inside_the_task_service_hides_no_task(rack, bmc):
    bmc.patch(TASK, {"TaskState": "Running"})
    bmc.rule(path=SERVICE, status=200, body={**bmc.get(SERVICE), "error": {"code": "Base.1.8.InternalError"}})
    assert "is running" in force_off(rack, "--despite-task", "unknown").json["error"]
    assert bmc.writes() == []


def test_an_override_covers_only_what_it_names(rack, bmc):
    bmc.patch(TASK, {"TaskState": "Running"}).patch(TASKS, {"Members@odata.count": 2})
    assert [force_off(rack, "--despite-task", given).code for given in ("unknown", "1")] == [3, 3]
    assert (bmc.writes(), force_off(rack, "--despite-task", "1, Unknown").code) == ([], 0)


def test_tasks_that_fail_after_the_plan_was_shown_refuse_it(rack, bmc):
    terminal = rack.terminal("--allow", "power", "power", "a", "force-off").expect("to confirm")
    bmc.rule(path=TASKS, status=500)
    assert (terminal.type("a").wait(), bmc.writes()) == (3, []) and "could not be read" in terminal.output


def test_an_ilo_whose_update_service_fails_may_be_flashing(rack, mock):
    bmc = rack.add("a", mock("hpe-dl380-gen10", rules=[{"path": "*/UpdateService", "status": 500}]), allow="all")
    assert (force_off(rack).code, bmc.writes()) == (3, [])


NEVER_SEEN = {
    "no link": {"patch": {ROOT: {"Tasks": None}}},
    "not served": {"patch": {SERVICE: None}},
    "closed to the account": {"rules": [{"path": f"{SERVICE}*", "status": 403}]},
    "switched off": {"patch": {SERVICE: {"ServiceEnabled": False}}, "rules": [{"path": TASKS, "status": 500}]},
    "a dead Redfish": {"link": "closed"},
    "a silent Redfish": {"link": "silent"},
}


@pytest.mark.parametrize("cause", NEVER_SEEN)
def test_where_tasks_can_never_be_seen_a_write_goes_ahead_unless_the_gate_sent_an_update(rack, bmc, mock, cause):
    other = mock("generic", ipmi={}, **NEVER_SEEN[cause])
    rack.add("b", other, ipmi=other.ipmi, allow="all", timeout="1s")
    assert write(rack, "firmware-update", FIRMWARE).code == 0
    bmc.apply(**NEVER_SEEN[cause]).forget()
    untouched = force_off(rack, name="b")
    assert untouched.code == 0 and LINE in untouched.json["plan"]
    refused = force_off(rack)
    assert (refused.code, bmc.writes()) == (3, []) and "was sent a firmware update" in refused.json["error"]
    assert force_off(rack, "--despite-task", "unknown").code == 0


@pytest.fixture
def updated(rack, bmc):
    """Gives the gate's record of a machine that was sent an update, and that also has the name `old`, over IPMI."""
    rack.add("old", ipmi=bmc.ipmi, allow="all", wait_timeout="10m")
    assert write(rack, "firmware-update", FIRMWARE).code == 0
    bmc.forget()

    def rewrite(change):
        text = change if isinstance(change, str) else json.dumps({"": {"update": int(time.time() + change)}})
        for path in rack.state.glob("audit.jsonl.d/bmc-*.json"):
            path.write_text(text)
    return rewrite


def test_the_record_follows_the_machine_and_lasts_for_wait_timeout(rack, bmc, updated):
    assert force_off(rack, name="old").code == 3
    for age in (-86400 * 365, 540):  # a time in the future counts as now
        updated(-age)
        assert (force_off(rack, name="old").code, bmc.writes()) == (3, [])
    updated(-660)
    assert force_off(rack, name="old").code == 0


@pytest.mark.parametrize("text", ["", "{", "[]", '{"": 7}', '{"": {"update": "yesterday"}}'])
def test_a_damaged_record_refuses(rack, bmc, updated, text):
    updated(text)
    for result in (force_off(rack, name="old"), force_off(rack, "--despite-task", "unknown", name="old")):
        assert (result.code, bmc.writes()) == (3, []) and "is damaged" in result.json["error"]


def test_an_update_that_was_never_sent_is_not_remembered(rack, mock):
    bmc = mock("generic", **NEVER_SEEN["no link"])
    rack.add("a", bmc, allow="all", control={"username": "rackhands-ctl", "password_env": "NOT_SET"})
    rack.add("b", bmc, allow="all")
    assert (write(rack, "firmware-update", FIRMWARE).code, rack.phases()[-2:]) == (3, ["dispatched", "failed"])
    assert force_off(rack, name="b").code == 0


def test_ipmi_does_not_skip_the_tasks_that_redfish_shows(rack, bmc):
    assert LINE not in force_off(rack, "--via", "ipmi", "--dry-run").json["plan"]
    bmc.patch(TASK, {"TaskState": "Running"})
    assert "task 1" in force_off(rack, "--via", "ipmi").json["error"]
    bmc.rule(path=f"{ROOT}/Systems*", status=503, headers=NO_WAIT)  # so that the write falls back
    assert "task 1" in force_off(rack).json["error"]
    bmc.rule(status=503, headers=NO_WAIT)
    assert "could not be read" in force_off(rack).json["error"]
    assert bmc.writes() == []


def test_ipmi_works_where_redfish_is_closed_to_us(rack, bmc):
    with closed_port() as port:
        rack.add("no-port", bmc, redfish=f"127.0.0.1:{port}", ipmi=bmc.ipmi, allow="all")
        rack.add("other-pin", bmc, tls_fingerprint="ab" * 32, ipmi=bmc.ipmi, allow="all")
        for name in ("no-port", "other-pin"):
            assert LINE in force_off(rack, "--via", "ipmi", name=name).json["plan"]
    assert [one.protocol for one in bmc.writes()] == ["ipmi"] * 2


@pytest.mark.parametrize("reply, code", [("d1", 3), ("ff", 3), ("00 20", 3), ("c1", 0)])
def test_ipmi_must_say_that_the_bmc_is_not_updating_itself(rack, bmc, reply, code):
    bmc.set(ipmi={"rules": [{"command": "Get Device ID", "reply": reply}]})
    assert (force_off(rack, "--via", "ipmi").code, len(bmc.writes())) == (code, code == 0)


@pytest.mark.parametrize("state, listed, blocks", [
    ("Running", "task", True), ("Pending", "task", True), ("Running", "job", True), ("Suspended", "job", False),
    ("Completed", "task", False), ("Exception", "task", False)])
def test_a_job_counts_like_the_task_that_it_took_over(rack, bmc, state, listed, blocks):
    with_jobs(bmc, JobState=state)
    if listed == "task":
        hand_over(bmc)
    assert (force_off(rack).code, len(bmc.writes())) == ((3, 0) if blocks else (0, 1))
    assert force_off(rack, "--dry-run", "--despite-task", "1" if listed == "task" else "J7").code == 0


@pytest.mark.parametrize("status, code", [(404, 0), (500, 3)])
def test_a_job_that_is_gone_has_ended_and_one_that_fails_to_answer_may_not_have(rack, bmc, status, code):
    hand_over(bmc).rule(path=JOB, status=status)
    assert force_off(rack).code == code


@pytest.mark.parametrize("messages, phase", [(["TaskStarted", "TaskPaused"], "staged"), (["TaskStarted"], "running"),
                                             (["TaskPaused", "TaskResumed"], "running")])
def test_an_image_that_is_only_staged_does_not_block_its_restart(rack, bmc, messages, phase):
    bmc.patch(TASK, {"TaskState": "Stopping", "Messages": [{"MessageId": f"TaskEvent.1.0.{key}"} for key in messages]})
    assert rack.run("--json", "task", "a", "1").data["task"]["phase"] == phase
    assert write(rack, "power", "restart").code == (0 if phase == "staged" else 3)


def test_an_agent_overrides_nothing_and_is_not_told_how(bastion, mock, rack, serve):
    bmc = bastion.add("a", mock("generic", rules=[{"path": TASKS, "status": 500}]))
    bastion.grants.append(grant("agents", who=[f"group:{AGENTS}"]))
    despite = {"target": "a", "action": "force-off", "despite_task": "unknown"}
    assert "a person must" in bastion.start().refusal(AGENT, despite)
    rack.add("a", bmc, allow="all")
    told = serve("--allow", "power").failed_call("power_action", target="a", action="force-off")["error"]
    assert "may be running" in told and "despite" not in told and bmc.writes() == []
    assert bastion.write(OPERATOR, despite)["delivery"] == "accepted"
