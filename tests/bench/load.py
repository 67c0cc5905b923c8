"""One reader for many callers, BMCs that take little at a time, and fleets that do not fit at once."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from harness import FLEET_TREES, REPO, detail, heading, measure, median_run, mock_fleet, status_of, verdict

GENERIC, DELL = (REPO / "mockups" / "trees" / f"{name}.json" for name in ("generic", "dell-r750"))
LOG = "/redfish/v1/Systems/system/LogServices/EventLog/Entries"
CALLERS = 21


def many_callers() -> None:
    heading(f"{CALLERS} callers ask health of a BMC that serves one request at a time, in 300 ms")
    with (mock_fleet([GENERIC], latency_ms=300, one_at_a_time="true") as fleet, fleet.bastion(),
          ThreadPoolExecutor(CALLERS) as pool):
        fleet.rackhands("health", "n0", running_reader=True)
        one_read = fleet.requests()
        idle = median_run(partial(fleet.write, "n0"))
        fleet.control("forget")
        runs = list(pool.map(lambda _: fleet.beside_others("health", "n0"), range(CALLERS)))
        verdict("callers with the right verdict", sum(run.entries()[0]["data"]["overall"] == "OK" for run in runs), "",
                least=CALLERS)
        detail("requests", f"{fleet.requests()}, and {one_read} for one read")
        verdict("reads", fleet.requests() / one_read, "", most=2)

        def keep_reading(read: str) -> None:
            while not written:
                fleet.beside_others(read, "n0").entries()

        written = False
        readers = [pool.submit(keep_reading, ("health", "health", "sensors", "parts")[i % 4]) for i in range(CALLERS)]
        time.sleep(1)
        try:
            busy = median_run(partial(fleet.write, "n0"))
        finally:
            written = True
        for reader in readers:
            reader.result()
    detail("a write, idle and meanwhile", f"{idle.seconds:.1f} s and {busy.seconds:.1f} s")
    verdict("the write against an idle one", busy.seconds / idle.seconds, "x", most=2)


def few_connections() -> None:
    heading("a write after health, to a BMC that takes few connections")
    runs = {}
    for most in (0, 4, 2, 1):
        with mock_fleet([DELL], latency_ms=100, max_connections=most) as fleet, fleet.bastion():
            assert fleet.beside_others("health", "n0").entries()[0]["data"]["overall"] == "OK"
            runs[most] = fleet.write("n0")
        detail(f"takes {most or 'any number'}", f"{runs[most].seconds:.2f} s")
    verdict("with one connection against any number", runs[1].seconds / runs[0].seconds, "x", most=2)


def long_logs() -> None:
    for count, flags in ((128, ()), (256, ("--min", "critical", "-n", 1000))):
        heading(f"events {' '.join(map(str, flags))} on {count} BMCs with 5,000 entries and no $skip")
        with mock_fleet([GENERIC], count, skip="reject", page_size=50) as fleet, fleet.reader() as reader:
            fleet.control("apply", scenario={"logs": {LOG: {"count": 5000, "newest_first": False}}})
            run = fleet.beside_others("events", *flags)
            assert {entry["data"]["events"][0]["id"] for entry in run.entries()} == {"5000"}
            detail("the command", run)
            verdict("peak memory of the reader", status_of(reader, "VmHWM"), " MB", most=300)


def few_descriptors() -> None:
    heading("health on 600 BMCs with a hard limit of 1,024 descriptors")
    with mock_fleet(FLEET_TREES, 600) as fleet:
        expected = fleet.verdicts_alone()
        fleet.control("apply", scenario={"settings": {"latency_ms": 100}})
        run = measure(["prlimit", "--nofile=1024", *fleet.local_command("health")], fleet.environment)
    right = sum(entry["data"]["overall"] == one for entry, one in zip(run.entries(), expected))
    verdict("BMCs with the right verdict", right, "", least=600)


def resumption() -> None:
    heading("power over new connections, where a full handshake costs 500 ms")
    with mock_fleet([GENERIC], latency_ms=100, full_handshake_ms=500) as fleet, fleet.reader():
        fleet.control("apply", scenario={"rules": [{"headers": {"Connection": "close"}}]})
        fleet.rackhands("power", running_reader=True)
        resumed = fleet.rackhands("power", running_reader=True)
        (counts,) = fleet.control("stats")
        fleet.control("apply", scenario={"settings": {"resumption": False}})
        full = fleet.rackhands("power", running_reader=True)
    detail("resumed, and not", f"{resumed.seconds:.2f} s and {full.seconds:.2f} s")
    verdict("connections that were resumed", 100 * counts["resumed_handshakes"] / counts["connections"], "%", least=100)


if __name__ == "__main__":
    many_callers()
    few_connections()
    long_logs()
    few_descriptors()
    resumption()
