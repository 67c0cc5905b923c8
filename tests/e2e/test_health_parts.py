"""`health` reads the parts, whatever a roll-up says, and names each fault once, by the part to replace."""

import csv
import io
import json
import re

import pytest
from rig import MOCKUPS, REPO, captures, mockup
from rig.reader import (DELL_CHASSIS, DELL_MANAGER, DELL_POWER, DELL_SYSTEM, DELL_THERMAL, ROOT, collection, link,
                        problems, resource, running_reader, status)

SYSTEM, CHASSIS = f"{ROOT}/Systems/system", f"{ROOT}/Chassis/chassis"
FAULTS = f"{DELL_MANAGER}/LogServices/FaultList/Entries"
TYPES = {"Processor", "Memory", "PCIeDevice", "NetworkAdapter", "HpeBaseNetworkAdapter", "Battery", "Drive",
         "HpeSmartStorageDiskDrive", "HpeSmartStorageArrayController", "StorageController", "Fan", "PowerSupply"}
CRITICAL = status("Critical")


@pytest.fixture
def health(rack):
    return lambda: rack.run("--json", "health", "a")


def has_older_form(tree, kind, path):
    """Whether a list inside an older resource shows the part too. The list is what `health` goes by."""
    older = {"Fan": ("/ThermalSubsystem/", "/Thermal", "Fans"),
             "PowerSupply": ("/PowerSubsystem/", "/Power", "PowerSupplies"),
             "StorageController": ("/Controllers/", "", "StorageControllers")}
    newer, name, key = older.get(kind, ("/", "/none", ""))
    return bool(tree.get(path.partition(newer)[0] + name, {}).get(key))


def parts_in(tree):
    """Each part that is present, as (kind, path, body). The path may end in a pointer."""
    for path, body in tree.items():
        kind = body.get("@odata.type", "").rpartition(".")[2]
        if kind in TYPES and not path.endswith("/Settings") and not has_older_form(tree, kind, path):
            yield (kind, body.get("ProcessorType"), path.split("/")[3]), path, body
        for key in ("Fans", "PowerSupplies") if kind in ("Thermal", "Power") else ():
            for index, item in enumerate(body.get(key, ())):
                yield key, f"{path}#/{key}/{index}", item
        for index, item in enumerate(body.get("Oem", {}).get("Hpe", {}).get("SmartStorageBattery", ())):
            yield "battery", f"{path}#/Oem/Hpe/SmartStorageBattery/{index}", item


def one_of_each_kind(tree):
    return {kind: (path, body) for kind, path, body in parts_in(tree)
            if (body.get("Status") or {}).get("State") != "Absent"}.values()


@pytest.mark.parametrize("name", [*MOCKUPS, *captures.NAMES])
def test_a_failed_part_of_any_kind_is_critical_and_gives_its_serial(mock, rack, health, name):
    tree = mockup(name) if name in MOCKUPS else captures.tree(name)
    bmc = rack.add("a", mock(name))
    before = {one["id"] for one in health().data["problems"] if one["health"] == "Critical"}
    chosen = one_of_each_kind(tree)
    assert chosen or name == "openbmc-stock"
    for path, body in chosen:
        whole = path.partition("#")[0]
        own = (body.get("SerialNumber") or "").strip()
        serial = own if re.search("[1-9]", own) else "TEST-SERIAL"
        bmc.patch(path, {"Status": {"Health": "Critical"}, "SerialNumber": serial})
        data = health().data
        critical = [one for one in data["problems"] if one["health"] == "Critical"]
        assert data["overall"] == "Critical" and [one["serial"] for one in critical].count(serial) == 1, (path, data)
        assert {one["serial"] for one in critical if one["id"] not in before} <= {serial}, (path, data)
        bmc.put(whole, tree[whole])


def linked(holder, key, members):
    path = f"{holder}/{key}"
    return {"put": collection(path, members), "patch": {holder: {key: link(path)}}}


PLACES = [(SYSTEM, "Processors", "processors"), (SYSTEM, "Memory", "memory"), (SYSTEM, "PCIeDevices", "pcie"),
          (CHASSIS, "PCIeDevices", "pcie"), (CHASSIS, "NetworkAdapters", "network"), (CHASSIS, "Drives", "storage"),
          (CHASSIS, "Processors", "processors"), (CHASSIS, "Memory", "memory"),
          (f"{CHASSIS}/PowerSubsystem", "Batteries", "batteries"), (f"{CHASSIS}/ThermalSubsystem", "Pumps", "fans"),
          (SYSTEM, "GraphicsControllers", "pcie"), (SYSTEM, "FabricAdapters", "network"),
          (CHASSIS, "FabricAdapters", "network")]


@pytest.mark.parametrize("holder, key, part", PLACES)
def test_each_collection_of_parts_is_read_and_its_failure_is_unknown(mock, rack, health, holder, key, part):
    members = {"good": status("OK"), "silent": {}, "gone": status("Critical", "Absent"), "x7": status("OK")}
    bmc = rack.add("a", mock("generic", **linked(holder, key, members)))
    assert health().code == 0
    for change, word in ((status("OK", "Degraded"), "Warning"), (CRITICAL, "Critical")):
        bmc.patch(f"{holder}/{key}/x7", {**change, "SerialNumber": "S7", "PartNumber": "P7 ",
                                         "Location": {"PartLocation": {"ServiceLabel": "Place 7"}}})
        [one] = health().data["problems"]
        assert [one[field] for field in ("part", "health", "serial", "part_number", "location", "since")] == [
            part, word, "S7", "P7", "Place 7", None]
    bmc.rule(path=f"{holder}/{key}", status=500)
    assert [(one["part"], one["health"]) for one in health().data["problems"]] == [(part, "Unknown")]
    bmc.clear_rules()
    bmc.rule(path=f"{holder}/{key}", status=404)
    assert health().code == 0


@pytest.mark.parametrize("holder, change", [
    (SYSTEM, lambda to: {"PCIeDevices": [to]}), (CHASSIS, lambda to: {"Links": {"PCIeDevices": [to]}}),
    (CHASSIS, lambda to: {"Links": {"Drives": [to]}}), (CHASSIS, lambda to: {"Links": {"Processors": [to]}})])
def test_a_part_that_only_a_list_of_links_names_is_read(mock, rack, health, holder, change):
    path = f"{CHASSIS}/Things/1"
    bmc = rack.add("a", mock("generic", put=resource(path, SerialNumber="S1", **CRITICAL),
                             patch={holder: change(link(path))}))
    assert [one["serial"] for one in health().data["problems"]] == ["S1"]
    bmc.rule(path=path, status=500)
    assert health().data["overall"] == "Unknown"


def test_an_adapter_that_only_an_interface_links_to_is_read(mock, rack, health):
    adapter = f"{CHASSIS}/NetworkAdapters/1"
    bmc = rack.add("a", mock("generic", **linked(SYSTEM, "NetworkInterfaces",
                                                 {"1": {"Links": {"NetworkAdapter": link(adapter)}}})))
    bmc.apply(put=resource(adapter, SerialNumber="S1", **CRITICAL))
    assert [one["serial"] for one in health().data["problems"]] == ["S1"]


@pytest.mark.parametrize("port, overall", [({"LinkStatus": "LinkDown", **status("Warning")}, "OK"),
                                           ({"LinkStatus": "LinkUp", **status("Warning")}, "Warning"),
                                           ({"LinkStatus": "LinkDown", **status("OK")}, "Warning")])
def test_a_roll_up_that_only_a_missing_cable_explains_is_no_alarm(mock, rack, health, port, overall):
    ports = f"{CHASSIS}/NetworkAdapters/1/Ports"
    adapter = {"Ports": link(ports), "Status": {"Health": "OK", "HealthRollup": "Warning"}}
    rack.add("a", mock("generic", **linked(CHASSIS, "NetworkAdapters", {"1": adapter}))).apply(
        put=collection(ports, {"1": port}))
    assert health().data["overall"] == overall


def test_only_a_supply_that_is_absent_and_critical_is_an_alarm(mock, rack, health):
    gone = status("Critical", "Absent")
    bmc = rack.add("a", mock("generic", patch={f"{CHASSIS}/{path}": gone for path in (
        "ThermalSubsystem/Fans/fan2", "Sensors/fan2", "Sensors/cpu0_temp")}))
    assert health().code == 0
    bmc.patch(f"{CHASSIS}/PowerSubsystem/PowerSupplies/psu2", gone)
    assert problems(health()) == [("PSU 2", "Critical", "absent")]


def condition(text, origin=None, severity="Critical"):
    return {"MessageId": "Test.1.0.Fault", "Message": text, "Severity": severity,
            "Timestamp": "2025-03-01T10:00:00+01:00", **({"OriginOfCondition": link(origin)} if origin else {})}


def conditions(*listed):
    return {"Status": {"Health": "Critical", "Conditions": list(listed)}}


def test_a_condition_that_is_repeated_upwards_is_the_parts_alone(mock, rack, health):
    bad, latch = condition("The microcode is damaged."), condition("A latch is loose.", severity="Warning")
    bmc = rack.add("a", mock("generic", patch={f"{SYSTEM}/Processors/cpu1": conditions(bad), SYSTEM: conditions(bad),
                                               CHASSIS: conditions(bad)}))
    [one] = health().data["problems"]
    assert (one["component"], one["since"]) == ("cpu1", "2025-03-01T09:00:00Z")
    bmc.patch(CHASSIS, conditions(bad, latch))
    assert problems(health()) == [("cpu1", "Critical", bad["Message"]), ("Chassis", "Warning", latch["Message"])]


def test_a_condition_of_the_system_names_the_part_that_it_points_to(mock, rack, health):
    dimm = f"{SYSTEM}/Memory/dimm1"
    rack.add("a", mock("generic", patch={SYSTEM: conditions(condition("Too many errors.", dimm)),
                                         dimm: {"SerialNumber": "S1"}}))
    assert [(one["component"], one["health"], one["serial"]) for one in health().data["problems"]] == [
        ("dimm1", "Critical", "S1")]


def test_one_sentence_on_two_boards_is_two_problems(mock, rack, health):
    boards = {name: {"ChassisType": "Card", "SerialNumber": name, **conditions(condition("It is wet."))}
              for name in ("left", "right")}
    bmc = rack.add("a", mock("generic"))
    bmc.apply(put=collection(f"{ROOT}/Chassis", boards | {"chassis": bmc.get(CHASSIS)}))
    assert [one["serial"] for one in health().data["problems"]] == ["left", "right"]


def test_a_failed_drive_explains_its_volume_and_its_controllers_roll_up(mock, rack, health):
    storage = f"{SYSTEM}/Storage/1"
    bmc = rack.add("a", mock("generic", patch={
        f"{storage}/Volumes/1": status("Warning"), f"{storage}/Drives/drive1": CRITICAL,
        f"{storage}#/StorageControllers/0": {"Status": {"HealthRollup": "Critical"}}}))
    [one] = health().data["problems"]
    assert one["serial"] == "D017MK1" and "Volume root is Warning" in one["detail"]
    bmc.patch(f"{storage}/Drives/drive1", status("OK"))
    assert [one["component"] for one in health().data["problems"]] == ["Storage controller", "Volume root"]


def listed(*entries):
    return {FAULTS: {"Members@odata.count": len(entries), "Members": [
        {**link(f"{FAULTS}/{number}"), "Id": str(number), "Name": name, "Message": text, "Severity": "Critical"}
        for number, (name, text) in enumerate(entries)]}}


def test_a_listed_fault_joins_its_part_and_no_other(mock, rack, health):
    bmc = rack.add("a", mock(**json.loads((REPO / "mockups/faults/dell-psu-input-lost.json").read_text())))
    [one] = health().data["problems"]
    assert (one["component"], one["since"]) == ("PS2 Status", "2025-02-20T16:31:55Z")
    bmc.apply(patch=listed(("System.Embedded.1", "Power supply redundancy is lost.")))
    assert [other["id"] for other in health().data["problems"]] == [one["id"]]
    bmc.apply(patch=listed(("PSU.Slot.1", "The power supply has failed."), ("DIMM.Socket.B1", "It has errors."),
                           ("Cable.1", "A cable is loose.")))
    assert [(other["part"], other["detail"]) for other in health().data["problems"]] == [
        ("power", "input lost"), ("power", "The power supply has failed."), ("memory", "It has errors."),
        ("faults", "A cable is loose.")]


def test_a_fault_list_that_was_missing_is_looked_for_again(mock, rack):
    logs = f"{DELL_MANAGER}/LogServices"
    bmc = rack.add("a", mock(patch=listed(("Cable.1", "A cable is loose."))))
    whole = bmc.get(logs)
    bmc.put(logs, {**link(logs), "Members": []})
    with running_reader(rack) as reader:
        assert reader.run("health", "a").code == 0
        bmc.put(logs, whole)
        assert reader.run("health", "a").data["overall"] == "Critical"


def test_an_id_follows_the_fault_and_not_its_reading_or_its_neighbours(mock, rack, health):
    def ids():
        return {one["component"]: one["id"] for one in health().data["problems"]}

    sensor, dimm = f"{CHASSIS}/Sensors/cpu0_temp", f"{SYSTEM}/Memory/dimm1"
    bmc = rack.add("a", mock("generic", patch={sensor: {"Reading": 90, **status("Warning")},
                                               dimm: conditions(condition("It had 12 errors."))}))
    first = ids()
    assert len(set(first.values())) == 2 and all(re.fullmatch("[0-9a-f]{6}", one) for one in first.values())
    bmc.apply(patch={sensor: {"Reading": 99, **CRITICAL}, dimm: conditions(condition("It had 345 errors.")),
                     f"{SYSTEM}/Memory/dimm0": CRITICAL})
    assert first.items() < ids().items() and len(set(ids().values())) == 3
    bmc.patch(dimm, conditions(condition("It is too hot.")))
    second = ids()["dimm1"]
    bmc.patch(dimm, {"SerialNumber": "ANOTHER"})
    assert len({first["dimm1"], second, ids()["dimm1"]}) == 3


def test_the_table_gives_the_serial_and_with_v_the_id_and_csv_adds_columns_after_error(mock, rack, health):
    rack.add("a", mock(patch={f"{DELL_SYSTEM}/Memory/DIMM.Socket.B1": {"SerialNumber": "S1", **CRITICAL}}))
    [one] = health().data["problems"]
    plain = rack.run("health", "a").out
    assert "serial S1" in plain and one["id"] not in plain and one["id"] in rack.run("health", "a", "-v").out
    [row] = csv.DictReader(io.StringIO(rack.run("--format", "csv", "health", "a").out))
    assert list(row)[-9:] == ["error", "id", "serial", "part_number", "location", "since", "limited",
                              "reason", "until"]
    assert (row["id"], row["serial"], row["via"]) == (one["id"], "S1", "redfish")


@pytest.mark.parametrize("via, limited", [("redfish", False), ("ipmi", True)])
def test_a_health_over_ipmi_says_that_it_saw_less(mock, rack, via, limited):
    bmc = mock("generic", ipmi={})
    rack.add("a", bmc, ipmi=bmc.ipmi)
    data = rack.run("--json", "--via", via, "health", "a").data
    assert (data["overall"], data.get("limited", False), bool(data.get("notes"))) == ("OK", limited, limited)
    assert ("IPMI" in rack.run("--via", via, "health", "a").out) == limited
    metrics = rack.run("--format", "prometheus", "--via", via, "health", "a").out
    assert f'rackhands_health_limited{{target="a"}} {int(limited)}\n' in metrics


@pytest.mark.parametrize("path, key", [(DELL_THERMAL, "Fans"), (DELL_THERMAL, "Temperatures"),
                                       (DELL_POWER, "PowerSupplies")])
def test_parts_that_are_counted_but_not_listed_are_unknown_while_the_host_is_on(mock, rack, health, path, key):
    bmc = rack.add("a", mock(patch={path: {key: [], f"{key}@odata.count": 2}}))
    assert health().data["overall"] == "Unknown"
    bmc.patch(DELL_SYSTEM, {"PowerState": "Off"})
    assert health().code == 0


def test_a_failed_fan_takes_its_serial_from_the_newer_resource(mock, rack, health):
    newer = f"{DELL_CHASSIS}/ThermalSubsystem"
    bmc = rack.add("a", mock(put=resource(newer, Fans=link(f"{newer}/Fans")), patch={
        DELL_CHASSIS: {"ThermalSubsystem": link(newer)}, f"{DELL_THERMAL}#/Fans/1": CRITICAL}))
    places = [{"PartLocation": {"ServiceLabel": fan["Name"]}} for fan in bmc.get(DELL_THERMAL)["Fans"]]
    bmc.apply(put=collection(f"{newer}/Fans", {"a": {"Location": places[0], "SerialNumber": "F0", **status("OK")},
                                               "b": {"Location": places[1], "SerialNumber": "F1", **CRITICAL}}))
    assert [one["serial"] for one in health().data["problems"]] == ["F1"]


@pytest.mark.parametrize("old, new", [("Thermal", "ThermalSubsystem/Fans"), ("Power", "PowerSubsystem/PowerSupplies")])
@pytest.mark.parametrize("broken", [None, "Sensors", "new"])
def test_the_newer_resources_stand_in_for_an_older_one_that_fails(mock, rack, health, old, new, broken):
    paths = [old, *([{"new": new}.get(broken, broken)] if broken else [])]
    rack.add("a", mock("generic", expand="off", patch={CHASSIS: {old: link(f"{CHASSIS}/{old}")}},
                       rules=[{"path": f"{CHASSIS}/{path}", "status": 500} for path in paths]))
    assert health().data["overall"] == ("Unknown" if broken else "OK")


def components(result):
    return [one["component"] for one in result.data["problems"]]


def test_a_drive_that_comes_inside_the_chassis_links_is_read(mock, rack, health):
    drive = resource(f"{CHASSIS}/Drives/9", SerialNumber="S9", **CRITICAL)
    rack.add("a", mock("generic", put=drive, patch={CHASSIS: {"Links": {"Drives": list(drive.values())}}}))
    assert [one["serial"] for one in health().data["problems"]] == ["S9"]


def test_storage_that_only_a_chassis_links_to_is_read(mock, rack, health):
    shelf = f"{ROOT}/Storage/9"
    put = resource(shelf, Drives=[link(f"{shelf}/Drives/1")]) | resource(f"{shelf}/Drives/1", **CRITICAL)
    rack.add("a", mock("generic", put=put, patch={CHASSIS: {"Links": {"Storage": [link(shelf)]}}}))
    assert components(health()) == ["Drive 1"]


def test_simple_storage_is_read_where_storage_has_no_drive(mock, rack, health):
    bmc = rack.add("a", mock("generic", **linked(SYSTEM, "SimpleStorage", {"1": {"Devices": [
        {"Name": "Bay 1", **CRITICAL}]}})))
    bmc.patch(f"{SYSTEM}/Storage/1", {"Drives": []})
    assert components(health()) == ["Drive Bay 1"]


@pytest.mark.parametrize("power, overall", [("On", "Unknown"), ("Off", "OK")])
def test_only_a_host_that_never_started_may_fail_to_list_its_modules(mock, rack, health, power, overall):
    rack.add("a", mock("generic", rules=[{"path": f"{SYSTEM}/Memory", "status": 500}], patch={
        SYSTEM: {"PowerState": power, "MemorySummary": {"TotalSystemMemoryGiB": 0, "Status": None}}}))
    data = health().data
    assert (data["overall"], "not checked" in str(data.get("notes"))) == (overall, overall == "OK")


def test_a_device_that_several_drives_link_to_is_neither_of_them(mock, rack, health):
    behind = {"Protocol": "NVMe", "Links": {"PCIeFunctions": [link(f"{CHASSIS}/PCIeDevices/hba/PCIeFunctions/0")]}}
    rack.add("a", mock("generic", **linked(CHASSIS, "PCIeDevices", {"hba": CRITICAL}))).apply(
        patch={f"{SYSTEM}/Storage/1/Drives/drive{n}": behind for n in (0, 1)})
    assert components(health()) == ["PCIe device hba"]


def test_a_controller_and_an_adapter_on_one_board_stay_two_parts(mock, rack, health):
    rack.add("a", mock("generic", **linked(CHASSIS, "NetworkAdapters", {"lom": {"SerialNumber": "B1"}}))).patch(
        f"{SYSTEM}/Storage/1#/StorageControllers/0", {"SerialNumber": "B1", **CRITICAL})
    assert components(health()) == ["Storage controller"]


def test_a_failed_drive_does_not_explain_another_subsystem(mock, rack, health):
    bmc = rack.add("a", mock("generic", patch={f"{SYSTEM}/Storage/1/Drives/drive1": CRITICAL}))
    bmc.apply(put=collection(f"{SYSTEM}/Storage", {"1": bmc.get(f"{SYSTEM}/Storage/1") | CRITICAL, "2": CRITICAL}))
    assert components(health()) == ["drive1", "Storage 2"]


@pytest.mark.parametrize("part, change, rollup, word", [
    (f"{CHASSIS}/ThermalSubsystem/Fans/fan2", CRITICAL, f"{CHASSIS}/ThermalSubsystem", "Critical"),
    (f"{CHASSIS}/Sensors/p12v", CRITICAL, f"{CHASSIS}/PowerSubsystem", "Critical"),
    (f"{SYSTEM}/Storage/1/Drives/drive1", {"FailurePredicted": True}, f"{SYSTEM}/Storage/1#/StorageControllers/0",
     "Warning")])
def test_a_roll_up_that_follows_its_part_is_no_second_problem(mock, rack, health, part, change, rollup, word):
    bmc = rack.add("a", mock("generic", patch={part: change}))
    [alone] = components(health())
    bmc.patch(rollup, {"Status": {"HealthRollup": word}})
    assert components(health()) == [alone]


def test_a_supply_that_two_chassis_link_to_counts_once(mock, rack, health):
    bmc = rack.add("a", mock("generic", patch={f"{CHASSIS}/PowerSubsystem/PowerSupplies/psu2": CRITICAL}))
    frame = {"PowerSubsystem": link(f"{CHASSIS}/PowerSubsystem"), **status("OK")}
    bmc.apply(put=collection(f"{ROOT}/Chassis", {"chassis": bmc.get(CHASSIS), "frame": frame}))
    assert components(health()) == ["PSU 2"]
    assert len(rack.run("--json", "parts", "a", "--kind", "psu").data["parts"]) == 2


def test_an_id_does_not_pass_to_a_controller_of_the_same_name(mock, rack, health):
    storage = f"{SYSTEM}/Storage/1"
    twins = [{**link(f"{storage}#/StorageControllers/{n}"), "Name": "RAID", **status(word)}
             for n, word in enumerate(("OK", "Critical"))]
    bmc = rack.add("a", mock("generic", patch={storage: {"StorageControllers": twins}}))
    [second] = health().data["problems"]
    bmc.patch(f"{storage}#/StorageControllers/0", CRITICAL)
    assert health().data["problems"][1]["id"] == second["id"]
