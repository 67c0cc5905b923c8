"""`parts` over Redfish: each part once, with what it takes to order it, and the host's MAC addresses."""

import collections
import csv
import io
import re

import pytest
from rig import captures
from rig.reader import ROOT, collection, link, status

SYSTEM, CHASSIS, MANAGER = f"{ROOT}/Systems/system", f"{ROOT}/Chassis/chassis", f"{ROOT}/Managers/bmc"

# Counted from each tree: CPUs, GPUs, modules, drives and supplies.
COUNTS = {
    "cray-ex425": (4, 0, 32, 0, 0), "dell-r750-fw6": (2, 1, 16, 3, 2), "dell-r750-fw7": (2, 0, 8, 2, 2),
    "dmtf-rackmount1": (1, 0, 3, 2, 1), "gigabyte-h262": (2, 0, 16, 1, 2), "hpe-dl380a-ilo6": (2, 2, 16, 7, 4),
    "hpe-dl385-ilo5": (2, 0, 16, 18, 2), "lenovo-sr670v2-fw2": (2, 8, 16, 4, 4), "nvidia-gb200": (2, 4, 6, 9, 0),
    "supermicro-821ge": (2, 8, 32, 8, 8),
}


@pytest.fixture
def parts(rack):
    return lambda *flags: rack.run("--json", "parts", "a", *flags).data["parts"]


def offer(bmc, holder, key, members):
    bmc.apply(put=collection(f"{holder}/{key}", members), patch={holder: {key: link(f"{holder}/{key}")}})


@pytest.mark.parametrize("name", COUNTS)
def test_each_part_of_a_capture_is_listed_once(mock, rack, parts, name):
    rack.add("a", mock(name))
    found = parts()
    kinds = collections.Counter(part["kind"] for part in found)
    assert tuple(kinds[kind] for kind in ("cpu", "gpu", "memory", "drive", "psu")) == COUNTS[name]
    macs = [mac for part in found for mac in part["macs"]]
    assert len(macs) == len(set(macs)) and all(re.fullmatch("([0-9a-f]{2}:){5}[0-9a-f]{2}", mac) for mac in macs)
    own = {(body.get("MACAddress") or "").lower() for path, body in captures.tree(name).items() if "/Managers/" in path}
    assert not own & set(macs)
    cards = {part["serial"] for part in found if part["kind"] == "pcie"} - {None}
    assert not cards & {part["serial"] for part in found if part["kind"] != "pcie"}


@pytest.mark.parametrize("tie", [
    {"NetworkDeviceFunctions": link(f"{CHASSIS}/Functions")}, {"SerialNumber": "S1"},
    {"Controllers": [{"Links": {"PCIeDevices": [link(f"{CHASSIS}/PCIeDevices/7")]}}]}])
def test_a_card_that_is_a_device_and_an_adapter_is_one_part_and_one_problem(mock, rack, parts, tie):
    bmc = rack.add("a", mock("generic"))
    function = link(f"{CHASSIS}/PCIeDevices/7/PCIeFunctions/0")
    bmc.apply(put=collection(f"{CHASSIS}/Functions", {"1": {"Links": {"PCIeFunction": function}}}))
    offer(bmc, CHASSIS, "NetworkAdapters", {"1": {"Model": "N100", **status("Warning"), **tie}})
    offer(bmc, CHASSIS, "PCIeDevices", {"7": {"SerialNumber": "S1 ", "FirmwareVersion": "2.1", **status("Critical")},
                                        "8": {"SerialNumber": "S2", **status("OK")}})
    [card] = parts("--problems")
    assert [card[key] for key in ("kind", "model", "serial", "firmware", "health")] == [
        "nic", "N100", "S1", "2.1", "Critical"]
    assert [part["serial"] for part in parts("--kind", "pcie") if part["serial"]] == ["S2"]
    assert [one["serial"] for one in rack.run("--json", "health", "a").data["problems"]] == ["S1"]


def test_parts_of_one_list_that_share_a_serial_stay_apart(mock, rack, parts):
    rack.add("a", mock("generic", patch={f"{SYSTEM}/Memory/dimm{n}": {"SerialNumber": "SAME1"} for n in (0, 1)}))
    assert [part["size_bytes"] for part in parts("--kind", "memory")] == [96 << 30] * 2


def test_two_controllers_inside_one_resource_are_two_parts(mock, rack, parts):
    storage = f"{SYSTEM}/Storage/1"
    inside = [{**link(f"{storage}#/StorageControllers/{n}"), "SerialNumber": f"C{n}"} for n in (0, 1)]
    rack.add("a", mock("generic", patch={storage: {"StorageControllers": inside}}))
    assert [part["serial"] for part in parts("--kind", "pcie")] == ["C0", "C1"]


def test_macs_are_the_hosts_and_stand_with_their_card(mock, rack, parts):
    bmc = rack.add("a", mock("generic"))
    card = f"{CHASSIS}/NetworkAdapters/1"
    offer(bmc, CHASSIS, "NetworkAdapters", {"1": status("OK")})
    offer(bmc, card, "NetworkDeviceFunctions", {"1": {"Ethernet": {"MACAddress": "02:00:00:00:00:A1"}}})
    offer(bmc, MANAGER, "EthernetInterfaces", {"1": {"MACAddress": "02:00:00:00:00:bb"}})
    offer(bmc, SYSTEM, "EthernetInterfaces", {
        "same": {"MACAddress": "02-00-00-00-00-a1"},
        "linked": {"MACAddress": "0200.0000.00a2",
                   "Links": {"NetworkDeviceFunction": link(f"{card}/NetworkDeviceFunctions/2")}},
        "alone": {"PermanentMACAddress": "0200000000A3", "LinkStatus": "LinkDown", **status("Warning")},
        "shared": {"MACAddress": "02:00:00:00:00:BB"}, "blank": {"MACAddress": "00:00:00:00:00:00"},
        "usb": {"MACAddress": "02:00:00:00:00:cc", "Links": {"HostInterface": link(f"{MANAGER}/HostInterfaces/1")}}})
    assert [part["macs"] for part in parts("--kind", "nic")] == [
        ["02:00:00:00:00:a1", "02:00:00:00:00:a2"], ["02:00:00:00:00:a3"]]
    assert parts("--problems") == []


def test_a_list_that_fails_is_a_note_and_hides_no_other(mock, rack):
    rack.add("a", mock("generic", rules=[{"path": f"{SYSTEM}/Memory", "status": 500}]))
    data = rack.run("--json", "parts", "a").data
    assert {part["kind"] for part in data["parts"]} == {"cpu", "drive", "psu", "fan", "pcie", "board"}
    assert [note.partition(":")[0] for note in data["notes"]] == ["Memory could not be read"]


def test_csv_finds_a_part_number_in_a_fleet(mock, rack):
    for name in ("a", "b"):
        rack.add(name, mock("generic", patch={f"{SYSTEM}/Memory/dimm1": {"PartNumber": f"M-{name}  "}}))
    rows = csv.DictReader(io.StringIO(rack.run("--format", "csv", "parts", "all", "--kind", "memory").out))
    assert [(row["target"], row["name"]) for row in rows if row["part_number"] == "M-b"] == [("b", "dimm1")]
    wrong = rack.run("parts", "a", "--kind", "ram")
    assert wrong.code == 2 and "memory" in wrong.err


@pytest.mark.parametrize("name, tag", [("dell-r750", "7MOCK42"), ("hpe-dl380-gen10", None)])
def test_only_dells_sku_is_a_service_tag(mock, rack, name, tag):
    rack.add("a", mock(name))
    assert rack.run("--json", "inventory", "a").data["service_tag"] == tag
    assert rack.run("--format", "csv", "inventory", "a").out.splitlines()[0].endswith(",error,service_tag,identify")
    assert "HEALTH" not in rack.run("inventory", "a").out
