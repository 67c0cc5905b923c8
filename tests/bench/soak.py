"""Ten minutes, or $SOAK_SECONDS, of 20 mixed callers, a timer and writes, on BMCs of which some take little."""

import os
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import FLEET_TREES, MOCKUPS, Fleet, detail, heading, mock_fleet, status_of, verdict

SECONDS = int(os.environ.get("SOAK_SECONDS", 600))
BMCS, CALLERS = 45, 20
HABITS: list[dict[str, object]] = [{}, {"one_at_a_time": True}, {"max_connections": 1}, {"max_connections": 2}]
READS = (("health",), ("health",), ("health",), ("power",), ("sensors",), ("sensors", "--kind", "fan"), ("inventory",))


class Soak:
    def __init__(self, fleet: Fleet, trees: int) -> None:
        self.fleet = fleet
        self.expected = fleet.verdicts_alone()
        self.writable = [index for index in range(BMCS) if index % trees < len(MOCKUPS)]
        self.ends_at = time.monotonic() + SECONDS
        self.verdicts: list[bool] = []
        self.writes = 0

    def goes_on(self, pause: float) -> bool:
        time.sleep(pause)
        return time.monotonic() < self.ends_at

    def read(self, words: tuple[str, ...], indexes: list[int]) -> None:
        entries = self.fleet.beside_others(words[0], *(f"n{index}" for index in indexes), *words[1:]).entries()
        if words == ("health",):
            self.verdicts += [entry["data"]["overall"] == self.expected[int(entry["target"][1:])] for entry in entries]

    def caller(self, seed: int) -> None:
        dice = random.Random(seed)
        while self.goes_on(dice.uniform(0, 2)):
            self.read(dice.choice(READS), dice.sample(range(dice.choice((5, BMCS))), dice.choice((1, 1, 3))))
            self.fleet.control("forget")  # or the mock would grow

    def timer(self) -> None:
        while self.goes_on(10):
            self.read(("health",), list(range(BMCS)))

    def writer(self) -> None:
        while self.goes_on(3):
            self.fleet.write(f"n{self.writable[self.writes % len(self.writable)]}")
            self.writes += 1


def compare(name: str, samples: list[float], unit: str) -> None:
    """The first quarter is left out, as the reader then still meets BMCs for the first time."""
    quarter = len(samples) // 4
    early, late = statistics.median(samples[quarter:2 * quarter]), statistics.median(samples[-quarter:])
    detail(name, f"{early:.0f}{unit} in the second quarter, {late:.0f}{unit} in the last, {max(samples):.0f} at most")
    verdict(f"{name}, late against early", late / early, "x", most=1.1)


def soak() -> None:
    heading(f"{SECONDS} s of {CALLERS} callers, a timer and writes on {BMCS} BMCs")
    trees = list(dict.fromkeys([*MOCKUPS, *FLEET_TREES]))
    with mock_fleet(trees, BMCS) as fleet, fleet.bastion() as reader, ThreadPoolExecutor(CALLERS + 2) as pool:
        run = Soak(fleet, len(trees))
        for first, habit in enumerate(HABITS):
            fleet.control("apply", bmcs=list(range(first, BMCS, 4)), scenario={"settings": habit | {"latency_ms": 50}})
        jobs = [pool.submit(run.timer), pool.submit(run.writer), *(pool.submit(run.caller, i) for i in range(CALLERS))]
        memory, descriptors = [], []
        while run.goes_on(1):
            memory.append(status_of(reader, "VmRSS"))
            descriptors.append(float(len(list(Path(f"/proc/{reader}/fd").iterdir()))))
        for job in jobs:
            job.result()
    detail("work", f"{len(run.verdicts)} verdicts and {run.writes} writes")
    verdict("wrong verdicts", run.verdicts.count(False), "", most=0)
    compare("memory", memory, " MB")
    compare("descriptors", descriptors, "")


if __name__ == "__main__":
    soak()
