"""Boots a real systemd in a fresh Debian tree. `./dev test-bastion` runs this, as root, in a network of its own."""

import os
import subprocess
from pathlib import Path

import pytest
from rig import REPO, Result, Terminal, wait_until
from rig.approval import chat  # noqa: F401
from rig.bastion import children_of
from rig.fixtures import mock, rack  # noqa: F401
from rig.paths import PATIENCE
from steps import bmc  # noqa: F401

ENV = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND": "noninteractive"}


class Machine:
    def __init__(self, init):
        self.init = init

    def path(self, inside):
        return Path(f"/proc/{self.init}/root{inside}")

    def command(self, script, user="root"):
        return [
            "nsenter",
            "--target",
            str(self.init),
            "--all",
            "--wdns=/tmp",
            "setpriv",
            "--reuid",
            user,
            "--regid",
            user,
            "--init-groups",
            "sh",
            "-ec",
            script,
        ]

    def attempt(self, script, user="root", stdin=""):
        done = subprocess.run(
            self.command(script, user), input=stdin, capture_output=True, text=True, env=ENV, timeout=PATIENCE
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def run(self, script, **options):
        result = self.attempt(script, **options)
        assert result.code == 0, f"{script}\n{result}\n{self.attempt('journalctl -n 12').out}"
        return result.out

    def start(self, script, user="root"):
        return subprocess.Popen(self.command(script, user), stdin=subprocess.DEVNULL, env=ENV)

    def terminal(self, script, user="root"):
        return Terminal(self.command(script, user), ENV, "/")


@pytest.fixture
def machine(tmp_path):
    hierarchy = subprocess.check_output(["findmnt", "-fn", "-t", "cgroup2", "-o", "TARGET"], text=True).strip()
    cgroup = Path(hierarchy) / f"rackhands-test-{os.getpid()}"
    cgroup.mkdir()
    outer = subprocess.Popen(
        [
            "unshare",
            "-mpfuiC",
            "--kill-child",
            "sh",
            Path(__file__).with_name("boot.sh"),
            REPO / "build" / "hosts" / "bastion",
            tmp_path,
        ],
        preexec_fn=lambda: (cgroup / "cgroup.procs").write_text("0"),
    )
    try:
        booted = Machine(wait_until(lambda: children_of(outer.pid), "the first process")[0])
        wait_until(lambda: Path(f"/proc/{booted.init}/comm").read_text() == "systemd\n", "systemd")
        wait_until(
            lambda: booted.attempt("systemctl is-system-running").out.strip() in ("running", "degraded"), "the boot"
        )
        yield booted
    finally:
        outer.kill()
        outer.wait()
        wait_until(lambda: "populated 0" in (cgroup / "cgroup.events").read_text(), "the machine to end")
        for folder, _, _ in os.walk(cgroup, topdown=False):
            os.rmdir(folder)
