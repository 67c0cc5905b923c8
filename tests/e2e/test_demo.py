"""The demo tells the truth, and leaves nothing behind."""

import re
import socket

import pytest
from rig import BIN, REPO, wait_until

DEMO = REPO / "mockups" / "demo.sh"


@pytest.fixture
def scratch(rack, tmp_path):
    """The demo's TMPDIR. The user's own set-up is broken and permissive, and must play no part."""
    folder = tmp_path / "temporary files"
    folder.mkdir()
    rack.write_config("not: [yaml")
    rack.env |= {"TMPDIR": str(folder), "RACKHANDS_BIN": str(BIN), "RACKHANDS_ALLOW": "power",
                 "RACKHANDS_AUDIT_LOG": str(rack.home / "mine.jsonl")}
    before = set(rack.home.rglob("*"))
    yield folder
    assert set(rack.home.rglob("*")) == before
    assert list(folder.iterdir()) == []


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_tour_shows_a_fault_refusals_a_power_off_and_its_trail(rack, scratch):
    result = rack.run(program=DEMO)
    assert (result.code, result.err) == (0, ""), result.out
    steps = result.out.split("$ rackhands ")[1:]
    inventory, health, quiet, watts, off_by_default, not_allowed, done, state, *more = steps
    first_restart, second_restart, trail, _ = more
    assert "6 OK, 1 Critical" in health and "2 OK, 1 acknowledged" in quiet and "from 4 of 4 machines" in watts
    assert all(model in inventory for model in ("R750", "DL380", "SR650", "SYS-1029U", "EX-2200"))
    assert "power supply 2 is lost" in health and "Unknown" not in health
    assert "old-01" in inventory and "old-02: read over IPMI" in inventory
    assert "(exit 3)" in off_by_default and "(exit 3)" in not_allowed
    assert "PLAN" in done and "DONE" in done and "Off" in state
    assert "0 of 1 down" in first_restart and "budget 'prod' is full, with 1 of 1 down: web-01" in second_restart
    assert re.findall("refused|planned|dispatched|executed", trail) == [
        "refused", "refused", *["planned", "dispatched", "executed"] * 2, "refused"]
    assert "WARN" not in result.out


@pytest.mark.parametrize("ending", ["exit", "signal"])
def test_the_shell_has_the_rack_until_it_ends(rack, scratch, ending):
    shell = rack.terminal("--shell", program=DEMO).expect("rackhands-demo$ ")
    (targets,) = scratch.glob("*/targets.yaml")
    ports = [int(port) for port in re.findall(r"https://127.0.0.1:(\d+)", targets.read_text())]
    assert len(ports) == 6
    shell.type("sh -c 'echo run''ning; exec sleep 600'").expect("running").interrupt().expect("rackhands-demo$ ")
    shell.type("rackhands --allow power power lab-01 on").expect("to confirm").type("lab-01").expect("DONE")
    shell.expect("rackhands-demo$ ")
    if ending == "exit":
        assert shell.type("exit").wait() == 0
    else:
        shell.process.terminate()
        shell.wait()
    wait_until(lambda: not any(map(listening, ports)), "the mock BMCs to end")
