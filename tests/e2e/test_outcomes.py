"""An answer that does not say what happened is never taken for success, nor for "nothing was done"."""

import os
import signal
import subprocess
import time

import pytest
from rig import BIN, Terminal, wait_until
from rig.bastion import OPERATOR, children_of, status_of
from rig.reader import DELL_MANAGER, DELL_SYSTEM, ROOT, link

ISO, FIRMWARE = "https://images.example.net/rescue.iso", "https://images.example.net/bios.bin"
SLOTS, TASKS = f"{DELL_SYSTEM}/VirtualMedia", f"{ROOT}/TaskService/Tasks"
TASK, MONITOR, JOB = f"{TASKS}/0", f"{ROOT}/TaskService/TaskMonitors/0", f"{ROOT}/JobService/Jobs/J7"
FOLLOW = ("firmware-update", FIRMWARE, "--wait", "--wait-timeout", "2s")
NO_WAIT = {"Retry-After": 600}


@pytest.fixture
def bmc(mock, rack):
    return rack.add("a", mock(expand="off"), allow="all", wait_timeout="1s")


def write(rack, command, *words):
    return rack.run("--allow", "all", "--json", command, "a", *words, "--yes", "a")


def ending(result):
    return result.code, result.json["outcome"]


def test_a_500_with_a_cause_may_still_have_been_carried_out(rack, bmc):
    bmc.rule(method="write", status=500, message_id="IDRAC.2.8.SYS446", apply=True)
    assert ending(write(rack, "power", "force-off")) == (5, "unknown")
    assert (bmc.power, rack.phases()[-1]) == ("Off", "unknown")


def override(target="Pxe", enabled="Once", **more):
    return {DELL_SYSTEM: {"Boot": {"BootSourceOverrideTarget": target, "BootSourceOverrideEnabled": enabled, **more}}}


@pytest.mark.parametrize("words, stored, expected", [
    (("boot", "--override", "pxe"), override(enabled="Continuous"), (4, "failed")),
    (("boot", "--override", "pxe"), override("Hdd"), (4, "failed")),
    (("boot", "--override", "pxe", "--mode", "legacy"), override(BootSourceOverrideMode="UEFI"), (4, "failed")),
    (("boot", "--override", "pxe", "--mode", "legacy"), override(BootSourceOverrideMode=None), (0, "accepted")),
    (("vmedia", "insert", ISO), {}, (4, "failed")),
    (("vmedia", "insert", ISO), {f"{SLOTS}/1": {"Inserted": True, "Image": "https://h/other.iso"}}, (4, "failed")),
    (("vmedia", "insert", ISO), {f"{SLOTS}/1": {"Inserted": True}}, (0, "accepted")),
    (("vmedia", "insert", "https://h/a%20b.iso"), {f"{SLOTS}/1": {"Inserted": True, "Image": "a b.iso"}},
     (0, "observed")),
], ids=str)
def test_what_reads_back_otherwise_has_failed(rack, bmc, words, stored, expected):
    bmc.rule(method="write", status=204, then={"patch": stored})
    assert (ending(write(rack, *words)), len(bmc.writes())) == (expected, 1)


def test_a_bmc_that_shows_the_override_late_is_waited_for(rack, mock):
    late = {"path": DELL_SYSTEM, "after": 1, "times": 1, "then": {"patch": override()}}
    rack.add("a", mock(rules=[{"method": "write", "status": 204, "then": {"rules": [late]}}]), allow="all")
    assert ending(write(rack, "boot", "--override", "pxe")) == (0, "observed")


def test_an_insert_that_names_a_task_is_not_judged_at_once(rack, bmc):
    bmc.rule(method="write", status=202, headers={"Location": TASK})
    assert ending(write(rack, "vmedia", "insert", ISO)) == (0, "accepted")


def test_an_agent_is_told_not_to_build_on_an_override_that_reads_otherwise(bmc, serve):
    bmc.rule(method="write", status=204)
    session, arguments = serve("--allow", "boot"), {"target": "a", "boot_target": "pxe"}
    token = session.call("set_boot_override", **arguments)["confirm_token"]
    body = session.failed_call("set_boot_override", **arguments, confirm_token=token)
    assert body["status"] == "failed" and "Do not build on it" in body["next"]


def test_an_override_with_no_target_is_unknown_and_not_none(rack, bmc):
    with bmc.edit(DELL_SYSTEM) as system:
        system["Boot"] |= {"BootSourceOverrideTarget": None, "BootSourceOverrideEnabled": "Continuous"}
    bmc.rule(method="write", status=204)
    result = write(rack, "boot", "--override", "none")
    assert ending(result) == (0, "accepted") and "currently an unknown override" in result.json["plan"]


def test_settings_that_cannot_be_read_are_a_note_and_stop_an_override(rack, mock):
    rule = {"path": "*/system/Settings", "method": "GET", "status": 500, "message_id": "ResourceNotFound"}
    bmc = rack.add("a", mock("generic", rules=[rule]), allow="all")
    assert "may be pending" in rack.run("--json", "boot", "a").data["notes"][0]
    assert (write(rack, "boot", "--override", "pxe").code, bmc.writes()) == (3, [])


def test_an_action_whose_description_cannot_be_read_is_not_guessed(rack, mock):
    own_list = {"Actions": {"#UpdateService.SimpleUpdate": {"TransferProtocol@Redfish.AllowableValues": ["HTTPS"]}}}
    bmc = rack.add("a", mock("generic", patch={f"{ROOT}/UpdateService": own_list},
                             rules=[{"path": "*ActionInfo", "status": 500}]), allow="all")
    assert (write(rack, "firmware-update", FIRMWARE).code, bmc.writes()) == (3, [])


@pytest.mark.parametrize("unread", [f"{SLOTS}*", f"{SLOTS}/2"])
def test_a_slot_that_cannot_be_read_is_not_already_empty(rack, bmc, unread):
    bmc.patch(f"{SLOTS}/2", {"Inserted": True, "Image": ISO}).rule(method="GET", path=unread, status=500)
    result = write(rack, "vmedia", "eject")
    assert (result.code, bmc.writes()) == (3, []) and "500" in result.json["error"]
    shown = rack.run("--json", "vmedia", "a").entry
    assert "500" in (shown.get("error") or shown["data"]["notes"][0])


def starts_task(bmc, location, **fields):
    task = {**link(TASK), "Id": "0", "Name": "Task 0", "TaskState": "Completed", "TaskStatus": "OK", **fields}
    return bmc.rule(method="write", status=202, headers={"Location": location}, then={
        "put": {TASK: task}, "patch": {TASKS: {"Members": [link(TASK)], "Members@odata.count": 1}}})


@pytest.mark.parametrize("monitor", [MONITOR, f"{TASK}/Monitor"])
@pytest.mark.parametrize("answer", [204, 404])
@pytest.mark.parametrize("state, expected", [("Exception", (4, "failed")), ("Completed", (0, "observed"))])
def test_a_monitor_that_says_nothing_is_judged_by_its_task(rack, bmc, monitor, answer, state, expected):
    starts_task(bmc, monitor, TaskState=state).rule(path=monitor, status=answer)
    assert ending(write(rack, *FOLLOW)) == expected


@pytest.mark.parametrize("rules", [
    [{"path": MONITOR, "status": 204}, {"path": TASK, "status": 500}],
    [{"path": MONITOR, "raw": b"HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n", "drop": "idle"}],
    [{"path": MONITOR, "status": 200, "body": {"error": {"code": "Base.1.8.ServiceTemporarilyUnavailable"}}}],
    [{"path": MONITOR, "status": 500, "message_id": "GeneralError"}],
], ids=["task unread", "cut", "busy", "broken"])
def test_a_monitor_that_cannot_be_read_has_neither_completed_nor_failed(rack, bmc, rules):
    starts_task(bmc, MONITOR).apply(rules=rules)
    assert ending(write(rack, *FOLLOW)) == (4, "accepted")


def test_a_completed_task_that_was_aborted_has_failed(rack, bmc):
    starts_task(bmc, TASK, Messages=[{"MessageId": "TaskEvent.1.0.TaskAborted"}])
    assert ending(write(rack, *FOLLOW)) == (4, "failed")


@pytest.mark.parametrize("job, expected", [
    ({"JobState": "Running"}, (4, "accepted")), ({"JobState": "Completed", "JobStatus": "Critical"}, (4, "failed")),
    ({"JobState": "Completed"}, (0, "observed")), (None, (4, "unknown"))], ids=str)
def test_wait_follows_the_job_that_took_over(rack, bmc, job, expected):
    starts_task(bmc, TASK, Messages=[{"MessageId": "Update.1.0.OperationTransitionedToJob", "MessageArgs": [JOB]}])
    if job:
        bmc.put(JOB, {**link(JOB), "Id": "J7", **job})
    assert ending(write(rack, *FOLLOW[:-1], "2s" if job else "6s")) == expected


@pytest.mark.parametrize("times, answer, code", [(1, {"status": 503, "headers": NO_WAIT}, 4),
                                                 (3, {"status": 503, "headers": NO_WAIT}, 0), (3, {"status": 404}, 0)])
def test_a_bmc_counts_as_restarted_only_if_it_stayed_away(rack, bmc, times, answer, code):
    bmc.set(reboot_ms=0).patch(DELL_MANAGER, {"LastResetTime": None})
    bmc.rule(method="write", then={"rules": [{"method": "GET", "times": times, **answer}]})
    assert write(rack, "bmc-reset", "--wait", "--wait-timeout", "2s" if code else "1m").code == code


def test_ctrl_c_stops_a_shell_loop_even_after_a_write_that_went_well(rack, bmc):
    bmc.rule(method="write", then={"rules": [{"method": "GET", "hold": "before"}]})
    loop = f"for n in 1 2; do {BIN}/rackhands --allow power power a nmi --yes a </dev/null &>/dev/null; done; echo on"
    shell = Terminal(["bash", "-c", loop], rack.environment(), rack.home)
    bmc.wait_held()
    assert (shell.interrupt().wait(), len(bmc.writes())) == (-signal.SIGINT, 1)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_with_no_terminal_a_signal_is_exit_130(rack, bmc, sent):
    bmc.rule(hold="before")
    process = rack.start("health")
    bmc.wait_held()
    process.send_signal(sent)
    assert process.wait() == 130


def test_sigterm_at_a_terminal_is_exit_130(rack, bmc):
    terminal = rack.terminal("--allow", "power", "power", "a", "off").expect("to confirm")
    terminal.process.terminate()
    assert terminal.wait() == 130


@pytest.mark.parametrize("daemon, words", [("read", "health"), ("read", "doctor"), ("read", "power a off --yes a"),
                                           ("gate", "power a off --yes a")])
def test_a_daemon_that_is_stopped_under_a_command_is_an_error_and_no_interruption(bastion, mock, daemon, words):
    bmc = bastion.add("a", mock(rules=[{"hold": "before"}]))
    command = bastion.start().command(OPERATOR, "--allow", "power", *words.split())
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    bmc.wait_held()
    bastion.stop(daemon)
    told = process.communicate()[0]
    assert (process.returncode, bmc.writes()) == (2, []) and "it was stopped" in told, told


@pytest.mark.parametrize("words", [("power", "a", "off"), ("firmware-update", "a", FIRMWARE)])
def test_a_reader_that_is_stopped_under_a_wait_leaves_the_outcome_unknown(rack, bmc, words):
    bmc.set(host_ignores="all", task_end="never")
    process = rack.start("--allow", "all", *words, "--yes", "a", "--wait", "--wait-timeout", "10m")
    assert any(line.startswith("WAIT") for line in process.stderr)
    (reader,) = [pid for pid in children_of(process.pid) if status_of(pid)["Name"] == "rh-read"]
    os.kill(reader, signal.SIGTERM)
    assert "rh-read has stopped" in process.stderr.read() and (process.wait(), len(bmc.writes())) == (5, 1)


def test_an_answer_that_comes_after_the_clients_timeout_sends_nothing(rack, bmc, serve):
    session = serve("--allow", "power", "--client-timeout", "4s", asks=True)
    arguments = {"target": "a", "action": "off"}
    token = session.call("power_action", **arguments)["confirm_token"]
    call = session.begin_call("power_action", **arguments, confirm_token=token)
    question = session.take(lambda message: message.get("method") == "elicitation/create")
    time.sleep(4)  # the client has now told its agent that the call failed
    session.send({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "accept", "content": {"name": "a"}}})
    assert "before the user answered" in session.failure(session.response(call))["error"]
    wait_until(lambda: rack.phases() == ["planned", "refused"], "the refusal's record")
    assert bmc.writes() == []
