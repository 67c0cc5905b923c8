"""Serial round trips to one BMC: the wall time of a command, divided by the mock's latency."""

import statistics
from functools import partial

from harness import CAPTURES, MOCKUPS, REPO, Fleet, detail, heading, median_run, mock_fleet, verdict

LATENCY_MS = 100
LOG = "/redfish/v1/Systems/1/LogServices/IML/Entries"


def trips(fleet: Fleet, *words: object, warm: bool = False) -> tuple[float, int]:
    """With the count of requests."""
    run = median_run(partial(fleet.rackhands, *words, running_reader=warm))
    run.entries()
    return run.seconds * 1000 / LATENCY_MS, fleet.requests()


def health() -> None:
    trees = sorted(CAPTURES.glob("*.json"))
    heading(f"health at {LATENCY_MS} ms a request, on "
            + ("the captures" if trees else f"the mockups, as there are no captures in {CAPTURES}"))
    trees = trees or MOCKUPS
    cold, warm = {}, {}
    with mock_fleet(trees, latency_ms=LATENCY_MS) as fleet, fleet.reader():
        for index, tree in enumerate(trees):
            name = tree.stem
            cold[name], cold_requests = trips(fleet, "health", f"n{index}")
            fleet.rackhands("health", f"n{index}", running_reader=True)
            warm[name], warm_requests = trips(fleet, "health", f"n{index}", warm=True)
            detail(name, f"cold {cold[name]:5.1f} trips, {cold_requests:3} requests; "
                         f"warm {warm[name]:5.1f} trips, {warm_requests:3} requests")
    verdict("cold, median", statistics.median(cold.values()), " trips", most=9)
    if "nvidia-gb200" in cold:
        verdict("cold, GB200", cold["nvidia-gb200"], " trips", most=46)
    verdict("warm, median", statistics.median(warm.values()), " trips", most=5)


def events() -> None:
    heading(f"events -n 30 at {LATENCY_MS} ms a request, oldest entry first, 50 to a page")
    figures = {}
    with mock_fleet([REPO / "mockups/trees/hpe-dl380-gen10.json"], latency_ms=LATENCY_MS, page_size=50) as fleet:
        for count in (50, 5000):
            fleet.control("apply", scenario={"logs": {LOG: {"count": count, "newest_first": False}}})
            assert fleet.rackhands("events", "-n", 30).entries()[0]["data"]["events"][0]["id"] == str(count)
            figures[count], requests = trips(fleet, "events", "-n", 30)
            detail(f"{count} entries", f"{figures[count]:.1f} trips, {requests} requests")
    verdict("5,000 entries against 50", figures[5000] / figures[50], "x", most=2)


if __name__ == "__main__":
    health()
    events()
