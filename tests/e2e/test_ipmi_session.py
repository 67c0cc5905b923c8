"""IPMI logins, a bad network, writes and the fallback, against rh-mock."""

import json
import signal

import pytest

from rig import CONTROL, READER, closed_port, wait_until
from rig.ipmi import answer, free_udp_port, ipmitool, logins, wait_for_abandoned_login


@pytest.fixture
def old(mock, rack):
    """Starts an IPMI-only target named old, from the keys of the mock's `ipmi` setting."""
    def start(target=None, settings=None, **ipmi):
        bmc = mock("generic", http=True, ipmi=ipmi, **(settings or {}))
        rack.add("old", ipmi=bmc.ipmi, **{"allow": ["all"], **(target or {})})
        return bmc
    return start


def write(rack, *words):
    return rack.run("--allow", "all", *words, "--yes", "old")


def power(rack):
    return rack.run("--json", "power", "old").entry


def sent(bmc, command):
    return [bytes.fromhex(request.text) for request in bmc.requests(path=command)]


def proofs(bmc):
    return [payload for payload in sent(bmc, "RAKP 3") if payload[1] == 0]


@pytest.mark.parametrize("suites, refusal, used", [
    (["17", "3"], "status", "17"), (["17"], "status", "17"), (["3"], "status", "3"), (["3"], "short", "3"),
    (["3"], "silence", "3"), (["3"], "suite-0", "3")])
def test_i1_suite_17_then_3_with_no_query(old, rack, suites, refusal, used):
    bmc = old(suites=suites, suite_refusal=refusal, target={"timeout": "4s"})
    assert power(rack)["data"]["power_state"] == "On"
    assert bmc.requests(path="Get Chassis Status")[0].headers["suite"] == used
    assert (bmc.requests()[0].path, sent(bmc, "Open Session")[0][12]) == ("Open Session", 3)
    assert not bmc.requests(path="Get Channel Cipher Suites") and bmc.stats()["ipmi_sessions"] == 0


def test_i1_suite_0_is_never_taken(old, rack):
    bmc = old(suites=[], suite_refusal="suite-0")
    assert "neither IPMI cipher suite 17 nor 3" in power(rack)["error"]
    assert logins(bmc) == 0 and {offer[12] for offer in sent(bmc, "Open Session")} == {3, 1}


def test_i2_each_failed_login_has_its_own_message(mock, rack):
    fleet = mock.fleet(["generic"], 7, http=True, ipmi={})
    unknown, wrong, silent, keyed, cut, long_name, long_password = fleet
    rack.add("unknown", ipmi=unknown.ipmi, **rack.account("nobody", READER.password))
    rack.add("wrong", ipmi=wrong.ipmi, **rack.account(READER.user, "not-this-one"))
    rack.add("silent", ipmi=silent.set(ipmi={"silent": True}).ipmi, timeout="1s")
    rack.add("keyed", ipmi=keyed.set(ipmi={"kg": "a-bmc-key"}).ipmi)
    rack.add("cut", ipmi=cut.set(read_password="p" * 18, ipmi={"password_bytes": 16}).ipmi,
             **rack.account(READER.user, "p" * 18))
    rack.add("long-name", ipmi=long_name.ipmi, **rack.account("n" * 17, "secret"))
    rack.add("long-password", ipmi=long_password.ipmi, **rack.account(READER.user, "p" * 21))
    rack.add("closed", ipmi=f"127.0.0.1:{free_udp_port()}", timeout="1s")
    result = rack.run("--json", "power")
    expected = [("auth", "knows no IPMI user 'nobody'"), ("auth", "rejected the IPMI password"),
                ("timeout", "did not answer"), ("auth", "(Kg)"), ("auth", "first 16 bytes"),
                ("config", "at most 16 bytes"), ("config", "at most 20 bytes"), ("unreachable", "cannot reach IPMI")]
    assert result.code == 2 and "not-this-one" not in result.out + result.err
    for entry, (kind, words) in zip(result.json, expected, strict=True):
        assert entry["error_kind"] == kind and words in entry["error"], entry
    wait_for_abandoned_login(wrong)
    wait_for_abandoned_login(keyed)
    assert [logins(bmc) for bmc in (unknown, wrong, keyed, cut)] == [1, 1, 1, 1]
    assert not proofs(wrong) and not long_name.requests() and not long_password.requests()
    assert [payload[1] for payload in sent(wrong, "RAKP 3")] == [0x0F]  # I4: the handshake was aborted


@pytest.mark.parametrize("status", ["01", "09", "0a", "0b", "0d", "12"])
def test_i1_suite_3_follows_any_refusal_of_17(old, rack, status):
    bmc = old(rules=[answer("Open Session", status + "0000", times=1)])
    assert power(rack)["data"]["power_state"] == "On"
    assert ([offer[12] for offer in sent(bmc, "Open Session")][:2], logins(bmc)) == ([3, 1], 1)


def test_i4_a_full_bmc_that_ignores_suite_3_is_still_called_full(old, rack):
    old(suites=["17"], suite_refusal="silence", session_slots=0)
    assert "no free IPMI session" in power(rack)["error"]


@pytest.mark.parametrize("zero_tag", ["refusals", "anonymous-refusals", "always"])
def test_i2_a_refusal_with_tag_0_is_heard(old, rack, zero_tag):
    bmc = old(zero_tag=zero_tag)
    assert rack.run("--json", "inventory", "old").data["account"]["role"] == "User" and logins(bmc) == 2
    bmc.set(read_user="another").forget()
    entry = power(rack)
    assert (entry["error_kind"], logins(bmc)) == ("auth", 1) and "knows no IPMI user" in entry["error"]


@pytest.mark.parametrize("code, sends", [("0d", 1), ("01", 5)])
def test_i2_a_refusal_with_tag_0_is_not_asked_for_again(old, rack, code, sends):
    bmc = old(zero_tag="anonymous-refusals", rules=[answer("RAKP 1", code)])
    assert "error" in power(rack) and len(bmc.requests(path="RAKP 1")) <= sends + 1  # one may be slow in coming


def test_i2_a_late_refusal_with_tag_0_does_not_end_the_next_login(old, rack):
    old(zero_tag="anonymous-refusals", level_refusal="name", rules=[
        answer("RAKP 1", "0d", delay_ms=600, times=2), {"command": "RAKP 1", "drop": "before", "times": 1}])
    assert rack.run("inventory", "old").code == 0


def test_a_suite_that_is_full_is_not_taken_for_a_limit_of_the_account(old, rack):
    old(target=rack.account(*CONTROL), rules=[answer("Open Session", code, times=1) for code in ("010000", "090000")])
    assert rack.run("--json", "inventory", "old").data["account"]["can_control"] is True


def test_a_full_bmc_that_ignores_the_other_suite_is_not_called_silent(old, rack):
    old(suites=["17"], suite_refusal="silence", session_slots=0, target={"timeout": "2s"})
    assert "no free IPMI session" in power(rack)["error"]


def test_i2_a_refusal_that_would_only_come_again_is_not_repeated(old, rack):
    bmc = old(zero_tag="anonymous-refusals", rules=[answer("RAKP 1", "12")])
    assert "status 0x12" in power(rack)["error"] and logins(bmc) == 1


@pytest.mark.parametrize("checksum", ["header", "data", "both"])
def test_a_wrong_checksum_is_taken_only_under_a_right_mac(old, rack, checksum):
    bmc = old(bad_checksum=checksum, rules=[{"command": "Get Chassis Status", "decoy": decoy, "times": 1}
                                            for decoy in ("bad-mac", "unauthenticated")])
    assert [power(rack)["data"]["power_state"] for _ in range(2)] == ["On", "On"]  # each decoy says Off
    assert "on" in ipmitool(bmc.ipmi, "power", "status")
    assert (write(rack, "power", "old", "force-off").code, len(bmc.writes())) == (0, 1)


@pytest.mark.parametrize("code, tries", [("c0", 5), ("d2", 5), ("c3", 3), ("ff", 1)])
def test_a_bmc_that_is_not_ready_is_asked_a_few_times(old, rack, code, tries):
    bmc = old(rules=[answer("Get Chassis Status", code, times=tries - 1)])
    assert power(rack)["data"]["power_state"] == "On"
    bmc.set(ipmi={"rules": [answer("Get Chassis Status", code)]}).forget()
    assert f"0x{code.upper()}" in power(rack)["error"]
    assert len({request.headers["tag"] for request in bmc.requests(path="Get Chassis Status")}) == tries


@pytest.mark.parametrize("code", ["c0", "d2", "c3"])
def test_a_level_that_the_bmc_was_not_ready_to_grant_is_asked_for_again(old, rack, code):
    bmc = old(rules=[answer("Set Session Privilege Level", code, times=2)], target=rack.account(*CONTROL))
    assert rack.run("--json", "boot", "old").data["override_enabled"] == "Disabled"
    assert (logins(bmc), bmc.stats()["ipmi_sessions"]) == (1, 0)
    bmc.set(ipmi={"rules": [answer("Set Session Privilege Level", code, times=2)]})
    assert (write(rack, "power", "old", "force-off").code, len(bmc.writes())) == (0, 1)


def test_a_bmc_that_is_slow_to_start_is_not_waited_for_at_each_sensor(old, rack):
    bmc = old(extra_sensors=92, rules=[answer("Get Sensor Reading", "d2")])
    assert rack.run("--json", "health", "old").data["overall"] == "Unknown"
    assert len(sent(bmc, "Get Sensor Reading")) < 200


def test_i2_the_longest_name_and_password_work(old, rack):
    old(settings={"read_user": "n" * 16, "read_password": "p" * 20}, target=rack.account("n" * 16, "p" * 20))
    assert power(rack)["data"]["power_state"] == "On"


def call_tools(rack, *tools, between=lambda: None):
    """Calls MCP tools one after another, which one running reader serves. Returns each answer as text."""
    server = rack.start("mcp")

    def call(number, method, params):
        server.stdin.write(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}) + "\n")
        server.stdin.flush()
        return next(line for line in server.stdout if json.loads(line).get("id") == number)

    call(0, "initialize", {"protocolVersion": "2025-11-25", "capabilities": {},
                           "clientInfo": {"name": "test", "version": "1"}})
    answers = []
    for number, tool in enumerate(tools, 1):
        answers.append(call(number, "tools/call", {"name": tool, "arguments": {"target": "old"}}))
        between()
    return answers


def test_i2_a_running_reader_tries_a_rejected_password_once(old, rack):
    bmc = old(settings={"read_password": "changed"})
    answers = call_tools(rack, "get_inventory", "get_health", "get_power_state")
    assert all("rejected the IPMI password" in answer for answer in answers)
    challenged = {request.text[16:48] for request in bmc.requests(path="RAKP 1") if request.status == 0}
    assert len(challenged) == 1 and not proofs(bmc)  # a level that is refused comes before any password


def test_i2_a_rejected_control_password_sends_no_write(old, rack):
    bmc = old(settings={"control_password": "changed"})
    result = write(rack, "power", "old", "force-off")
    assert result.code in (2, 3) and "rejected the IPMI password" in result.err + result.out
    attempts = {payload[8:24] for payload in sent(bmc, "RAKP 1") if payload.endswith(CONTROL.user.encode())}
    assert (bmc.writes(), len(attempts)) == ([], 1)


@pytest.mark.parametrize("refusal", ["role", "name", "late"])
def test_i3_reads_step_down_to_user(old, rack, refusal):
    bmc = old(level_refusal=refusal, hashes_open_level=True, dcmi="operator-only")
    account = rack.run("--json", "inventory", "old").data["account"]
    assert (account["role"], account["can_control"], "warning" in account) == ("User", False, False)
    boot = rack.run("--json", "boot", "old").data
    assert boot["override_target"] is None and "only to an IPMI Operator" in boot["notes"][-1]
    bmc.forget()
    assert "DCMI" in rack.run("--json", "sensors", "old").data["notes"][0]
    assert {payload[24] for payload in sent(bmc, "RAKP 1")} == {0x12}  # no more than User was asked for
    assert bmc.stats()["ipmi_sessions"] == 0


def test_i3_a_reader_that_could_power_off_is_warned_of(old, rack):
    old(target={**rack.account(*CONTROL), "control": None, "allow": None})
    account = rack.run("--json", "inventory", "old").data["account"]
    assert (account["role"], account["can_control"]) == ("Administrator", True)
    assert "could power the machine off" in account["warning"]


@pytest.mark.parametrize("refusal", ["role", "late"])
def test_i3_a_write_never_steps_down(old, rack, refusal):
    bmc = old(control_level="operator", level_refusal=refusal)
    result = write(rack, "bmc-reset", "old")
    assert result.code in (2, 3) and "Administrator level" in result.err + result.out
    assert (bmc.writes(), bmc.stats()["ipmi_sessions"]) == ([], 0)
    assert write(rack, "power", "old", "force-off").code == 0


def test_i4_a_full_bmc_is_tried_a_few_times(old, rack):
    bmc = old(rules=[{"command": "Open Session", "times": 2, "reply": "01"}])
    assert power(rack)["data"]["power_state"] == "On"
    bmc.set(ipmi={"session_slots": 0}).forget()
    entry = power(rack)
    assert entry["error_kind"] == "unavailable" and "no free IPMI session" in entry["error"]
    assert len({offer[4:8] for offer in sent(bmc, "Open Session")}) == 5


def test_i4_one_session_slot_is_enough(old, rack):
    bmc = old(session_slots=1)
    for read in ("inventory", "health", "events"):
        assert rack.run(read, "old").code == 0
    assert write(rack, "power", "old", "force-off", "--wait").code == 0 and bmc.stats()["ipmi_sessions"] == 0


def test_i4_an_interrupted_read_closes_its_session(old, rack):
    bmc = old(rules=[{"command": "Get Chassis Status", "drop": "after"}])
    terminal = rack.terminal("power", "old")
    wait_until(lambda: bmc.requests(path="Get Chassis Status"))
    assert terminal.interrupt().wait() == -signal.SIGINT
    wait_until(lambda: bmc.stats()["ipmi_sessions"] == 0, "the session to be closed", timeout=20)


@pytest.mark.parametrize("decoy", ["bad-mac", "unauthenticated", "other-session", "old-sequence", "other-tag",
                                   "other-command"])
def test_i5_a_false_answer_is_dropped(old, rack, decoy):
    old(rules=[{"command": "Get Chassis Status", "decoy": decoy}])  # each says Off, with every fault
    data = rack.run("--json", "inventory", "old").data
    assert (data["power_state"], data["health"]) == ("On", "Unknown")


@pytest.mark.parametrize("fault", ["lose_percent", "duplicate_percent", "late_percent"])
def test_i5_a_fifth_of_the_packets_go_wrong_and_the_values_hold(mock, rack, fault):
    reads = ("sensors", "inventory", "events")
    fleet = mock.fleet(["generic"], 12, http=True, ipmi={"events": 6, "longest_read": 32})
    for seed, bmc in enumerate(fleet):  # the first of each four has a good network
        bmc.set(ipmi={fault: 20 if seed % 4 else 0, "seed": seed})
        rack.add(f"seed-{seed}", ipmi=bmc.ipmi, tags=[reads[seed // 4]])
    runs = [rack.start("--json", read, f"tag:{read}") for read in reads]
    for run in runs:
        clean, *others = [entry.get("data", entry) for entry in json.loads(run.communicate()[0])]
        assert "error" not in clean and others == [clean] * 3


def test_i5_a_slow_sensors_late_answers_go_to_no_other(old, rack):
    slow = [{"command": "Get Sensor Reading", "data": "01", "delay_ms": 700}]
    bmc = old(extra_sensors=200, settings={"latency_ms": 10})
    clean = rack.run("--json", "sensors", "old").data
    bmc.set(latency_ms=30, ipmi={"rules": slow}).forget()
    assert rack.run("--json", "sensors", "old").data == clean
    assert sent(bmc, "Get Sensor Reading").count(b"\x01") > 1


@pytest.mark.parametrize("says_busy", [False, True])
def test_a_bmc_that_takes_one_request_at_a_time_gives_the_same_values(old, rack, says_busy):
    bmc = old(extra_sensors=20, settings={"latency_ms": 3})
    clean = rack.run("--json", "sensors", "old").data
    bmc.set(ipmi={"in_flight": 1, "says_busy": says_busy}).forget()
    assert rack.run("--json", "sensors", "old").data == clean
    assert len(sent(bmc, "Get Sensor Reading")) < 28 + 14  # it stopped asking side by side


def test_a_bmc_that_falls_silent_leaves_health_unknown(old, rack):
    old(rules=[{"command": "Get Sensor Reading", "after": 3, "drop": "before"}], target={"timeout": "2s"})
    result = rack.run("--json", "health", "old")
    assert (result.code, result.data["overall"], len(result.data["problems"])) == (1, "Unknown", 5)


def test_a_running_reader_keeps_the_sdr_until_it_changes(old, rack):
    bmc = old(extra_sensors=92, settings={"latency_ms": 20})
    counts, trips = [], []

    def between():
        counts.append(len(sent(bmc, "Get SDR")))
        trips.append(len({request.headers["trip"] for request in bmc.requests()}))
        bmc.forget()
        if len(counts) == 1:  # a new reading, and the same records
            bmc.set(ipmi={"rules": [{"command": "Get Sensor Reading", "data": "05", "reply": "00c8c0c0"}]})
        if len(counts) == 2:
            bmc.set(ipmi={"extra_sensors": 0,
                          "sensors": [{"name": "New Temp", "number": 9, "type": 1, "unit": 1, "raw": 30}]})

    first, second, third = call_tools(rack, *["get_sensors"] * 3, between=between)
    assert counts[0] >= 100 and counts[1] == 0 and counts[2] >= 1
    assert trips[1] <= 43  # 0.4 of the 109 that ipmitool takes with its cache
    assert "12.06" in first and "12.06" not in second and "Inlet Temp" in second
    assert "New Temp" in third and "Inlet Temp" not in third


WRITES = [(["power", "old", "cycle"], "Chassis Control", "02"), (["power", "old", "nmi"], "Chassis Control", "04"),
          (["power", "old", "force-restart"], "Chassis Control", "03"),
          (["power", "old", "off"], "Chassis Control", "05"), (["bmc-reset", "old"], "Cold Reset", "")]


@pytest.mark.parametrize("words, command, data", WRITES)
def test_a_write_is_shown_and_sent_once(old, rack, words, command, data):
    bmc = old()
    result = write(rack, *words)
    assert result.code == 0 and f"IPMI {command} (raw" in result.out + result.err, result
    (only,) = bmc.writes()
    assert (only.path, only.text, only.user, only.applied) == (command, data, CONTROL.user, True)
    assert only.headers["level"] == ("administrator" if command == "Cold Reset" else "operator")


@pytest.mark.parametrize("words, command", [(words, command) for words, command, _ in WRITES[2::2]])
@pytest.mark.parametrize("drop", ["after", "before"])
def test_i6_g5_a_lost_answer_is_unknown_and_nothing_is_sent_again(old, rack, words, command, drop):
    bmc = old(rules=[{"command": command, "drop": drop}], target={"timeout": "3s"}, settings={"reboot_ms": 0})
    assert (write(rack, *words).code, rack.phases()[-1]) == (5, "unknown")
    assert [(one.path, one.applied) for one in bmc.writes()] == [(command, drop == "after")]
    assert bmc.stats()["ipmi_sessions"] == 0


@pytest.mark.parametrize("code, exit_code", [("c0", 6), ("d2", 6), ("d5", 6), ("c3", 5), ("ff", 5)])
def test_i6_a_refusal_is_not_sent_again(old, rack, code, exit_code):
    bmc = old(rules=[{"command": "Chassis Control", "reply": code}])
    assert (write(rack, "power", "old", "cycle").code, len(bmc.writes())) == (exit_code, 1)


def test_wait_sees_a_bmc_go_and_come_back(old, rack):
    bmc = old(settings={"reboot_ms": 6000})
    result = write(rack, "--json", "bmc-reset", "old", "--wait")
    assert (result.code, result.json["outcome"], len(bmc.writes())) == (0, "observed", 1), result


@pytest.mark.parametrize("words, reason", [
    (["power", "old", "restart"], "no graceful restart"),
    (["firmware-update", "old", "https://images.invalid/bmc.bin"], "firmware"),
    (["vmedia", "old", "eject"], "virtual media"), (["boot", "old", "--override", "pxe"], "legacy")])
def test_what_ipmi_cannot_do_is_refused_with_the_reason(old, rack, words, reason):
    bmc = old()
    result = write(rack, *words)
    assert (result.code, bmc.writes()) == (3, []) and reason in result.err


def test_i16_a_boot_override_shows_its_mode_outlasts_the_timer_and_reads_back(old, rack):
    bmc = old(boot_timeout_ms=0, target=rack.account(*CONTROL))
    result = write(rack, "boot", "old", "--override", "pxe", "--mode", "uefi", "--wait")
    assert result.code == 0 and "0x05 0xa0 0x04" in result.out + result.err, result
    assert [one.text for one in bmc.writes()] == ["0308", "05a004000000"]
    assert write(rack, "boot", "old", "--override", "cd", "--mode", "legacy", "--persistent").code == 0
    boot = rack.run("--json", "boot", "old").data
    assert [boot[key] for key in ("override_target", "override_enabled", "boot_mode")] == ["Cd", "Continuous", "Legacy"]
    assert write(rack, "boot", "old", "--override", "none", "--wait").code == 0
    assert bmc.machine["boot_enabled"] == "Disabled"


def test_i16_wait_ends_at_once_where_the_reader_may_not_see_the_override(old, rack):
    bmc = old()
    result = write(rack, "boot", "old", "--override", "pxe", "--mode", "uefi", "--wait")
    assert (result.code, bmc.machine["boot_target"]) == (4, "Pxe") and "IPMI Operator" in result.out + result.err


@pytest.mark.parametrize("effect", [{"reply": "80"}, {"drop": "before"}])
def test_i16_the_timer_parameter_may_be_refused(old, rack, effect):
    bmc = old(rules=[{"command": "Set System Boot Options", "data": "03", **effect}], target={"boot_mode": "uefi"})
    assert write(rack, "boot", "old", "--override", "bios").code == 0
    assert (bmc.machine["boot_target"], len(bmc.writes())) == ("BiosSetup", 2)


def over_ipmi(bmc):
    return [request for request in bmc.requests() if request.protocol == "ipmi"]


@pytest.fixture
def both(mock, rack):
    def start(target=None, **settings):
        bmc = mock("generic", ipmi={}, **settings)
        return rack.add("old", bmc, ipmi=bmc.ipmi, **{"allow": ["all"], **(target or {})})
    return start


@pytest.mark.parametrize("fault", [{"link": "silent"}, {"link": "closed"},
                                   *({"rules": [{"status": status}]} for status in (404, 501, 503))], ids=str)
def test_a_read_falls_back(both, rack, fault):
    both(target={"timeout": "2s"}, **fault)
    entry = power(rack)
    assert (entry["via"], entry["data"]["power_state"]) == ("ipmi (fallback)", "On") and entry["fallback_reason"]


def test_reads_and_writes_fall_back_when_redfish_is_unreachable(both, rack):
    with closed_port() as port:
        bmc = both(target={"redfish": f"https://127.0.0.1:{port}"})
        assert power(rack)["via"] == "ipmi (fallback)"
        result = write(rack, "--json", "power", "old", "force-off")
    assert (result.code, result.json["via"], bmc.power) == (0, "ipmi (fallback)", "Off")


def test_a_write_falls_back_when_redfish_lacks_the_action(both, rack):
    bmc = both()
    bmc.patch(bmc.system, {"Actions": {"#ComputerSystem.Reset": {
        "@Redfish.ActionInfo": None, "ResetType@Redfish.AllowableValues": ["On", "ForceOff"]}}})
    result = write(rack, "--json", "power", "old", "nmi")
    assert (result.code, result.json["via"]) == (0, "ipmi (fallback)")
    assert [(one.protocol, one.text) for one in bmc.writes()] == [("ipmi", "04")]


@pytest.mark.parametrize("fault, kind", [
    ({}, None), ({"read_password": "changed"}, "auth"),
    ({"rules": [{"path": "/redfish/v1/?*", "status": 403}]}, "forbidden"),
    ({"target": {"tls_fingerprint": "00" * 32}}, "certificate")])
def test_no_ipmi_packet_follows_success_401_403_or_a_rejected_certificate(both, rack, fault, kind):
    bmc = both(**fault)
    assert power(rack).get("error_kind") == kind
    assert (write(rack, "power", "old", "force-off").code == 0) == (kind is None)
    assert over_ipmi(bmc) == []


@pytest.mark.parametrize("effect", [{"drop": "after"}, {"status": 503}, {"status": 404}], ids=str)
def test_g5_nothing_falls_back_once_a_write_has_left(both, rack, effect):
    bmc = both(rules=[{"method": "write", **effect}])
    assert write(rack, "power", "old", "force-restart").code in (5, 6)
    assert (len(bmc.writes()), over_ipmi(bmc)) == (1, [])


def test_g3_a_plan_is_bound_to_its_protocol(both, rack):
    bmc = both()
    terminal = rack.terminal("--allow", "power", "power", "old", "force-off").expect("to confirm")
    bmc.rule(status=501)
    assert (terminal.type("old").wait(), bmc.writes()) == (3, [])


def test_via_forces_a_protocol(both, rack):
    bmc = both()
    entry = rack.run("--json", "--via", "ipmi", "power", "old").entry
    assert entry["via"] == "ipmi" and "fallback_reason" not in entry and bmc.requests() == over_ipmi(bmc)
    bmc.rule(status=501).forget()
    assert (rack.run("--via", "redfish", "power", "old").code, over_ipmi(bmc)) == (2, [])
