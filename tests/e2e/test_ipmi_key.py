"""The BMC key Kg, which `ipmi_key_file` names."""

import pytest

from rig import CONTROL, needs_root, wait_until
from rig.bastion import OPERATOR, User
from rig.ipmi import IpmiSim, ipmitool, logins, old_bmc, wait_for_abandoned_login

KEY = "a-bmc-key-Zq81"
BINARY = bytes([0, 10, 255, 13, *range(1, 17)])


@pytest.fixture
def keyed(mock, rack):
    def start(content, mode=0o600, target=None, **ipmi):
        keys = {"ipmi_key_file": str(rack.file("kg", content, mode)), "allow": ["all"], **(target or {})}
        return old_bmc(mock, rack)(target=keys, **ipmi)
    return start


def power(rack):
    return rack.run("--json", "power", "old").entry


def switch_off(rack):
    return rack.run("--allow", "power", "power", "old", "force-off", "--yes", "old")


@pytest.mark.parametrize("content, key", [
    (f" {BINARY.hex()}  \n", BINARY),
    (KEY, KEY.encode()), (KEY + "\r\n", KEY.encode()), ("k" * 20 + "\n", b"k" * 20), (BINARY.hex() + "\n", BINARY),
    ("0x" + BINARY.hex().upper() + "\r\n", BINARY), ("c0ffee", b"c0ffee"), ("c0ffee", b"\xc0\xff\xee"),
    ("0xygen", b"0xygen"), ("0" * 40, b"")], ids=repr)
@pytest.mark.parametrize("suite", ["17", "3"])
def test_each_form_of_the_key_takes_one_login(keyed, rack, content, key, suite):
    bmc = keyed(content, kg_hex=key.hex(), suites=[suite])
    assert (power(rack)["data"]["power_state"], logins(bmc)) == ("On", 1)


def test_a_write_uses_the_key_and_nothing_shows_it(keyed, rack):
    bmc = keyed(KEY, kg=KEY)
    results = [switch_off(rack), rack.run("-v", "inventory", "old"), rack.run("doctor", "old", "--control"),
               rack.run("--json", "targets"), rack.run("config", "check")]
    assert [result.code for result in results] == [0] * 5, results
    assert (bmc.power, len(bmc.writes())) == ("Off", 1)
    shown = "".join(result.out + result.err for result in results) + rack.audit_log.read_text()
    assert KEY not in shown and KEY.encode().hex() not in shown


@pytest.mark.parametrize("kg", ["another", ""])
def test_a_wrong_key_is_named_and_tried_once(keyed, rack, kg):
    bmc = keyed(KEY, kg=kg)
    entry = power(rack)
    assert entry["error_kind"] == "auth" and "(Kg) is probably wrong" in entry["error"] and KEY not in entry["error"]
    wait_for_abandoned_login(bmc)
    assert (logins(bmc), bmc.requests(path="Get Chassis Status")) == (1, [])


def test_a_wrong_control_key_sends_no_write(keyed, rack):
    control = {**rack.account(*CONTROL), "ipmi_key_file": str(rack.file("other", "stale"))}
    bmc = keyed(KEY, kg=KEY, target={"control": control})
    result = switch_off(rack)
    assert result.code != 0 and "(Kg)" in result.out + result.err and bmc.writes() == []


@pytest.mark.parametrize("content, words", [("k" * 21, "too long"), ("ab" * 21, "too long"), ("a" * 39, "too long"),
                                            ("\n", "empty"), ("one\ntwo", "one line")])
def test_a_bad_key_file_stops_ipmi_before_any_packet_and_not_redfish(mock, rack, content, words):
    bmc = mock("generic", ipmi={})
    rack.add("old", bmc, ipmi=bmc.ipmi, ipmi_key_file=str(rack.file("kg", content)), allow=["power"])
    entry = rack.run("--json", "--via", "ipmi", "power", "old").entry
    assert entry["error_kind"] == "config" and words in entry["error"] and bmc.requests() == []
    assert (rack.run("doctor").code != 0, switch_off(rack).code, bmc.power) == (True, 0, "Off")


def test_the_file_is_checked_as_a_passwords_is(keyed, rack):
    keyed(KEY, mode=0o644, kg=KEY)
    for words in (["power", "old"], ["config", "check"], ["doctor"]):
        result = rack.run(*words)
        assert result.code == 0 and f"other users can read {rack.home / 'kg'}" in result.out + result.err, result
    (rack.home / "kg").unlink()
    result = rack.run("config", "check")
    assert result.code == 2 and str(rack.home / "kg") in result.out + result.err


def test_a_write_warns_of_a_control_key_that_others_can_read(keyed, rack):
    control = {**rack.account(*CONTROL), "ipmi_key_file": str(rack.file("control.kg", KEY, 0o644))}
    keyed(KEY, target={"control": control}, kg=KEY)
    result = switch_off(rack)
    assert result.code == 0 and f"other users can read {rack.home / 'control.kg'}" in result.err


@pytest.mark.parametrize("flag, value, key", [("-k", KEY, KEY.encode()), ("-y", BINARY[::-1].hex(), BINARY[::-1])])
def test_ipmitool_takes_the_same_key(keyed, rack, flag, value, key):
    bmc = keyed(value, kg_hex=key.hex())
    assert "on" in ipmitool(bmc.ipmi, flag, value, "power", "status") and power(rack)["data"]["power_state"] == "On"


def test_ipmi_sim_with_a_key(rack, tmp_path_factory):
    with IpmiSim(tmp_path_factory.mktemp("sim"), bmc_key=KEY) as sim:
        rack.add("keyless", ipmi=sim.ipmi)
        rack.add("old", ipmi=sim.ipmi, allow=["power"], ipmi_key_file=str(rack.file("kg", KEY)))
        assert "probably has a BMC key (Kg)" in rack.run("--json", "power", "keyless").entry["error"]
        assert (switch_off(rack).code, sim.writes()) == (0, ["power 0"])


@pytest.fixture
def on_bastion(mock, bastion):
    bmc = mock("generic", ipmi={"kg": KEY})
    bastion.add("old", bmc, redfish=None, tls_fingerprint=None, ipmi=bmc.ipmi, ipmi_writes=True,
                ipmi_key_file=str(bastion.file("read.kg", KEY, "read")))
    return bmc


def write_on(bastion):
    return bastion.run(OPERATOR, "--allow", "power", "power", "old", "force-off", "--yes", "old")


def check(bastion):
    result = bastion.run(User(0), "config", "check", "--mode", "system", "--config", bastion.root / "targets.yaml")
    return result.out + result.err


@needs_root
def test_on_a_bastion_each_daemon_has_its_own_copy(on_bastion, bastion):
    bastion.start()
    assert bastion.run(OPERATOR, "--json", "power", "old").data["power_state"] == "On"
    assert write_on(bastion).code != 0 and on_bastion.writes() == []
    assert "takes no writes over IPMI" in bastion.journal("act") and "rh-act cannot open" in check(bastion)
    bastion.targets[0]["control"]["ipmi_key_file"] = str(bastion.file("act.kg", KEY, "act"))
    bastion.restart()
    assert (write_on(bastion).code, on_bastion.power) == (0, "Off") and "ipmi_key_file" not in check(bastion)


@needs_root
def test_on_a_bastion_a_key_that_others_can_read_stops_the_reader(on_bastion, bastion):
    (bastion.root / "read.kg").chmod(0o644)
    assert bastion.save().launch("read").wait(20) != 0 and "other users can read" in bastion.journal("read")


@needs_root
def test_on_a_bastion_the_readers_key_file_cannot_stop_the_actor(on_bastion, bastion):
    (bastion.root / "read.kg").chmod(0o644)
    actor = bastion.save().launch("act")
    wait_until(lambda: "ipmi_key_file" in bastion.journal("act") or actor.poll() is not None, "the actor")
    assert "is the reader's" in bastion.journal("act") and "other users" not in bastion.journal("act")


@needs_root
def test_a_running_reader_tries_a_wrong_key_once(on_bastion, bastion):
    on_bastion.set(ipmi={"kg": "changed"})
    bastion.start()
    assert all("(Kg)" in bastion.run(OPERATOR, "--json", "power", "old").entry["error"] for _ in range(3))
    assert logins(on_bastion) == 1
