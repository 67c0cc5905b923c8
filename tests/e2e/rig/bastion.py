"""System mode, started by hand: three daemons under three uids, and callers under others. Needs root."""

import contextlib
import json
import os
import shutil
import socket
import struct
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

import pytest

from .bmc import CONTROL, READER
from .etc import PrivateEtc
from .paths import BIN, PATIENCE
from .rack import Result
from .support import wait_until
from .terminal import Terminal

SOCKETS, AGENTS, SRE, DBA = 61000, 61001, 61002, 61003
PLAN_KEY = "a-plan-key-for-tests-0123456789abcdef"


class User(NamedTuple):
    uid: int
    groups: tuple = (SOCKETS,)

    def command(self, *words):
        groups = ["--groups", ",".join(map(str, self.groups))] if self.groups else ["--clear-groups"]
        return ["setpriv", "--reuid", str(self.uid), "--regid", str(self.uid), *groups, *map(str, words)]


DAEMONS = {"read": User(61101), "gate": User(61102), "act": User(61103)}
AGENT, OTHER_AGENT = User(61201, (SOCKETS, AGENTS)), User(61202, (SOCKETS, AGENTS, SRE))
OPERATOR, SECOND_OPERATOR = User(61203, (SOCKETS, SRE)), User(61204, (SOCKETS, SRE))
DATABASE_ADMIN, BYSTANDER, OUTSIDER = User(61205, (SOCKETS, DBA)), User(61206), User(61207, ())

_identity = threading.Lock()


def send_frame(connection, data):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    connection.sendall(struct.pack(">I", len(data)) + data)


def receive_frame(connection):
    """None at the end of the connection."""
    with contextlib.suppress(ConnectionResetError), connection.makefile("rb", buffering=0) as stream:
        if head := stream.read(4):
            data, (size,) = b"", struct.unpack(">I", head)
            while len(data) < size and (more := stream.read(size - len(data))):
                data += more
            return data
    return None


def last_frame(connection):
    """A call's {"answer"} or {"error"}; {} if the daemon hung up first."""
    while frame := receive_frame(connection):
        if "event" not in (message := json.loads(frame)):
            return message
    return {}


def grant(name="sre", who=(f"group:{SRE}",), may=("power",), targets=("all",), **more):
    return {"name": name, "who": who, "may": may, "targets": targets, **more}


class Bastion:
    def __init__(self, root, programs):
        self.root, self.programs = root, programs
        self.sockets = self.folder("run", 0, 0o3775)
        os.chown(self.sockets, 0, SOCKETS)
        self.logs = self.folder("log", DAEMONS["gate"].uid, 0o750)
        self.audit_log, self.state = self.logs / "audit.jsonl", self.logs / "audit.jsonl.d"
        self.targets, self.grants, self.processes, self._terminals = [], [grant()], {}, []
        self.policy_keys, self.etc = {}, None
        self.read_password = self.file("read.pass", READER.password, "read")
        self.control_password = self.file("control.pass", CONTROL.password, "act")
        self.flags = {
            "read": [],
            "gate": ["--policy", root / "policy.yaml", "--plan-key", self.file("gate.key", PLAN_KEY, "gate"),
                     "--audit-log", self.audit_log, "--agents-group", AGENTS],
            "act": ["--plan-key", self.file("act.key", PLAN_KEY, "act"), "--gate-user", DAEMONS["gate"].uid],
        }

    def folder(self, name, uid, mode):
        path = self.root / name
        path.mkdir()
        os.chown(path, uid, uid)
        path.chmod(mode)
        return path

    def file(self, name, content, secret_of=None):
        path = self.root / name
        path.write_text(content)
        path.chmod(0o600 if secret_of else 0o644)
        os.chown(path, DAEMONS[secret_of].uid if secret_of else 0, 0)
        return path

    def private_etc(self):
        """From now on the daemons and the commands see this /etc."""
        self.etc = PrivateEtc(self.root)
        return self.etc

    def _in_etc(self, command):
        return self.etc.command(command) if self.etc else command

    def add(self, name, bmc, **keys):
        target = {"name": name, "redfish": bmc.url, "tls_fingerprint": bmc.fingerprint, "allow": "all",
                  "username": READER.user, "password_file": str(self.read_password),
                  "control": {"username": CONTROL.user, "password_file": str(self.control_password)}, **keys}
        self.targets.append({key: value for key, value in target.items() if value is not None})
        return bmc

    def save(self):
        self.file("targets.yaml", json.dumps({"targets": self.targets}, indent=1))
        self.file("policy.yaml", json.dumps({"version": 1, "grants": self.grants, **self.policy_keys}, indent=1))
        return self

    def launch(self, daemon):
        command = DAEMONS[daemon].command(self.programs / f"rh-{daemon}", "--config", self.root / "targets.yaml",
                                          "--socket-dir", self.sockets, *self.flags[daemon])
        with open(self.root / f"{daemon}.err", "w") as journal:
            self.processes[daemon] = subprocess.Popen(self._in_etc(command), stdin=subprocess.DEVNULL, stderr=journal,
                                                      env={})
        return self.processes[daemon]

    def start(self, *daemons, save=True):
        """Saves the configuration, starts the daemons (all by default), and waits until they are confined."""
        if save:
            self.save()
        for daemon, process in [(daemon, self.launch(daemon)) for daemon in daemons or DAEMONS]:
            def ready():
                assert process.poll() is None, self.journal(daemon)
                return filters_of(process.pid) > filters_of(os.getpid())
            wait_until(ready, f"rh-{daemon}")
        return self

    def stop(self, *daemons, kill=False):
        for daemon in daemons or list(self.processes):
            process = self.processes.pop(daemon)
            process.kill() if kill else process.terminate()
            process.wait(PATIENCE)

    def restart(self, *daemons, kill=False):
        self.stop(*daemons, kill=kill)
        return self.start(*daemons)

    def journal(self, daemon):
        return (self.root / f"{daemon}.err").read_text()

    def audit(self):
        return [json.loads(line) for line in self.audit_log.read_text().splitlines()]

    def phases(self):
        return [record["phase"] for record in self.audit() if record["phase"] != "started"]

    def verify(self, *flags):
        return self.run(User(0), "audit", "verify", self.audit_log, *flags)

    def command(self, user, *args):
        return self._in_etc(user.command(self.programs / "rackhands", "--socket-dir", self.sockets, *args))

    def run(self, user, *args):
        done = subprocess.run(self.command(user, *args), stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              timeout=PATIENCE, env={}, cwd=self.root, start_new_session=True)
        return Result(done.returncode, done.stdout, done.stderr)

    def terminal(self, user, *args):
        self._terminals.append(Terminal(self.command(user, *args), {"PATH": "/usr/bin:/bin"}, self.root))
        return self._terminals[-1]

    def connect(self, user, daemon="gate"):
        """A connection that the kernel attributes to this user."""
        connection = socket.socket(socket.AF_UNIX)
        with _identity:
            groups = os.getgroups()
            os.setgroups(user.groups)
            os.setegid(user.uid)
            os.seteuid(user.uid)
            try:
                connection.connect(str(self.sockets / f"{daemon}.sock"))
            finally:
                os.seteuid(0)
                os.setegid(0)
                os.setgroups(groups)
        connection.settimeout(PATIENCE)
        return connection

    def call(self, user, name, /, **fields):
        """Speaks to the gate as a front end that has been taken over could."""
        with self.connect(user) as connection:
            send_frame(connection, {"call": name, "actor": "test", "allow": ["all"], **fields})
            return last_frame(connection)

    def plan(self, user, operation, **fields):
        reply = self.call(user, "plan", operation=operation, **fields)
        assert "answer" in reply, reply
        return reply["answer"]

    def refusal(self, user, operation):
        """Why this plan is refused."""
        reply = self.call(user, "plan", operation=operation)
        assert "error" in reply, reply
        return reply["error"]["message"]

    def confirm(self, user, operation, view):
        return self.call(user, "confirm", operation=operation, token=view["confirm_token"])

    def write(self, user, operation):
        """Plans and confirms, and returns the receipt."""
        reply = self.confirm(user, operation, self.plan(user, operation))
        assert "answer" in reply, reply
        return reply["answer"]["result"]

    def close(self):
        for terminal in self._terminals:
            terminal.close()
        self.stop(kill=True)


def status_of(pid):
    return dict(line.split(":\t", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines() if ":\t" in line)


def filters_of(pid):
    return int(status_of(pid)["Seccomp_filters"])


def children_of(pid):
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int(status_of(entry.name)["PPid"]) == pid:
                found.append(int(entry.name))
    return found


@contextlib.contextmanager
def _folder_for_all():
    with tempfile.TemporaryDirectory(prefix="rh-", dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def programs_for_all():
    """The programs where other users can run them; the checkout may be private."""
    with _folder_for_all() as folder:
        shutil.copytree(BIN, folder, symlinks=True, dirs_exist_ok=True)
        subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
        yield folder


@pytest.fixture
def bastion(programs_for_all):
    if os.geteuid() != 0:
        pytest.skip("needs root, to run the daemons under uids of their own")
    with _folder_for_all() as root:
        made = Bastion(root, programs_for_all)
        yield made
        made.close()
