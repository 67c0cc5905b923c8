"""A reader that keeps running from one command to the next, and paths in the mockups."""

import contextlib
import tempfile
from pathlib import Path

from .support import wait_until

ROOT = "/redfish/v1"
DELL_SYSTEM = f"{ROOT}/Systems/System.Embedded.1"
DELL_CHASSIS = f"{ROOT}/Chassis/System.Embedded.1"
DELL_THERMAL = f"{DELL_CHASSIS}/Thermal"
DELL_POWER = f"{DELL_CHASSIS}/Power"
DELL_MANAGER = f"{ROOT}/Managers/iDRAC.Embedded.1"
DELL_SEL = f"{DELL_MANAGER}/LogServices/Sel/Entries"
DELL_DRIVE = f"{DELL_SYSTEM}/Storage/RAID.SL.3-1/Drives/Disk.Bay.1:Enclosure.Internal.0-1:RAID.SL.3-1"
HPE_IML = f"{ROOT}/Systems/1/LogServices/IML/Entries"


def link(path):
    return {"@odata.id": path}


def status(health, state="Enabled"):
    return {"Status": {"Health": health, "State": state}}


def problems(result):
    """The problems of one target's `health`, as (component, health, detail)."""
    return [(one["component"], one["health"], one["detail"]) for one in result.data["problems"]]


class RunningReader:
    def __init__(self, rack, folder, env=None):
        self._rack = rack
        self._flags = ("--socket-dir", folder, "--json")
        self.process = rack.start("--config", rack.config, "--socket-dir", folder, program="rh-read", env=env)
        wait_until(lambda: (folder / "read.sock").exists() or self.process.poll() is not None, "the reader")
        assert self.process.poll() is None, self.process.stderr.read()

    def run(self, *args):
        return self._rack.run(*self._flags, *args)

    def start(self, *args):
        return self._rack.start(*self._flags, *args)

    def stop(self):
        self.process.terminate()
        return self.process.wait()

    def peak_megabytes(self):
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


@contextlib.contextmanager
def running_reader(rack, env=None):
    with tempfile.TemporaryDirectory() as folder:
        reader = RunningReader(rack, Path(folder), env)
        try:
            yield reader
        finally:
            code = reader.stop()
        assert code == 0, "the reader crashed"


def resource(path, **fields):
    """For a mock's `put`."""
    name = path.rpartition("/")[2]
    return {path: {**link(path), "Id": name, "Name": name, **fields}}


def collection(path, members):
    """A collection with its members, given by id, for a mock's `put`."""
    found = resource(path, Members=[link(f"{path}/{name}") for name in members])
    for name, fields in members.items():
        found |= resource(f"{path}/{name}", **fields)
    return found
