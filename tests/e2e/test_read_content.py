"""The reader against odd JSON and odd resources, and what `health` makes of faults."""

import pytest
from rig import MOCKUPS
from rig.reader import (DELL_CHASSIS, DELL_DRIVE, DELL_MANAGER, DELL_POWER, DELL_SEL, DELL_SYSTEM, DELL_THERMAL,
                        HPE_IML, ROOT, link, problems, status)

GENERIC = f"{ROOT}/Chassis/chassis"
CRITICAL_SYSTEM = {DELL_SYSTEM: status("Critical")}
NO_CAUSE = "the BMC gives no cause"


@pytest.fixture
def read(rack):
    return lambda what, *flags: rack.run("--json", what, "a", *flags)


def fans(read):
    return read("sensors", "--kind", "fan").data["sensors"]


def edit_items(bmc, path, key, items):
    with bmc.edit(path) as body:
        body[key] = items
        body.pop(f"{key}@odata.count", None)


def entries(*fields):
    return [{"@odata.id": f"{DELL_SEL}/{i}", "Id": str(i), "Message": f"entry {i}", **own}
            for i, own in enumerate(fields, 1)]


def test_j1_j2_missing_and_mistyped_fields(mock, rack, read):
    bmc = rack.add("a", mock())
    edit_items(bmc, DELL_THERMAL, "Fans", [
        {"Name": "empty", "Reading": None, "Status": {}}, {"Name": 3, "Reading": " 41 ", "Status": "OK"},
        {"Name": "junk", "Reading": "", "Status": {"Health": 7}, "UpperThresholdCritical": [1]}, None,
        {"Reading": "nan"}])
    assert [(fan["name"], fan["reading"], fan["health"]) for fan in fans(read)] == [
        ("empty", None, "Unknown"), ("3", 41, "OK"), ("junk", None, "Unknown"), ("Fan 5", None, "Unknown")]
    assert read("health").code == 0


def test_j3_j4_raw_bytes_leave_as_bounded_printable_text(mock, rack, read):
    bmc = rack.add("a", mock(patch={DELL_SYSTEM: {"HostName": "host" * 50_000, "SKU": "https://u:hidden@h/?k=hidden"}}))
    bmc.rule(replace=("PowerEdge R750", b"R\xff\r\x1b[2J\xe2\x80\xae750"))
    data = read("inventory").data
    assert data["model"] == "R\ufffd \ufffd[2J\ufffd750"
    assert len(data["hostname"]) == 1000 and "hidden" not in data["sku"]


@pytest.mark.parametrize("rule, kind, words", [
    ({"status": 200, "body": "<html>login</html>"}, "unsupported", "no Redfish"),
    ({"status": 200, "body": {"hello": 1}}, "unsupported", "no Redfish"),
    ({"path": f"{ROOT}/Systems", "status": 404, "body": "Not\x1b Found"},
     "not_found", "Systems answered HTTP 404 (Not"),
    ({"path": f"{ROOT}/Systems", "status": 200, "body": ""}, "protocol", "Systems answered HTTP 200"),
    ({"path": f"{ROOT}/Systems", "status": 400, "body": {"error": {
        "code": "Base.1.0.GeneralError", "message": "See below", "@Message.ExtendedInfo": {"Message": "Real cause"}}}},
     "protocol", "Real cause"),
    ({"path": f"{ROOT}/Systems", "status": 200, "body": {"error": {
        "@Message.ExtendedInfo": [{"MessageID": "Base.1.4.0.InsufficientPrivilege"}]}}}, "forbidden", "privilege"),
])
def test_j5_j6_text_and_bent_errors(mock, rack, read, rule, kind, words):
    bmc = rack.add("a", mock(rules=[rule]))
    entry = read("power").entry
    assert entry["error_kind"] == kind and words in entry["error"] and "\x1b" not in entry["error"]
    assert kind != "unsupported" or not any(request.user for request in bmc.requests())


@pytest.mark.parametrize("change", [{"Members": None}, {"Members@odata.count": 3}, {"error": {"message": "partial"}}])
def test_j7_an_incomplete_list_is_never_no_faults(mock, rack, read, change):
    bmc = rack.add("a", mock())
    bmc.rule(path=f"{DELL_SYSTEM}/Storage", status=200, body={
        key: value for key, value in (bmc.get(f"{DELL_SYSTEM}/Storage") | change).items() if value is not None})
    assert [found[:2] for found in problems(read("health"))] == [("Storage", "Unknown")]
    assert read("storage").data["health"] == "Unknown"


def test_j8_padding_and_placeholders(mock, rack, read):
    rack.add("a", mock(patch={DELL_SYSTEM: {"Model": " R750  ", "SerialNumber": "00000000", "SKU": "ffff-ffff",
                                            "HostName": "Not Specified"},
                              DELL_CHASSIS: {"SerialNumber": "To Be Filled By O.E.M."}}))
    data = read("inventory").data
    assert [data[key] for key in ("model", "serial", "sku", "hostname")] == ["R750", None, None, None]


def add_system(bmc, name, **fields):
    path = f"{ROOT}/Systems/{name}"
    bmc.put(path, {"@odata.id": path, "Id": name, "PowerState": "Off", **status("OK"), **fields})
    edit_items(bmc, f"{ROOT}/Systems", "Members", [link(path), link(DELL_SYSTEM)])


def test_r1_a_gpu_board_is_covered_but_is_not_the_host(mock, rack, read):
    bmc = rack.add("a", mock(patch={DELL_SYSTEM: {"SerialNumber": None}, DELL_CHASSIS: {"SerialNumber": None}}))
    add_system(bmc, "GPU", SerialNumber="BOARD1", **status("Warning"))
    assert [read("inventory").data[key] for key in ("model", "serial")] == ["PowerEdge R750", None]
    assert read("power").data["power_state"] == "On"
    assert problems(read("health")) == [("System GPU", "Warning", NO_CAUSE)]
    bmc.rule(path=DELL_SYSTEM, status=500).set(expand="off")
    assert "error" in read("inventory").entry and "error" in read("power").entry


def test_r1_two_hosts_are_both_shown_until_one_is_named(mock, rack):
    bmc = mock()
    add_system(bmc, "B", Actions={"#ComputerSystem.Reset": {"target": f"{ROOT}/Systems/B/Actions/Reset"}},
               **status("Critical"))
    for name, system in (("both", None), ("ours", "system.embedded.1"), ("typo", "C")):
        rack.add(name, bmc, system=system)
    both, ours, typo = rack.run("--json", "power").json
    assert (both["data"]["power_state"], ours["data"]["power_state"]) == ("Mixed", "On")
    assert "B, System.Embedded.1" in typo["error"]
    both, ours = rack.run("--json", "health", "both", "ours").json
    assert (both["data"]["overall"], ours["data"]["overall"]) == ("Critical", "OK")


def test_r2_pages_that_repeat_or_are_empty(mock, rack, read):
    bmc = rack.add("a", mock("generic", page_size=2))
    whole = read("sensors").data
    assert len(whole["sensors"]) == 8 and "notes" not in whole
    bmc.set(page_size=0)
    path = f"{GENERIC}/Sensors"
    members = bmc.get(path)["Members"]
    bmc.patch(path, {"Members": members[:4], "Members@odata.nextLink": f"{path}?page=2"})
    bmc.put(f"{path}?page=2", {"Members": members[2:], "Members@odata.nextLink": f"{path}?page=2"})
    assert read("sensors").data == whole
    bmc.put(f"{path}?page=2", {"Members": [], "Members@odata.nextLink": f"{path}?page=3"})
    assert "lists 4 of its 6" in read("sensors").data["notes"][0]


@pytest.mark.parametrize("expand", ["off", "reject", "ignore", "thin"])
def test_r3_no_fault_is_lost_to_a_bad_expand(mock, rack, read, expand):
    bmc = rack.add("a", mock(expand=expand, patch={DELL_DRIVE: status("Critical")}))
    assert [found[1] for found in problems(read("health"))] == ["Critical"]
    assert expand != "off" or not any(request.query for request in bmc.requests())


@pytest.mark.parametrize("rule, words", [
    ({"status": 404}, "HTTP 404"), ({"status": 403, "message_id": "LicenseRequired"}, "--via ipmi"),
    ({"status": 403, "message_id": "InsufficientPrivilege"}, "lacks the privilege"),
    ({"status": 403, "message_id": "PasswordChangeRequired"}, "password is right")])
def test_r4_a_part_that_is_not_served(mock, rack, read, rule, words):
    rack.add("a", mock(expand="off", rules=[{"path": DELL_DRIVE, **rule}]))
    storage = read("storage").data
    assert (len(storage["drives"]), storage["health"]) == (1, "Unknown") and words in storage["notes"][0]
    result = read("health")
    assert (result.code, result.data["overall"]) == (1, "Unknown")


def test_r5_each_vendors_hardware_log(mock, rack):
    for name, bmc in zip(MOCKUPS, mock.fleet(MOCKUPS)):
        rack.add(name, bmc)
    assert [entry["data"]["logs"] for entry in rack.run("--json", "events").json] == [
        ["Sel"], ["IML"], ["PlatformLog"], ["Log1"], ["EventLog"]]
    assert rack.run("--json", "events", MOCKUPS[3], "--all-logs").data["logs"] == ["Systems/1/Log1", "Managers/1/Log1"]


@pytest.mark.parametrize("newest_first, skip, most_pages",
                         [(True, "on", 2), (False, "on", 3), (False, "reject", 23), (False, "ignore", 23)])
def test_r6_the_newest_end_of_a_long_log(mock, rack, read, newest_first, skip, most_pages):
    bmc = rack.add("a", mock("hpe-dl380-gen10", page_size=50, skip=skip,
                             logs={HPE_IML: {"count": 1015, "newest_first": newest_first}}))

    def ids(*flags):
        data = read("events", *flags).data
        assert "notes" not in data
        return [int(event["id"]) for event in data["events"]]

    assert ids("-n", "70") == list(range(1015, 945, -1))
    assert sum(request.path.rstrip("/") == HPE_IML for request in bmc.requests()) <= most_pages
    assert ids("-n", "8", "--min", "critical") == list(range(1000, 600, -50))
    assert ids("-n", "5000") == list(range(1015, 0, -1))


@pytest.mark.parametrize("count", [50, 70, 900, None])
def test_r6_a_wrong_count_does_not_hide_the_newest(mock, rack, read, count):
    rack.add("a", mock("hpe-dl380-gen10", page_size=50, logs={HPE_IML: {"count": 300, "newest_first": False}})).patch(
        HPE_IML, {"Members@odata.count": count})
    assert [event["id"] for event in read("events", "-n", "2").data["events"]] == ["300", "299"]


def test_r6_entries_that_are_only_links_are_fetched_from_the_newest_end(mock, rack, read):
    log = entries(*({"Created": f"2024-03-01T10:{i // 60:02}:{i % 60:02}Z"} for i in range(200)))
    bmc = rack.add("a", mock(expand="off", put={entry["@odata.id"]: entry for entry in log}))
    edit_items(bmc, DELL_SEL, "Members", [link(entry["@odata.id"]) for entry in log])
    assert [event["id"] for event in read("events", "-n", "3").data["events"]] == ["200", "199", "198"]
    assert len(bmc.requests()) < 30


def test_r6_ties_go_by_number(mock, rack, read):
    log = entries(*[{"Created": "2024-03-01T10:00:00Z"}] * 11)
    edit_items(rack.add("a", mock()), DELL_SEL, "Members", sorted(log, key=lambda entry: entry["Id"]))
    assert [event["id"] for event in read("events", "-n", "3").data["events"]] == ["11", "10", "9"]


def test_r7_odd_times(mock, rack, read):
    edit_items(rack.add("a", mock()), DELL_SEL, "Members", entries(
        {"Created": "2024-03-01T14:00:00"}, {"Created": "0000-00-00T00:00:00Z"},
        {"Created": "2024-03-01T10:00:00-0500"}, {"Created": "1970-01-01T00:00:09Z"}))
    assert [(e["time"], e.get("raw_time"), e.get("zone_assumed")) for e in read("events").data["events"]] == [
        (None, "1970-01-01T00:00:09Z", None), ("2024-03-01T15:00:00Z", None, None),
        (None, "0000-00-00T00:00:00Z", None), ("2024-03-01T14:00:00Z", "2024-03-01T14:00:00", True)]
    recent = read("events", "--since", "2024-03-01T14:30:00Z").data
    assert ([event["id"] for event in recent["events"]], recent["hidden_no_time"]) == (["3"], 2)


def test_r8_other_severities_and_repaired_faults(mock, rack, read):
    edit_items(rack.add("a", mock("hpe-dl380-gen10")), HPE_IML, "Members", entries(
        {"Severity": "Informational"}, {"Severity": "Normal"}, {"Severity": "Purple"}, {},
        {"Severity": "Critical", "Oem": {"Hpe": {"Repaired": True}}}))
    assert [(event["severity"], event.get("repaired")) for event in read("events").data["events"]] == [
        ("Critical", True), ("Unknown", None), ("Unknown", None), ("OK", None), ("OK", None)]
    severe = read("events", "--min", "warning").data
    assert (len(severe["events"]), severe["hidden_no_severity"]) == (1, 2)
    assert read("health").code == 0


def test_r9_r10_r11_fake_numbers_old_names_and_repeats(mock, rack, read):
    bmc = rack.add("a", mock(patch={DELL_SYSTEM: {"PowerState": "Off"}}))
    edit_items(bmc, DELL_THERMAL, "Fans", [
        {"Name": "Fan", "Reading": 0, "UpperThresholdCritical": 0, **status("Critical", "Absent")},
        {"Name": "Fan", "Reading": -1, "ReadingUnits": "RPM", **status("OK")},
        {"Name": "Fan", "Reading": 0, "LowerThresholdCritical": 500, **status(None)},
        {"FanName": "F1", "CurrentReading": 23, "Units": "Percent", **status("OK")}])
    assert [(fan["name"], fan["reading"], fan["unit"], fan["health"]) for fan in fans(read)] == [
        ("Fan", None, None, "Unknown"), ("Fan", None, "RPM", "Unknown"), ("Fan", 0, None, "Unknown"),
        ("F1", 23, "%", "OK")]
    assert read("health").code == 0
    bmc.patch(f"{DELL_THERMAL}#/Fans/2", status("Warning"))
    assert [found[0] for found in problems(read("health"))] == ["Fan #3"]
    assert len(read("sensors", "--problems").data["sensors"]) == 1


def test_r10_both_sensor_models_give_no_doubles(mock, rack, read):
    bmc = rack.add("a", mock("generic"))
    name = bmc.get(f"{GENERIC}/Sensors/inlet_temp")["Name"]
    bmc.put(f"{GENERIC}/Thermal", {"Temperatures": [{"Name": name, "ReadingCelsius": 12, **status("OK")}]})
    bmc.patch(GENERIC, {"Thermal": link(f"{GENERIC}/Thermal")})
    sensors = read("sensors").data["sensors"]
    assert len(sensors) == 8 and [sensor["reading"] for sensor in sensors if sensor["name"] == name] == [12]


def test_r12_privileges_decide_and_not_the_roles_name(mock, rack, read):
    bmc = rack.add("a", mock())
    assert (read("inventory").data["account"]["can_control"], read("inventory").err) == (False, "")
    bmc.patch(f"{ROOT}/AccountService/Roles/ReadOnly", {"AssignedPrivileges": ["Login", "ConfigureComponents"]})
    rack.add("closed", bmc, control=None)
    rack.add("open", bmc, control=None, allow=["power"])
    rack.add("split", bmc, allow=["power"])
    result = rack.run("--json", "inventory", "closed", "open", "split")
    assert ["warning" in entry["data"]["account"] for entry in result.json] == [True, False, True]
    assert "WARN" in result.err and "power the machine off" in result.err
    bmc.rule(path="*/Accounts*", status=403)
    account = read("inventory").data["account"]
    assert (account["role"], account["can_control"], "warning" in account) == ("Unknown", None, False)


@pytest.mark.parametrize("oem", ["Hpe", "Hp"])
def test_r12_ilo_flags(mock, rack, read, oem):
    bmc = rack.add("a", mock("hpe-dl380-gen10"))
    for member in bmc.get(f"{ROOT}/AccountService/Accounts")["Members"]:
        with bmc.edit(member["@odata.id"]) as account:
            account["Oem"] = {oem: {"Privileges": {"LoginPriv": True, "VirtualPowerAndResetPriv": True}}}
    account = read("inventory").data["account"]
    assert account["can_control"] is True and "VirtualPowerAndResetPriv" in account["privileges"]


PSU2 = f"{DELL_POWER}#/PowerSupplies/1"
FAULTS = f"{DELL_MANAGER}/LogServices/FaultList/Entries"


@pytest.mark.parametrize("tree, patch, expected", [
    ("dell-r750", CRITICAL_SYSTEM | {DELL_CHASSIS: status("Critical")}, [("System", "Critical", NO_CAUSE)]),
    ("dell-r750", CRITICAL_SYSTEM | {PSU2: {"LineInputVoltage": 0, **status("Critical")}},
     [("PS2 Status", "Critical", "input lost")]),
    ("dell-r750", CRITICAL_SYSTEM | {PSU2: status("Warning")},
     [("System", "Critical", NO_CAUSE), ("PS2 Status", "Warning", "158 W")]),
    ("dell-r750", {PSU2: status("Critical", "Absent")}, [("PS2 Status", "Critical", "absent")]),
    ("dell-r750", {PSU2: status("OK", "Absent")}, []),
    ("dell-r750", CRITICAL_SYSTEM | {PSU2: status(None, "Absent")}, [("PS2 Status", "Critical", "absent")]),
    ("dell-r750", CRITICAL_SYSTEM | {PSU2: status(None, "Absent"), DELL_DRIVE: status("Critical")},
     [("Drive", "Critical", "serial")]),
    ("dell-r750", {DELL_DRIVE: {"FailurePredicted": True}}, [("Drive", "Warning", "failure predicted")]),
    ("dell-r750", {DELL_DRIVE: status("Critical", "Absent")}, []),
    ("dell-r750", {f"{DELL_THERMAL}#/Temperatures/0": {"ReadingCelsius": 120, "UpperThresholdCritical": 90,
                                                       "Status": None}},
     [("", "Critical", "above the critical limit")]),
    ("dell-r750", {DELL_POWER: {"Redundancy": [status("Warning")]}}, [("Power redundancy", "Warning", "lost")]),
    ("dell-r750", {DELL_SYSTEM: {"MemorySummary": {"Status": {"HealthRollup": "Warning"}}},
                   f"{DELL_SYSTEM}/Memory/DIMM.Socket.B1": status("Warning")}, [("B1", "Warning", NO_CAUSE)]),
    ("dell-r750", {DELL_SYSTEM: {"ProcessorSummary": {"Status": None}},
                   f"{DELL_SYSTEM}/Processors/CPU.Socket.2": status("Critical", "Disabled")},
     [("2", "Critical", "Disabled")]),
    ("dell-r750", {FAULTS: {"Members": [{"Id": "1", "Message": "The CMOS battery failed.", "Severity": "Warning"}]}},
     [("Fault", "Warning", "CMOS battery")]),
    ("dell-r750", {FAULTS: None}, [("Fault list", "Unknown", "404")]),
    ("dell-r750", {DELL_CHASSIS: {"PhysicalSecurity": {"IntrusionSensor": "HardwareIntrusion"}}}, []),
    ("dell-r750", {DELL_CHASSIS: {"PhysicalSecurity": {"IntrusionSensor": "HardwareIntrusion"}, **status("Critical")}},
     [("Intrusion sensor", "Critical", "open")]),
    ("dell-r750", {DELL_SYSTEM: None}, [("System", "Unknown", "404")]),
    ("dell-r750", {f"{ROOT}/Chassis": None}, [("Chassis", "Unknown", "404")]),
    ("hpe-dl380-gen10", {f"{ROOT}/Chassis/1/Power#/PowerSupplies/1": {
        **status("Critical", "UnavailableOffline"),
        "Oem": {"Hpe": {"BayNumber": 2, "PowerSupplyStatus": {"State": "ACPowerLost"}}}}},
     [("PSU 2", "Critical", "input lost")]),
    ("hpe-dl380-gen10", {f"{ROOT}/Systems/1": {
        "Oem": {"Hpe": {"AggregateHealthStatus": {"Network": status("Warning")}}}}},
     [("Network", "Warning", NO_CAUSE)]),
    ("generic", {f"{GENERIC}/ThermalSubsystem/LeakDetection/LeakDetectors/tray": {"DetectorState": "Critical"}},
     [("", "Critical", "leak detected")]),
    ("generic", {f"{GENERIC}/PowerSubsystem/PowerSupplies/psu2": {"LineInputStatus": "LossOfInput"}},
     [("2", "Warning", "input lost")]),
    ("generic", {f"{GENERIC}/Sensors/fan2": status("Critical")}, [("2", "Critical", "")]),
])
def test_health_names_the_cause_once(mock, rack, read, tree, patch, expected):
    rack.add("a", mock(tree, patch=patch))
    result = read("health")
    assert (result.code, len(problems(result))) == (int(bool(expected)), len(expected)), problems(result)
    for (component, health, detail), wanted in zip(problems(result), expected):
        assert wanted[0] in component and health == wanted[1] and wanted[2] in detail


def test_a_bmc_that_gives_no_health_at_all_is_not_ok(mock, rack, read):
    rack.add("a", mock({ROOT: {"Systems": link(f"{ROOT}/Systems")},
                        f"{ROOT}/Systems": {"Members": [link(f"{ROOT}/Systems/1")]},
                        f"{ROOT}/Systems/1": {"Id": "1", "PowerState": "On"}}))
    assert read("health").data["overall"] == "Unknown"


def test_an_ignored_part_is_listed_but_hides_no_other_alarm(mock, rack, read):
    bmc = rack.add("a", mock(patch={DELL_DRIVE: status("Critical")}), ignore=["storage"])
    result = read("health")
    assert (result.code, [problem["ignored"] for problem in result.data["problems"]]) == (0, [True])
    bmc.apply(patch=CRITICAL_SYSTEM)
    assert read("health").data["overall"] == "Critical"


def test_smart_array_drives_that_only_the_old_ilo_tree_shows(mock, rack, read):
    bmc = rack.add("a", mock("hpe-dl385-ilo5"))
    edit_items(bmc, f"{ROOT}/Systems/1/Storage", "Members", [])
    bmc.patch(f"{ROOT}/Chassis/1", {"Links": {"Drives": []}})
    bmc.patch(f"{ROOT}/Systems/1/SmartStorage/ArrayControllers/2/DiskDrives/1", status("Critical"))
    storage = read("storage", "--problems").data
    assert [(drive["serial"], drive["life_left_percent"]) for drive in storage["drives"]] == [("S6MPNE0T802706", 100)]
