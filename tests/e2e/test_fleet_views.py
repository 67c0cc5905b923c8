"""Choosing machines, and what is said of many at once: counts, watts, baselines and Nagios."""

import re

import pytest
from rig import captures
from rig.reader import DELL_DRIVE, DELL_POWER, DELL_THERMAL, ROOT, status
from rig.support import closed_port

BIOS = f"{ROOT}/UpdateService/FirmwareInventory/Installed-159-1.13.2__BIOS.Setup.1-1"


@pytest.fixture
def named(rack, mock):
    machines = {"db-01": "prod", "db-02": "lab", "db-03": "prod", "web-01": "prod-eu", "!odd": "x*"}
    for bmc, (name, tag) in zip(mock.fleet(count=len(machines)), machines.items()):
        rack.add(name, bmc, tags=[tag], allow="all")
    return bmc.fleet


@pytest.mark.parametrize("words, names", [
    ("DB-*", "db-01 db-02 db-03"), ("*-01 db-02", "db-01 db-02 web-01"), ("&tag:prod db-* !db-03", "db-01"),
    ("!db-*", "web-01 !odd"), ("tag:prod* !db-[01-02]", "db-03 web-01"), ("&*-01 &d*", "db-01"),
    ("d*-0[2-3]", "db-02 db-03"), ("!odd", "!odd"), ("!!odd !*b*1", "db-02 db-03"), ("tag:x*", "!odd")])
def test_words_choose_as_in_ansible(rack, named, serve, words, names):
    for read in ("health", "targets"):
        assert [entry["target"] for entry in rack.run("--json", read, *words.split()).json] == names.split()
    page = serve().call("get_power_state", targets=words.split())
    assert [entry["target"] for entry in page["results"]] == names.split()


@pytest.mark.parametrize("words", ["x-*", "db-* !db-33", "&tag:none", "db-01 !db-*", "!", "db*b-01", "db-01 tag:y*"])
def test_a_word_that_matches_nothing_stops_the_read(rack, named, words):
    assert rack.run("health", *words.split()).code == 2 and not any(bmc.requests() for bmc in named)


def test_a_pattern_gives_a_list_and_a_miss_does_not_become_all(rack, named):
    assert isinstance(rack.run("--json", "inventory", "web-*").json, list)
    assert [entry["target"] for entry in rack.run("--json", "power", "db-99", "!db-01").json] == ["db-99"]


def test_no_write_and_no_freeze_takes_a_pattern(rack, named):
    assert rack.run("--allow", "power", "power", "web-*", "force-off", "--yes", "web-01").code in (2, 3)
    assert rack.run("freeze", "web-*", "--reason", "x").code != 0 and not any(bmc.writes() for bmc in named)


@pytest.fixture
def mixed(rack, mock):
    bmcs = mock.fleet(count=4)
    for name, bmc in zip("abcd", bmcs):
        rack.add(name, bmc)
    bmcs[1].patch(DELL_DRIVE, status("Critical"))
    bmcs[2].set(link="closed")
    return bmcs


def test_problems_leaves_out_what_is_ok_and_the_count_does_not(rack, mixed, serve):
    count = "2 OK, 1 Critical, 1 unreachable"
    whole, some = rack.run("health"), rack.run("health", "--problems")
    assert (whole.code, some.code, whole.out.splitlines()[-1]) == (2, 2, count)
    assert [line.split()[0] for line in some.out.splitlines()[:-1]] == ["TARGET", "b", "c"] and count in some.out
    assert len(rack.run("health", "a").out.splitlines()) == 2
    quiet = rack.run("--json", "health", "a", "d", "--problems")
    assert (quiet.code, quiet.json) == (0, [])
    page = serve().call("get_health", problems=True)
    assert [entry["target"] for entry in page["results"]] == ["b", "c"] and page["summary"]["overall"]["OK"] == 2


@pytest.mark.parametrize("tree, watts, inlet", [
    ("dell-r750", 312, 22), ("generic", 341, 23.5), ("hpe-dl380-gen10", 226, 21), ("lenovo-sr650-v2", 268, 23),
    ("supermicro-x11", 184, 24), ("cray-ex425", 238 + 240, 31), ("dell-r750-fw6", 614, 25), ("dell-r750-fw7", 252, 20),
    ("dmtf-rackmount1", 344, 25), ("gigabyte-h262", 196, None), ("hpe-dl380a-ilo6", 565, 24),
    ("hpe-dl385-ilo5", 531, 20), ("lenovo-sr670v2-fw2", 708, 19), ("nvidia-gb200", 1079.325153, 27.375),
    ("openbmc-stock", None, None), ("supermicro-821ge", 2161, 21), ("supermicro-x10sdv", None, None)])
def test_the_summary_counts_each_watt_once(rack, mock, tree, watts, inlet):
    rack.add("a", mock(tree))
    data = rack.run("--json", "sensors", "a", "--summary").data
    assert (data["watts"], data["inlet_celsius"]) == (watts, inlet)
    assert sum(one["reading"] for one in data["sensors"] if one["unit"] == "W") == (watts or 0)


def test_a_node_of_a_blade_has_its_own_watts(rack, mock):
    rack.add("a", mock("cray-ex425"), system="Node1")
    assert rack.run("--json", "sensors", "a", "--summary").data["watts"] == 238


def test_supplies_are_added_only_when_each_has_a_reading(rack, mock):
    bmc = rack.add("a", mock(patch={DELL_POWER: {"PowerControl": None}}))
    assert rack.run("--json", "sensors", "a", "--summary").data["watts"] == 154 + 158
    bmc.patch(f"{DELL_POWER}#/PowerSupplies/0",
              dict.fromkeys(("PowerInputWatts", "LastPowerOutputWatts", "PowerOutputWatts")))
    assert rack.run("--json", "sensors", "a", "--summary").data["watts"] is None


def test_the_total_says_how_many_machines_it_lacks(rack, mixed, serve):
    mixed[3].rule(path=DELL_POWER, status=500)
    total = "624 W in all, from 2 of 4 machines; it lacks 2"
    assert rack.run("sensors", "--summary").out.splitlines()[-1] == total
    assert serve().call("get_sensors", summary=True)["summary"]["total"] == total
    assert rack.run("sensors", "c", "d", "--summary").out.splitlines()[-1].startswith("no total")


def test_a_printed_baseline_finds_the_odd_machine(rack, mock):
    for name, bmc in zip("abc", mock.fleet(count=3, patch={BIOS: {"Version": "1.10"}})):
        rack.add(name, bmc)
    bmc.patch(BIOS, {"Version": "1.1"})
    baseline = rack.file("baseline.yaml", rack.run("firmware", "--print-baseline").out)
    result = rack.run("--json", "firmware", "--baseline", baseline)
    assert result.code == 1 and [entry["data"]["differs"] for entry in result.json] == [
        [], [], [{"name": "BIOS", "version": "1.1", "expected": ["1.10"]}]]
    assert rack.run("firmware", "--baseline", baseline).out.splitlines()[1].split()[0] == "c"
    bmc.set(link="closed")
    assert rack.run("firmware", "--baseline", baseline).code == 2


def test_firmware_that_was_not_read_whole_does_not_match(rack, mock):
    rack.add("a", mock(expand="off", rules=[{"path": "*/FirmwareInventory/*iDRAC*", "status": 500}]))
    result = rack.run("firmware", "--baseline", rack.file("baseline.yaml", "PowerEdge R750: {BIOS: 1.13.2}"))
    assert result.code == 1 and "not all was read" in result.out


@pytest.mark.parametrize("tree", captures.NAMES)
def test_a_machine_matches_its_own_baseline(rack, mock, tree):
    rack.add("a", mock(tree))
    printed = rack.run("firmware", "--print-baseline")
    compared = rack.run("firmware", "--baseline", rack.file("baseline.yaml", printed.out))
    assert compared.code == (0 if printed.out else 2) and bool(printed.out) == (printed.code == 0)


@pytest.mark.parametrize("baseline, code, words", [
    ("\ufeffpoweredge r750 :\r\n\r\n  bios: [1.9, 1.13.2 ]\r\n", 0, "matches"),
    ("PowerEdge R750:\n  Riser CPLD: 1.0\n", 1, "missing  Riser CPLD"),
    ("R760: {BIOS: 1}", 1, "model not in the baseline"),
    ("PowerEdge R750:\n", 2, "baseline.yaml:1"), ("PowerEdge R750:\n  BIOS:\n", 2, "baseline.yaml:2"),
    ("PowerEdge R750:\n  BIOS: []\n", 2, "baseline.yaml:2"), ("", 2, "baseline.yaml")])
def test_a_baseline_as_people_type_it(rack, mock, baseline, code, words):
    bmc = rack.add("a", mock())
    result = rack.run("firmware", "a", "--baseline", rack.file("baseline.yaml", baseline))
    assert result.code == code and words in result.out + result.err and bool(bmc.requests()) == (code != 2)


def nagios(rack, *words):
    return rack.run("health", *words, "--format", "nagios")


def test_nagios_gets_the_worst_state_and_counts(rack, mixed):
    mixed[3].patch(DELL_DRIVE, status("Warning"))
    assert [nagios(rack, *words.split()).code for words in ("a", "d", "b", "c", "a c", "c d", "all")] == [
        0, 1, 2, 3, 3, 1, 2]
    first, *details = nagios(rack).out.splitlines()
    text, data = first.split(" | ")
    assert text.startswith("HEALTH CRITICAL - 1 OK, 1 Critical, 1 Warning, 1 unreachable; b: ")
    assert re.fullmatch(r"(\w+=\d+;;;0;4 ?)+", data) and [line[0] for line in details] == ["b", "d", "c"]


@pytest.mark.parametrize("words", [["nobody"], ["x*"], ["--no-such-flag"], ["--config", "/nonexistent"], ["--json"]])
def test_every_error_is_unknown_to_nagios(rack, mixed, words):
    result = nagios(rack, *words)
    assert result.code == 3 and result.out.startswith("HEALTH UNKNOWN - ")


def test_a_bmcs_text_starts_no_performance_data_and_no_line(rack, mock):
    name = "Fan | planted=1\nHEALTH OK\\nx"
    rack.add("a", mock(patch={f"{DELL_THERMAL}#/Fans/0": {"Name": name, "FanName": name, **status("Critical")}}))
    out = nagios(rack).out
    assert (out.count("|"), out.count("\n"), out.count("\\")) == (1, 2, 0) and "planted" in out.partition("|")[0]


def test_nagios_output_fits_its_buffer(rack):
    with closed_port() as port:
        for index in range(200):
            rack.add(f"n{index}", redfish=f"127.0.0.1:{port}")
        out = nagios(rack).out
    assert len(out.encode()) < 4096 and "more;" in out.splitlines()[-1]


@pytest.mark.parametrize("words, right", [
    ("--allow power power a off --yes", "rackhands --allow power power a off --yes a"),
    ("--allow power power a off --yes --wait", "rackhands --allow power power a off --wait --yes a"),
    ("power a reboot", "rackhands --allow power power a restart"),
    ("--allow power power a reboot --yes a", "rackhands --allow power power a restart"),
    ("--allow vmedia vmedia a eject --yes a", "--allow virtual-media"),
    ("--allow power,firmware-update mcp", "--allow firmware")])
def test_a_likely_slip_gets_the_right_command(rack, mock, words, right):
    bmc = rack.add("a", mock(), allow="all")
    result = rack.run(*words.split())
    assert result.code == 2 and f"`{right}`" in result.err and not bmc.writes()
