"""What could not be read is never taken for what is not there, nor the other way round."""

import contextlib
import select
import socket
import threading

import pytest
from rig import CONTROL
from rig.reader import (DELL_CHASSIS, DELL_MANAGER, DELL_POWER, DELL_SEL, DELL_SYSTEM, DELL_THERMAL, HPE_IML, ROOT,
                        link, problems, running_reader, status)

SYSTEM = f"{ROOT}/Systems/system"
CHASSIS = f"{ROOT}/Chassis/chassis"
SYSTEM_1 = f"{ROOT}/Systems/1"
INTERNAL_ERROR = {"code": "Base.1.8.InternalError", "message": "internal error"}
SUCCESS = {"code": "iLO.0.10.ExtendedInfo", "@Message.ExtendedInfo": [{"MessageId": "Base.1.4.Success"}]}
SENSED = ["temperatures", "fans", "voltages", "power", "chassis"]
INLET = {"name": "Inlet", "number": 1, "type": 1, "unit": 1, "raw": 23, "ucr": 40}


@pytest.fixture
def read(rack):
    return lambda what, *flags: rack.run("--json", what, "a", *flags)


@pytest.fixture
def old(mock, rack):
    def start(target=None, **ipmi):
        bmc = mock("generic", http=True, ipmi=ipmi)
        rack.add("a", ipmi=bmc.ipmi, **target or {})
        return bmc
    return start


def failing(path, code=500):
    return {"method": "GET", "path": path, "status": code}


def answer(command, reply, **more):
    return {"command": command, "reply": reply, **more}


def notes(result):
    return " | ".join(result.data.get("notes", []))


def add_member(bmc, collection, path):
    with bmc.edit(collection) as body:
        body["Members"].append(link(path))
        body["Members@odata.count"] = len(body["Members"])


def privilege_check(rack):
    checks = rack.run("doctor", "--json").json["checks"]
    return next((check["status"], check["detail"]) for check in checks if check["check"] == "privilege")


@pytest.mark.parametrize("flaw", ["count", "no list", "other host"])
def test_a_fault_list_behind_a_gap_is_looked_for_again(mock, rack, flaw):
    bmc = rack.add("a", mock())
    services, faults = f"{DELL_MANAGER}/LogServices", f"{DELL_MANAGER}/LogServices/FaultList/Entries"
    whole = bmc.get(services)
    others = [one for one in whole["Members"] if "FaultList" not in one["@odata.id"]]
    bmc.patch(services, {"Members": {"count": others, "no list": None,
                                     "other host": [*others, link(f"https://127.0.0.1:1{services}/FaultList")]}[flaw]})
    bmc.patch(faults, {"Members": [{**link(f"{faults}/1"), "Id": "1", "Severity": "Critical", "Message": "Loose."}]})
    with running_reader(rack) as reader:
        for _ in range(2):
            assert [found[:2] for found in problems(reader.run("health", "a"))] == [("Fault list", "Unknown")]
        bmc.put(services, whole)
        assert reader.run("health", "a").data["overall"] == "Critical"


def test_leak_detectors_behind_a_gap_are_not_remembered_as_none(mock, rack):
    rack.add("a", mock(patch={DELL_CHASSIS: {"ThermalSubsystem": link(f"https://127.0.0.1:1{DELL_CHASSIS}/Cooling")}}))
    with running_reader(rack) as reader:
        for _ in range(2):
            assert [found[:2] for found in problems(reader.run("health", "a"))] == [("Leak detectors", "Unknown")]


def test_a_resource_with_an_error_inside_is_not_whole(mock, rack, read):
    bmc = rack.add("a", mock())
    thermal = bmc.get(DELL_THERMAL)
    bmc.rule(path=DELL_THERMAL, status=200, body={**link(DELL_THERMAL), "Id": "Thermal", "error": INTERNAL_ERROR})
    [(_, health, detail)] = problems(read("health"))
    assert health == "Unknown" and "internal error" in detail
    thermal["Fans"][0] |= status("Critical")
    bmc.rule(path=DELL_THERMAL, status=200, body={**thermal, "error": INTERNAL_ERROR})
    assert [found[1] for found in problems(read("health"))] == ["Critical", "Unknown"]  # what came still counts


def test_a_member_with_an_error_inside_is_not_whole(mock, rack, read):
    bmc = rack.add("a", mock())
    partial = {**bmc.get(DELL_CHASSIS), "Thermal": None, "error": INTERNAL_ERROR}
    bmc.rule(path=f"{ROOT}/Chassis", status=200, body={"Members": [partial]})
    bmc.rule(path=DELL_CHASSIS, status=200, body=partial)
    assert [found[:2] for found in problems(read("health"))] == [("Chassis", "Unknown")]


def test_success_and_the_error_of_a_task_are_no_gap(mock, rack, read):
    bmc = rack.add("a", mock(expand="off"))
    for path in (DELL_THERMAL, f"{DELL_SYSTEM}/Storage"):
        bmc.rule(path=path, status=200, body={**bmc.get(path), "error": SUCCESS})
    assert problems(read("health")) == []
    task = bmc.get(f"{ROOT}/TaskService/Tasks")["Members"][0]["@odata.id"]
    bmc.rule(path=task, status=200, body={**bmc.get(task), "TaskState": "Exception", "error": INTERNAL_ERROR})
    result = read("task")
    assert (result.data["tasks"][0]["phase"], notes(result)) == ("failed", "")


@pytest.mark.parametrize("tree, path, parts", [
    ("dell-r750", DELL_THERMAL, ["temperatures", "fans"]), ("dell-r750", DELL_POWER, ["power", "voltages"]),
    ("generic", f"{CHASSIS}/Sensors", SENSED), ("generic", f"{CHASSIS}/ThermalSubsystem", ["fans", "leaks"]),
    ("generic", f"{ROOT}/Chassis*", ["chassis", "temperatures", "fans", "voltages", "power", "leaks"]),
    ("dell-r750", f"{ROOT}/Systems*", ["system", "storage", "processors", "memory", "faults"])])
def test_a_gap_is_ignored_only_with_every_part_behind_it(mock, rack, read, tree, path, parts):
    bmc = rack.add("a", mock(tree, rules=[failing(path)]), ignore=parts[:-1])
    result = read("health")
    assert result.data["overall"] == "Unknown" and f"also hides {parts[-1]}," in problems(result)[0][2]
    rack.add("b", bmc, ignore=parts)
    assert rack.run("--json", "health", "b").data["overall"] == "OK"


def test_an_unread_chassis_status_is_ignored_only_with_every_part(old, rack, read):
    bmc = old(sensors=[INLET], rules=[answer("Get Chassis Status", "ff")], target={"ignore": ["chassis"]})
    assert read("health").data["overall"] == "Unknown"
    rack.add("b", ipmi=bmc.ipmi, ignore=["chassis", "power", "storage", "fans"])
    assert rack.run("--json", "health", "b").data["overall"] == "OK"


def test_unread_sensor_records_are_ignored_only_with_every_part(old, rack, read):
    bmc = old(rules=[answer("Get SDR Repository Info", "ff")], target={"ignore": ["system"]})
    assert read("health").data["overall"] == "Unknown"
    rack.add("b", ipmi=bmc.ipmi, ignore=["system", "storage", "processors", "memory", *SENSED])
    assert rack.run("--json", "health", "b").data["overall"] == "OK"


def test_drives_may_be_in_a_chassis_that_is_unread(mock, rack, read):
    bmc = rack.add("a", mock("generic", patch={f"{SYSTEM}/Storage/1": {"Drives": [], "Drives@odata.count": 0}},
                             rules=[failing(f"{ROOT}/Chassis*")]))
    result = read("storage")
    assert result.data["health"] == "Unknown" and "HTTP 500" in notes(result)
    bmc.patch(SYSTEM, {"Storage": None})
    assert "HTTP 500" in read("storage").entry["error"]
    bmc.clear_rules()
    assert read("storage").entry["error_kind"] == "unsupported"


def test_drives_that_are_counted_but_not_listed(mock, rack, read):
    rack.add("a", mock("generic", patch={f"{SYSTEM}/Storage/1": {"Drives": [], "Drives@odata.count": 2}}))
    assert [found[:2] for found in problems(read("health"))] == [("Storage", "Unknown")]
    assert "lists 0 of its 2 drives" in notes(read("storage"))


def test_an_unread_log_counts_only_if_it_may_be_the_hardware_log(mock, rack, read):
    bmc = rack.add("a", mock("hpe-dl380-gen10", expand="off", rules=[failing(f"{ROOT}/Managers/1/LogServices")]))
    add_member(bmc, f"{SYSTEM_1}/LogServices", f"{SYSTEM_1}/LogServices/Missing")
    assert notes(read("events")) == ""
    second = f"{ROOT}/Systems/2"
    bmc.put(second, {**bmc.get(SYSTEM_1), **link(second), "Id": "2", "LogServices": link(f"{second}/LogServices")})
    add_member(bmc, f"{ROOT}/Systems", second)
    bmc.rule(**failing(f"{second}/LogServices"))
    assert f"{second}/LogServices answered HTTP 500" in notes(read("events"))


def test_a_second_choice_of_log_does_not_hide_that_the_first_is_unread(mock, rack, read):
    services = f"{SYSTEM_1}/LogServices"
    bmc = rack.add("a", mock("lenovo-sr650-v2", expand="off", rules=[failing(f"{services}/PlatformLog")], put={
        f"{services}/StandardLog": {"Id": "StandardLog", "Entries": link(f"{services}/StandardLog/Entries")},
        f"{services}/StandardLog/Entries": {"Members": []}}))
    add_member(bmc, services, f"{services}/StandardLog")
    assert "PlatformLog answered HTTP 500" in notes(read("events"))


def test_a_short_page_of_a_log(mock, rack, read):
    bmc = rack.add("a", mock("hpe-dl380-gen10", page_size=50, logs={HPE_IML: {"count": 200, "newest_first": False}}))
    few = [{**link(f"{HPE_IML}/{number}"), "Id": str(number), "Message": "an entry"} for number in range(151, 161)]
    bmc.rule(path=HPE_IML, query="*skip=150*", status=200, body={"Members": few, "Members@odata.count": 200})
    assert "lists 10 of the 50 entries" in notes(read("events"))


@pytest.mark.parametrize("entry, words", [(7, "no entry"), ({"Id": "9"}, "has no link")])
def test_an_entry_that_cannot_be_shown(mock, rack, read, entry, words):
    bmc = rack.add("a", mock())
    with bmc.edit(DELL_SEL) as body:
        body["Members"].append(entry)
    result = read("events")
    assert result.data["events"] and words in notes(result)


@pytest.mark.parametrize("unread, most_requests", [(1, 30), (4, 60)])
def test_the_order_of_a_log_is_not_guessed_when_an_end_is_unread(mock, rack, read, unread, most_requests):
    log = {f"{DELL_SEL}/{number}": {"Id": str(number), "Message": "an entry",
                                    "Created": f"2024-03-01T10:{59 - number:02}:00Z"} for number in range(1, 41)}
    paths = list(log)
    bmc = rack.add("a", mock(expand="off", put=log, patch={DELL_SEL: {"Members": [link(path) for path in paths]}},
                             rules=[failing(path) for path in paths[-unread:] + paths[:unread - 1]]))
    assert [int(event["id"]) for event in read("events", "-n", "2").data["events"]] == [unread, unread + 1]
    assert len(bmc.requests()) < most_requests


@pytest.mark.parametrize("what, path", [("sensors", f"{CHASSIS}/Sensors"),
                                        ("events", f"{SYSTEM}/LogServices/EventLog/Entries")])
def test_r2_pages_that_go_round_with_no_count(mock, rack, read, what, path):
    bmc = rack.add("a", mock("generic"))
    onward = {"Members@odata.nextLink": f"{path}?page=2"}
    bmc.patch(path, {"Members@odata.count": None, **onward})
    bmc.put(f"{path}?page=2", {"Members": [], **onward})
    assert notes(read(what)) == ""  # an empty page is an end
    bmc.put(f"{path}?page=2", {"Members": bmc.get(path)["Members"], **onward})
    assert "repeat" in notes(read(what))


def test_no_serial_is_borrowed_while_a_chassis_is_unread(mock, rack, read):
    outer = f"{ROOT}/Chassis/outer"
    bmc = rack.add("a", mock("generic", expand="off", patch={SYSTEM: {"SerialNumber": None}}, rules=[failing(CHASSIS)],
                             put={outer: {"Id": "outer", "ChassisType": "Enclosure", "SerialNumber": "ZZOUTER"}}))
    add_member(bmc, f"{ROOT}/Chassis", outer)
    result = read("inventory")
    assert result.data["serial"] is None and "not all chassis" in notes(result)


def test_an_unread_firmware_image_of_the_bmc(mock, rack, read):
    image = f"{ROOT}/UpdateService/FirmwareInventory/bmc"
    rack.add("a", mock(patch={DELL_MANAGER: {"FirmwareVersion": None, "Links": {"ActiveSoftwareImage": link(image)}}},
                       rules=[failing(image)]))
    assert f"{image} answered HTTP 500" in notes(read("inventory"))


def test_firmware_names_an_unread_manager(mock, rack, read):
    rack.add("a", mock(patch={ROOT: {"UpdateService": None}}, rules=[failing(f"{ROOT}/Managers*")]))
    assert "not all managers" in notes(read("firmware"))


def test_an_unread_host_is_not_taken_as_on(mock, rack, read):
    resting = {"Name": "Fan", "Reading": 0, "LowerThresholdCritical": 500}
    bmc = rack.add("a", mock(patch={DELL_THERMAL: {"Fans": [resting]}}, rules=[failing(f"{ROOT}/Systems*")]))
    for power, health in (("On", "Critical"), (None, "Unknown")):
        bmc.patch(DELL_CHASSIS, {"PowerState": power})
        result = read("sensors", "--kind", "fan")
        assert result.data["sensors"][0]["health"] == health and "not all systems" in notes(result)


def test_doctor_says_why_the_privileges_are_unknown(mock, rack):
    rack.add("a", mock(rules=[failing(f"{ROOT}/AccountService*")]))
    verdict, message = privilege_check(rack)
    assert verdict == "unknown" and "HTTP 500" in message and "does not show" not in message


def test_i9_an_sdr_that_ends_early_is_not_whole_and_not_kept(old, rack):
    bmc = old(sensors=[INLET, {**INLET, "name": "Hot", "number": 2, "raw": 60}], sdr_links={"1": 0xFFFF})
    with running_reader(rack) as reader:
        [(_, health, detail)] = problems(reader.run("health", "a"))
        assert health == "Unknown" and "counts 2 records, but gave 1" in detail
        bmc.set(ipmi={"sdr_links": {"1": 2}})
        assert reader.run("health", "a").data["overall"] == "Critical"


@pytest.mark.parametrize("ipmi, ids", [
    ({"rules": [answer("Get SEL Entry", "cb")]}, []), ({"sel_links": {"1": 0xFFFF}}, ["5", "1"]),
    ({"events": 2, "rules": [answer("Get SEL Info", "00 51 0500")]}, ["2", "1"])])
def test_i9_a_sel_with_fewer_entries_than_it_counts(old, read, ipmi, ids):
    old(**{"events": 5, **ipmi})
    result = read("events")
    assert [event["id"] for event in result.data["events"]] == ids and "counts 5 records" in notes(result)


def test_i13_a_discrete_reading_with_no_state(old, read):
    supply = {"name": "PS1", "number": 2, "type": 8, "states": 3}
    old(sensors=[INLET, supply, {**supply, "name": "Own", "number": 3, "reading_type": 0x70}],
        rules=[answer("Get Sensor Reading", "00 00 c0")])
    assert [found[:2] for found in problems(read("health"))] == [("PS1", "Unknown")]


@pytest.mark.parametrize("command", ["Get Sensor Thresholds", "Get Sensor Reading Factors", "DCMI Get Power Reading"])
def test_an_optional_command_that_fails_is_noted_unless_it_is_unknown(old, read, command):
    bmc = old(sensors=[{**INLET, "live_ucr": 30, "function": 0x70}], rules=[answer(command, "c1")])
    assert notes(read("sensors")) == ""
    bmc.set(ipmi={"rules": [answer(command, "c3")]})
    assert f"{command} with: timed out" in notes(read("sensors"))


@pytest.mark.parametrize("rule", [answer("Set Session Privilege Level", "c0"),
                                  answer("Open Session", "02 0000", times=2)])
def test_i3_only_a_refusal_shows_that_an_account_is_read_only(old, rack, read, rule):
    bmc = old(rules=[rule], target=rack.account(*CONTROL))
    result = read("inventory")
    assert result.data["account"]["can_control"] is None and "privileges are unknown" in notes(result)
    assert len({request.text[16:48] for request in bmc.requests(path="RAKP 1")}) == 1
    bmc.set(ipmi={"rules": [rule]})
    assert privilege_check(rack)[0] == "unknown"


@contextlib.contextmanager
def cutting_once(bmc, payload_type):
    """A relay to the BMC that takes the last bytes off the first answer of one type. Gives its address."""
    host, port = bmc.ipmi.split(":")
    stop = threading.Event()
    with socket.socket(type=socket.SOCK_DGRAM) as front, socket.socket(type=socket.SOCK_DGRAM) as back:
        front.bind(("127.0.0.1", 0))
        back.connect((host, int(port)))

        def relay():
            client, cut = None, False
            while not stop.is_set():
                ready = select.select([front, back], [], [], 0.05)[0]
                if front in ready:
                    datagram, client = front.recvfrom(2048)
                    back.send(datagram)
                if back in ready:
                    datagram = back.recv(2048)
                    if datagram[5] == payload_type and not cut:
                        payload, cut = datagram[16:-4], True
                        datagram = datagram[:14] + len(payload).to_bytes(2, "little") + payload
                    front.sendto(datagram, client)

        thread = threading.Thread(target=relay)
        thread.start()
        try:
            yield f"127.0.0.1:{front.getsockname()[1]}"
        finally:
            stop.set()
            thread.join()


@pytest.mark.parametrize("payload_type", [0x13, 0x15], ids=["RAKP 2", "RAKP 4"])
def test_i2_a_cut_answer_is_no_rejected_password(mock, rack, payload_type):
    bmc = mock("generic", http=True, ipmi={})
    with cutting_once(bmc, payload_type) as address:
        rack.add("a", ipmi=address)
        with running_reader(rack) as reader:
            assert reader.run("power", "a").entry["error_kind"] == "protocol"
            assert len({request.text[16:48] for request in bmc.requests(path="RAKP 1")}) == 1
            assert reader.run("power", "a").data["power_state"] == "On"
