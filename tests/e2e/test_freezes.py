"""G14: once `freeze` has returned, nothing that it covers reaches a BMC."""

import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig import wait_until
from rig.bastion import AGENT, AGENTS, BYSTANDER, DATABASE_ADMIN, DBA, OPERATOR, SECOND_OPERATOR, SRE, User, grant
from rig.cluster import EVERYONE, IMAGES, kind_of, restart

FROZEN, DONE = (3, "frozen"), (0, None)
ROOT = User(0)


def freeze(bastion, *words, user=OPERATOR):
    return bastion.run(user, "--json", "freeze", *words, "--reason", "hands in the rack")


def in_force(bastion):
    return bastion.run(AGENT, "--json", "freezes").json


def test_a_freeze_is_listed_shown_recorded_and_ended(cluster, bastion):
    db = cluster()
    made = freeze(bastion, "tag:db", "--for", "2h").json
    (listed,) = in_force(bastion)
    assert [listed[key] for key in ("id", "targets", "who", "by", "reason", "until")] == [
        made["id"], ["tag:db"], None, str(OPERATOR.uid), "hands in the rack", made["until"]]
    assert made["id"] in bastion.run(AGENT, "freezes").out
    targets = bastion.run(AGENT, "--json", "--allow", "all", "targets", "db-0", "web").json
    assert [(entry["data"]["frozen"], len(entry["data"]["writes"])) for entry in targets] == [(True, 1), (False, 6)]
    refused = db.restart("db-0", user=ROOT)
    assert kind_of(refused) == FROZEN and "hands in the rack" in refused.json["error"]
    assert bastion.run(AGENT, "health", "db-0").code == 0 and kind_of(db.restart("web")) == DONE
    assert bastion.run(OPERATOR, "thaw", made["id"].upper()).code == 0 and in_force(bastion) == []
    assert kind_of(db.restart("db-0")) == DONE and bastion.run(OPERATOR, "thaw", made["id"]).code == 3
    trail = [(record["phase"], record["freeze"]["id"]) for record in bastion.audit() if "freeze" in record]
    assert trail == [("frozen", made["id"]), ("thawed", made["id"])] and bastion.verify().code == 0
    assert "hands in the rack" in bastion.run(ROOT, "audit", "show", bastion.audit_log, "--target", "db-0").out


def test_only_the_light_clearing_an_override_and_the_login_check_pass(cluster, bastion):
    db = cluster()
    freeze(bastion, "all")
    for words in (("power", "on"), ("boot", "--override", "pxe"), ("boot", "--override", "none", "--then", "restart"),
                  ("bmc-reset",), ("firmware-update", f"{IMAGES}a.bin"), ("vmedia", "eject")):
        assert db.write(words[0], "db-0", *words[1:]).code in (2, 3)
    assert db.sent() == [0] * 4
    assert db.write("identify", "db-0", "on").code == db.write("boot", "db-0", "--override", "none").code == 0
    assert bastion.write(OPERATOR, {"target": "db-0", "action": "check-login"})["delivery"] == "accepted"


@pytest.mark.parametrize("word", ["all", "TAG:db", "db-[0-2]"])
def test_it_survives_a_restart_and_covers_later_targets_and_other_names(cluster, bastion, word):
    db = cluster()
    assert freeze(bastion, word).code == 0
    bastion.targets[3]["tags"] = ["db"]
    bastion.add("alias", db.bmcs[0])
    bastion.restart(kill=True)
    assert [kind_of(db.restart(name)) for name in ("db-1", "alias")] == [FROZEN, FROZEN]
    assert kind_of(db.restart("web")) == (DONE if "[" in word else FROZEN)


def test_a_machine_stays_frozen_when_it_is_renamed_and_loses_its_tag(cluster, bastion):
    db = cluster()
    freeze(bastion, "tag:db")
    bastion.targets[0] |= {"name": "spare", "tags": []}
    bastion.restart()
    assert kind_of(db.restart("spare")) == FROZEN and bastion.run(AGENT, "--json", "targets", "spare").data["frozen"]


def test_g14_a_local_server_that_read_an_older_targets_file_is_frozen_too(rack, mock, serve):
    bmc = rack.add("db-0", mock(), allow="all")
    session = serve("--allow", "power")
    rack.targets[0]["tags"] = ["repair"]
    rack.save()
    assert rack.run("freeze", "tag:repair", "--reason", "x").code == 0
    assert session.failed_call("power_action", target="db-0", action="off")["error_kind"] == "frozen"
    assert not bmc.writes()


def test_a_freeze_holds_although_the_writes_in_flight_cannot_be_told(cluster, bastion):
    db = cluster()
    db.restart("web")
    (bastion.state / "target-closed").write_text("x")
    (bastion.state / "target-closed").chmod(0o600)
    made = freeze(bastion, "all")
    assert made.code == 5 and "target-closed" in made.err and kind_of(db.restart("db-0")) == FROZEN


def test_a_freeze_for_some_binds_only_them_and_ends_by_itself(cluster, bastion):
    db = cluster()
    assert freeze(bastion, "all", "--who", f"group:{AGENTS}", "--for", "2s").code == 0
    assert [kind_of(db.restart("db-0", user=user)) for user in (AGENT, OPERATOR)] == [FROZEN, DONE]
    wait_until(lambda: in_force(bastion) == [], "its end")
    assert kind_of(db.restart("db-1", user=AGENT)) == DONE


def test_a_name_that_does_not_resolve_freezes_everyone_but_root(cluster, bastion):
    db = cluster()
    assert "binds every caller but root" in freeze(bastion, "all", "--who", "user:rh-test-nobody").err
    assert [kind_of(db.restart("db-0", user=user)) for user in (OPERATOR, ROOT)] == [FROZEN, DONE]


def test_who_may_freeze_and_thaw(cluster, bastion):
    cluster(start=False, deny=[{"name": "d", "who": [f"group:{DBA}"], "actions": ["power"], "targets": ["db-2"]}])
    bastion.grants.append(grant("dba", who=[f"group:{DBA}"], may=["power.on"], targets=["tag:db"]))
    bastion.start()
    for user, word in ((AGENT, "db-0"), (BYSTANDER, "db-0"), (DATABASE_ADMIN, "all"), (DATABASE_ADMIN, "db-2")):
        assert freeze(bastion, word, user=user).code == 3
    assert in_force(bastion) == [] and bastion.phases() == ["refused"] * 4

    def thaws(user, *words, by=OPERATOR):
        made = freeze(bastion, *words, user=by).json["id"]
        code = bastion.run(user, "thaw", made).code
        assert (made in [one["id"] for one in in_force(bastion)]) == (code == 3)
        return code == 0
    assert thaws(DATABASE_ADMIN, "db-0") and thaws(OPERATOR, "db-0", by=DATABASE_ADMIN)
    assert not thaws(DATABASE_ADMIN, "all") and not thaws(AGENT, "db-0") and not thaws(BYSTANDER, "db-0")
    assert not thaws(SECOND_OPERATOR, "db-0", "--who", f"group:{SRE}")
    assert thaws(OPERATOR, "db-0", "--who", f"group:{SRE}") and thaws(ROOT, "db-0", "--who", "user:0")


@pytest.mark.parametrize("words, cause", [
    (("--reason", "x"), "name what to freeze"), (("all",), "--reason"), (("all", "--reason", " "), "--reason"),
    (("db-0", "db-9", "--reason", "x"), "nothing is frozen"), (("tag:bd", "--reason", "x"), "nothing is frozen"),
    (("all", "--reason", "x", "--for", "10"), "with its unit"), (("all", "--reason", "x", "--for", "400d"), "366d"),
    (("all", "--reason", "x", "--who", "agents"), "user:NAME"), (("all", "--reason", "x", "--who", ""), "user:NAME"),
])
def test_a_mistake_freezes_nothing_and_says_so(rack, mock, words, cause):
    rack.add("db-0", mock(), allow="all", tags=["db"])
    result = rack.run("freeze", *words)
    assert result.code == 2 and cause in result.err and rack.run("--json", "freezes").json == []


def test_an_approved_plan_is_held_and_keeps_its_approval(cluster, bastion):
    db = cluster(start=False)
    bastion.grants = [grant(who=EVERYONE, approvers=[f"group:{SRE}"])]
    bastion.start()
    plan = bastion.plan(AGENT, restart("db-0"))
    assert bastion.run(OPERATOR, "approve", plan["id"], "--yes", "db-0").code == 0
    made = freeze(bastion, "db-0").json
    assert bastion.confirm(AGENT, restart("db-0"), plan)["error"]["kind"] == "frozen" and db.sent() == [0] * 4
    bastion.run(OPERATOR, "thaw", made["id"])
    assert "answer" in bastion.confirm(AGENT, restart("db-0"), plan) and db.sent() == [1, 0, 0, 0]


def test_g14_a_confirmation_that_is_still_reading_the_bmc_sends_nothing(cluster, bastion):
    db = cluster()
    plan = bastion.plan(OPERATOR, restart("db-0"))
    db.bmcs[0].rule(method="GET", hold="before", times=1)
    with ThreadPoolExecutor() as pool:
        confirming = pool.submit(bastion.confirm, OPERATOR, restart("db-0"), plan)
        db.bmcs[0].wait_held()
        assert freeze(bastion, "db-0").code == 0
        db.bmcs[0].release()
        assert confirming.result()["error"]["kind"] == "frozen" and db.sent() == [0] * 4


@pytest.mark.parametrize("then, answer, code", [(("--then", "force-restart"), {}, 3), ((), {"status": 412}, 6)],
                         ids=["later step", "retry after 412"])
def test_g14_it_waits_for_the_write_in_flight_and_nothing_follows_that(cluster, bastion, then, answer, code):
    db = cluster(tree="hpe-dl380-gen10")
    db.bmcs[0].rule(method="write", hold="before", times=1, **answer)
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(db.write, "boot", "db-0", "--override", "pxe", *then)
        db.bmcs[0].wait_held()
        freezing = pool.submit(freeze, bastion, "tag:db")
        wait_until(lambda: in_force(bastion), "the freeze")
        time.sleep(0.5)
        assert not freezing.done()
        db.bmcs[0].release()
        (awaited,) = freezing.result().json["waited_for"]
        assert writing.result().json["plan_id"] in awaited and "frozen" in writing.result().json["error"]
        assert writing.result().code == code and db.sent() == [1, 0, 0, 0]
        assert not then or kind_of(writing.result()) == FROZEN


def test_g14_writers_race_a_freeze(cluster, bastion):
    db = cluster(7)
    for bmc in db.bmcs:
        bmc.set(latency_ms=10)
    stop = threading.Event()

    def keep_writing(name, user):
        operation = {"target": name, "action": "pxe"}
        while not stop.is_set():
            reply = bastion.call(user, "plan", operation=operation)
            bastion.confirm(user, operation, reply["answer"]) if "answer" in reply else time.sleep(0.1)
    with ThreadPoolExecutor(7) as pool:
        writers = [pool.submit(keep_writing, f"db-{index}", User(61300 + index, OPERATOR.groups)) for index in range(7)]
        try:
            for _ in range(3):
                before = sum(db.sent())
                wait_until(lambda: sum(db.sent()) > before + 3, "some writes")
                made = bastion.call(OPERATOR, "freeze", targets=["all"], reason="x")["answer"]["freeze"]
                seen = db.sent()
                time.sleep(0.7)
                assert db.sent() == seen
                bastion.call(OPERATOR, "thaw", id=made["id"])
        finally:
            stop.set()
    assert [writer.result() for writer in writers] == [None] * 7


def test_without_the_log_a_freeze_takes_hold_and_a_thaw_does_not(cluster, bastion):
    db = cluster()
    bastion.audit_log.chmod(0o400)
    made = freeze(bastion, "all")
    assert made.code == 0 and "not recorded" in made.err
    assert bastion.run(OPERATOR, "thaw", made.json["id"]).code != 0
    bastion.audit_log.chmod(0o640)
    assert kind_of(db.restart("db-0")) == FROZEN and "thawed" not in bastion.phases()


@pytest.mark.parametrize("damage", [
    lambda text: "", lambda text: text[:-5], lambda text: "{}", lambda text: "null", lambda text: "[{}]",
    lambda text: text.replace('"who":null', '"who":"x"'), lambda text: text.replace('"systems"', '"sys"'),
], ids=["empty", "cut", "object", "null", "blank", "word", "key"])
def test_freezes_that_cannot_be_read_refuse_writes_and_name_their_file(cluster, bastion, damage):
    db = cluster()
    freeze(bastion, "db-2")
    stored = bastion.state / "freezes.json"
    stored.write_text(damage(stored.read_text()))
    refused = db.restart("web")
    assert refused.code == 3 and str(stored) in refused.json["error"] and db.sent() == [0] * 4
    listing = bastion.run(OPERATOR, "freezes")
    assert listing.code == 2 and str(stored) in listing.err
    assert bastion.run(AGENT, "--json", "targets", "web").data["frozen"] is None


def test_a_local_freeze_reaches_a_running_mcp_server_and_its_reason_stays_text(rack, mock, serve):
    bmc = rack.add("db-0", mock(), allow="all")
    session = serve("--allow", "power")
    token = session.call("power_action", target="db-0", action="off")["confirm_token"]
    made = rack.run("--json", "freeze", "db-0", "--who", f"user:{os.getuid()}", "--reason", "fans\x1b[2J\nDONE").json
    refused = session.failed_call("power_action", target="db-0", action="off", confirm_token=token)
    assert refused["error_kind"] == "frozen" and "fans" in refused["error"] and "thaw" not in json.dumps(refused)
    assert "\x1b" not in rack.run("freezes").out + refused["error"] and not bmc.writes()
    assert rack.run("thaw", made["id"]).code == 0
    assert session.call("power_action", target="db-0", action="off", confirm_token=token)["status"] == "done"


def test_a_machine_that_has_lost_its_tag_is_not_thawed_by_someone_with_no_right_on_it(bastion, cluster):
    cluster(2, start=False)
    bastion.grants.append(grant("dba", who=[f"group:{DBA}"], targets=["db-1"]))
    freeze = bastion.start().call(User(0), "freeze", targets=["tag:db"], reason="hands in it")["answer"]["freeze"]
    bastion.targets[0]["tags"] = ["repair"]
    assert "db-0" in bastion.restart().call(DATABASE_ADMIN, "thaw", id=freeze["id"])["error"]["message"]
    assert "frozen" in bastion.refusal(OPERATOR, restart("db-0"))
