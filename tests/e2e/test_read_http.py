"""The reader against BMCs that misbehave in HTTP, TLS and logins, and against floods."""

import json
import signal

import pytest
from rig import READER, closed_port, make_certificate, wait_until
from rig.reader import (DELL_CHASSIS, DELL_POWER, DELL_SEL, DELL_SYSTEM, DELL_THERMAL, ROOT, link, problems,
                        running_reader)

SESSIONS = f"{ROOT}/SessionService/Sessions"


def health(rack):
    return rack.run("--json", "health")


def test_each_failure_is_one_clear_entry_and_the_rest_still_answer(mock, rack):
    good, wrong, silent, changed, hangs_up = mock.fleet(count=5)
    silent.set(link="silent")
    with closed_port() as port:
        rack.add("wrong", wrong, **rack.account(READER.user, "not-the-password"))
        rack.add("refused", redfish=f"127.0.0.1:{port}")
        rack.add("silent", silent, timeout="300ms")
        rack.add("changed", changed, tls_fingerprint="ab" * 32)
        rack.add("no-ca", changed, tls_fingerprint=None, ca_file="/dev/null")
        rack.add("no-password", changed, password_file=None, password_env="NOT_SET")
        rack.add("hangs-up", hangs_up.set(link="closed"))
        rack.add("good", good)
        result = rack.run("--json", "power", "all", "goood")
    expected = {"wrong": ("auth", "correct them"), "refused": ("unreachable", "check the address"),
                "silent": ("timeout", "check that the BMC is up"), "changed": ("certificate", "--replace"),
                "no-ca": ("config", "ca_file"), "no-password": ("config", "NOT_SET"),
                "hangs-up": ("unreachable", "check that"), "goood": ("unknown_target", "did you mean 'good'")}
    entries = {entry["target"]: entry for entry in result.json}
    assert result.code == 2 and entries.pop("good")["data"]["power_state"] == "On"
    for name, (kind, advice) in expected.items():
        assert entries[name]["error_kind"] == kind and advice in entries[name]["error"], entries[name]
    assert changed.requests() == [] and "not-the-password" not in result.out + result.err


def test_h1_one_session_closed_also_after_an_error(mock, rack):
    bmc = rack.add("a", mock(auth="session"), session_auth=True)
    assert health(rack).code == 0
    bmc.rule(path=f"{ROOT}/Systems*", status=500)
    assert rack.run("power").code == 2
    assert (bmc.stats()["logins"], bmc.stats()["open_sessions"]) == (2, 0)
    assert not any("authorization" in request.headers for request in bmc.requests())


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("held", [{"path": DELL_THERMAL, "hold": "before"}, {"method": "POST", "hold": "after"}])
def test_h1_no_session_outlives_a_signal(mock, rack, sent, held):
    bmc = rack.add("a", mock(rules=[held]), session_auth=True)
    process = rack.start("health")
    bmc.wait_held()
    assert bmc.stats()["open_sessions"] == 1
    process.send_signal(sent)
    bmc.release()
    process.wait()
    wait_until(lambda: bmc.stats()["open_sessions"] == 0, "the logout")


def test_h1_a_running_reader_keeps_one_session_and_closes_it(mock, rack):
    bmc = rack.add("a", mock(), session_auth=True)
    with running_reader(rack) as reader:
        assert [reader.run(read).code for read in ("health", "power", "sensors")] == [0, 0, 0]
    assert (bmc.stats()["logins"], bmc.stats()["open_sessions"]) == (1, 0)


def test_h1_a_session_limit_is_reported_and_basic_is_tried(mock, rack):
    bmc = rack.add("a", mock(session_slots=0), session_auth=True)
    result = health(rack)
    assert result.code == 0 and "session limit" in result.err and len(bmc.requests("POST")) == 1
    bmc.set(auth="session").forget()
    assert "session limit" in health(rack).entry["error"]
    assert sum("authorization" in request.headers for request in bmc.requests()) == 1


@pytest.mark.parametrize("session_auth", [False, True])
def test_h2_a_rejected_password_is_tried_once_by_all_callers_and_targets(mock, rack, session_auth):
    bmc = mock(latency_ms=20)
    for name in ("a", "b"):
        rack.add(name, bmc, session_auth=session_auth, **rack.account(READER.user, "typo"))
    with running_reader(rack) as reader:
        for process in [reader.start("health") for _ in range(3)]:
            assert [entry["error_kind"] for entry in json.loads(process.communicate()[0])] == ["auth", "auth"]
        assert reader.run("sensors").code == 2
    assert bmc.stats()["bad_logins"] == 1


def test_h2_a_password_changed_under_a_running_reader_is_one_bad_login(mock, rack):
    bmc = rack.add("a", mock(latency_ms=20))
    with running_reader(rack) as reader:
        assert reader.run("health").code == 0
        bmc.set(read_password="rotated")
        assert [reader.run("health").entry["error_kind"] for _ in range(2)] == ["auth", "auth"]
    assert bmc.stats()["bad_logins"] == 1


def test_h2_a_401_for_one_part_is_no_wrong_password(mock, rack):
    rack.add("a", mock(rules=[{"path": DELL_POWER, "status": 401}]))
    ((component, state, detail),) = problems(health(rack))
    assert (component, state) == ("Power", "Unknown") and "privilege" in detail


def test_h3_a_dropped_session_is_renewed_once(mock, rack):
    bmc = rack.add("a", mock(), session_auth=True)
    with running_reader(rack) as reader:
        assert reader.run("health").code == 0
        bmc.drop_sessions()
        assert (reader.run("health").code, bmc.stats()["logins"]) == (0, 2)
        bmc.rule(path=DELL_THERMAL, times=1, status=401, framing="chunked", drop="mid-body")
        assert (reader.run("health").code, bmc.stats()["logins"], bmc.stats()["open_sessions"]) == (0, 3, 1)


def test_h3_sessions_that_last_a_few_requests(mock, rack):
    bmc = rack.add("a", mock(session_uses=6, latency_ms=20), session_auth=True)
    assert (health(rack).code, bmc.stats()["open_sessions"]) == (0, 0) and bmc.stats()["logins"] > 1


@pytest.mark.parametrize("sessions", ["missing", "no-location", "absolute-location", "no-token", "old path"])
def test_h4_every_form_of_login(mock, rack, sessions):
    old = {"patch": {ROOT: {"Links": {"Sessions": link(f"{ROOT}/Sessions")}}}}
    bmc = rack.add("a", mock(**(old if sessions == "old path" else {"sessions": sessions})), session_auth=True)
    assert health(rack).code == 0
    assert (len(bmc.requests("POST")), bmc.stats()["open_sessions"]) == (1, 0)
    assert bmc.stats()["logins"] == (sessions not in ("missing", "no-token"))


def test_h5_redirects_stay_on_the_bmc_and_end(mock, rack):
    bmc, other = mock.fleet(count=2)
    rack.add("a", bmc, session_auth=True)
    for path in (SESSIONS, DELL_THERMAL):
        bmc.rule(path=path, times=1, status=308, headers={"Location": f"{bmc.url}{path}/"})
    assert health(rack).code == 0
    assert [request.body["UserName"] for request in bmc.requests("POST")] == [READER.user] * 2
    bmc.forget()
    bmc.rule(path=DELL_THERMAL, status=302, headers={"Location": DELL_THERMAL})
    bmc.rule(path=DELL_POWER, status=307, headers={"Location": other.url + DELL_POWER})
    assert [state for _, state, _ in problems(health(rack))] == ["Unknown", "Unknown"]
    assert len(bmc.requests(path=DELL_THERMAL)) == 4 and other.stats()["connections"] == 0


def test_h6_odd_links(mock, rack):
    bmc, other = mock.fleet(count=2)
    rack.add("a", bmc)
    escaped = f"{DELL_CHASSIS}/0x17%7C%7CThermal"
    bmc.put(escaped, bmc.get(DELL_THERMAL))
    bmc.patch(DELL_CHASSIS, {"Thermal": link(escaped + "#/Fans/0"), "Power": link(bmc.url + DELL_POWER)})
    assert health(rack).code == 0
    for foreign in (other.url, other.url.removeprefix("https:")):
        bmc.patch(DELL_CHASSIS, {"Power": link(foreign + DELL_POWER)})
        ((_, state, detail),) = problems(health(rack))
        assert state == "Unknown" and "not followed" in detail
    assert other.stats()["connections"] == 0


@pytest.mark.parametrize("framing", ["length", "chunked", "close"])
def test_h7_h8_plain_headers_and_any_framing(mock, rack, framing):
    rules = [{"lacks_header": "Accept", "status": 406}, {"has_header": {"Accept-Encoding": "*"}, "status": 406},
             {"framing": framing}]
    bmc = rack.add("a", mock(rules=rules), session_auth=True)
    assert health(rack).code == 0
    (login,) = bmc.requests("POST")
    assert login.headers["content-type"] == "application/json" and "content-length" in login.headers
    assert not {"expect", "transfer-encoding"} & set(login.headers)


@pytest.mark.parametrize("rule", [{"drop": "idle"}, {"reused": True, "drop": "before"},
                                  {"path": DELL_THERMAL, "times": 1, "drop": "mid-body"}])
def test_h9_a_closed_connection_costs_one_repeat(mock, rack, rule):
    bmc = rack.add("a", mock(rules=[rule]))
    assert health(rack).code == 0 and len(bmc.requests(path=DELL_THERMAL)) <= 2


@pytest.mark.parametrize("rule", [{"hold": "before"}, {"drip_ms": 1000}])
def test_h9_a_part_that_stalls_or_drips_does_not_hide_the_rest(mock, rack, rule):
    rack.add("a", mock(rules=[{"path": DELL_THERMAL, **rule}]), timeout="2s")
    data = rack.run("--json", "sensors", "a").data
    assert {sensor["kind"] for sensor in data["sensors"]} == {"voltage", "psu", "power"}
    assert "in time" in data["notes"][0]


def test_h10_a_busy_bmc_is_asked_a_few_times(mock, rack):
    bmc = rack.add("a", mock(rules=[{"path": DELL_THERMAL, "times": 1, "status": 503, "headers": {"Retry-After": 1}},
                                    {"path": DELL_POWER, "times": 2, "status": 500, "message_id": "IDRAC.2.8.SYS518"}]))
    assert health(rack).code == 0
    bmc.rule(status=503, headers={"Retry-After": 3600}).forget()
    assert health(rack).entry["error_kind"] == "unavailable" and len(bmc.requests()) == 1
    bmc.rule(status=503, headers={"Retry-After": None}).forget()
    assert health(rack).entry["error_kind"] == "unavailable" and len(bmc.requests()) == 4


def test_h11_old_tls_needs_its_setting(mock, rack):
    bmc = mock(args=["--old-tls"])
    rack.add("plain", bmc)
    rack.add("legacy", bmc, tls_legacy=True)
    plain, legacy = health(rack).json
    assert plain["error_kind"] == "tls" and "tls_legacy" in plain["error"] and legacy["data"]["overall"] == "OK"


def test_the_users_own_openssl_settings_bind_the_local_reader(mock, rack):
    bmc = rack.add("a", mock())
    settings = "openssl_conf=main\n[main]\nssl_conf=ssl\n[ssl]\nsystem_default=tls\n[tls]\nSignatureAlgorithms=ed448\n"
    env = {"OPENSSL_CONF": str(rack.file("openssl.cnf", settings))}
    assert rack.run("--json", "health", env=env).entry["error_kind"] == "tls" and bmc.requests() == []
    assert rack.run("mcp", "--print-config", env=env).json["mcpServers"]["rackhands"]["env"] == env


@pytest.mark.parametrize("flaw, accepted", [({}, True), ({"days": -1}, False), ({"san": "DNS:bmc"}, False)])
def test_h12_a_ca_file_checks_date_and_name(mock, rack, tmp_path, flaw, accepted):
    authority = make_certificate(tmp_path, "ca")
    bmc = mock(cert=make_certificate(tmp_path, "bmc", ca=authority, **flaw))
    rack.add("a", bmc, tls_fingerprint=None, ca_file=authority[0])
    entry = health(rack).entry
    assert ("data" in entry, bool(bmc.requests())) == (accepted, accepted)
    assert accepted or (entry["error_kind"] == "certificate" and bmc.fingerprint in entry["error"])


def test_h12_first_use_is_remembered_only_in_local_mode(mock, rack):
    bmc = rack.add("a", mock(), tls_fingerprint=None)
    with running_reader(rack) as reader:
        assert reader.run("health").entry["error_kind"] == "certificate"
        assert reader.run("tls-fingerprint").data["fingerprint"] == "sha256:" + bmc.fingerprint
    assert bmc.requests() == []
    first, second = health(rack), health(rack)
    assert (first.code, first.err.count(bmc.fingerprint), second.code, second.err) == (0, 1, 0, "")
    bmc.new_certificate()
    bmc.forget()
    assert health(rack).entry["error_kind"] == "certificate" and bmc.requests() == []


def test_an_error_page_that_quotes_the_password_is_blanked(mock, rack):
    rack.add("a", mock(rules=[{"path": f"{ROOT}/Systems", "status": 400, "body": f"bad: {READER.password}"}]))
    error = rack.run("--json", "power").entry["error"]
    assert "bad: ***" in error and READER.password not in error


@pytest.mark.parametrize("flood", ["text", "members", "headers", "nesting"])
def test_a_flood_ends_with_a_note_in_bounded_memory(mock, rack, flood):
    rack.add("a", mock(rules=[{"path": DELL_THERMAL, "flood": flood}]))
    with running_reader(rack) as reader:
        data = reader.run("sensors", "a").data
        assert reader.peak_megabytes() < 256
    assert len(data["notes"]) == 1 and {sensor["kind"] for sensor in data["sensors"]} == {"voltage", "psu", "power"}


def test_endless_pages_end_with_a_note_in_bounded_memory(mock, rack):
    rack.add("a", mock(rules=[{"path": path, "flood": "pages"} for path in (DELL_SEL, f"{DELL_SYSTEM}/Storage")]))
    with running_reader(rack) as reader:
        events = reader.run("events", "a").data
        ((component, state, _),) = problems(reader.run("health"))
        assert reader.peak_megabytes() < 256
    assert len(events["events"]) == 30 and "limit" in events["notes"][0]
    assert (component, state) == ("Storage", "Unknown")
