"""Public captures of real BMCs. They are other people's data, so they are read in place."""

import json

import pytest

from .paths import SHARED

NAMES = (
    "cray-ex425", "dell-r750-fw6", "dell-r750-fw7", "dmtf-rackmount1", "gigabyte-h262", "hpe-dl380a-ilo6",
    "hpe-dl385-ilo5", "lenovo-sr670v2-fw2", "nvidia-gb200", "openbmc-stock", "supermicro-821ge",
    "supermicro-x10sdv",
)


def folder():
    """The captures' folder. Skips the test where there is none."""
    found = SHARED / "captures"
    if not found.is_dir():
        pytest.skip(f"needs the BMC captures in {found}; RACKHANDS_SHARED names another place")
    return found


def path(name):
    return folder() / "trees" / f"{name}.json"


def tree(name):
    return json.loads(path(name).read_text())


def facts():
    return json.loads((folder() / "facts.json").read_text())
