"""What makes reads fast, as counts of requests and connections. `./dev bench` measures the times."""

import json
import statistics

from rig import captures
from rig.reader import (DELL_CHASSIS, DELL_DRIVE, DELL_MANAGER, DELL_THERMAL, ROOT, link, problems, running_reader,
                        status)


def test_health_needs_few_requests_and_repeats_none(mock, rack):
    fleet = mock.fleet(captures.NAMES)
    for name, bmc in zip(captures.NAMES, fleet):
        rack.add(name, bmc)
    with running_reader(rack) as reader:
        counts = []
        for _ in ("cold", "warm"):
            fleet.control("forget")
            assert reader.run("health").code == 1
            asked = {name: [one.target for one in bmc.requests()] for name, bmc in zip(captures.NAMES, fleet)}
            assert all(len(set(targets)) == len(targets) for targets in asked.values())
            counts.append({name: len(targets) for name, targets in asked.items()})
        assert all(bmc.stats()["peak_connections"] <= 4 for bmc in fleet)
    cold, warm = counts
    print(cold, warm)
    assert statistics.median(cold.values()) <= 20 and cold["nvidia-gb200"] <= 160
    assert statistics.median(warm.values()) <= 17 and all(warm[name] <= cold[name] for name in warm)


def test_power_reads_only_the_system(mock, rack):
    bmc = rack.add("a", mock())
    assert rack.run("power").code == 0
    assert [one.path.rstrip("/") for one in bmc.requests()] == [ROOT, f"{ROOT}/Systems"]
    assert bmc.stats()["connections"] == 1


def test_four_connections_serve_all_callers_and_targets_and_are_kept(mock, rack):
    bmc = mock(latency_ms=20, expand="off")
    rack.add("a", bmc)
    rack.add("b", bmc)
    with running_reader(rack) as reader:
        callers = [reader.start(read) for read in ("health", "sensors", "inventory", "storage", "firmware", "health")]
        assert [process.wait() for process in callers] == [0] * 6
    assert (bmc.stats()["connections"], bmc.stats()["peak_connections"]) == (4, 4)


def test_a_warm_read_asks_side_by_side_once_the_password_is_taken(mock, rack):
    bmc = rack.add("a", mock(expand="off"))
    with running_reader(rack) as reader:
        assert reader.run("health").code == 0
        bmc.rule(path=f"{ROOT}/*/*", hold="before")
        caller = reader.start("health")
        bmc.wait_held(4)  # a cold read knows only two of these before one is answered
        bmc.clear_rules()
        bmc.release()
        assert caller.wait() == 0


def test_a_running_reader_serves_no_old_reading_and_notices_new_places(mock, rack):
    bmc = rack.add("a", mock())
    with running_reader(rack) as reader:
        assert reader.run("health").code == 0
        bmc.patch(DELL_DRIVE, status("Warning"))
        assert reader.run("health").data["overall"] == "Warning"

        moved = f"{DELL_CHASSIS}/Cooling"
        bmc.put(moved, bmc.get(DELL_THERMAL)).patch(DELL_THERMAL, None).patch(DELL_CHASSIS, {"Thermal": link(moved)})
        bmc.patch(f"{moved}#/Fans/0", status("Critical"))
        faults = f"{DELL_MANAGER}/LogServices/FaultList"
        bmc.put(f"{faults}/Now", {"Members": [{"Id": "1", "Message": "It is hot.", "Severity": "Warning"}]})
        bmc.patch(f"{faults}/Entries", None).patch(faults, {"Entries": link(f"{faults}/Now")})
        assert [found[1] for found in problems(reader.run("health"))] == ["Critical", "Warning", "Warning"]


def test_a_rejected_expand_is_not_tried_again(mock, rack):
    bmc = rack.add("a", mock(expand="reject"))
    with running_reader(rack) as reader:
        assert reader.run("health").code == 0
        assert sum(bool(one.query) for one in bmc.requests()) <= 2
        bmc.forget()
        assert reader.run("health").code == 0 and not any(one.query for one in bmc.requests())


def test_parallel_bounds_the_bmcs_and_a_stalled_one_holds_up_no_other(mock, rack):
    fleet = mock.fleet(count=4)
    for index, bmc in enumerate(fleet):
        rack.add(f"n{index}", bmc.rule(path=f"{ROOT}/Systems", hold="before"))
    caller = rack.start("--json", "--parallel", "2", "power")
    fleet[0].wait_held()
    fleet[1].wait_held()
    assert fleet[2].stats()["connections"] == 0
    for bmc in (fleet[1], fleet[2], fleet[3], fleet[0]):
        bmc.wait_held()
        bmc.release()
    assert [entry["target"] for entry in json.loads(caller.communicate()[0]) if "data" in entry] == [
        "n0", "n1", "n2", "n3"]
