"""A wrong password is not offered until the account locks, whatever the BMC answers it with."""

import pytest
from rig import CONTROL, READER
from rig.bastion import OPERATOR, grant
from rig.reader import ROOT, running_reader

OFF = {"target": "a", "action": "force-off"}
ON = OFF | {"action": "on"}
READS = ("health", "power", "sensors", "inventory", "events")


def offers(bmc, account):
    return sum(request.user == account.user for request in bmc.requests())


@pytest.mark.parametrize("answer", [*({"status": status} for status in (400, 403, 404, 500, 503)), {"drop": "before"},
                                    {"hold": "before"}], ids=str)
@pytest.mark.parametrize("session_auth", [False, True])
def test_a_password_that_has_never_worked_is_offered_three_times_at_most(mock, rack, answer, session_auth):
    bmc = rack.add("a", mock(rules=[{"user": READER.user, **answer}]), session_auth=session_auth, timeout="1s")
    with running_reader(rack) as reader:
        results = [reader.run(read, "a") for read in READS]
    assert 1 <= offers(bmc, READER) <= 3 and 0 not in [result.code for result in results]
    assert "to spare the account" in results[-1].entry["error"]


@pytest.mark.parametrize("status", [400, 403])
def test_so_is_one_that_was_changed_under_a_running_reader(mock, rack, status):
    bmc = rack.add("a", mock())
    with running_reader(rack) as reader:
        assert reader.run("health").code == 0
        bmc.rule(user=READER.user, status=status).forget()
        assert 0 not in [reader.run(read, "a").code for read in READS]
    assert offers(bmc, READER) == 3


@pytest.mark.parametrize("answer", [{"status": 403}, {"status": 500}, {"status": 503}, {"drop": "before"}], ids=str)
def test_one_path_that_fails_is_not_blamed_on_the_password(mock, rack, answer):
    rack.add("a", mock(rules=[{"path": f"{ROOT}/TaskService*", **answer}]))
    with running_reader(rack) as reader:
        assert [reader.run("task", "a").code for _ in range(4)] == [2] * 4
        assert reader.run("health").code == 0


def test_a_sick_bmc_is_read_as_soon_as_it_recovers(mock, rack):
    bmc = rack.add("a", mock())
    with running_reader(rack) as reader:
        assert reader.run("power").code == 0
        bmc.rule(user=READER.user, status=500)
        assert [reader.run("power").code for _ in range(4)] == [2] * 4
        bmc.clear_rules()
        assert reader.run("power").code == 0


@pytest.mark.parametrize("session_auth, answer, most", [
    (True, {"status": 400}, 1), (True, {"status": 403}, 1), (True, {"status": 500}, 3), (True, {"drop": "before"}, 3),
    (False, {"status": 400}, 3), (False, {"status": 403}, 3), (False, {"status": 500}, 3)], ids=str)
def test_the_control_password_too_and_under_either_name(bastion, mock, session_auth, answer, most):
    bmc = mock(rules=[{"user": CONTROL.user, **answer}])
    for name in "ab":
        bastion.add(name, bmc, session_auth=session_auth)
    bastion.start()
    receipts = [bastion.write(OPERATOR, OFF | {"target": name}) for name in "ababa"]
    assert (offers(bmc, CONTROL), bmc.power, receipts[-1]["delivery"]) == (most, "On", "not-sent")
    assert "control password" in receipts[-1]["message"]


def test_a_write_that_the_bmc_objects_to_is_not_blamed_on_the_password(bastion, mock):
    bastion.add("a", mock(rules=[{"method": "write", "status": 400, "message_id": "ActionParameterNotSupported"}]))
    bastion.start()
    assert [bastion.write(OPERATOR, OFF)["delivery"] for _ in range(5)] == ["rejected"] * 5


def test_a_full_table_of_sessions_is_not_blamed_on_the_control_password(bastion, mock):
    full = {"user": CONTROL.user, "path": "*/Sessions", "status": 400, "message_id": "CreateLimitReachedForResource"}
    bastion.add("a", mock(rules=[full]), session_auth=True)
    assert bastion.start().write(OPERATOR, OFF)["delivery"] == "accepted"


@pytest.mark.parametrize("session_auth", [False, True])
def test_a_control_password_that_was_changed_rests_until_it_is_shown_to_work(bastion, mock, session_auth):
    bmc = bastion.add("a", mock(), session_auth=session_auth)
    assert bastion.start().write(OPERATOR, OFF)["delivery"] == "accepted"
    bmc.rule(user=CONTROL.user, status=403).forget()
    receipts = [bastion.write(OPERATOR, ON) for _ in range(5)]
    assert offers(bmc, CONTROL) == 3 and "doctor --control" in receipts[-1]["message"]
    bmc.clear_rules()
    assert bastion.write(OPERATOR, ON)["delivery"] == "not-sent"
    assert bastion.write(OPERATOR, OFF | {"action": "check-login"})["delivery"] == "accepted"
    assert bastion.write(OPERATOR, ON)["delivery"] == "accepted"


def test_a_class_of_writes_that_the_bmc_denies_does_not_stop_the_others(bastion, mock):
    bastion.add("a", mock(rules=[{"method": "PATCH", "status": 403}]))
    bastion.grants = [grant(may=["power", "boot"])]
    bastion.start()
    deliveries = [bastion.write(OPERATOR, OFF | {"action": "pxe"})["delivery"] for _ in range(4)]
    assert deliveries[2:] == ["rejected", "not-sent"]
    assert bastion.write(OPERATOR, OFF)["delivery"] == "accepted"


def test_a_bmc_that_limits_logins_is_not_taken_to_deny_them(bastion, mock):
    bastion.add("a", mock(rules=[{"user": CONTROL.user, "path": "*/Sessions", "status": 429}]), session_auth=True)
    assert bastion.start().write(OPERATOR, OFF)["delivery"] == "accepted"
