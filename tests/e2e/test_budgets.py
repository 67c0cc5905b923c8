"""G13: a budget keeps a group up, whoever races, whatever the reader says, and across restarts of the gate."""

import fcntl
import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import pytest
from rig import REPO, wait_until
from rig.bastion import AGENT, AGENTS, OPERATOR, SECOND_OPERATOR, SRE, User, grant, receive_frame, send_frame
from rig.cluster import EVERYONE, IMAGES, budget, kind_of, restart
from rig.reader import DELL_SYSTEM
from test_lying_reader import HONEST, FakeReader
from test_manual import blocks

FULL, DONE = (3, "budget"), (0, None)


def seconds_until(text):
    return datetime.fromisoformat(text).timestamp() - time.time()


def test_the_plan_shows_the_budget_and_a_refusal_says_who_is_down_and_until_when(cluster, bastion):
    db = cluster(budgets=[budget()])
    assert "budget quorum: 0 of 1 down" in db.restart("db-0").json["plan"]
    refused = db.restart("db-1")
    assert kind_of(refused) == FULL and "db-0 (it settles from a write until" in refused.json["error"]
    assert 590 < seconds_until(refused.json["retry_at"]) <= 602 and "--wait-turn" in refused.err
    assert [kind_of(db.restart(name)) for name in ("db-0", "web")] == [DONE, DONE] and db.sent() == [2, 0, 0, 1]
    assert [r["op"]["target"] for r in bastion.audit() if r["phase"] == "refused"] == ["db-1"]


@pytest.mark.parametrize("words, held", [
    *[(("power", action), True) for action in ("off", "force-off", "restart", "cycle", "nmi")],
    (("firmware-update", f"{IMAGES}a.bin"), True), (("boot", "--override", "pxe", "--then", "restart"), True),
    (("boot", "--override", "pxe"), False), (("bmc-reset",), False), (("identify", "on"), False),
], ids=lambda value: "-".join(value[:2]) if isinstance(value, tuple) else str(value))
def test_only_what_disrupts_is_held_and_no_step_of_a_held_plan_is_sent(cluster, words, held):
    db = cluster(budgets=[budget()])
    db.restart("db-0")
    assert kind_of(db.write(words[0], "db-1", *words[1:])) == (FULL if held else DONE)
    assert db.sent() == [1, int(not held), 0, 0]


@pytest.mark.parametrize("action, comes_back", [("cycle", True), ("force-off", False)])
def test_a_host_that_reads_off_gives_a_time_only_in_the_middle_of_a_restart(cluster, action, comes_back):
    db = cluster(budgets=[budget()])
    db.bmcs[0].set(restart_off_ms=60000)
    db.write("power", "db-0", action)
    refused = db.restart("db-1").json
    assert "power is Off" in refused["error"] and bool(refused["retry_at"]) == comes_back


def test_powering_on_is_never_held(cluster):
    db = cluster(budgets=[budget(max_down=2)])
    assert [db.write("power", name, "force-off").code for name in ("db-0", "db-1", "db-2")] == [0, 0, 3]
    db.bmcs[2].set(link="closed")
    assert db.write("power", "db-0", "on").code == 0


@pytest.mark.parametrize("trouble, cause", [
    ({"link": "closed"}, "db-0 ("),
    ({"rules": [{"path": "/redfish/v1/Systems*", "status": 500}]}, "db-0 ("),
    ({"patch": {DELL_SYSTEM: {"PowerState": "Off"}}}, "power is Off"),
    ({"patch": {DELL_SYSTEM: {"PowerState": "PoweringOff"}}}, "power is PoweringOff"),
    ({"patch": {DELL_SYSTEM: {"PowerState": None}}}, "db-0 ("),
    ({"patch": {DELL_SYSTEM: {"BootProgress": {"LastState": "MemoryInitializationStarted"}}}}, "POST"),
    ({"patch": {DELL_SYSTEM: {"BootProgress": {"LastState": "SetupEntered"}}}}, "set-up"),
], ids=["closed", "500", "off", "going-off", "no-state", "post", "setup"])
def test_a_member_that_is_not_known_to_be_up_is_down_with_no_time_to_try_again(cluster, trouble, cause):
    db = cluster(budgets=[budget()])
    db.bmcs[0].apply(**trouble)
    refused = db.restart("db-1")
    assert kind_of(refused) == FULL and cause in refused.json["error"] and refused.json["retry_at"] is None
    assert db.sent() == [0] * 4


def test_a_member_that_goes_down_after_planning_holds_the_confirmation_and_spends_nothing(cluster, bastion):
    db = cluster(budgets=[budget()], start=False)
    bastion.grants = [grant(who=EVERYONE, approvers=[f"group:{SRE}"], limit={"count": 1, "per": "1h"})]
    bastion.start()
    plan = bastion.plan(AGENT, restart("db-1"))
    assert bastion.run(OPERATOR, "approve", plan["id"], "--yes", "db-1").code == 0
    db.bmcs[0].set(link="closed")
    assert bastion.confirm(AGENT, restart("db-1"), plan)["error"]["kind"] == "budget" and db.sent() == [0] * 4
    db.bmcs[0].set(link="up")
    assert bastion.confirm(AGENT, restart("db-1"), plan)["answer"]["status"] == "done"
    assert "error" in bastion.confirm(AGENT, restart("db-1"), plan) and db.sent() == [0, 1, 0, 0]


@pytest.mark.parametrize("max_down, room", [("10%", 1), ("50%", 2), ("59 %", 2), ("60%", 3), (2, 2)])
def test_a_percentage_is_rounded_down_but_not_to_zero(cluster, max_down, room):
    db = cluster(5, budgets=[budget(max_down=max_down)])
    assert [db.restart(f"db-{index}").code for index in range(room + 1)] == [0] * room + [3]


def test_it_refuses_only_whom_it_names_and_counts_the_writes_of_all(cluster):
    db = cluster(budgets=[budget(who=[f"group:{AGENTS}"])])
    assert [kind_of(db.restart("db-0")), kind_of(db.restart("db-1", user=AGENT))] == [DONE, FULL]
    assert kind_of(db.restart("db-1")) == DONE


def test_a_name_that_did_not_resolve_binds_everyone_but_root(cluster):
    db = cluster(budgets=[budget(who=["group:rh-test-no-such-group"])])
    assert "did not resolve" in db.restart("db-0").json["plan"]
    assert "did not resolve" in db.restart("db-1").json["error"] and kind_of(db.restart("db-1", user=User(0))) == DONE


def test_a_second_name_for_a_member_is_no_way_around(cluster, bastion):
    db = cluster(budgets=[budget()], start=False)
    bastion.add("alias-0", db.bmcs[0])
    bastion.add("alias-1", db.bmcs[1])
    bastion.start()
    assert [kind_of(db.restart(name)) for name in ("alias-0", "alias-1", "db-1", "db-0")] == [DONE, FULL, FULL, DONE]


def test_a_write_that_was_never_sent_gives_its_place_back_and_a_rejected_one_does_not(cluster, bastion):
    db = cluster(budgets=[budget()])
    bastion.stop("act")
    assert db.restart("db-0").code == 3
    bastion.start("act")
    db.bmcs[1].rule(method="write", status=500)
    assert db.restart("db-1").code in (5, 6) and kind_of(db.restart("db-2")) == FULL


def test_nor_does_a_write_that_could_not_be_recorded_keep_it(cluster, bastion):
    db = cluster(budgets=[budget()])
    plan = bastion.plan(OPERATOR, restart("db-0"))
    bastion.audit_log.chmod(0o400)
    assert "error" in bastion.confirm(OPERATOR, restart("db-0"), plan)
    bastion.audit_log.chmod(0o640)
    assert kind_of(db.restart("db-1")) == DONE and db.sent() == [0, 1, 0, 0]


def test_a_caller_who_waits_for_a_slow_member_holds_up_no_override_and_outlasts_no_grant(cluster, bastion):
    db = cluster(budgets=[budget()], start=False)
    end = int(time.time()) + 5
    bastion.grants = [grant(until=datetime.fromtimestamp(end).astimezone().isoformat()), grant("root", ["user:0"])]
    bastion.start()
    plan = bastion.plan(OPERATOR, restart("db-1"))
    db.bmcs[0].rule(method="GET", hold="before", times=1)
    with ThreadPoolExecutor() as pool:
        confirming = pool.submit(bastion.confirm, OPERATOR, restart("db-1"), plan)
        db.bmcs[0].wait_held()
        assert db.write("power", "db-1", "nmi", "--despite-budget", "quorum", "--reason", "x", user=User(0)).code == 0
        time.sleep(max(0, end - time.time()))
        db.bmcs[0].release()
        assert "has just ended" in confirming.result()["error"]["message"] and db.sent() == [0, 1, 0, 0]


def test_a_plan_holds_its_place_from_its_first_step(cluster, bastion):
    db = cluster(budgets=[budget()])
    other = bastion.plan(OPERATOR, restart("db-1"))
    db.bmcs[0].rule(method="write", hold="before", times=1)
    with ThreadPoolExecutor() as pool:
        reinstall = pool.submit(db.write, "boot", "db-0", "--override", "pxe", "--then", "force-restart")
        db.bmcs[0].wait_held()
        assert "in flight" in bastion.confirm(OPERATOR, restart("db-1"), other)["error"]["message"]
        db.bmcs[0].release()
        assert reinstall.result().code == 0 and db.sent() == [2, 0, 0, 0]


def test_g13_the_restart_that_ends_a_plan_is_held_if_an_override_took_its_place_meanwhile(cluster):
    db = cluster(budgets=[budget()])
    db.bmcs[0].rule(method="write", hold="before", times=1)
    with ThreadPoolExecutor() as pool:
        reinstall = pool.submit(db.write, "boot", "db-0", "--override", "pxe", "--then", "force-restart")
        db.bmcs[0].wait_held()
        assert db.restart("db-1", "--despite-budget", "quorum", "--reason", "leak", user=User(0)).code == 0
        db.bmcs[0].release()
        assert kind_of(reinstall.result()) == FULL and "armed" in reinstall.result().json and db.sent() == [1, 1, 0, 0]


@pytest.mark.parametrize("user, flags, cause", [
    (AGENT, ("--reason", "leak"), "cannot override a budget"),
    (OPERATOR, (), "needs a reason"),
    (OPERATOR, ("--reason", " "), "needs a reason"),
    (SECOND_OPERATOR, ("--reason", "leak"), "may not override"),
])
def test_only_a_person_whom_it_names_overrides_a_budget_and_only_with_a_reason(cluster, user, flags, cause):
    db = cluster(budgets=[budget(override=[f"user:{OPERATOR.uid}", f"group:{AGENTS}"])])
    db.restart("db-0")
    refused = db.restart("db-1", "--despite-budget", "quorum", *flags, user=user)
    assert refused.code == 3 and cause in refused.json["error"] and db.sent() == [1, 0, 0, 0]


def test_an_override_is_audited_lifts_one_budget_alone_and_counts(cluster, bastion):
    db = cluster(budgets=[budget(), budget(name="rack", targets=["all"], max_down=2)])
    db.restart("db-0")
    despite = ("--despite-budget", "Quorum", "--reason", "it leaks")
    assert "overridden" in db.restart("db-1", *despite, user=User(0)).json["plan"]
    assert bastion.audit()[-2]["op"]["args"]["despite_budget"] == "Quorum"
    assert "despite budget Quorum" in bastion.run(User(0), "audit", "show", bastion.audit_log).out
    refused = db.restart("db-2", *despite, user=User(0))
    assert kind_of(refused) == FULL and "'rack'" in refused.json["error"] and db.sent() == [1, 1, 0, 0]
    assert "no budget" in db.restart("db-2", "--despite-budget", "qorum", "--reason", "x", user=User(0)).json["error"]


def test_wait_turn_waits_for_settle_and_for_the_host_to_be_back(cluster, bastion):
    db = cluster(budgets=[budget(settle="1s")])
    db.write("power", "db-0", "force-off")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(db.restart, "db-1", "--wait-turn")
        wait_until(lambda: [r for r in bastion.audit() if "db-0 (its power is Off)" in r.get("cause", "")], "settle")
        assert db.sent() == [1, 0, 0, 0]
        db.write("power", "db-0", "on")
        assert waiting.result().code == 0 and "WAIT" in waiting.result().err and db.sent() == [2, 1, 0, 0]


def test_wait_turn_gives_up_at_the_timeout_and_at_ctrl_c_and_waits_for_nothing_else(cluster, bastion):
    db = cluster(budgets=[budget()], start=False)
    bastion.targets[2]["wait_timeout"] = "1s"
    bastion.start()
    db.restart("db-0")
    for late in (db.restart("db-1", "--wait-turn", "--wait-timeout", "1s"), db.restart("db-2", "--wait-turn")):
        assert kind_of(late) == FULL and "has not come within 1s" in late.json["error"] and late.json["retry_at"]
    command = bastion.command(OPERATOR, "--allow", "power", "power", "db-1", "off", "--wait-turn", "--yes", "db-1")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as waiting:
        assert "WAIT" in waiting.stderr.readline()
        waiting.send_signal(signal.SIGTERM)
        assert "nothing was sent" in waiting.stderr.read()
    bastion.run(OPERATOR, "freeze", "db-1", "--reason", "x")
    assert kind_of(db.restart("db-1", "--wait-turn")) == (3, "frozen") and db.sent() == [1, 0, 0, 0]


@pytest.mark.parametrize("lifetime, prompts", [("2m", 1), ("6s", 2)])
def test_a_turn_that_is_lost_at_the_prompt_is_awaited_and_a_lapsed_plan_is_shown_anew(cluster, bastion, lifetime,
                                                                                      prompts):
    bastion.flags["gate"] += ["--token-lifetime", lifetime]
    db = cluster(budgets=[budget(settle="2s")])
    terminal = bastion.terminal(OPERATOR, "--allow", "power", "power", "db-1", "force-restart", "--wait-turn")
    terminal.expect("to confirm")
    assert db.restart("db-0").code == 0
    terminal.type("db-1").expect("WAIT")
    if prompts == 2:
        terminal.expect("to confirm")
        assert db.sent() == [1, 0, 0, 0]
        terminal.type("db-1")
    assert terminal.wait() == 0 and terminal.output.count("to confirm") == prompts and db.sent() == [1, 1, 0, 0]


def test_g13_fifty_callers_race_and_the_gate_is_killed_among_them(cluster, bastion):
    db = cluster(50, budgets=[budget(max_down=2)])
    for bmc in db.bmcs:
        bmc.rule(method="write", hold="before")  # so that every host still reads as up
    operations = [restart(f"db-{index}") for index in range(50)]
    plans = [bastion.plan(OPERATOR, operation) for operation in operations]
    connections = [bastion.connect(OPERATOR) for _ in plans]
    for connection, operation, plan in zip(connections, operations, plans):
        send_frame(connection, {"call": "confirm", "allow": ["all"], "operation": operation,
                                "token": plan["confirm_token"]})
    wait_until(lambda: sum(db.sent()) >= (2 if "refused" in bastion.phases() else 3), "the race")
    bastion.restart("gate", kill=True)
    untouched = [f"db-{index}" for index, count in enumerate(db.sent()[:50]) if count == 0]
    with ThreadPoolExecutor(8) as pool:
        second_wave = list(pool.map(lambda name: bastion.call(OPERATOR, "plan", operation=restart(name)), untouched))
    for connection in connections:
        connection.close()
    assert sum(db.sent()) == 2 and {reply.get("error", {}).get("kind") for reply in second_wave} == {"budget"}


def test_g13_confirmations_at_one_moment_share_the_places(cluster, bastion):
    db = cluster(12, budgets=[budget(max_down=2)])
    plans = [bastion.plan(OPERATOR, restart(f"db-{index}")) for index in range(12)]

    def confirm(index):
        return bastion.confirm(OPERATOR, restart(f"db-{index}"), plans[index]).get("error", {}).get("kind")
    with ThreadPoolExecutor(12) as pool, (bastion.state / "limits.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # each reads every member as up, and then queues here
        results = pool.map(confirm, range(12))
        waiter = f":{os.fstat(lock.fileno()).st_ino} "
        wait_until(lambda: any(db.sent()) or Path("/proc/locks").read_text().count(waiter) > 12, "the queue")
        assert not any(db.sent())
        fcntl.flock(lock, fcntl.LOCK_UN)
        assert sorted(map(str, results)) == ["None"] * 2 + ["budget"] * 10
    assert sum(db.sent()) == 2


class Flatterer(FakeReader):
    """Calls these members up, and says nothing of the others."""

    def __init__(self, path, up):
        self.up = up
        super().__init__(path)

    def serve(self):
        while True:
            with self.listener.accept()[0] as connection:
                request = json.loads(receive_frame(connection))
                for name in self.up if request["call"] == "standings" else ():
                    send_frame(connection, {"event": {"entry": {"target": name, "data": {"state": "up", "cause": ""}}}})
                send_frame(connection, {"answer": HONEST})


def test_g13_holds_whatever_the_reader_says_and_its_silence_is_not_up(cluster, bastion):
    db = cluster(budgets=[budget()], start=False)
    reader = Flatterer(bastion.sockets / "read.sock", ["db-1"])
    bastion.start("gate", "act")
    assert "db-2 (" in bastion.refusal(OPERATOR, {"target": "db-0", "action": "off"})
    reader.up = ["db-0", "db-1", "db-2"]
    assert bastion.write(OPERATOR, {"target": "db-0", "action": "off"})["delivery"] == "accepted"
    assert "db-0 (it settles" in bastion.refusal(OPERATOR, {"target": "db-1", "action": "off"})
    assert db.sent() == [1, 0, 0, 0]


def test_g13_a_target_with_no_system_does_not_stand_for_the_hosts_of_its_bmc(cluster, bastion):
    db = cluster(budgets=[budget()], start=False)
    bastion.add("host", db.bmcs[0], tags=["db"], system="System.Embedded.1")
    Flatterer(bastion.sockets / "read.sock", ["db-0", "db-1", "db-2", "host"])
    bastion.start("gate", "act")
    bastion.write(OPERATOR, {"target": "host", "action": "off"})
    assert "host (it settles" in bastion.refusal(OPERATOR, {"target": "db-0", "action": "off"})


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"": {"off": "soon"}}'])
def test_a_damaged_record_of_another_member_refuses_the_write_and_is_named(cluster, bastion, damage):
    db = cluster(budgets=[budget(max_down=2)])
    db.restart("db-0")
    (record,) = bastion.state.glob("bmc-*.json")
    record.write_text(damage)
    refused = db.restart("db-1")
    assert refused.code == 3 and record.name in refused.json["error"] and db.sent() == [1, 0, 0, 0]


def test_local_gates_share_a_budget_and_an_agent_is_told_when_to_ask_again(rack, mock, serve):
    bmcs = [rack.add(f"db-{index}", bmc, allow="all", tags=["db"]) for index, bmc in enumerate(mock.fleet(count=2))]
    policy = rack.file("policy.yaml", json.dumps({"version": 1, "budgets": [budget()], "grants": [
        grant(who=[f"user:{rack.home.stat().st_uid}"])]}))
    session = serve("--allow", "power", "--policy", policy)
    token = session.call("power_action", target="db-1", action="off")["confirm_token"]
    assert rack.run("--allow", "power", "--policy", policy, "power", "db-0", "restart", "--yes", "db-0").code == 0
    for more in ({}, {"confirm_token": token}):
        refused = session.failed_call("power_action", target="db-1", action="off", **more)
        assert refused["error_kind"] == "budget" and refused["retry_at"] in refused["next"]
        assert "despite" not in json.dumps(refused) and "--" not in json.dumps(refused)
    assert not bmcs[1].writes()


def test_the_manuals_rolling_restart_has_one_host_down_at_a_time(rack, mock):
    page = REPO / "docs" / "fleet.md"
    bmcs = [rack.add(f"db-0{index + 1}", bmc, allow="all", tags=["db"])
            for index, bmc in enumerate(mock.fleet(count=3, boot_ms=1500))]
    policy = blocks(page, "yaml")[0].replace("group:sre", f"user:{os.getuid()}").replace("10m", "1s")
    alias = f'rackhands() {{ command rackhands --policy {rack.file("policy.yaml", policy)} "$@"; }}\n'
    result = rack.run("-c", alias + blocks(page, "sh")[0], program="/bin/sh")
    assert result.out.count("budget db-quorum: 0 of 1 down") == result.out.count("DONE") == 3, result
    assert [bmc.machine["restarts"] for bmc in bmcs] == [1, 1, 1]
