"""`health` on many BMCs at once, against one BMC, curl, and --parallel 8. The BMCs are the five mockups in turn."""

import itertools
from functools import partial

from harness import MOCKUPS, PASSWORD, USER, Fleet, Run, detail, heading, measure, median_run, mock_fleet, verdict

FLEET, SILENT, TIMEOUT_SECONDS = 1000, 100, 5
SERIAL_SAMPLE = 80  # --parallel 8 runs on this many, and its time is scaled up


def health(fleet: Fleet, *flags: object, failures: int = 0) -> Run:
    run = fleet.rackhands(*flags, "health")
    assert {entry["data"]["overall"] for entry in run.entries(failures) if "data" in entry} == {"OK"}
    return run


def hundred() -> None:
    heading("health on 100 BMCs at 100 ms a request")
    with mock_fleet(MOCKUPS, 100, latency_ms=100) as fleet:
        many = median_run(partial(health, fleet))
        fleet.name_targets(1)
        one = median_run(partial(health, fleet))
    detail("one BMC", one)
    detail("100 BMCs", many)
    verdict("100 against one", many.seconds / one.seconds, "x", most=4)


def curl(fleet: Fleet, urls: list[str]) -> Run:
    config = fleet.home / "urls"
    config.write_text("".join(f'url = "{url}"\noutput = /dev/null\n' for url in urls))
    run = measure(["curl", "--silent", "--insecure", "--globoff", "--curves", "X25519", "--user", f"{USER}:{PASSWORD}",
                   "--parallel", "--parallel-immediate", "--parallel-max", 300, "--write-out", "%{http_code}\n",
                   "--config", config], fleet.environment)
    assert run.output.split() == ["200"] * len(urls)
    return run


def against_curl(fleet: Fleet, ours: Run) -> None:
    asked = [[f"https://127.0.0.1:{port}{one['path']}{'?' + one['query'] if one['query'] else ''}" for one in requests]
             for port, requests in zip(fleet.ports, fleet.control("requests"))]
    # In turns is several times faster for curl than one BMC after the other.
    floor = curl(fleet, [url for turn in itertools.zip_longest(*asked) for url in turn if url])
    detail("curl", floor)
    verdict("against curl", ours.seconds / floor.seconds, "x", most=2)


def thousand() -> None:
    heading(f"health on {FLEET} BMCs at 300 ms a request")
    with mock_fleet(MOCKUPS, FLEET, latency_ms=300) as fleet:
        mock_before = fleet.cpu_seconds()
        ours = health(fleet)
        detail("rackhands", f"{ours}, {fleet.requests()} requests")
        detail("the mock meanwhile", f"{fleet.cpu_seconds() - mock_before:.2f} s of CPU")
        verdict("peak memory", ours.megabytes, " MB", most=250)
        against_curl(fleet, ours)

        fleet.name_targets(SERIAL_SAMPLE)
        serial = health(fleet, "--parallel", 8)
        detail(f"--parallel 8 on {SERIAL_SAMPLE}", serial)
        verdict("faster than --parallel 8", serial.seconds * FLEET / SERIAL_SAMPLE / ours.seconds, "x", least=10)

        fleet.name_targets(FLEET, timeout=f"{TIMEOUT_SECONDS}s")
        every = FLEET // SILENT
        fleet.control("apply", bmcs=list(range(every - 1, FLEET, every)), scenario={"settings": {"link": "silent"}})
        stalled = health(fleet, failures=SILENT)
        detail(f"with {SILENT} silent, timeout {TIMEOUT_SECONDS}s", stalled)
        verdict("longer by", (stalled.seconds - ours.seconds) / TIMEOUT_SECONDS, " timeouts", most=1)


if __name__ == "__main__":
    hundred()
    thousand()
