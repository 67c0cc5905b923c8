"""An entry of `ignore:` that acknowledges one problem covers that one, and nothing else."""

import pytest
from rig.bmc import mockup
from rig.paths import REPO
from rig.reader import DELL_CHASSIS, DELL_DRIVE, DELL_SYSTEM, DELL_THERMAL, link, status

LATER = "2099-01-01T00:00:00Z"
DELL_DIMM = next(path for path in mockup("dell-r750") if "/Memory/" in path)
FAN = f"{DELL_THERMAL}#/Fans/0"


def health(rack):
    return rack.run("--json", "health", "a")


def acknowledge(rack, **changes):
    (problem,) = health(rack).data["problems"]
    entry = {"problem": problem["id"], "health": problem["health"], "until": LATER, "reason": "part ordered"} | changes
    rack.targets[0]["ignore"] = ["leaks", {key: value for key, value in entry.items() if value is not None}]
    rack.save()


@pytest.fixture
def bad_dimm(rack, mock):
    """With every roll-up above it."""
    return rack.add("a", mock(patch={
        DELL_DIMM: status("Warning"), DELL_CHASSIS: status("Warning"),
        DELL_SYSTEM: status("Warning") | {"MemorySummary": status("Warning")}}))


def test_it_covers_the_problem_and_its_roll_ups_in_every_form(rack, bad_dimm, serve):
    acknowledge(rack)
    result = health(rack)
    (problem,) = result.data["problems"]
    assert (result.code, result.data["overall"]) == (0, "OK")
    assert (problem["ignored"], problem["reason"], problem["until"]) == (True, "part ordered", LATER)
    assert f"(Warning, ignored until {LATER}: part ordered)" in rack.run("health", "a").out
    assert rack.run("health", "a", "--problems").out == "0 OK, 1 acknowledged\n"
    metrics = rack.run("health", "--format", "prometheus").out
    assert 'rackhands_health{target="a",health="OK"} 1' in metrics and f'id="{problem["id"]}"' in metrics
    assert rack.run("--json", "report", "a").data["health"]["overall"] == "OK"
    assert serve().call("get_health")["summary"]["overall"] == {"OK": 1}


@pytest.mark.parametrize("second", [
    {DELL_DRIVE: status("Warning")}, {FAN: status("Warning")}, {DELL_DIMM: status("Critical")},
    {DELL_SYSTEM: status("Critical")}, {DELL_DIMM: {"SerialNumber": "THE-NEW-ONE"}},
    {DELL_DIMM: {"Status": {"Conditions": [{"MessageId": "M.1.0.Hot", "Message": "Too hot", "Severity": "Warning"}]}}},
    {FAN: status("Warning", "Absent")}, {DELL_CHASSIS: {"PhysicalSecurity": {"IntrusionSensor": "HardwareIntrusion"}}},
], ids=str)
def test_it_never_covers_a_second_fault(rack, bad_dimm, second):
    acknowledge(rack)
    bad_dimm.apply(patch=second)
    assert health(rack).code == 1


def test_it_does_not_cover_a_further_condition_that_the_system_lays_on_the_part(rack, bad_dimm):
    def lay(*keys):
        bad_dimm.patch(DELL_SYSTEM, {"Status": {"Conditions": [
            {"MessageId": f"M.1.0.{key}", "Message": key, "Severity": "Warning", "OriginOfCondition": link(DELL_DIMM)}
            for key in keys]}})

    lay("Errors")
    acknowledge(rack)
    assert health(rack).code == 0
    lay("Errors", "Hot")
    assert health(rack).code == 1


def test_it_does_not_cover_a_part_that_cannot_be_read(rack, bad_dimm):
    acknowledge(rack)
    bad_dimm.rule(path=DELL_THERMAL, status=500)
    assert health(rack).data["overall"] == "Unknown"


def test_one_that_has_run_out_covers_nothing_and_config_check_names_it(rack, bad_dimm):
    acknowledge(rack)
    assert "ran out" not in rack.run("config", "check").out + rack.run("config", "check").err
    acknowledge(rack, until="2020-01-01T00:00:00+01:00")
    checked = rack.run("config", "check")
    assert health(rack).code == 1 and "of a ran out at 2019-12-31T23:00:00Z" in checked.out + checked.err


@pytest.mark.parametrize("change, cause", [
    ({"reason": None}, "'reason:' is missing"), ({"until": None}, "'until:' is missing"),
    ({"health": None}, "'health:' is missing"), ({"problem": "memory"}, "health -v"),
    ({"until": "2099-01-01T00:00:00"}, "with its zone"), ({"health": "OK"}, "no problem is OK"),
    ({"untill": LATER}, "until")])
def test_a_mistake_names_its_line(rack, bad_dimm, change, cause):
    acknowledge(rack, **change)
    result = rack.run("health", "a")
    assert result.code == 2 and cause in result.err and "targets.yaml:" in result.err


@pytest.mark.parametrize("fault, known", [
    ({DELL_DIMM: status("Warning")}, "f325c9"), ({DELL_DRIVE: status("Critical")}, "16eef3"),
    ({FAN: status("Critical")}, "708241"), ({DELL_SYSTEM: status("Warning")}, "a4d395"), (None, "3215c1")], ids=str)
def test_the_ids_that_operators_have_stored_stay_the_same(rack, mock, fault, known):
    scenario = ["--scenario", REPO / "mockups" / "faults" / "dell-psu-input-lost.json"]
    rack.add("a", mock(patch=fault) if fault else mock(args=scenario))
    assert [problem["id"] for problem in health(rack).data["problems"]] == [known]
