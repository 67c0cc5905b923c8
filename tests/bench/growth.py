"""Time and memory for ten times the work. The mock adds no latency, which would hide the cost of the work."""

from collections.abc import Callable
from functools import partial

from harness import MOCKUPS, REPO, Run, detail, heading, median_run, mock_fleet, verdict

LOG = "/redfish/v1/Systems/1/LogServices/IML/Entries"
SENSORS = "/redfish/v1/Chassis/chassis/Sensors"


def targets(count: int) -> Run:
    with mock_fleet(MOCKUPS, count) as fleet:
        run = median_run(partial(fleet.rackhands, "health"))
    assert len(run.entries()) == count
    return run


def sensors(count: int) -> Run:
    bodies: dict[str, object] = {
        f"{SENSORS}/{i}": {"@odata.id": f"{SENSORS}/{i}", "Id": str(i), "Name": f"Temp {i}", "Reading": 40,
                           "ReadingUnits": "Cel", "Status": {"State": "Enabled", "Health": "OK"}} for i in range(count)}
    bodies[SENSORS] = {"Members": [{"@odata.id": path} for path in bodies]}
    with mock_fleet([REPO / "mockups/trees/generic.json"], expand="off") as fleet:
        fleet.control("apply", scenario={"put": bodies})
        run = median_run(partial(fleet.rackhands, "sensors", "--kind", "temperature"))
    assert len(run.entries()[0]["data"]["sensors"]) == count
    return run


def log_entries(count: int) -> Run:
    with mock_fleet([REPO / "mockups/trees/hpe-dl380-gen10.json"], page_size=50) as fleet:
        fleet.control("apply", scenario={"logs": {LOG: {"count": count, "newest_first": False}}})
        run = median_run(partial(fleet.rackhands, "events", "-n", count))
    assert len(run.entries()[0]["data"]["events"]) == count
    return run


def compare(name: str, work: Callable[[int], Run], count: int) -> None:
    heading(f"ten times the {name}")
    small, large = work(count), work(10 * count)
    detail(str(count), small)
    detail(str(10 * count), large)
    verdict("time", large.seconds / small.seconds, "x", most=12)
    verdict("memory", large.megabytes / small.megabytes, "x", most=12)


if __name__ == "__main__":
    compare("targets", targets, 100)
    compare("sensors", sensors, 400)
    compare("log entries", log_entries, 1000)
