"""A write under a large budget, and the reviews of a large policy."""

import json
import os
import random
import tempfile
from functools import partial
from pathlib import Path

from harness import BIN, MOCKUPS, Run, detail, heading, measure, median_run, mock_fleet, verdict

MEMBERS, GRANTS = 1000, 200


def write_under_budget() -> None:
    heading(f"a write under a budget of {MEMBERS} machines at 300 ms a request")
    with mock_fleet(MOCKUPS, MEMBERS, latency_ms=300) as fleet:
        read = median_run(partial(fleet.rackhands, "power"))
        assert {entry["data"]["power_state"] for entry in read.entries()} == {"On"}
        policy = fleet.home / "policy.yaml"
        policy.write_text(json.dumps({
            "version": 1,
            "grants": [{"name": "me", "who": [f"user:{os.getuid()}"], "may": ["power"], "targets": ["all"]}],
            "budgets": [{"name": "all", "targets": ["all"], "max_down": 1, "settle": "10m"}]}))
        write = median_run(partial(fleet.rackhands, "--policy", policy, "--allow", "power",
                                   "power", "n0", "force-restart", "--yes", "n0"))
        done = json.loads(write.output)
        assert done["outcome"] == "accepted" and "budget all: 0 of 1 down" in done["plan"], done
    detail("power", read)
    detail("the write", write)
    verdict("the write against the read", write.seconds / read.seconds, "x", most=2.5)


def save(folder: Path, targets: int, changed: bool) -> Path:
    """Each target has three of 200 tags, so few are alike. One grant in ten is for all of them."""
    dice = random.Random(1)
    folder.mkdir()
    lines = [f"  - {{name: n{i}, redfish: 'n{i}.invalid', tags: [t{i % GRANTS}, t{dice.randrange(GRANTS)}, "
             f"t{dice.randrange(GRANTS)}]}}\n" for i in range(targets)]
    defaults = {"username": "ro", "password_env": "RO", "allow": "all"}
    (folder / "targets.yaml").write_text(f"defaults: {json.dumps(defaults)}\ntargets:\n{''.join(lines)}")
    grants = [{"name": f"g{i}", "who": [f"group:{5000 + i}"], "may": ["power", "boot", "firmware"],
               "targets": ["all" if i % 10 == 0 else f"tag:t{i}"], "images": [f"https://images.invalid/{i % 20}/"],
               "limit": {"count": 5 + (changed and i % 4 == 0), "per": "1h"}} for i in range(GRANTS)]
    (folder / "policy.yaml").write_text(json.dumps({
        "version": 1, "grants": grants,
        "deny": [{"name": f"d{i}", "actions": ["power.nmi"], "targets": [f"tag:t{i}"]} for i in range(10)],
        "budgets": [{"name": f"b{i}", "targets": [f"tag:t{i}"], "max_down": "10%", "settle": "5m"}
                    for i in range(20)]}))
    return folder


def reviews(home: Path, targets: int) -> dict[str, Run]:
    old, new = (save(home / f"{targets}-{changed}", targets, changed) for changed in (False, True))
    words = {"diff": ["diff", old, new],
             "matrix": ["matrix", "--config", old / "targets.yaml", "--policy", old / "policy.yaml"]}
    runs = {name: median_run(partial(measure, [BIN / "rackhands", "--json", "policy", *more], {"HOME": str(home)}))
            for name, more in words.items()}
    for entries in (json.loads(runs["diff"].output)["wider"], json.loads(runs["matrix"].output)):
        assert len({name for entry in entries for name in entry["targets"]}) == targets
    return runs


def large_policy() -> None:
    heading(f"policy diff and matrix with {GRANTS} grants")
    with tempfile.TemporaryDirectory() as home:
        small, large = reviews(Path(home), 1000), reviews(Path(home), 10_000)
    for name, run in large.items():
        detail(f"{name}, 1,000 targets", small[name])
        detail(f"{name}, 10,000 targets", run)
        verdict(f"{name}: time for ten times the targets", run.seconds / small[name].seconds, "x", most=12)
        verdict(f"{name}: peak memory", run.megabytes, " MB", most=200)


if __name__ == "__main__":
    write_under_budget()
    large_policy()
