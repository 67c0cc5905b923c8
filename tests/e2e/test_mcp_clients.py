"""rh-mcp under the official npm clients and the Inspector, which `./dev test` installs in tests/mcp."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import REPO, wait_until
from rig.bastion import AGENT, DAEMONS, OPERATOR, User
from rig.mcp import ALL_TOOLS, REVISIONS, WRITE_TOOLS
from rig.paths import PATIENCE
from rig.reader import DELL_SYSTEM

FOLDER = REPO / "tests" / "mcp"
NODE = shutil.which("node")
# Later versions have these globals by default; the Inspector needs them.
NODE_18_FLAGS = ("--experimental-global-customevent", "--experimental-global-webcrypto")

pytestmark = pytest.mark.skipif(not (NODE and (FOLDER / "node_modules").is_dir()),
                                reason="needs Node.js and `npm ci` in tests/mcp, which ./dev test sees to")


def node(rack, *words):
    env = rack.environment({"MCP_INSPECTOR_SECRET_STORE": "memory"})  # keeps it from the user's keychain
    done = subprocess.run([NODE, *NODE_18_FLAGS, *map(str, words)], env=env, cwd=rack.home, capture_output=True,
                          text=True, stdin=subprocess.DEVNULL, timeout=2 * PATIENCE)
    assert done.returncode == 0, done.stderr
    return done


def printed_config(rack):
    return rack.file("client.json", rack.run("--allow", "all", "mcp", "--print-config").out)


@pytest.mark.parametrize("package, revision",
                         [*(("client", revision) for revision in REVISIONS), ("sdk", "2025-11-25")])
def test_an_official_client_calls_every_tool_and_writes_once_in_each_class(mock, rack, package, revision):
    names = ["db-01", *(f"for-{tool}" for tool in WRITE_TOOLS.values())]
    bmcs = [rack.add(name, bmc, allow="all") for name, bmc in zip(names, mock.fleet(count=len(names)))]
    seen = json.loads(node(rack, FOLDER / "tour.js", package, revision, printed_config(rack)).stdout)
    asks = revision >= "2025-06-18"
    assert seen["tools"] == ALL_TOOLS and set(seen["called"]) == set(seen["tools"])
    assert seen["revision"] == revision and seen["questions"] == (7 if asks else 0)
    assert [len(bmc.writes()) for bmc in bmcs] == [0, 1, 1, 1, 1, 1, 1]
    assert rack.phases() == ["planned", "dispatched", "executed", "token-rejected"] * 6 + ["planned", "refused"] * asks


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_inspectors_strict_check_finds_nothing(rack, era):
    rack.add("db-01", redfish="https://127.0.0.1:1")
    done = node(rack, FOLDER / "node_modules" / ".bin" / "mcp-inspector", "--cli", "--config", printed_config(rack),
                "--server", "rackhands", "--protocol-era", era, "--method", "tools/list", "--strict")
    assert len(json.loads(done.stdout)["tools"]) == len(ALL_TOOLS)
    findings = [line for line in done.stderr.splitlines() if line and "secret" not in line.lower()]
    assert findings == []


def test_from_a_fault_to_a_booted_host_in_five_calls_under_three_uids(rack, guarded, chat):
    fault = {f"{DELL_SYSTEM}/Memory/DIMM.Socket.B1": {"Status": {"Health": "Critical"}}}
    scene = guarded(scenario={"patch": fault, "boot_ms": 2000})
    bastion, notifier = scene.bastion, User(61301, (DAEMONS["gate"].uid,))  # the log's group, and not the sockets'
    home = bastion.folder("notifier", notifier.uid, 0o700)
    following = subprocess.Popen(bastion.command(notifier, "audit", "follow", bastion.audit_log, "--phase", "requested",
                                                 "--cursor", home / "cursor", "--exec", chat.install(home)), env={})
    try:
        wait_until((home / "cursor").exists, "the notifier")
        with ThreadPoolExecutor() as pool:
            agent = pool.submit(node, rack, FOLDER / "story.js", *bastion.command(AGENT, "--allow", "power", "mcp"))
            (notice,) = wait_until(lambda: chat.posts or agent.done() and agent.result(), "the notice")
            assert "DIMM" in notice["text"] and not scene.bmc.writes()
            approving = bastion.terminal(OPERATOR, "approve", re.search(r"rackhands approve (\w+)", notice["text"])[1])
            assert approving.expect("health is Critical").expect("to confirm: ").type("a").wait() == 0
            answers = [json.loads(line) for line in agent.result().stdout.splitlines()]
    finally:
        following.kill()
        following.wait()
    assert [answer.get("status") for answer in answers] == [None, "approval_required", "approved", "done", "observed"]
    assert scene.bmc.get(DELL_SYSTEM)["BootProgress"]["LastState"] == "OSRunning"
    assert scene.restarts() == len(scene.bmc.writes()) == len(chat.posts) == 1
