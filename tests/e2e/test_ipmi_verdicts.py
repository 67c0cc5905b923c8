"""What IPMI sensors and log entries mean for health: no fault passes for OK, and no healthy machine alarms."""

import pytest

from rig import CONTROL
from rig.ipmi import answer, old_bmc, reading, sel_entry, status_record

FAN, PSU, DRIVE, BOARD = 0x04, 0x08, 0x0D, 0x15
DIGITAL, SEVERITY, PRESENCE, AVAILABILITY, REDUNDANCY, SPECIFIC, ENDED = 0x03, 0x07, 0x08, 0x0A, 0x0B, 0x6F, 0x80
INLET = {"name": "Inlet", "number": 1, "type": 1, "unit": 1, "raw": 23, "unc": 37, "ucr": 40}
HOST_OFF = answer("Get Chassis Status", "00 00 00 00")


@pytest.fixture
def old(mock, rack):
    return old_bmc(mock, rack)


def read(rack, what):
    return rack.run("--json", what, "old").data


def verdicts(rack):
    return {problem["component"]: problem["health"] for problem in read(rack, "health")["problems"]}


def discrete(name, number, sensor_type, reading_type, *states, **keys):
    return {"name": name, "number": number, "type": sensor_type, "reading_type": reading_type,
            "states": sum(1 << state for state in states), "readable": 0x7FFF, **keys}


# IPMI 2.0 table 42-3: for each sensor type, how many states it has and which of them are faults.
STANDARD = {
    0x05: (7, range(7)), 0x06: (6, range(6)), 0x07: (13, [0, 1, 2, 3, 4, 5, 6, 8, 10, 11, 12]), 0x08: (8, range(1, 7)),
    0x09: (8, range(2, 8)), 0x0C: (11, [0, 1, 2, 3, 4, 5, 7, 9, 10]), 0x0D: (9, [1, 2, 5, 6, 7, 8]), 0x0F: (3, [0, 1]),
    0x10: (7, [0, 1, 3, 4, 5, 6]), 0x11: (8, range(8)), 0x12: (6, [2]), 0x13: (12, range(12)), 0x14: (5, []),
    0x19: (2, [0, 1]), 0x1B: (2, [1]), 0x1D: (8, []), 0x1E: (5, range(5)), 0x1F: (11, [9, 10]), 0x20: (6, [0, 1, 5]),
    0x21: (10, [0, 8]), 0x22: (13, []), 0x23: (9, [0, 1, 2, 3, 8]), 0x24: (4, []), 0x25: (3, [2]), 0x27: (2, [0]),
    0x28: (6, range(6)), 0x29: (3, [0, 1]), 0x2A: (4, [2, 3]), 0x2B: (8, [2, 3, 4, 5]), 0x2C: (8, [7])}


def test_the_faults_of_every_sensor_type_alarm_and_no_other_state_does(old, rack):
    states = [(kind, state) for kind, (count, _) in STANDARD.items() for state in range(count)]
    old(sensors=[discrete(f"{kind:02x}/{state}", number, kind, SPECIFIC, state)
                 for number, (kind, state) in enumerate(states)])
    found = verdicts(rack)
    assert set(found) == {f"{kind:02x}/{state}" for kind, (_, faults) in STANDARD.items() for state in faults}
    assert set(found.values()) == {"Warning", "Critical"}


def test_a_part_that_has_stopped_counts_only_while_the_host_is_on(old, rack):
    bmc = old(sensors=[*(discrete(f"Fan {state}", state, FAN, AVAILABILITY, state) for state in range(9)),
                       discrete("Spare PSU", 10, PSU, AVAILABILITY, 5), discrete("PSU", 11, PSU, AVAILABILITY, 4)])
    assert set(verdicts(rack)) == {"Fan 2", "Fan 4", "Fan 5", "Fan 6", "Fan 8", "PSU"}
    bmc.set(ipmi={"rules": [HOST_OFF]})
    assert set(verdicts(rack)) == {"Fan 6", "Fan 8"}  # degraded, and wrongly installed
    assert {one["name"] for one in read(rack, "sensors")["sensors"] if one["health"] == "Warning"} == {"Fan 6"}


LINES = [  # name, sensor type, and the state that alarms
    ("Sys Board", BOARD, 1), ("Event", 0x12, 1), ("PSU1_FAULT", PSU, 1), ("VCORE PG", 2, 1), ("PWRGD Fail", PSU, 1),
    ("SMI Timeout", 0xF3, 1), ("PWR_OK_N", PSU, 1), ("HDD1 Fault", DRIVE, 1), ("Smoke", 5, 1), ("Air Pres Low", FAN, 1),
    ("PSU1_PWRGD", PSU, 0), ("PSU1_AC_OK", PSU, 0), ("Psu2DcOk", PSU, 0), ("P12V PGOOD", 2, None),
    ("P1_PRESENT", 7, None), ("HDD2", DRIVE, None), ("ID Button", 0x14, None), ("Vendor", 0xC0, None)]


@pytest.mark.parametrize("state", [0, 1])
def test_a_line_is_judged_by_its_name_and_type(old, rack, state):
    old(sensors=[discrete(name, number, kind, DIGITAL, state) for number, (name, kind, _) in enumerate(LINES)])
    assert verdicts(rack) == {name: "Warning" for name, _, alarm in LINES if alarm == state}


def test_an_empty_bay_need_not_have_good_power(old, rack):
    old(sensors=[discrete(f"PSU{bay}_{name}", 2 * bay + offset, PSU, reading_type, *states, entity=10, instance=bay)
                 for bay, present in ((1, [0]), (2, []))
                 for offset, name, reading_type, states in ((0, "STATUS", SPECIFIC, present),
                                                            (1, "PWRGD", DIGITAL, [0]))])
    assert verdicts(rack) == {"PSU1_PWRGD": "Warning"}


@pytest.mark.parametrize("keys, raw, host, health", [
    ({}, 46, [], "Critical"), ({}, 38, [], "Warning"), ({}, 37, [], None), ({}, 46, [HOST_OFF], "Critical"),
    ({"unc": 0, "ucr": 0, "lcr": 0}, 46, [], None), ({"lcr": 255}, 23, [], None), ({"lcr": 50}, 46, [], None),
    ({"lcr": 5}, 0, [], "Critical"), ({"lcr": 5}, 0, [HOST_OFF], None), ({"format": 2}, 0xF6, [], None),
    ({"unc": 0, "live_ucr": 60}, 46, [], None), ({"unc": 0, "live_ucr": 44}, 46, [], "Critical"),
    ({"live_ucr": 60}, 46, [answer("Get Sensor Thresholds", "ff")], "Unknown")], ids=str)
def test_a_reading_past_its_limit_needs_no_status_bit(old, rack, keys, raw, host, health):
    old(dcmi="off", sensors=[INLET | keys], rules=[reading(1, f"00 {raw:02x} c0 c0"), *host])
    assert verdicts(rack).get("Inlet") == health
    assert read(rack, "sensors")["sensors"][0]["health"] == (health or "OK")


def test_health_asks_for_no_limit_while_all_is_well(old, rack):
    bmc = old(sensors=[INLET | {"live_ucr": 60}])
    assert verdicts(rack) == {} and not bmc.requests(path="Get Sensor Thresholds")


@pytest.mark.parametrize("reply", ["d3", "cb", "d5", "0000e0c0", "000080c0"])
def test_a_bmc_with_no_readings_knows_nothing_of_a_running_host(old, rack, reply):
    bmc = old(rules=[answer("Get Sensor Reading", reply)])
    assert verdicts(rack) == {"Sensors": "Unknown"}
    bmc.set(ipmi={"rules": [reading(number, reply) for number in range(1, 7)]})  # only the supplies' states are left
    assert verdicts(rack) == {"Sensors": "Unknown"}
    bmc.set(ipmi={"rules": [answer("Get Sensor Reading", reply), HOST_OFF]})
    assert verdicts(rack) == {}


def test_only_the_codes_for_no_such_sensor_are_no_problem(old, rack):
    codes = ["cb", "c9", "cc", "ce", "d3", "ff", "c3", "d2", "d4"]
    old(sensors=[INLET, *(INLET | {"name": code, "number": 2 + at} for at, code in enumerate(codes))],
        rules=[reading(2 + at, code) for at, code in enumerate(codes)])
    assert verdicts(rack) == dict.fromkeys(codes[5:], "Unknown")
    assert [one["name"] for one in read(rack, "sensors")["sensors"] if one["state"] == "Absent"] == codes[:5]


def test_another_controllers_sensors_are_a_note_unless_they_are_all(old, rack):
    engine = INLET | {"name": "NM Inlet", "owner": 0x2C, "lun": 0x60}
    bmc = old(sensors=[INLET, engine])
    health = read(rack, "health")
    assert health["overall"] == "OK" and "1 of 2 sensors belong to other controllers" in health["notes"][0]
    bmc.set(ipmi={"sensors": [engine]})
    assert verdicts(rack) == {"Sensors": "Unknown"}


@pytest.mark.parametrize("link", [9, 1, 0, 5])
def test_a_chain_that_gave_every_record_may_end_anyhow(old, rack, link):
    bmc = old(sdr_links={"8": link})
    assert verdicts(rack) == {} and "notes" not in read(rack, "sensors")
    bmc.set(ipmi={"sdr_links": {"7": link}})
    assert verdicts(rack) == {"Sensors": "Unknown"}


@pytest.mark.parametrize("record, problems", [
    ("0000 51 c0 28" + "00" * 40, {}), (status_record("PS1", 7, PSU), {"Sensors": "Unknown"})])
def test_a_record_whose_body_times_out_is_missed_only_if_it_is_a_sensor(old, rack, record, problems):
    old(sdr=[record], rules=[rule for held in ("0100", "0200") for rule in (
        {"command": "Get SDR", "data": held + "0000 0005"}, answer("Get SDR", "c3", held + "0000"))])
    assert verdicts(rack) == problems
    assert len(read(rack, "sensors")["sensors"]) == 9


def test_a_fault_light_that_a_sensor_explains_is_no_second_problem(old, rack):
    bmc = old(sensors=[discrete("Fan 1", 1, FAN, SEVERITY, 2)], rules=[answer("Get Chassis Status", "00 01 00 08")])
    assert verdicts(rack) == {"Fan 1": "Critical"}
    for sensor in (discrete("Fan 1", 1, FAN, SEVERITY, 1), discrete("PSU", 1, PSU, SPECIFIC, 1)):
        bmc.set(ipmi={"sensors": [sensor]})
        assert verdicts(rack)["Chassis"] == "Critical"


def namesakes(old):
    sensors = [discrete("Status", 0x60, PSU, SPECIFIC, 0, 1, entity=10, instance=2),
               discrete("Status", 0x61, PSU, SPECIFIC, 0, entity=10, instance=1),
               discrete("Status", 0x62, 7, SPECIFIC, 7, entity=3, instance=0x61),
               INLET | {"name": "Temp", "number": 3}, INLET | {"name": "Temp", "number": 4, "raw": 45}, INLET]
    return old(dcmi="off", sensors=sensors, events=0, sel=[sel_entry(PSU, SPECIFIC, 1, number=0x60)])


def test_every_read_tells_sensors_of_one_name_apart(old, rack):
    namesakes(old)
    assert [one["name"] for one in read(rack, "sensors")["sensors"]] == [
        "Status (Power supply 2)", "Status (Power supply 1)", "Status (Processor 1)", "Temp (sensor 0x03)",
        "Temp (sensor 0x04)", "Inlet"]
    assert [(one["component"], one["location"]) for one in read(rack, "health")["problems"]] == [
        ("Status (Power supply 2)", "Power supply 2"), ("Temp (sensor 0x04)", None)]
    assert read(rack, "events")["events"][0]["message"] == "Status (Power supply 2): failed"


def test_a_location_never_contradicts_the_sensors_name(old, rack):
    old(sensors=[discrete("PS2 Status", 1, PSU, SPECIFIC, 1, entity=10, instance=88),
                 discrete("PS01 Status", 2, PSU, SPECIFIC, 1, entity=10, instance=1),
                 discrete("Fault", 3, PSU, SPECIFIC, 1, entity=0xD0, instance=1)])
    assert [one["location"] for one in read(rack, "health")["problems"]] == [None, "Power supply 1", None]


def test_an_id_follows_the_fault_and_not_its_reading_or_severity(old, rack):
    bmc = old()

    def id_of(sensor=None, chassis="00 01 00 00"):
        bmc.set(ipmi={"sensors": [INLET | {"name": "Fine", "number": 9}, *filter(None, [sensor])],
                      "rules": [answer("Get Chassis Status", chassis)]})
        (problem,) = read(rack, "health")["problems"]
        return problem["id"]

    def supply(reading_type, *states, **keys):
        return discrete("Status", 2, PSU, reading_type, *states, **{"entity": 10, **keys})

    faults = [[id_of(INLET | {"raw": 38}), id_of(INLET | {"raw": 50}), id_of(INLET | {"raw": 50, "number": 5})],
              [id_of(INLET | {"raw": 1, "lcr": 5})], [id_of(INLET | {"raw": 50, "name": "Outlet"})],
              [id_of(supply(SPECIFIC, 1)), id_of(supply(SPECIFIC, 0, 1))], [id_of(supply(SPECIFIC, 3))],
              [id_of(supply(SPECIFIC, 1, instance=2))], [id_of(supply(SEVERITY, 1)), id_of(supply(SEVERITY, 2))],
              [id_of(chassis="00 03 00 00")], [id_of(chassis="00 09 00 00")]]
    assert all(len(set(ids)) == 1 for ids in faults), faults
    assert len({ids[0] for ids in faults}) == len(faults), faults


def watts(rack):
    return [one["reading"] for one in read(rack, "sensors")["sensors"] if one["unit"] == "W"]


@pytest.mark.parametrize("value, shown", [("3f01", 319), ("0000", None), ("ffff", None)])
def test_watts_with_the_measuring_bit_clear(old, rack, value, shown):
    old(sensors=[INLET], rules=[answer("DCMI Get Power Reading", "00 dc" + value * 4 + "00" * 9)])
    assert watts(rack) == [shown]


@pytest.mark.parametrize("refusal", ["role", "name", "late"])
def test_watts_that_only_an_operator_gets(old, rack, refusal):
    bmc = old(sensors=[INLET], dcmi="operator-only", level_refusal=refusal, session_slots=1)
    assert watts(rack) == [] and "at the User level" in read(rack, "sensors")["notes"][0]
    rack.targets[0] |= rack.account(*CONTROL)
    rack.save()
    assert watts(rack) == [182] and "notes" not in read(rack, "sensors")
    assert {request.headers["level"] for request in bmc.requests(path="Get Sensor Reading")} == {"user"}
    assert bmc.stats()["ipmi_sessions"] == 0


def logged(old, rack, entries):
    old(events=0, sel=entries)
    return [(event["severity"], event["message"]) for event in read(rack, "events")["events"]][::-1]


def test_a_removal_is_a_warning_however_the_log_puts_it(old, rack):
    removals = [(FAN, PRESENCE, 0), (FAN, PRESENCE | ENDED, 1), (DRIVE, SPECIFIC | ENDED, 0), (0x25, SPECIFIC, 1),
                (0x21, SPECIFIC | ENDED, 2), (0x1B, SPECIFIC | ENDED, 0), (0x2C, SPECIFIC, 0),
                (0x0C, SPECIFIC | ENDED, 6), (0x29, SPECIFIC | ENDED, 2)]
    returns = [(kind, reading_type ^ ENDED, state) for kind, reading_type, state in removals]
    others = [(0x21, SPECIFIC | ENDED, 0), (0x21, SPECIFIC | ENDED, 1), (PSU, REDUNDANCY | ENDED, 0)]
    events = logged(old, rack, [sel_entry(*event) for event in removals + returns + others])
    assert all(severity == "Warning" and message.endswith(": removed") for severity, message in events[:9]), events
    assert [severity for severity, _ in events[9:]] == ["OK"] * 11 + ["Warning"]


def test_each_record_type_below_the_vendors_is_an_event(old, rack):
    old(events=0, sel=[sel_entry(0x0C, SPECIFIC, 1, record_type=kind) for kind in (0xC0, 0x00, 0x02, 0x03, 0xBF)])
    *events, vendors = [(one["severity"], one["time"], one["message"]) for one in read(rack, "events")["events"]]
    assert set(events) == {("Critical", "2023-11-14T22:13:20Z", "Memory sensor 0x40: uncorrectable ECC error")}
    assert vendors[0] == "Unknown" and "vendor entry 0xC0" in vendors[2]


def test_a_kernel_panic_is_text_and_other_bytes_are_not(old, rack):
    pieces = [("f0 20 00", b"Out of memo"), ("f0 20 01", b"ry\n"), ("f0 20 00", b"\x1b[2J"), ("f1 20 00", b"Some text")]
    events = logged(old, rack, ["0000" + head + text.ljust(11, b"\0").hex() for head, text in pieces])
    assert events[:2] == [("Critical", "kernel panic, part 1: Out of memo"), ("Critical", "kernel panic, part 2: ry")]
    assert all(severity == "Unknown" and message.startswith("vendor entry") for severity, message in events[2:])


def test_a_log_that_ends_after_its_first_entry_says_so(old, rack):
    old(events=5, sel_links={"1": 0xFFFF})
    assert "counts 5 records, but gave 1" in read(rack, "events")["notes"][0]
