"""G2 and G3: a token is good for one caller, one operation, two minutes and one use."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import pytest
from rig.bastion import OPERATOR, SECOND_OPERATOR, SRE, grant, last_frame, send_frame

OFF = {"target": "db-01", "action": "force-off"}
PXE = {"target": "db-01", "action": "pxe"}


@pytest.fixture
def bmcs(bastion, mock):
    fleet = mock.fleet(count=2)
    bastion.grants = [grant(may=["power", "boot", "boot.persistent"])]
    bastion.add("db-01", fleet[0])
    bastion.add("db-02", fleet[1])
    return fleet


def test_what_is_sent_is_what_was_shown(bastion, bmcs):
    view = bastion.start().plan(OPERATOR, OFF, reason="stuck\x1b[2J")
    assert not bmcs[0].writes()
    left = datetime.fromisoformat(view["expires"]) - datetime.now(timezone.utc)
    assert 60 < left.total_seconds() <= 121
    assert bastion.confirm(OPERATOR, OFF, view)["answer"]["result"]["delivery"] == "accepted"
    (write,) = bmcs[0].writes()
    assert view["lines"][1] == f"{write.method} {write.path} {write.text}"
    assert (write.user, bmcs[1].requests()) == ("rackhands-ctl", [])
    assert bastion.phases() == ["planned", "dispatched", "executed"]
    for record in bastion.audit()[1:]:
        assert (record["uid"], record["plan_id"], record["grant"]) == (OPERATOR.uid, view["id"], "sre")
        assert (record["path"], record["body"], record["reason"]) == (write.path, write.body, "stuck\ufffd[2J")
        assert record["op"] == {"target": "db-01", "class": "power", "action": "force-off", "args": {"via": "redfish"}}
    assert view["confirm_token"] not in bastion.audit_log.read_text()


def test_a_token_fits_no_other_target_action_argument_protocol_or_uid(bastion, bmcs):
    view = bastion.start().plan(OPERATOR, PXE)
    changes = [
        {"target": "db-02"},
        {"action": "cd"},
        {"action": "force-off"},
        {"persistent": True},
        {"mode": "legacy"},
        {"via": "ipmi"},
        {"despite_task": "1"},
    ]
    replies = [bastion.confirm(OPERATOR, PXE | change, view) for change in changes]
    replies.append(bastion.confirm(SECOND_OPERATOR, PXE, view))
    replies.append(
        bastion.call(SECOND_OPERATOR, "confirm", operation=PXE, token=view["confirm_token"], uid=OPERATOR.uid)
    )
    replies += [bastion.confirm(OPERATOR, PXE, {"confirm_token": token}) for token in ("", view["id"])]
    assert [reply["error"]["kind"] for reply in replies] == ["refused"] * len(replies)
    assert bastion.phases() == ["planned"] + ["token-rejected"] * len(replies)
    assert not bmcs[0].writes() and not bmcs[1].writes()
    assert "answer" in bastion.confirm(OPERATOR, PXE, view)


def test_a_token_expires(bastion, bmcs):
    bastion.flags["gate"] += ["--token-lifetime", "200ms"]
    view = bastion.start().plan(OPERATOR, OFF)
    time.sleep(0.25)
    assert "expired" in bastion.confirm(OPERATOR, OFF, view)["error"]["message"]
    assert not bmcs[0].writes()


def test_no_flag_makes_a_token_last_longer(bastion, bmcs):
    bastion.flags["gate"] += ["--token-lifetime", "121s"]
    assert bastion.save().launch("gate").wait() == 2


def test_no_restart_revives_a_token(bastion, bmcs):
    view = bastion.start().plan(OPERATOR, OFF)
    assert "not known" in bastion.restart("gate").confirm(OPERATOR, OFF, view)["error"]["message"]
    assert not bmcs[0].writes()


def test_of_fifty_callers_exactly_one_writes(bastion, bmcs):
    restart = {"target": "db-01", "action": "force-restart"}  # it leaves the state as shown, so only the token guards
    view = bastion.start().plan(OPERATOR, restart)
    connections = [bastion.connect(OPERATOR) for _ in range(50)]

    def confirm(connection):
        with connection:
            send_frame(
                connection,
                {"call": "confirm", "allow": ["power"], "operation": restart, "token": view["confirm_token"]},
            )
            return last_frame(connection)

    with ThreadPoolExecutor(50) as pool:
        replies = list(pool.map(confirm, connections))
    assert sum("answer" in reply for reply in replies) == 1
    assert bastion.phases().count("token-rejected") == 49
    assert "accepted (HTTP 204)" in bastion.confirm(OPERATOR, restart, view)["error"]["message"]
    assert len(bmcs[0].writes()) == 1


def test_a_state_that_changed_since_the_plan_is_refused(bastion, bmcs):
    view = bastion.start().plan(OPERATOR, OFF)
    bastion.write(SECOND_OPERATOR, OFF)
    assert "it was On, and is Off" in bastion.confirm(OPERATOR, OFF, view)["error"]["message"]
    assert "used up" in bastion.confirm(OPERATOR, OFF, view)["error"]["message"]
    assert len(bmcs[0].writes()) == 1


def test_the_policy_is_asked_again_at_confirmation(bastion, bmcs):
    bastion.start()
    without_group = OPERATOR._replace(groups=tuple(group for group in OPERATOR.groups if group != SRE))
    assert "no grant" in bastion.confirm(without_group, OFF, bastion.plan(OPERATOR, OFF))["error"]["message"]
    token = bastion.plan(OPERATOR, OFF)["confirm_token"]
    assert "error" in bastion.call(OPERATOR, "confirm", operation=OFF, token=token, allow=[])
    assert not bmcs[0].writes()


def test_one_write_per_target_is_in_flight_and_other_targets_go_on(bastion, bmcs):
    bastion.start()
    first, second = bastion.plan(OPERATOR, OFF), bastion.plan(OPERATOR, OFF)
    bmcs[0].rule(method="write", hold="before")
    with bastion.connect(OPERATOR) as held:
        send_frame(held, {"call": "confirm", "allow": ["power"], "operation": OFF, "token": first["confirm_token"]})
        bmcs[0].wait_held()
        assert "in flight" in bastion.confirm(OPERATOR, OFF, second)["error"]["message"]
        assert bastion.write(OPERATOR, OFF | {"target": "db-02"})["delivery"] == "accepted"
        bmcs[0].release()
        assert "answer" in last_frame(held)
    assert len(bmcs[0].writes()) == 1


def test_a_dry_run_and_an_abandoned_plan_leave_no_usable_token(bastion, bmcs):
    assert "confirm_token" not in bastion.start().plan(OPERATOR, OFF, dry_run=True)
    view = bastion.plan(OPERATOR, OFF)
    bastion.call(SECOND_OPERATOR, "abandon", token=view["confirm_token"], why="not mine")
    bastion.call(OPERATOR, "abandon", token=view["confirm_token"], why="wrong name")
    assert "wrong name" in bastion.confirm(OPERATOR, OFF, view)["error"]["message"]
    assert (bastion.phases(), bmcs[0].writes()) == (["planned", "planned", "refused", "token-rejected"], [])


def test_a_login_check_holds_up_no_write(bastion, bmcs):
    check = OFF | {"action": "check-login"}
    view = bastion.start().plan(OPERATOR, check, allow=[])
    bmcs[0].rule(method="GET", user="rackhands-ctl", hold="before")
    with bastion.connect(OPERATOR) as held:
        send_frame(held, {"call": "confirm", "operation": check, "token": view["confirm_token"]})
        bmcs[0].wait_held()
        assert bastion.write(SECOND_OPERATOR, OFF)["delivery"] == "accepted"
        bmcs[0].release()
        assert last_frame(held)["answer"]["result"]["delivery"] == "accepted"


@pytest.mark.parametrize("escape", [r"\u0000", r"\ud83d"])
def test_the_gate_repairs_no_text(bastion, bmcs, escape):
    request = json.dumps({"call": "plan", "allow": ["power"], "operation": OFF, "reason": "a@b"})
    for reason, key in ((escape, "error"), (r"\u0041", "answer")):
        with (bastion if bastion.processes else bastion.start()).connect(OPERATOR) as connection:
            send_frame(connection, request.replace("@", reason).encode())
            assert key in last_frame(connection)
    assert bastion.phases() == ["planned"]


def test_a_person_at_a_terminal_reads_nothing_of_tokens(bastion, bmcs):
    bastion.flags["gate"] += ["--token-lifetime", "200ms"]
    bastion.start()
    for cause, meanwhile in (("has expired", lambda: time.sleep(0.25)), ("not known", lambda: bastion.restart("gate"))):
        terminal = bastion.terminal(OPERATOR, "--allow", "power", "power", "db-01", "force-off").expect("to confirm")
        meanwhile()
        assert terminal.type("db-01").wait() == 3
        assert cause in terminal.output and "run this again" in terminal.output and "token" not in terminal.output
    assert not bmcs[0].writes()


def test_a_plan_has_each_warning_of_its_target_once(rack, mock):
    rack.add("a", mock(), allow="all", insecure=True, tls_fingerprint=None)
    assert rack.run("--allow", "power", "power", "a", "off", "--dry-run").err.count("is not checked") == 1
