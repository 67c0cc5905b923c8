"""Has a release's programs write its folder in tests/released/. As root, from the top of the checkout:

    PYTHONPATH=tests/e2e /usr/bin/python3 -m rig.released_writer
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from . import released_interface
from .bastion import AGENT, AGENTS, OPERATOR, SRE, Bastion, grant, send_frame
from .fixtures import Mocks
from .paths import BIN, REPO
from .rack import Rack
from .released import FOLDER, LOGGED_TARGET, RELEASES, USED_UP_GRANT

# No program writes these. They start as copies of the last release's; add what is new to the copies.
WRITTEN_BY_HAND = ("targets.yaml", "policy.yaml", "scenario.json", "scenario-choices.json")


def write_audit_log(folder, bastion, mock):
    def operation(action, **more):
        return {"target": LOGGED_TARGET, "action": action, **more}

    bmc = bastion.add(LOGGED_TARGET, mock())
    bastion.grants = [grant(may=["power", "boot", "boot.persistent"]), USED_UP_GRANT,
                      grant("agents", who=[f"group:{AGENTS}"], approvers=[f"group:{SRE}"])]
    bastion.start()
    bastion.plan(OPERATOR, operation("pxe", persistent=True, mode="uefi"), dry_run=True)
    bastion.call(OPERATOR, "confirm", operation=operation("on"), token="never-given")
    approved = bastion.plan(AGENT, operation("restart"), reason="it hangs, and says «Störung»")
    bastion.call(OPERATOR, "approve", id=approved["id"], typed_name=LOGGED_TARGET)
    bastion.confirm(AGENT, operation("restart"), approved)
    bastion.call(OPERATOR, "deny", id=bastion.plan(AGENT, operation("off"))["id"], reason="a backup is running")
    with bastion.audit_log.open("a") as log:
        log.write('{"time":"torn by a cra')
    bastion.call(AGENT, "plan", operation={"target": "all", "action": "off"})

    bastion.audit_log.rename(f"{bastion.audit_log}.1")
    bmc.rule(method="write", times=1, status=400)
    bastion.write(OPERATOR, operation("nmi"))
    bmc.rule(method="write", times=1, drop="after")
    bastion.write(OPERATOR, operation("force-restart"))
    bmc.rule(method="write", hold="after")
    last = bastion.plan(OPERATOR, operation("force-restart"))
    with bastion.connect(OPERATOR) as connection:
        send_frame(connection, {"call": "confirm", "actor": "test", "allow": ["power"],
                                "operation": operation("force-restart"), "token": last["confirm_token"]})
        bmc.wait_held()
        bastion.stop("gate", kill=True)
    bmc.release()
    shutil.copytree(bastion.logs, folder / "audit", copy_function=shutil.copyfile)


def write_pins(folder, rack, mock):
    rack.add("db-01", mock(), tls_fingerprint=None)
    assert rack.run("power").code == 0
    shutil.copyfile(rack.state / "known_bmcs", folder / "known_bmcs")


def write_capture(folder, rack, mock):
    rack.add("db-01", mock("supermicro-x11"))
    assert rack.run("capture", "db-01", "-o", folder / "capture.json").code == 0


def with_fixtures(function, scratch, programs, **given):
    """Calls it as pytest would, with a new rack, mock and bastion where it names them."""
    root = Path(tempfile.mkdtemp(dir=scratch))
    root.chmod(0o755)
    with contextlib.ExitStack() as ending:
        made = {"mock": Mocks(root), "rack": Rack(root / "home"), "bastion": Bastion(root, programs), **given}
        for end in (made["mock"].stop, made["rack"].close, made["bastion"].close):
            ending.callback(end)
        return list(function(*map(made.get, released_interface.fixtures_of(function))) or ())


def main():
    if os.geteuid() != 0:
        sys.exit("run this as root: approvals need daemons under uids of their own")
    version = subprocess.check_output([BIN / "rackhands", "--version"], text=True).split()[-1]
    release = FOLDER / version
    if (release / "interface.txt").exists():
        sys.exit(f"{release} is already written, and a release's files never change; raise the version first")

    with tempfile.TemporaryDirectory(prefix="rh-", dir="/tmp") as scratch:
        folder, programs = Path(scratch, version), Path(scratch, "bin")
        shutil.copytree(BIN, programs, symlinks=True)
        subprocess.run(["chmod", "-R", "a+rX", scratch], check=True)
        folder.mkdir()
        for name in WRITTEN_BY_HAND:
            shutil.copyfile((release if (release / name).exists() else RELEASES[-1]) / name, folder / name)
        for write in (write_audit_log, write_pins, write_capture):
            with_fixtures(write, scratch, programs, folder=folder)
        measured = {name: with_fixtures(probe, scratch, programs) for name, probe in released_interface.PROBES.items()}
        (folder / "interface.txt").write_text(released_interface.to_text(measured))
        for file in filter(Path.is_file, folder.rglob("*")):
            for path in (scratch, BIN, REPO):
                assert os.fsencode(path) not in file.read_bytes(), f"{file.name} names {path}"
        shutil.copytree(folder, release, copy_function=shutil.copyfile, dirs_exist_ok=True)
    print(f"wrote {release}")


if __name__ == "__main__":
    main()
