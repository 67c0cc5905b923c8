"""A machine is a BMC and a system, whatever names it goes by."""

import json

import pytest
from rig.bastion import OPERATOR, last_frame, send_frame
from rig.reader import DELL_MANAGER, DELL_SYSTEM, ROOT, link

FIRST, SECOND = "System.Embedded.1", "Second"


def force_off(name, *flags):
    return ("--allow", "all", "power", name, "force-off", "--yes", name, *flags)


def add_second(bmc, collection, first):
    second = f"{ROOT}/{collection}/{SECOND}"
    bmc.put(second, json.loads(json.dumps(bmc.get(first)).replace(first, second)) | {"Id": SECOND})
    return bmc.patch(f"{ROOT}/{collection}", {"Members": [link(first), link(second)], "Members@odata.count": 2})


@pytest.mark.parametrize("first, second, is_free", [
    ({}, {}, False), ({"system": FIRST}, {}, False), ({}, {"system": FIRST}, False),
    ({"system": FIRST}, {"system": FIRST.lower()}, False), ({"system": FIRST}, {"system": SECOND}, True),
    ({}, {"redfish": None}, False)], ids=str)
def test_one_write_is_in_flight_for_a_machine_among_all_gates(rack, mock, first, second, is_free):
    bmc = mock(ipmi={}, rules=[{"method": "write", "hold": "before", "times": 1}])
    if is_free:
        add_second(bmc, "Systems", DELL_SYSTEM)
    rack.add("a", bmc, ipmi=bmc.ipmi, allow="all", **first)
    rack.add("b", bmc, ipmi=bmc.ipmi, allow="all", **second)
    writing = rack.start(*force_off("a"))
    bmc.wait_held()
    beside = rack.run(*force_off("b"))
    bmc.release()
    assert (writing.wait(), beside.code, len(bmc.writes())) == ((0, 0, 2) if is_free else (0, 3, 1))
    assert is_free or "in flight" in beside.err
    assert ("can be one machine" in rack.run("config", "check").out) != is_free
    assert rack.run(*force_off("b", "--dry-run")).code == 0


def test_a_write_that_outlives_its_gate_keeps_out_one_under_another_name(bastion, mock):
    bmc = bastion.add("a", mock(rules=[{"method": "write", "hold": "before"}]))
    bastion.add("b", bmc)
    off = {"target": "a", "action": "force-off"}
    view = bastion.start().plan(OPERATOR, off)
    with bastion.connect(OPERATOR) as connection:
        send_frame(connection, {"call": "confirm", "allow": ["all"], "operation": off, "token": view["confirm_token"]})
        bmc.wait_held()
        bastion.restart("gate", kill=True)
        assert last_frame(connection) == {}
    assert "in flight" in bastion.write(OPERATOR, off | {"target": "b"})["message"] and len(bmc.writes()) == 1
    bmc.release()


@pytest.mark.parametrize("first, second, is_one", [
    ({"redfish": "bmc.example.net"}, {"redfish": "https://BMC.example.net.:443/redfish/v1"}, True),
    ({"redfish": "bmc.example.net"}, {"ipmi": "bmc.example.net"}, True),
    ({"ipmi": "[2001:db8:0::1]"}, {"redfish": "https://[2001:db8::1]"}, True),
    ({"redfish": "gw.example.net:8441"}, {"redfish": "gw.example.net:8442"}, False),
    ({"redfish": "gw.example.net:8441"}, {"ipmi": "gw.example.net:8441"}, False)], ids=str)
def test_config_check_knows_the_spellings_of_an_address(rack, first, second, is_one):
    rack.add("db-01", **first)
    rack.add("spare-7", **second)
    result = rack.run("config", "check", "--json")  # it dials nothing
    assert result.code == 0
    assert ["db-01" in line and "spare-7" in line for line in result.json["warnings"]] == [True] * is_one


@pytest.mark.parametrize("words", [("bmc-reset", "a"), ("vmedia", "a", "insert", "https://images.example.net/a.iso")])
def test_with_a_system_and_several_managers_the_manager_must_be_named(rack, mock, words):
    bmc = rack.add("a", mock(expand="off"), allow="all", system=FIRST)

    def plan(*words):
        return rack.run("--allow", "all", *words, "--dry-run")
    assert plan(*words).code == 0
    add_second(bmc, "Managers", DELL_MANAGER)
    assert f"`manager:` to one of: iDRAC.Embedded.1, {SECOND}" in plan(*words).err
    assert plan("power", "a", "off").code == 0
    bmc.rule(path=f"{ROOT}/Managers/{SECOND}", status=500)
    assert "may have several managers" in plan(*words).err
    rack.targets[0]["manager"] = "iDRAC.Embedded.1"
    rack.save()
    assert plan(*words).code == 0


def test_a_bmc_reset_concerns_every_system_behind_the_bmc(rack, mock):
    bmc = add_second(mock(rules=[{"path": f"{ROOT}/TaskService*", "status": 403}]), "Systems", DELL_SYSTEM)
    for name, system in (("a", FIRST), ("b", SECOND)):
        rack.add(name, bmc, allow="all", system=system, manager="iDRAC.Embedded.1")
    reset = ("--allow", "all", "bmc-reset", "b", "--yes", "b")
    bmc.rule(method="write", hold="before", times=1)
    writing = rack.start(*force_off("a"))
    bmc.wait_held()
    beside = rack.run(*reset)
    bmc.release()
    assert (writing.wait(), beside.code, len(bmc.writes())) == (0, 3, 1) and "in flight" in beside.err
    assert rack.run("--allow", "all", "firmware-update", "a", "https://images.example/bios.bin", "--yes", "a").code == 0
    assert ("was sent a firmware update" in rack.run(*reset).err, len(bmc.writes())) == (True, 2)
