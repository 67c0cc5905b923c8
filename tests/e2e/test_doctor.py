"""`rackhands doctor` names the cause of each broken set-up, and never writes."""

from datetime import datetime, timedelta, timezone

import pytest

from rig import CONTROL, READER, closed_port, make_certificate
from rig.ipmi import free_udp_port

MANAGER = "/redfish/v1/Managers/iDRAC.Embedded.1"


def clock(**ahead):
    time = datetime.now(timezone(timedelta(hours=-6))) + timedelta(**ahead)
    return {"DateTime": time.isoformat(timespec="seconds")}


def having(result, status):
    return [(one["via"], one["check"]) for one in result.json["checks"] if one["status"] == status]


def cause(result, code=1):
    (failed,) = [one for one in result.json["checks"] if one["status"] == "failed"]
    assert (result.code, result.json["ok"]) == (code, False)
    assert failed["fix"]
    return failed


@pytest.fixture
def bmc(mock):
    bmc = mock("dell-r750", ipmi={}, patch={MANAGER: clock()})
    yield bmc
    assert bmc.writes() == []


@pytest.fixture
def dead():
    with closed_port() as port:
        yield f"https://127.0.0.1:{port}"


def test_a_sound_target_passes_every_step(bmc, rack):
    rack.add("db-01", bmc, ipmi=bmc.ipmi, session_auth=True)
    result = rack.run("doctor", "--json")
    assert (result.code, result.json["ok"]) == (0, True)
    assert having(result, "ok") == [
        (None, "configuration"), (None, "daemons"),
        *[("redfish", step) for step in ("name", "port", "certificate", "redfish", "login", "privilege", "clock")],
        *[("ipmi", step) for step in ("name", "ipmi", "login", "privilege")]]
    assert (bmc.stats()["open_sessions"], bmc.stats()["ipmi_sessions"]) == (0, 0)
    assert CONTROL.user not in {request.user for request in bmc.requests()}
    assert rack.audit() == []


# A label of 64 letters fails in the resolver itself, so no query leaves this machine.
BROKEN = {
    "no password file": (lambda bmc, rack: {"password_file": str(rack.home / "gone")}, "configuration", "gone"),
    "variable not set": (lambda bmc, rack: {"password_file": None, "password_env": "PW"}, "configuration", "PW"),
    "unknown system": (lambda bmc, rack: {"system": "Node9"}, "configuration", "System.Embedded.1"),
    "no such name": (lambda bmc, rack: {"redfish": f"https://{'x' * 64}.invalid"}, "name", "DNS"),
    "new certificate": (lambda bmc, rack: {"tls_fingerprint": "ab" * 32}, "certificate", "pin db-01 --replace"),
    "another CA": (lambda bmc, rack: {"tls_fingerprint": None, "ca_file": str(make_certificate(rack.home, "ca")[0])},
                   "certificate", "not trusted"),
    "no Redfish": (lambda bmc, rack: bmc.rule(status=404, body="<html>"), "redfish", "offers no Redfish"),
    "wrong password": (lambda bmc, rack: rack.account(READER.user, "stale"), "login", "rejected"),
    "sessions only": (lambda bmc, rack: bmc.set(auth="session"), "login", "session_auth"),
    "may not read": (lambda bmc, rack: bmc.rule(path="*/Systems*", status=403), "privilege", "role"),
    "may do too much": (lambda bmc, rack: rack.account(*CONTROL), "privilege", "read-only role"),
    "cannot write": (lambda bmc, rack: {"allow": ["power"], "control": None}, "privilege", "control:"),
    "slow clock": (lambda bmc, rack: bmc.patch(MANAGER, clock(hours=-3)), "clock", "behind"),
    "unset clock": (lambda bmc, rack: bmc.patch(MANAGER, {"DateTime": "1970-01-01T00:04:00Z"}), "clock", "not set"),
    "IPMI off": (lambda bmc, rack: {"ipmi": f"127.0.0.1:{free_udp_port()}"}, "port", "IPMI over LAN"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_names_the_cause(bmc, rack, name):
    damage, check, words = BROKEN[name]
    keys = damage(bmc, rack)
    rack.add("db-01", bmc, **(keys if isinstance(keys, dict) else {}))
    result = rack.run("doctor", "db-01", "--json")
    failed = cause(result)
    assert failed["check"] == check
    assert words in failed["detail"] + failed["fix"]
    if check not in ("privilege", "clock"):
        assert result.json["checks"][-1] == failed
    if check in ("name", "certificate"):
        assert bmc.requests() == []


def test_closed_port(rack, dead):
    rack.add("db-01", redfish=dead)
    failed = cause(rack.run("doctor", "--json"))
    assert failed["check"] == "port" and "refused" in failed["detail"]


def test_no_cipher_suite(mock, rack):
    rack.add("old", ipmi=mock("generic", ipmi={"suites": []}).ipmi)
    failed = cause(rack.run("doctor", "--json"))
    assert failed["check"] == "ipmi" and "cipher suite" in failed["detail"]


def test_old_tls(mock, rack):
    rack.add("db-01", mock("generic", args=["--old-tls"]))
    failed = cause(rack.run("doctor", "--json"))
    assert failed["check"] == "certificate" and "tls_legacy" in failed["fix"]


def test_what_keeps_the_checks_from_starting(bmc, rack):
    assert cause(rack.run("doctor", "--json"), 2)["check"] == "configuration"
    rack.add("db-01", bmc)
    assert "db-01" in cause(rack.run("doctor", "db-1", "--json"), 2)["fix"]
    assert cause(rack.run("doctor", "--json", "--socket-dir", rack.home, env={"RACKHANDS_CONFIG": None}), 2)[
        "check"] == "daemons"
    rack.add("db-02", bmc, pasword_env="PW")
    failed = cause(rack.run("doctor", "--json"), 2)
    assert failed["check"] == "configuration" and "targets.yaml:" in failed["detail"]
    assert bmc.requests() == []


def test_a_wrong_password_is_tried_once_in_all(bmc, rack):
    rack.add("db-01", bmc, ipmi=bmc.ipmi, allow=["power"], **rack.account(READER.user, "stale"))
    assert cause(rack.run("doctor", "db-01", "--control", "--json"))["check"] == "login"
    assert (bmc.stats()["bad_logins"], bmc.requests(path="RAKP 1")) == (1, [])


def test_the_fallback_hides_no_dead_redfish(bmc, rack, dead):
    rack.add("db-01", bmc, redfish=dead, ipmi=bmc.ipmi)
    assert rack.run("power", "db-01").code == 0
    result = rack.run("doctor", "--json")
    assert (result.code, having(result, "failed")) == (1, [("redfish", "port")])
    assert {("ipmi", "login"), ("ipmi", "clock")} <= set(having(result, "ok"))
    assert rack.run("doctor", "--via", "ipmi").code == 0


def test_what_a_bmc_does_not_say_is_unknown(bmc, rack):
    bmc.patch(MANAGER, {"DateTime": None})
    bmc.rule(path="*/Accounts*", status=403)
    rack.add("db-01", bmc)
    result = rack.run("doctor", "--json")
    assert (result.code, having(result, "unknown")) == (0, [("redfish", "privilege"), ("redfish", "clock")])


def test_a_table_of_several_shows_what_needs_a_look(bmc, rack, dead):
    rack.add("db-01", bmc)
    rack.add("db-02", bmc, redfish=dead)
    result = rack.run("doctor")
    rows = [line.split()[:4] for line in result.out.splitlines()[3:]]
    assert rows == [["db-01", "all", "OK"], ["db-02", "redfish", "port", "FAILED"], ["fix", "check", "the", "address,"]]
    assert result.code == 1


def test_control_logs_in_over_both_protocols(bmc, rack):
    rack.add("db-01", bmc, ipmi=bmc.ipmi, allow=["power"])
    result = rack.run("doctor", "db-01", "--control", "--json")
    assert (result.code, having(result, "ok")[-2:]) == (0, [("redfish", "control"), ("ipmi", "control")])
    as_control = {request.path for request in bmc.requests() if request.user == CONTROL.user}
    assert {"/redfish/v1/Systems", "Get Device ID"} <= as_control
    assert rack.phases() == ["planned", "dispatched", "executed"] * 2
    assert {record["op"]["action"] for record in rack.audit()} == {"check-login"}


@pytest.mark.parametrize("via", ["redfish", "ipmi"])
def test_control_finds_a_botched_rotation(bmc, rack, via):
    rack.add("db-01", bmc if via == "redfish" else None, ipmi=bmc.ipmi, allow=["power"])
    bmc.set(control_password="rotated-Xy7")
    assert rack.run("doctor").code == 0
    result = rack.run("doctor", "db-01", "--control", "--json")
    failed = cause(result)
    assert (failed["check"], failed["via"]) == ("control", via)
    assert rack.phases() == ["planned", "dispatched", "failed"]
    assert CONTROL.password not in result.out + result.err + rack.audit_log.read_text()
    if via == "redfish":
        assert (bmc.stats()["bad_logins"], having(result, "skipped")) == (1, [("ipmi", "control")])


def test_control_needs_one_name_and_a_grant_on_it(bmc, rack):
    rack.add("db-01", bmc, allow=["power"], tags=["db"])
    for words in ([], ["all"], ["tag:db"]):
        result = rack.run("doctor", *words, "--control")
        assert result.code == 2 and "one machine" in result.err
    assert bmc.requests() == []
    policy = rack.file("policy.yaml", "version: 1\ngrants: []\n")
    assert cause(rack.run("doctor", "db-01", "--control", "--policy", policy, "--json"), 3)["check"] == "control"
    assert rack.phases() == ["refused"]
    assert CONTROL.user not in {request.user for request in bmc.requests()}
