"""`report` and get_report: all that bears on one machine's fault, in one call."""

from collections import Counter

import pytest
from rig import MOCKUPS, READER, captures
from rig.reader import DELL_SYSTEM

PARTS = ("inventory", "power", "health", "events", "tasks", "boot", "vmedia")
DIMM = f"{DELL_SYSTEM}/Memory/DIMM.Socket.B1"
BAD_DIMM = {DIMM: {"Status": {"Health": "Critical"}, "SerialNumber": "ZZDIMM00B1"}}


@pytest.mark.parametrize("tree", [*MOCKUPS, *captures.NAMES])
def test_it_agrees_with_each_read_and_asks_for_nothing_twice(mock, rack, tree):
    bmc = rack.add("a", mock(tree))
    report = rack.run("report", "a", "--json").data
    answered = Counter(request.target for request in bmc.requests("GET") if request.status == 200)
    assert max(answered.values()) == 1, answered.most_common(3)
    assert set(report) - {"notes"} == set(PARTS) and not bmc.writes()
    for part in ("inventory", "power", "health"):
        assert report[part] == rack.run(part, "a", "--json").data
    events = rack.run("events", "a", "-n", 200, "--json").entry.get("data", {}).get("events", [])
    assert (report["events"] or {}).get("events", []) == [one for one in events if one["severity"] != "OK"][:10]


@pytest.mark.parametrize("path, part", [("*/TaskService*", "tasks"), ("*/LogServices*", "events"),
                                        ("*/VirtualMedia*", "vmedia")])
def test_a_part_that_fails_is_a_note(mock, rack, path, part):
    rack.add("a", mock(patch=BAD_DIMM, rules=[{"path": path, "status": 500}]))
    result = rack.run("report", "a", "--json")
    assert result.code == 0 and result.data["health"]["overall"] == "Critical"
    assert [name for name in PARTS if result.data[name] is None] == [part]
    assert [note for note in result.data["notes"] if note.startswith(f"{part} was not read")]
    assert "not read" in rack.run("report", "a").out


def test_the_text_is_fit_for_a_ticket(mock, rack):
    rack.add("a", mock(patch=BAD_DIMM))
    result = rack.run("report", "a")
    assert all(words in result.out for words in ("Report on a", "7MOCK42", "1.13.2", "ZZDIMM00B1", "Critical"))
    assert READER.user not in result.out and result.err == ""
    assert [rack.run("report", *words).code for words in ([], ["a", "--format", "csv"])] == [2, 2]


def test_a_long_log_still_fits_one_page(mock, rack, serve):
    log = "/redfish/v1/Managers/iDRAC.Embedded.1/LogServices/Sel/Entries"
    rack.add("a", mock(patch=BAD_DIMM, logs={log: {"count": 5000, "newest_first": True}}))
    page = serve().call("get_report", target="a")
    (entry,) = page["results"]
    assert not page["truncated"] and "shortened" not in entry and len(entry["data"]["events"]["events"]) == 10
    assert "left out" in entry["data"]["notes"][0]


def test_over_ipmi_it_says_what_ipmi_lacks_and_a_dead_bmc_is_an_error(mock, rack):
    rack.add("a", ipmi=mock("generic", ipmi={}).ipmi)
    report = rack.run("report", "a", "--json").data
    assert [name for name in PARTS if report[name] is None] == ["tasks", "vmedia"] and len(report["notes"]) == 2
    rack.add("dead", mock(link="closed"))
    result = rack.run("report", "dead")
    assert (result.code, result.out) == (2, "")
