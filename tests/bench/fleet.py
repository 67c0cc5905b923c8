"""`health` on many BMCs at once, against one BMC, curl, and --parallel 8."""

import itertools
from functools import partial

from harness import FLEET_TREES, PASSWORD, USER, Fleet, Run, detail, heading, measure, median_run, mock_fleet, verdict

FLEET, SILENT, TIMEOUT_SECONDS = 1000, 100, 5
SERIAL_SAMPLE = 80  # --parallel 8 runs on this many, and its time is scaled up


def health(fleet: Fleet, expected: list[str], *flags: object, failures: int = 0) -> Run:
    run = fleet.rackhands(*flags, "health")
    wrong = [entry for entry, right in zip(run.entries(failures), expected)
             if "data" in entry and entry["data"]["overall"] != right]
    assert not wrong, (len(wrong), wrong[0])
    return run


def start(fleet: Fleet, latency_ms: int) -> list[str]:
    """Gives the right verdicts, and then slows the BMCs down."""
    expected = fleet.verdicts_alone()
    fleet.control("apply", scenario={"settings": {"latency_ms": latency_ms}})
    return expected


def hundred() -> None:
    heading("health on 100 BMCs at 100 ms a request")
    with mock_fleet(FLEET_TREES, 100) as fleet:
        expected = start(fleet, 100)
        many = median_run(partial(health, fleet, expected))
        fleet.name_targets(1)
        one = median_run(partial(health, fleet, expected))
    detail("one BMC", one)
    detail("100 BMCs", many)
    verdict("100 against one", many.seconds / one.seconds, "x", most=4)


def curl(fleet: Fleet, urls: list[str], statuses: list[str]) -> Run:
    config = fleet.home / "urls"
    config.write_text("".join(f'url = "{url}"\noutput = /dev/null\n' for url in urls))
    run = measure(["curl", "--silent", "--insecure", "--globoff", "--curves", "X25519", "--user", f"{USER}:{PASSWORD}",
                   "--parallel", "--parallel-immediate", "--parallel-max", 300, "--write-out", "%{http_code}\n",
                   "--config", config], fleet.environment)
    assert sorted(run.output.split()) == statuses
    return run


def against_curl(fleet: Fleet, ours: Run) -> None:
    seen = fleet.control("requests")
    asked = [[f"https://127.0.0.1:{port}{one['path']}{'?' + one['query'] if one['query'] else ''}" for one in requests]
             for port, requests in zip(fleet.ports, seen)]
    # In turns is several times faster for curl than one BMC after the other.
    floor = curl(fleet, [url for turn in itertools.zip_longest(*asked) for url in turn if url],
                 sorted(str(one["status"]) for requests in seen for one in requests))
    detail("curl", floor)
    verdict("time against curl", ours.seconds / floor.seconds, "x", most=0.8)
    verdict("CPU against curl", ours.cpu_seconds / floor.cpu_seconds, "x", most=1)


def thousand() -> None:
    heading(f"health on {FLEET} BMCs at 300 ms a request")
    with mock_fleet(FLEET_TREES, FLEET) as fleet:
        expected = start(fleet, 300)
        mock_before = fleet.cpu_seconds()
        ours = health(fleet, expected)
        detail("rackhands", f"{ours}, {fleet.requests()} requests")
        detail("the mock meanwhile", f"{fleet.cpu_seconds() - mock_before:.2f} s of CPU")
        verdict("peak memory", ours.megabytes, " MB", most=250)
        against_curl(fleet, ours)

        fleet.name_targets(SERIAL_SAMPLE)
        serial = health(fleet, expected, "--parallel", 8)
        detail(f"--parallel 8 on {SERIAL_SAMPLE}", serial)
        verdict("faster than --parallel 8", serial.seconds * FLEET / SERIAL_SAMPLE / ours.seconds, "x", least=10)

        fleet.name_targets(FLEET, timeout=f"{TIMEOUT_SECONDS}s")
        every = FLEET // SILENT
        fleet.control("apply", bmcs=list(range(every - 1, FLEET, every)), scenario={"settings": {"link": "silent"}})
        stalled = health(fleet, expected, failures=SILENT)
        detail(f"with {SILENT} silent, timeout {TIMEOUT_SECONDS}s", stalled)
        verdict("longer by", (stalled.seconds - ours.seconds) / TIMEOUT_SECONDS, " timeouts", most=1)


if __name__ == "__main__":
    hundred()
    thousand()
