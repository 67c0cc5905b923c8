"""Where iLO, Cisco, Inspur and iDRAC leave the standard, and logs that name no zone or repeat each other."""

import pytest
from rig.reader import (DELL_DRIVE, DELL_MANAGER, DELL_SEL, DELL_SYSTEM, ROOT, collection, link, problems, resource,
                        status)

SYSTEM, CHASSIS = f"{ROOT}/Systems/1", f"{ROOT}/Chassis/1"
SMART, ARRAY = f"{SYSTEM}/SmartStorage", f"{SYSTEM}/SmartStorage/ArrayControllers/0"
HPE = "hpe-dl380-gen10"


@pytest.fixture
def read(rack):
    return lambda what, *flags: rack.run("--json", what, "a", *flags)


def standard_links(**paths):
    return {"Links": {name: link(path) for name, path in paths.items()}}


def ilo4_links(**paths):
    return {"links": {name: {"href": path} for name, path in paths.items()}}


@pytest.mark.parametrize("links", [standard_links, ilo4_links])
def test_a_drive_that_only_smart_storage_lists_counts_and_the_others_count_once(mock, rack, read, links):
    bmc = rack.add("a", mock(HPE))
    storage = f"{SYSTEM}/Storage/DE00A000"
    known = bmc.get(f"{storage}/Drives/0")["SerialNumber"]
    bmc.apply(
        put=resource(SMART, **links(ArrayControllers=f"{SMART}/ArrayControllers"))
        | collection(f"{SMART}/ArrayControllers", {"0": {"SerialNumber": "C1", **links(PhysicalDrives=f"{ARRAY}/D")}})
        | collection(f"{ARRAY}/D", {"0": {"SerialNumber": known, **status("OK")},
                                    "9": {"SerialNumber": "D9", "Location": "1I:1:9", **status("Critical")}}),
        patch={SYSTEM: {"Oem": {"Hpe": links(SmartStorage=SMART)}},
               f"{storage}#/StorageControllers/0": {"SerialNumber": "C1"}})
    assert [(one["serial"], one["location"]) for one in read("health").data["problems"]] == [("D9", "1I:1:9")]
    found = read("storage").data
    assert (len(found["controllers"]), len(found["drives"])) == (1, 3)
    assert has_row(rack.run("storage", "a").out, "D9", "1I:1:9", "Critical")
    assert not any("odata-version" in request.headers for request in bmc.requests())  # iLO 4 would drop its fans


def has_row(table, *words):
    return any(all(word in line for word in words) for line in table.splitlines())


@pytest.mark.parametrize("word, overall", [("GoodInUse", "OK"), ("NotPresent", "OK"), ("PresentSpare", "OK"),
                                           ("Degraded", "Warning"), ("MapOutError", "Critical")])
@pytest.mark.parametrize("ilo", [4, 5])
def test_a_modules_fault_may_show_only_in_dimm_status(mock, rack, read, ilo, word, overall):
    bmc = rack.add("a", mock(HPE))
    if ilo == 4:
        bmc.apply(put=collection(f"{SYSTEM}/Memory", {"9": {"DIMMStatus": word, "SocketLocator": "PROC 2 DIMM 1"}}),
                  patch={SYSTEM: {"Memory": None, "Oem": {"Hpe": ilo4_links(Memory=f"{SYSTEM}/Memory")}}})
    else:
        bmc.patch(f"{SYSTEM}/Memory/proc2dimm1",
                  {"DeviceLocator": "PROC 2 DIMM 1", "Oem": {"Hpe": {"DIMMStatus": word}}})
    expected = [] if overall == "OK" else [("PROC 2 DIMM 1", overall, f"its status is {word}")]
    assert problems(read("health")) == expected


@pytest.mark.parametrize("present, condition, found", [("Yes", "Ok", []), ("No", "Failed", []),
                                                       ("Yes", "Failed", [("Battery 1", "B1", "871264-001")])])
def test_ilo4s_battery_has_a_condition(mock, rack, read, present, condition, found):
    battery = {"Index": 1, "Present": present, "Condition": condition, "SerialNumber": "B1", "Spare": "871264-001"}
    rollup = {"SmartStorageBattery": status("Critical" if found else "OK")}
    rack.add("a", mock(HPE, patch={SYSTEM: {"Oem": {"Hpe": {"Battery": [battery], "AggregateHealthStatus": rollup}}}}))
    assert [(one["component"], one["serial"], one["part_number"]) for one in read("health").data["problems"]] == found


@pytest.mark.parametrize("count, overall", [(33100, "OK"), (35500, "Warning")])
def test_a_nameless_raw_voltage_has_no_reading_and_warns_only_past_its_limits(mock, rack, read, count, overall):
    row = {"Name": "", "ReadingVolts": count, "UpperThresholdNonCritical": 35000, "UpperThresholdCritical": 36000}
    rack.add("a", mock(HPE, patch={f"{CHASSIS}/Power": {"Voltages": [row | status("Warning")]}}))
    assert read("health").data["overall"] == overall
    [rail] = read("sensors", "--kind", "voltage").data["sensors"]
    assert (rail["reading"], rail["upper_critical"]) == (None, None)


def test_supplies_of_one_name_are_told_apart(mock, rack):
    rack.add("a", mock(HPE, patch={f"{CHASSIS}/Power#/PowerSupplies/1": status("Critical")}))
    table = rack.run("sensors", "a", "--problems").out
    assert "PSU 2" in table and "PSU 1" not in table


@pytest.mark.parametrize("state, reading", [("Enabled", 0), ("UnavailableOffline", None), ("StandbyOffline", None)])
def test_the_zero_of_an_offline_sensor_is_no_reading(mock, rack, read, state, reading):
    probe = {"Name": "Probe", "ReadingCelsius": 0, "Status": {"State": state}}
    rack.add("a", mock(HPE, patch={f"{CHASSIS}/Thermal": {"Temperatures": [probe], "Temperatures@odata.count": 1}}))
    assert [one["reading"] for one in read("sensors", "--kind", "temperature").data["sensors"]] == [reading]


def test_power_control_may_be_one_object(mock, rack, read):
    rack.add("a", mock("supermicro-x11", patch={f"{CHASSIS}/Power": {"PowerControl": {"PowerConsumedWatts": 417}}}))
    assert read("health").code == 0
    assert [one["reading"] for one in read("sensors", "--kind", "power").data["sensors"]] == [417]


@pytest.mark.parametrize("storage, model, overall", [("FlexFlash-0", "NA", "OK"), ("FlexFlash-0", "SD32", "Critical"),
                                                     ("MRAID", "NA", "Critical")])
def test_only_an_empty_card_slot_may_say_critical(mock, rack, read, storage, model, overall):
    slot = f"{SYSTEM}/Storage/{storage}/Drives/1"
    rack.add("a", mock("supermicro-x11", put=collection(f"{SYSTEM}/Storage", {storage: {"Drives": [link(slot)]}})
                       | resource(slot, Model=model, CapacityBytes=0, Status={"Health": "Critical"})))
    assert read("health").data["overall"] == overall


def test_a_storage_link_that_leads_nowhere_is_tried_at_the_standards_path(mock, rack, read):
    bmc = rack.add("a", mock("supermicro-x11", patch={SYSTEM: {"Storage": link(f"{SYSTEM}/Storages")}}))
    assert read("health").code == 0 and len(read("storage").data["drives"]) == 2
    bmc.rule(path=f"{SYSTEM}/Storage", status=404)
    assert read("health").data["overall"] == "Unknown"


@pytest.mark.parametrize("controller, change, life", [
    ("BOSS.SL.12-1", {}, None), ("AHCI.Slot.2-1", {}, None), ("RAID.SL.3-1", {}, 0),
    ("BOSS.SL.12-1", {"FailurePredicted": True}, 0), ("RAID.SL.3-1", {"MediaType": "HDD"}, None)])
def test_no_life_left_may_mean_not_known(mock, rack, read, controller, change, life):
    rack.add("a", mock(put=collection(f"{DELL_SYSTEM}/Storage", {controller: {"Drives": [link(DELL_DRIVE)]}}),
                       patch={DELL_DRIVE: {"MediaType": "SSD", "PredictedMediaLifeLeftPercent": 0, **change}}))
    assert [drive["life_left_percent"] for drive in read("storage").data["drives"]] == [life]


@pytest.mark.parametrize("offset, time", [("+09:00", "02:30"), ("-03:30", "15:00"), ("soon", None), (None, None)])
def test_a_time_with_no_zone_takes_the_managers_offset_or_is_marked(mock, rack, read, offset, time):
    entry = {**link(f"{DELL_SEL}/1"), "Id": "1", "Created": "2025-02-20T11:30:00", "Message": "A fan is slow."}
    rack.add("a", mock(patch={DELL_MANAGER: {"DateTimeLocalOffset": offset},
                              DELL_SEL: {"Members": [entry], "Members@odata.count": 1}}))
    [event] = read("events").data["events"]
    assert (event["time"], event.get("zone_assumed", False)) == (f"2025-02-20T{time or '11:30'}:00Z", not time)
    assert ("zone assumed" in rack.run("events", "a").out) == (not time)


def test_an_event_in_two_logs_is_listed_as_often_as_it_happened(mock, rack, read):
    logs = f"{ROOT}/Systems/system/LogServices"

    def log(name, *entries):
        return resource(f"{logs}/{name}/Entries", Members=[
            {"Id": str(number), "Created": f"2025-04-01T{hour}:00:00Z", "Message": "It is warm.", "Severity": severity}
            for number, (hour, severity) in enumerate(entries, 1)])

    services = collection(logs, {name: {"Entries": link(f"{logs}/{name}/Entries")} for name in ("EventLog", "SEL")})
    rack.add("a", mock("generic", put=services | log("EventLog", (10, "OK"), (11, "OK"))
                       | log("SEL", (10, "Warning"), (11, "OK"), (11, "OK"))))
    assert [(event["time"][11:13], event["severity"]) for event in read("events").data["events"]] == [
        ("11", "OK"), ("11", "OK"), ("10", "Warning")]
    assert len(read("events", "--all-logs").data["events"]) == 5
