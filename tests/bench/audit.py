"""A write and `audit verify` on an audit log of a million lines."""

import hashlib
import json
import os
from functools import partial
from pathlib import Path

from harness import REPO, Fleet, Run, detail, heading, median_run, mock_fleet, verdict

LINES = 1_000_000


def write(fleet: Fleet, log: Path) -> Run:
    run = fleet.rackhands("--audit-log", log, "--allow", "power", "power", "n0", "nmi", "--yes", "n0")
    assert json.loads(run.output)["outcome"] == "accepted", run.output
    return run


def make_long_log(sample: Path, log: Path) -> None:
    """Repeats the sample's records as one chain."""
    starts = [line[:line.rindex(',"seq":')] for line in sample.read_text().splitlines()[-3:]]
    previous = "0" * 64
    with log.open("w") as out:
        for seq in range(1, LINES + 1):
            start = f'{starts[seq % 3]},"seq":{seq},"prev":"{previous}"'
            previous = hashlib.sha256(start.encode()).hexdigest()
            out.write(f'{start},"hash":"{previous}"}}\n')
        out.flush()
        os.fsync(out.fileno())  # or the first write would pay for it


if __name__ == "__main__":
    heading(f"an audit log of {LINES:,} lines")
    with mock_fleet([REPO / "mockups/trees/dell-r750.json"]) as rack:
        fleet_file = rack.config.read_text().replace("rackhands-ro", "rackhands-ctl")
        rack.config.write_text(fleet_file.replace("name: n0", "name: n0, allow: power"))
        rack.environment["BMC_PASSWORD"] = "mock-control-9Zk4"
        short_log, long_log = rack.home / "short.jsonl", rack.home / "long.jsonl"
        write(rack, short_log)
        make_long_log(short_log, long_log)
        fresh_logs = (rack.home / f"empty-{number}.jsonl" for number in range(9))
        on_empty = median_run(lambda: write(rack, next(fresh_logs)), times=9)
        on_long = median_run(partial(write, rack, long_log), times=9)
        verified = rack.rackhands("audit", "verify", long_log)
        assert json.loads(verified.output)["records"] == LINES + 27, verified.output
        detail("a whole write, empty log", on_empty)
        detail(f"the same, {long_log.stat().st_size // 2**20} MB log", on_long)
        detail("audit verify", verified)
        verdict("a write", on_long.seconds / on_empty.seconds, "x", most=2)
        verdict("memory of verify", verified.megabytes, " MB", most=50)
