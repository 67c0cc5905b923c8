"""G1, G9 and G10, the link graph, and the checks at start-up."""

import base64
import contextlib
import ctypes
import json
import os
import re
import resource
import subprocess
from pathlib import Path

import pytest
from rig import BIN, CONTROL, READER, REPO, needs_root, wait_until
from rig.bastion import (
    AGENT,
    AGENTS,
    DAEMONS,
    OPERATOR,
    PLAN_KEY,
    SRE,
    children_of,
    filters_of,
    grant,
    last_frame,
    send_frame,
    status_of,
)

PROGRAMS = ["rh-read", "rh-gate", "rh-act", "rh-cli", "rh-mcp"]
RESTART = {"target": "db-01", "action": "force-restart"}
OTHER_PASSWORD = "another-machines-control-password"


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def holds(pid, password):
    """Whether the password, plain or in Base64 at any alignment, is in a process's memory, environment or arguments."""
    forms = [password.encode()] + [base64.b64encode(b"x" * shift + password.encode())[4:-4] for shift in range(3)]
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for start, end in re.findall(r"^(\w+)-(\w+) rw", Path(f"/proc/{pid}/maps").read_text(), re.MULTILINE):
            with contextlib.suppress(OSError):
                data = os.pread(memory.fileno(), int(end, 16) - int(start, 16), int(start, 16))
                if any(form in data for form in forms):
                    return True
    return False


def family_of(pid):
    return {status_of(member)["Name"]: member for member in [pid, *children_of(pid)]}


@pytest.fixture
def two_machines(rack, mock):
    """Control passwords come from the environment, which is the harder case."""
    rack.env |= {"CONTROL": CONTROL.password, "OTHER": OTHER_PASSWORD}
    bmc = mock()
    rack.add("db-02", bmc, allow="power", control={"username": CONTROL.user, "password_env": "OTHER"})
    return rack.add("db-01", bmc, allow="power", control={"username": CONTROL.user, "password_env": "CONTROL"})


@needs_root
def test_g1_under_mcp_only_the_actor_holds_the_password_and_all_four_are_filtered(rack, two_machines):
    server = rack.start("mcp", "--allow", "power")

    def ask(method, **params):
        print(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=server.stdin, flush=True
        )
        return json.loads(server.stdout.readline())["result"]

    ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo={"name": "t", "version": "0"})
    token = ask("tools/call", name="power_action", arguments=RESTART)["structuredContent"]["confirm_token"]
    ask("tools/call", name="power_action", arguments=RESTART | {"confirm_token": token})
    assert len(two_machines.writes()) == 1
    family = family_of(server.pid)
    assert {name: holds(pid, CONTROL.password) for name, pid in family.items()} == {
        "rh-mcp": False,
        "rh-read": False,
        "rh-gate": False,
        "rh-act": True,
    }
    assert [name for name, pid in family.items() if holds(pid, READER.password)] == ["rh-read"]
    assert Path(f"/proc/{server.pid}/environ").read_bytes() == b""
    for pid in family.values():
        assert CONTROL.password.encode() not in Path(f"/proc/{pid}/environ").read_bytes()
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                assert filters_of(thread.name) == filters_of(os.getpid()) + 1


@needs_root
def test_g1_a_worker_holds_one_password_and_the_cli_none(rack, two_machines):
    two_machines.rule(method="write", hold="before")
    front = rack.start("--allow", "power", "power", "db-01", "force-off", "--yes", "db-01")
    two_machines.wait_held()
    family = family_of(front.pid)
    (worker,) = children_of(family["rh-act"])
    assert [name for name, pid in family.items() if holds(pid, CONTROL.password) or holds(pid, OTHER_PASSWORD)] == [
        "rh-act"
    ]
    assert (holds(worker, CONTROL.password), holds(worker, OTHER_PASSWORD)) == (True, False)
    assert filters_of(worker) == filters_of(os.getpid()) + 2
    assert [os.readlink(fd)[:7] for fd in Path(f"/proc/{worker}/fd").iterdir()] == ["socket:"] * 2
    two_machines.release()


@needs_root
def test_a_bmc_key_is_only_in_the_reader_the_actor_and_its_own_worker(rack, mock):
    key, other = "key-of-old-01", "key-of-old-02"
    bmc = mock("generic", ipmi={"kg": key, "rules": [{"command": "Chassis Control", "drop": "before"}]})
    rack.add("old-01", ipmi=bmc.ipmi, allow="power", ipmi_key_file=str(rack.file("01.kg", key)))
    rack.add("old-02", ipmi=mock(ipmi={}).ipmi, allow="power", ipmi_key_file=str(rack.file("02.kg", other)))
    front = rack.start("--allow", "power", "power", "old-01", "force-off", "--yes", "old-01")
    wait_until(bmc.writes, "the write")
    family = family_of(front.pid)
    (worker,) = children_of(family["rh-act"])
    assert (holds(worker, key), holds(worker, other)) == (True, False)
    assert {name for name, pid in family.items() if holds(pid, key)} == {"rh-read", "rh-act"}


def test_g1_in_system_mode(bastion, mock):
    bmc = bastion.add("db-01", mock())
    other = {"username": CONTROL.user, "password_file": str(bastion.file("other.pass", OTHER_PASSWORD, "act"))}
    bastion.add("db-02", bmc, control=other)
    bastion.start().write(OPERATOR, RESTART)
    pids = {name: process.pid for name, process in bastion.processes.items()}
    assert [name for name, pid in pids.items() if holds(pid, CONTROL.password)] == ["act"]
    assert [name for name, pid in pids.items() if holds(pid, PLAN_KEY)] == ["gate", "act"]
    for name, pid in pids.items():
        assert subprocess.run(DAEMONS[name].command("cat", f"/proc/{pid}/maps"), capture_output=True).returncode != 0
    assert status_of(pids["act"])["VmLck"].split()[0] != "0"

    bmc.rule(method="write", hold="before")
    view = bastion.plan(OPERATOR, RESTART)
    with bastion.connect(OPERATOR) as connection:
        send_frame(
            connection, {"call": "confirm", "allow": ["power"], "operation": RESTART, "token": view["confirm_token"]}
        )
        bmc.wait_held()
        (worker,) = children_of(pids["act"])
        assert [holds(worker, secret) for secret in (CONTROL.password, OTHER_PASSWORD, PLAN_KEY)] == [
            True,
            False,
            False,
        ]
        bmc.release()


@pytest.mark.parametrize(
    "role, works",
    [
        (
            "none",
            {
                "exec",
                "ptrace",
                "signal",
                "fork",
                "new-code",
                "open /etc/passwd",
                "open /etc/group",
                "socket-option",
                "ip-socket",
                "unix-socket",
            },
        ),
        ("reader", {"open /etc/passwd", "socket-option", "ip-socket"}),
        ("gate", {"open /etc/passwd", "socket-option", "unix-socket"}),
        ("actor", {"open /etc/passwd", "socket-option", "ip-socket", "fork"}),
        ("mcp", {"unix-socket"}),
        ("worker", set()),
    ],
)
def test_g9_what_works_under_each_real_filter(role, works):
    def probe(attempt):
        return subprocess.run(
            [BIN.parent / "tests" / "sandbox-probe", role, *attempt.split()], capture_output=True, text=True
        )

    entered = probe("nothing")
    assert entered.returncode == 0
    if "no Landlock" in entered.stderr:
        works = works | {"open /etc/group"}
    attempts = [
        "exec",
        "ptrace",
        "signal",
        "fork",
        "new-code",
        "open /etc/passwd",
        "open /etc/group",
        "socket-option",
        "ip-socket",
        "unix-socket",
    ]
    assert {attempt for attempt in attempts if probe(attempt).returncode == 0} == works
    assert (probe("unix-socket local").returncode == 0) == (role == "none")


def test_g9_every_listed_call_has_a_reason_and_the_worker_has_at_most_24():
    calls = {}
    for path in (REPO / "policy" / "syscalls").glob("*.txt"):
        lines = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
        assert all(re.fullmatch(r"\w+( [\w-]+)* +# \S.*", line) for line in lines), path
        calls[path.stem] = {line.split()[0] for line in lines if line.split()[1] != "fails"}
    assert len(calls) == 5 and len(calls["worker"]) <= 24


def failing(*calls):
    return ["strace", "-f", "-qq", "-o", "/dev/null", *[f"--inject={call}" for call in calls]]


def test_g9_without_its_filter_no_program_serves(rack, mock):
    bmc = rack.add("db-01", mock(), allow="power")
    for args in (["power", "db-01"], ["targets"], ["mcp"]):
        done = subprocess.run(
            [*failing("seccomp:error=EPERM", "prctl:error=EPERM"), BIN / "rackhands", *args],
            env=rack.environment(),
            input="",
            capture_output=True,
            text=True,
        )
        assert done.returncode == 2 and "seccomp filter" in done.stderr, done
    assert not bmc.requests()


def test_g9_an_actor_or_worker_without_its_filter_sends_nothing(bastion, mock):
    bmc = bastion.add("db-01", mock())
    actor = bastion.start().processes["act"]
    tracer = subprocess.Popen([*failing("seccomp:error=EPERM"), "-p", str(actor.pid)])
    wait_until(lambda: status_of(actor.pid)["TracerPid"] != "0", "strace")
    assert "seccomp filter" in bastion.write(OPERATOR, RESTART)["message"]
    bastion.stop("act")
    tracer.wait()
    program = actor.args.index(str(bastion.programs / "rh-act"))
    unfiltered = DAEMONS["act"].command(*failing("seccomp:error=EPERM", "prctl:error=EPERM"), *actor.args[program:])
    assert subprocess.run(unfiltered, capture_output=True).returncode == 2
    assert not bmc.writes()


def test_without_landlock_a_daemon_says_so(rack, mock):
    rack.add("db-01", mock())
    done = subprocess.run(
        [*failing("landlock_create_ruleset:error=ENOSYS"), BIN / "rackhands", "power"],
        env=rack.environment(),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "no Landlock" in done.stderr


def test_g10_a_thousand_idle_or_dripping_connections_starve_nobody_else(bastion, mock):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    bastion.add("db-01", mock())
    bastion.grants = [grant(who=[f"group:{AGENTS}"], approvers=[f"group:{SRE}"])]
    view = bastion.start().plan(AGENT, RESTART)
    with contextlib.ExitStack() as held:
        for daemon in ("read", "gate"):
            connections = [held.enter_context(bastion.connect(AGENT, daemon)) for _ in range(1000)]
            for dripping in connections[::2]:
                with contextlib.suppress(BrokenPipeError):
                    dripping.send(b"\0\0\xff")
            assert int(status_of(bastion.processes[daemon].pid)["Threads"]) < 300
        assert bastion.run(OPERATOR, "power", "db-01").code == 0
        assert "answer" in bastion.call(OPERATOR, "approve", id=view["id"], typed_name="db-01")
        assert "in time" in last_frame(connections[0])["error"]["message"]


def test_g10_bad_frames_and_floods_get_an_error_and_the_gate_goes_on(bastion, mock):
    bastion.add("db-01", mock())
    bastion.start()
    for raw in (b"\xff\xff\xff\xff", b"\0\0\0\x01x", b"\0\0\0\x02[]", b"\0\0\x80\0" + b"[" * 0x8000):
        for daemon in ("read", "gate"):
            with bastion.connect(AGENT, daemon) as connection:
                connection.sendall(raw)
                assert "error" in last_frame(connection)
    for refusals in range(5000):
        if bastion.call(AGENT, "plan", operation=RESTART)["error"]["kind"] == "limit":
            break
    assert 1000 <= refusals == len(bastion.phases()) < 4999
    assert bastion.write(OPERATOR, RESTART)["delivery"] == "accepted"


@pytest.mark.parametrize(
    "daemon, name, mode, owner, fix",
    [
        ("act", "control.pass", 0o644, None, "chmod 600"),
        ("act", "control.pass", 0o620, None, "chmod go-w"),
        ("act", "act.key", 0o604, None, "chmod 600"),
        ("gate", "gate.key", 0o604, None, "chmod 600"),
        ("read", "read.pass", 0o644, None, "chmod 600"),
        ("gate", "policy.yaml", 0o666, None, "chmod go-w"),
        ("gate", "policy.yaml", 0o644, AGENT.uid, "chown root"),
        ("act", "targets.yaml", 0o644, DAEMONS["read"].uid, "chown root"),
        ("read", "targets.yaml", 0o664, None, "chmod go-w"),
        ("act", ".", 0o777, None, "chmod go-w"),
        ("gate", "log", 0o777, None, "chmod go-w"),
        ("act", "known_bmcs", 0o646, None, "chmod go-w"),
    ],
)
def test_a_daemon_refuses_to_start_on_a_file_open_to_the_wrong_uid(bastion, mock, daemon, name, mode, owner, fix):
    bastion.add("db-01", mock())
    bastion.save().file("known_bmcs", "")
    path = bastion.root / name
    path.chmod(mode)
    os.chown(path, owner or -1, -1)
    assert bastion.launch(daemon).wait() == 2
    assert f"run: {fix} {path}" in bastion.journal(daemon)
    assert not list(bastion.sockets.iterdir())


@pytest.mark.parametrize(
    "program, needed, banned",
    [
        ("rh-cli", "launch", {"secret", "plansig", "net", "https", "rmcp"}),
        ("rh-mcp", "sandbox", {"secret", "plansig", "net", "https", "rmcp"}),
        ("rh-gate", "plansig", {"net", "https", "rmcp"}),
        ("rh-read", "https", {"plansig"}),
        ("rh-act", "https", {"readings", "read", "policy"}),
    ],
)
def test_the_link_graph(program, needed, banned):
    link = output("ninja", "-C", BIN.parent, "-t", "commands", "-s", f"bin/{program}")
    libraries = set(re.findall(r"librh_(\w+)\.a", link))
    assert needed in libraries and not libraries & banned
    assert ("libssl" in output("ldd", BIN / program)) == ("https" not in banned)


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_binaries_are_hardened(program):
    elf = output("readelf", "--wide", "--file-header", "--program-headers", "--dynamic", "--dyn-syms", BIN / program)
    for mark in (r"Type:\s+DYN", r"GNU_RELRO", r"BIND_NOW", r"GNU_STACK.* RW ", r"__stack_chk_fail"):
        assert re.search(mark, elf), mark
    assert "RPATH" not in elf and "RUNPATH" not in elf
    compile_line = output("ninja", "-C", BIN.parent, "-t", "commands", f"bin/{program}").splitlines()[0]
    assert "-fstack-clash-protection" in compile_line and "-D_GLIBCXX_ASSERTIONS" in compile_line
    assert ("-D_FORTIFY_SOURCE=3" in compile_line) == ("-O2" in compile_line)


def test_every_listed_call_exists_on_arm64_or_has_its_twin_there():
    seccomp = ctypes.CDLL("libseccomp.so.2")
    arm64 = seccomp.seccomp_arch_resolve_name(b"aarch64")
    twins = {"poll": "ppoll", "alarm": "setitimer", "mkdir": "mkdirat", "rename": "renameat",
             "epoll_wait": "epoll_pwait"}
    for path in (REPO / "policy" / "syscalls").glob("*.txt"):
        calls = set(re.findall(r"(?m)^\w+", path.read_text()))
        lacking = {call for call in calls if seccomp.seccomp_syscall_resolve_name_arch(arm64, call.encode()) < 0}
        assert "poll" in lacking and {twins[call] for call in lacking} <= calls - lacking, path
