"""IPMI sensors, logs and FRUs in the forms that BMCs give them, against rh-mock."""

import time

import pytest

from rig.ipmi import fru_area, fru_image


@pytest.fixture
def old(mock, rack):
    def start(latency_ms=0, **ipmi):
        bmc = mock("generic", http=True, latency_ms=latency_ms, ipmi=ipmi)
        rack.add("old", ipmi=bmc.ipmi)
        return bmc
    return start


def read(rack, what, *options):
    return rack.run("--json", what, "old", *options).data


def sensors(rack):
    return {sensor["name"]: sensor for sensor in read(rack, "sensors")["sensors"]}


def problems(rack):
    return {problem["component"]: problem for problem in read(rack, "health")["problems"]}


def temperature(name, number, raw, **keys):
    return {"name": name, "number": number, "type": 1, "unit": 1, "raw": raw, **keys}


def entry(event, stamp=1_700_000_000, generator="2000"):
    return f"0000 02 {stamp.to_bytes(4, 'little').hex()} {generator} 04 {event}"


def trips(bmc):
    """The serial round trips that the recorded requests took."""
    numbers = [int(request.headers["trip"]) for request in bmc.requests()]
    return max(numbers) - min(numbers) + 1


def test_a_healthy_machine(old, rack):
    bmc = old()
    health = read(rack, "health")
    assert ["can go unseen" in note for note in health.pop("notes")] == [True]
    assert health == {"overall": "OK", "problems": [], "power_state": "On", "limited": True}
    found = sensors(rack)
    assert {name: found[name]["kind"] for name in ("Inlet Temp", "FAN1", "12V", "System Power", "PS1 Status")} == {
        "Inlet Temp": "temperature", "FAN1": "fan", "12V": "voltage", "System Power": "power", "PS1 Status": "psu"}
    assert (found["DCMI Power"]["reading"], found["DCMI Power"]["unit"]) == (182, "W")
    assert rack.run("--json", "storage", "old").entry["error_kind"] == "unsupported"
    assert not bmc.writes() and {r.headers["level"] for r in bmc.requests() if "level" in r.headers} == {"user"}


@pytest.mark.parametrize("status, part, health", [
    ("090000", "power", "Critical"), ("010001", "chassis", "Warning"), ("010004", "storage", "Critical"),
    ("010008", "fans", "Critical"), ("01", "chassis", "Unknown")])
def test_chassis_faults(old, rack, status, part, health):
    old(rules=[{"command": "Get Chassis Status", "reply": "00" + status}])
    assert [(one["part"], one["health"]) for one in problems(rack).values()] == [(part, health)]


def test_a_limit_that_was_changed_is_read_from_the_sensor(old, rack):
    old(sensors=[temperature("CPU", 1, 70, ucr=95, live_ucr=60)])
    cpu = sensors(rack)["CPU"]
    assert (cpu["upper_critical"], cpu["health"]) == (60, "Critical")


@pytest.mark.parametrize("longest, code", [(32, 0xCA), (20, 0xC7), (16, 0xC8), (5, 0xCA), (16, 0)])
def test_i7_records_come_in_pieces(old, rack, longest, code):
    locator = "0000 51 12 0e 20000000 000000 0601 00 c3424d43"  # shorter than a piece
    bmc = old(sdr=[locator], events=0)
    whole = [read(rack, "sensors"), read(rack, "inventory")]
    bmc.set(ipmi={"longest_read": longest, "too_long_code": code})
    assert [read(rack, "sensors"), read(rack, "inventory")] == whole and "notes" not in whole[0] | whole[1]


def test_i7_a_record_that_cannot_be_read_hides_no_other(old, rack):
    first_piece = [{"command": "Get SDR", "data": f"{held:02x}00 0300 20", "reply": "ca"} for held in (1, 2)]
    old(longest_read=32, rules=first_piece)
    assert len(sensors(rack)) == 8  # FAN1 is missing, and DCMI is there
    assert "record 3 could not be read" in problems(rack)["Sensors"]["detail"]


def test_i7_a_fru_in_words(old, rack):
    bmc = old()
    in_bytes = read(rack, "inventory")
    bmc.set(ipmi={"fru_in_words": True, "rules": [{"command": "Read FRU Data", "times": 2, "reply": "81"}]})
    assert read(rack, "inventory") == in_bytes and in_bytes["serial"] == bmc.get(bmc.system)["SerialNumber"]


@pytest.mark.parametrize("every", [3, 7])
def test_i8_walks_survive_cancelled_reservations(old, rack, every):
    bmc = old(longest_read=32, extra_sensors=12, events=40)
    calm = [read(rack, "sensors"), read(rack, "events")]
    assert not bmc.requests(path="Reserve SEL")
    bmc.set(ipmi={"cancel_every": every, "sel_needs_reservation": True})
    assert [read(rack, "sensors"), read(rack, "events")] == calm
    assert {r.path for r in bmc.requests() if r.status == 0xC5} == {"Get SDR", "Get SEL Entry"}


def test_i8_endless_cancellation_ends(old, rack):
    old(rules=[{"command": "Get SDR", "reply": "c5"}])
    assert "reservation cancelled" in problems(rack)["Sensors"]["detail"]


@pytest.mark.parametrize("links, count", [({"6": 5}, 6), ({"7": 1}, 7), ({"3": 0}, 3), ({"3": 77}, 3)])
def test_i9_a_broken_sdr_chain_ends_and_is_not_ok(old, rack, links, count):
    old(sdr_links=links, dcmi="off")
    assert len(read(rack, "sensors")["sensors"]) == count
    assert problems(rack)["Sensors"]["health"] == "Unknown"


def test_i9_a_guessed_record_counts_only_if_a_link_names_it(old, rack):
    old(extra_sensors=30, sdr_links={"20": 22})
    found = sensors(rack)
    assert "DIMM12 Temp" not in found and {"DIMM11 Temp", "DIMM13 Temp", "DIMM29 Temp"} <= set(found)


def test_i9_wrong_ids_junk_and_trailing_bytes(old, rack):
    supply = "9999 51 02 1e 2000 07 0701 7f40 086f 0f00 0f00 0f00 c00000 0101 000000000000 c3505355 deadbeef"
    old(sdr=[supply, "0000 ff c0 03 010203", "0000 51 01 02 2000"], id_stride=67)
    found = sensors(rack)
    assert found["PSU"]["detail"] == "present" and len(found) == 10
    assert "too short" in problems(rack)["Sensors"]["detail"]


def test_i9_an_empty_sel_is_no_error(old, rack):
    bmc = old(events=0)
    assert read(rack, "events")["events"] == []
    bmc.set(ipmi={"rules": [{"command": "Get SEL Info", "reply": "00 51 0100"}]})  # cleared after it was counted
    assert read(rack, "events")["events"] == []


@pytest.mark.parametrize("ipmi, ids", [
    ({"id_stride": 20}, [141, 121, 101, 81, 61, 41, 21, 1]), ({"sel_links": {"3": 6}}, [8, 7, 6, 3, 2, 1]),
    ({"sel_links": {"1": 3}}, [8, 7, 6, 5, 4, 3, 1]), ({"sel_links": {"6": 5}}, [8, 7, 6, 5, 4, 3, 2, 1])])
def test_i9_the_sel_follows_its_links(old, rack, ipmi, ids):
    old(events=8, **ipmi)
    assert [int(event["id"]) for event in read(rack, "events")["events"]] == ids


def test_i10_signed_offset_and_non_linear_sensors(old, rack):
    old(dcmi="off", sensors=[
        temperature("twos", 1, 0xF6, format=2), temperature("ones", 2, 0xF6, format=1),
        temperature("offset", 3, 0x98, b=-128), temperature("inverse", 4, 0, function=7),
        temperature("log", 5, 0, function=1), temperature("factors", 6, 50, function=0x70, m=3, ucr=60),
        temperature("no number", 7, 50, format=3), temperature("fahrenheit", 8, 212, unit=2),
        temperature("huge", 9, 255, function=5, m=511)])
    found = sensors(rack)
    assert {name: sensor["reading"] for name, sensor in found.items()} == {
        "twos": -10, "ones": -9, "offset": 24, "inverse": None, "log": None, "factors": 150, "no number": None,
        "fahrenheit": 100, "huge": None}
    assert (found["factors"]["upper_critical"], found["fahrenheit"]["unit"]) == (180, "C")


def test_i11_one_number_on_other_luns_and_owners(old, rack):
    bmc = old(events=0, sel=[entry("01 61 01 07 ffff", generator=who) for who in ("2000", "2001", "2c00", "2200")],
              sensors=[temperature("first", 0x61, 10), temperature("second", 0x61, 20, lun=1),
                       temperature("satellite", 0x61, 30, owner=0x2C)])
    found = sensors(rack)
    assert [found[name]["reading"] for name in ("first", "second", "satellite")] == [10, 20, None]
    assert len({request.headers["tag"] for request in bmc.requests(path="Get Sensor Reading")}) == 2
    assert problems(rack) == {} and "other controllers" in read(rack, "health")["notes"][0]
    assert [event["message"].split(":")[0] for event in read(rack, "events")["events"]] == [
        "Temperature sensor 0x61", "satellite", "second", "first"]


def test_i12_an_invalid_reading_is_unknown_and_hides_no_other(old, rack):
    replies = ["0000e0c0", "001700c0", "cb", "cd", "d5", "ff", "00"]
    old(dcmi="inactive", sensors=[temperature(f"T{number}", number, 23, lcr=5) for number in range(8)],
        rules=[{"command": "Get Sensor Reading", "data": f"{number:02x}", "reply": reply}
               for number, reply in enumerate(replies)])
    assert [(sensor["reading"], sensor["health"]) for sensor in sensors(rack).values()] == [
        *[(None, "Unknown")] * 7, (23, "OK"), (None, "Unknown")]
    assert set(problems(rack)) == {"T5", "T6"}  # the others are absent or off, which is no fault


def test_i13_discrete_faults(old, rack):
    old(dcmi="off", sensors=[
        {"name": "PS1", "number": 1, "type": 8, "states": 0x03}, {"name": "PS2", "number": 2, "type": 8, "states": 0},
        {"name": "PS3", "number": 3, "type": 8, "states": 0x03, "readable": 0x01},
        {"name": "DIMM", "number": 4, "type": 0x0C, "states": 0x440, "readable": 0x7FF},
        {"name": "Redundancy", "number": 5, "type": 8, "reading_type": 0x0B, "states": 0x04},
        {"name": "Vendor", "number": 6, "type": 0xC0, "reading_type": 0x70, "states": 0x02},
        {"name": "Bay ", "number": 16, "type": 0x0D, "states": 0x05, "share": 3}])
    assert {name: sensor["health"] for name, sensor in sensors(rack).items()} == {
        "PS1": "Critical", "PS2": "OK", "PS3": "OK", "DIMM": "Critical", "Redundancy": "Warning", "Vendor": "Unknown",
        "Bay 1": "OK", "Bay 2": "OK", "Bay 3": "Warning"}
    assert {name: (one["part"], one["detail"]) for name, one in problems(rack).items()} == {
        "PS1": ("power", "failed"), "DIMM": ("memory", "overheated"), "Bay 3": ("storage", "failure predicted"),
        "Redundancy": ("power", "redundancy degraded")}


def test_i14_packed_text_and_a_bad_checksum(old, rack):
    product = fru_area(b"\x19", ["Soci\xe9t\xe9\x1b[2J", b"\x83\xa1\x38\x8e", b"\x02\xbe\xef", "", b"\x43\x12\xb3\xc4"])
    board = fru_area(b"\x19\0\0\0", [])
    packed_name = "0000 51 02 1e 2000 07 0701 7f40 086f 0f00 0f00 0f00 c00000 0101 000000000000 83a1388e"
    bmc = old(fru=fru_image(board, product[:-1] + bytes([product[-1] ^ 1])).hex(), sdr=[packed_name])
    found = read(rack, "inventory")
    assert [found[key] for key in ("manufacturer", "model", "sku", "serial")] == [
        "Soci\xe9t\xe9\ufffd[2J", "ABCC", "beef", "12-3.4"]
    assert "bad checksum" in found["notes"][0] and "ABCC" in sensors(rack)
    for image, words in ((fru_image(board, product)[:36], "cut short"), (b"\xff" * 256, "blank")):
        bmc.set(ipmi={"fru": image.hex()})
        found = read(rack, "inventory")
        assert words in found["notes"][0] and (found["serial"], found["power_state"]) == (None, "On")


def test_i14_a_placeholder_gives_way_to_the_boards_text(old, rack):
    old(fru=fru_image(fru_area(b"\x19\0\0\0", ["Supermicro", "X10SDV", "ZM1234"]),
                      fru_area(b"\x19", ["", "To be filled by O.E.M.", "", "", "0123456789"])).hex())
    found = read(rack, "inventory")
    assert [found[key] for key in ("vendor", "model", "serial", "sku")] == ["supermicro", "X10SDV", "ZM1234", None]


def test_i15_uptimes_vendor_entries_and_recoveries(old, rack):
    old(events=0, sel=[entry("02 05 01 59 c8c3"), entry("02 05 81 09 ffff", stamp=300),
                       entry("08 08 ef 01 ffff", stamp=0xFFFFFFFF), "0000 e0 00f15365 010203040506070809",
                       entry("08 08 ef 00 ffff", stamp=1_600_000_000)])
    assert [(event["time"], event.get("raw_time"), event["severity"], event["message"])
            for event in read(rack, "events")["events"]] == [
        ("2020-09-13T12:26:40Z", None, "Warning", "PS2 Status: removed"),
        (None, None, "Unknown", "vendor entry 0xE0: 00 F1 53 65 01 02 03 04 05 06 07 08 09"),
        (None, None, "OK", "PS2 Status: cleared: failed"),
        (None, "300 s after the BMC started", "OK", "12V: no longer above its upper critical limit"),
        ("2023-11-14T22:13:20Z", None, "Critical", "12V: above its upper critical limit (12 V, limit 11.7 V)")]


@pytest.mark.parametrize("ahead, offset, hour, note", [
    (2, "007800", 20, None), (0, "007800", 22, None), (2, "c1", 22, "2h ahead"), (-5, "00ff07", 22, "5h behind")])
def test_i15_local_time_and_clock_skew(old, rack, ahead, offset, hour, note):
    clock = (int(time.time()) + 3600 * ahead).to_bytes(4, "little").hex()
    old(events=0, sel=[entry("02 05 01 59 c8c3")], rules=[{"command": "Get SEL Time", "reply": "00" + clock},
                                                          {"command": "Get SEL Time UTC Offset", "reply": offset}])
    log = read(rack, "events")
    assert log["events"][0]["time"] == f"2023-11-14T{hour}:13:20Z"
    assert "notes" not in log if note is None else note[3:] in log["notes"][0] and log["events"][0]["zone_assumed"]


def test_the_newest_of_a_long_log_cost_no_more_than_a_short_one(old, rack):
    bmc = old(events=5000)
    assert [event["id"] for event in read(rack, "events")["events"]] == [str(5000 - age) for age in range(30)]
    assert len({request.text for request in bmc.requests(path="Get SEL Entry")}) == 31
    warnings = read(rack, "events", "--min", "warning", "-n", "100")["events"]
    assert [event["id"] for event in warnings] == [str(4999 - 2 * age) for age in range(100)]


@pytest.mark.parametrize("ipmi, most_requests, most_trips", [
    ({}, 210, 60), ({"longest_read": 32}, 312, 90), ({"longest_read": 32, "id_stride": 67}, 312, 90)], ids=str)
def test_100_sensors_take_few_round_trips(old, rack, ipmi, most_requests, most_trips):
    bmc = old(latency_ms=20, extra_sensors=92, dcmi="off", **ipmi)
    assert len(sensors(rack)) == 100
    assert len({(request.path, request.text) for request in bmc.requests()}) <= most_requests
    assert trips(bmc) <= most_trips  # ipmitool takes 412
