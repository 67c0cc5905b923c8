"""kill -9 at each step of a write: never two writes, never one without its record, and the log still verifies."""

import itertools
import os
import signal
import subprocess

import pytest
from rig import wait_until
from rig.bastion import OPERATOR, children_of, last_frame, send_frame, status_of

RESTART = {"target": "db-01", "action": "force-restart"}
WRITE = ("--allow", "power", "power", "db-01", "force-restart")


def check_aftermath(bastion, bmc, view, reply):
    bastion.confirm(OPERATOR, RESTART, view)  # a front end that tries again
    phases = [record["phase"] for record in bastion.audit() if record.get("plan_id") == view["id"]]
    outcomes = [phase for phase in phases if phase in ("executed", "failed", "unknown")]
    writes = len(bmc.writes())
    assert writes <= phases.count("dispatched") <= 1, phases
    assert phases.count("dispatched") <= len(outcomes) <= 1, phases
    assert (outcomes, writes) not in [(["executed"], 0), (["failed"], 1)], phases
    told_not_sent = reply.get("error") or reply.get("answer", {}).get("result", {}).get("delivery") == "not-sent"
    assert not (told_not_sent and writes), reply
    return writes


@pytest.mark.parametrize(
    "daemon, follow, calls",
    [
        ("gate", True, ["connect", "write", "fsync", "sendto", "ftruncate"]),
        ("act", False, ["sendto", "recvfrom", "clone", "wait4"]),
        ("act", True, ["connect", "write", "read", "exit_group"]),
    ],
    ids=["gate", "actor", "worker"],
)
def test_a_kill_before_each_system_call(bastion, mock, daemon, follow, calls):
    bmc = bastion.add("db-01", mock())
    bastion.start()
    writes_seen = set()
    for call in calls:
        for nth in itertools.count(1):
            bmc.forget()
            view = bastion.plan(OPERATOR, RESTART)
            process, trace = bastion.processes[daemon], bastion.root / "trace"
            tracer = subprocess.Popen(
                [
                    "strace",
                    "-qq",
                    *["-f"] * follow,
                    "-o",
                    trace,
                    "-p",
                    str(process.pid),
                    "-e",
                    f"trace={call}",
                    "-e",
                    f"inject={call}:signal=KILL:when={nth}",
                ]
            )
            wait_until(lambda: status_of(process.pid)["TracerPid"] != "0", "strace")
            reply = bastion.confirm(OPERATOR, RESTART, view)
            tracer.kill()
            tracer.wait()
            bastion.restart(daemon, kill=True)
            writes = check_aftermath(bastion, bmc, view, reply)
            if reply.get("answer", {}).get("result", {}).get("delivery") == "accepted":
                break
            writes_seen.add(writes)
    assert writes_seen == {0, 1}, "kills must have come both before and after the write"
    assert bastion.verify().code == 0


@pytest.mark.parametrize("victim", ["gate", "act", "worker"])
def test_a_kill_while_the_bmc_holds_the_write_is_unknown(rack, mock, victim):
    bmc = rack.add("db-01", mock(rules=[{"method": "write", "hold": "after", "times": 1}]), allow="power")
    front = rack.start(*WRITE, "--yes", "db-01")
    bmc.wait_held()
    children = {status_of(pid)["Name"].removeprefix("rh-"): pid for pid in children_of(front.pid)}
    (children["worker"],) = children_of(children["act"])
    os.kill(children[victim], signal.SIGKILL)
    wait_until(lambda: victim == "gate" or "unknown" in rack.phases(), "the outcome")
    bmc.release()
    assert front.wait() == 5
    rack.run(*WRITE, "--dry-run")
    assert (rack.phases(), len(bmc.writes())) == (["planned", "dispatched", "unknown", "planned"], 1)
    assert rack.run("audit", "verify").code == 0


@pytest.mark.parametrize(
    "held, phases",
    [
        ({"method": "GET"}, ["refused"]),
        ({"method": "write"}, ["planned", "dispatched", "executed"]),
    ],
    ids=["planning", "writing"],
)
def test_a_killed_front_end_leaves_no_process_and_a_whole_record(rack, mock, held, phases):
    bmc = rack.add("db-01", mock(rules=[held | {"hold": "before"}]), allow="power")
    front = rack.start(*WRITE, "--yes", "db-01")
    bmc.wait_held()
    front.kill()
    if held["method"] == "write":
        bmc.release()
    front.communicate()  # the children hold its stderr until they end
    assert (rack.phases(), len(bmc.writes())) == (phases, phases.count("executed"))


def test_a_front_end_killed_at_the_prompt_writes_nothing(rack, mock):
    bmc = rack.add("db-01", mock(), allow="power")
    terminal = rack.terminal(*WRITE).expect("to confirm")
    terminal.process.kill()
    terminal.wait()
    assert (rack.phases(), bmc.writes()) == (["planned"], [])


def test_daemons_that_are_told_to_stop_finish_the_write_in_flight(bastion, mock):
    bmc = bastion.add("db-01", mock(rules=[{"method": "write", "hold": "before"}]))
    view = bastion.start().plan(OPERATOR, RESTART)
    with bastion.connect(OPERATOR) as connection:
        send_frame(
            connection, {"call": "confirm", "allow": ["power"], "operation": RESTART, "token": view["confirm_token"]}
        )
        bmc.wait_held()
        for process in bastion.processes.values():
            process.terminate()
        assert bastion.processes["read"].wait() == 0
        bmc.release()
        assert last_frame(connection)["answer"]["result"]["delivery"] == "accepted"
    assert [process.wait() for process in bastion.processes.values()] == [0, 0, 0]
    assert bastion.phases()[-1] == "executed"


def test_a_write_that_outlives_its_gate_still_keeps_a_second_one_out(bastion, mock):
    bmc = bastion.add("db-01", mock(rules=[{"method": "write", "hold": "before"}]))
    view = bastion.start().plan(OPERATOR, RESTART)
    with bastion.connect(OPERATOR) as connection:
        send_frame(
            connection, {"call": "confirm", "allow": ["power"], "operation": RESTART, "token": view["confirm_token"]}
        )
        bmc.wait_held()
    assert "in flight" in bastion.restart("gate", kill=True).write(OPERATOR, RESTART)["message"]
    assert len(bmc.writes()) == 1
    bmc.release()
