"""`rackhands vendors` says what the drivers do, and what they have met."""

import re
from pathlib import Path

from rig import MOCKUPS, captures

DRIVERS = Path(__file__).parents[2] / "rh-read" / "redfish"


def claims(rack, kind):
    return {name: one["vendor"] for one in rack.run("vendors", "--json").json for name in one["tested_against"][kind]}


def drivers_chosen(mock, rack, names):
    for name in names:
        rack.add(name, mock(name))
    return {entry["target"]: entry["data"]["vendor"] for entry in rack.run("inventory", "--json").json}


def test_needs_no_configuration(rack):
    result = rack.run("vendors")
    assert (result.code, result.err) == (0, "")
    for words in ("dell", "FaultList", "hpe", "IML", "lenovo", "supermicro", "UsbCd", "generic", "real hardware"):
        assert words in result.out
    rack.write_config("targets: [")
    assert rack.run("vendors").out == result.out


def test_each_mockup_is_listed_under_the_driver_that_reads_it(mock, rack):
    assert claims(rack, "mockups") == drivers_chosen(mock, rack, MOCKUPS)


def test_each_capture_is_listed_under_the_driver_that_reads_it(mock, rack):
    assert claims(rack, "captures") == drivers_chosen(mock, rack, captures.NAMES)


def test_each_member_that_a_driver_sets_has_a_sentence():
    sources = "".join(path.read_text().split("_profile() {")[1] for path in (DRIVERS / "vendors").glob("*.cpp"))
    members = set(re.findall(r"[{ ]\.(\w+) = ", sources))
    assert "hardware_logs" in members
    assert members <= set(re.findall(r"profile\.(\w+)", (DRIVERS / "vendor_notes.cpp").read_text()))
