"""`parts` and the service tag over IPMI, from the FRU devices of rh-mock."""

import pytest

from rig.ipmi import answer, fru_area, fru_image, fru_locator, ipmitool, old_bmc

PSU, CARD, BACKPLANE, MEMORY = 0x0A, 0x0B, 0x0F, 0x20  # entities


@pytest.fixture
def old(mock, rack):
    return old_bmc(mock, rack)


def product(name, serial, unused=()):
    return fru_image(fru_area(b"\x19\0\0\0", unused),
                     fru_area(b"\x19", ["Maker", name, f"PN-{name}", "A1", serial])).hex()


def board(name, serial, unused=()):
    return fru_image(fru_area(b"\x19\0\0\0", ["Maker", name, serial, f"PN-{name}"]), fru_area(b"\x19", unused)).hex()


def frus(unused=()):
    """`unused` are the fields of the area that says nothing."""
    return {"1": product("PWS", "S1", unused), "2": product("PWS", "S2", unused), "3": board("X710", "S3", unused),
            "4": board("BP8", "S4", unused), "5": board("OEM", "S5", unused)}


def supply(bay, states):
    return {"name": f"PS{bay} Status", "number": bay, "type": 8, "states": states, "entity": PSU, "instance": bay}


MACHINE = {"sdr": [fru_locator("PS1", 1, PSU, 1), fru_locator("PS2", 2, PSU, 2), fru_locator("NDC", 3, CARD, 1),
                   fru_locator("BP", 4, BACKPLANE, 1), fru_locator("Odd", 5, 0xD0, 1)],
           "frus": frus()}


def parts(rack, *options):
    """The parts by name, and the notes but for the one that every result has."""
    data = rack.run("--json", "parts", "old", *options).data
    assert "IPMI shows only" in data["notes"][-1]
    return {part["name"]: part for part in data["parts"]}, data["notes"][:-1]


@pytest.mark.parametrize("quirks", [{}, {"longest_read": 8}, {"fru_in_words": True}, {"id_stride": 9}], ids=str)
def test_each_fru_device_is_a_part(old, rack, quirks):
    bmc = old(**MACHINE, **quirks)
    found, notes = parts(rack)
    keys = ("kind", "location", "model", "part_number", "serial")
    assert {name: [part[key] for key in keys] for name, part in found.items()} == {
        "PS1": ["psu", "Power supply 1", "PWS", "PN-PWS", "S1"], "Odd": ["board", None, "OEM", "PN-OEM", "S5"],
        "PS2": ["psu", "Power supply 2", "PWS", "PN-PWS", "S2"],
        "NDC": ["pcie", "Add-in card 1", "X710", "PN-X710", "S3"],
        "BP": ["board", "Drive backplane 1", "BP8", "PN-BP8", "S4"],
        "System board": ["board", None, "Mainboard", None, "B" + bmc.get(bmc.system)["SerialNumber"]]}
    assert notes == [] and {part["health"] for part in found.values()} == {"Unknown"}
    assert not bmc.writes() and bmc.stats()["ipmi_sessions"] == 0


def test_ipmitool_finds_the_same_serials(old, rack):
    bmc = old(sdr=MACHINE["sdr"], frus=frus([""] * 7))  # ipmitool reads on past an area that ends early
    lines = [line.partition(":") for line in ipmitool(bmc.ipmi, "fru", "print").splitlines()]
    theirs = {value.strip() for key, _, value in lines if "Serial" in key} - {bmc.get(bmc.system)["SerialNumber"]}
    assert {part["serial"] for part in parts(rack)[0].values()} == theirs


def test_a_device_that_is_named_twice_is_one_part(old, rack):
    old(sdr=[fru_locator("Baseboard", 0, 7, 1), fru_locator("PS1", 1, PSU, 1), fru_locator("Again", 1, PSU, 1)],
        frus=MACHINE["frus"])
    assert set(parts(rack)[0]) == {"Baseboard", "PS1"}


@pytest.mark.parametrize("rule", [
    answer("Get FRU Inventory Area Info", reply, "02") for reply in ("cb", "c9", "cc", "00 0000 00")
] + [answer("Read FRU Data", "cb", "02")], ids=str)
def test_an_absent_device_is_left_out_with_no_note(old, rack, rule):
    old(**MACHINE, rules=[rule])
    found, notes = parts(rack)
    assert (set(found), notes) == ({"System board", "PS1", "NDC", "BP", "Odd"}, [])


@pytest.mark.parametrize("command", ["Get FRU Inventory Area Info", "Read FRU Data"])
@pytest.mark.parametrize("effect", [{"reply": "ff"}, {"reply": "c3"}, {"drop": "before"}], ids=str)
def test_an_unreadable_device_is_a_note_and_hides_no_other(old, rack, command, effect):
    bmc = old(**MACHINE, rules=[{"command": command, "data": "02", **effect}], target={"timeout": "2s"})
    found, notes = parts(rack)
    assert set(found) == {"System board", "PS1", "NDC", "BP", "Odd"}
    assert len(notes) == 1 and notes[0].startswith("PS2: ") and bmc.stats()["ipmi_sessions"] == 0


def test_a_bmc_that_gives_no_fru_at_all_is_an_error(old, rack):
    old(**MACHINE, rules=[answer("Get FRU Inventory Area Info", "ff")])
    assert rack.run("--json", "parts", "old").entry["error_kind"] == "protocol"


def test_what_cannot_be_listed_or_reached_is_a_note(old, rack):
    bmc = old(sdr=[fru_locator("Far", 1, PSU, 1, owner=0xC0), fru_locator("Bare", 0xA0, PSU, 2, logical=False),
                   "0000 51 11 02 2001", fru_locator("NDC", 3, CARD, 1)], frus=MACHINE["frus"], sdr_links={"5": 99})
    found, notes = parts(rack)
    assert set(found) == {"System board", "NDC"}
    assert [words in note for words, note in zip(("record 99", "too short", "Far, Bare"), notes, strict=True)] == [
        True] * 3
    assert {request.text[:2] for request in bmc.requests(path="Get FRU Inventory Area Info")} == {"00", "03"}


def test_health_is_what_the_parts_own_sensors_say(old, rack):
    warm = {"name": "NDC Temp", "number": 9, "type": 1, "unit": 1, "raw": 40, "ucr": 90, "entity": CARD}
    bmc = old(**MACHINE, sensors=[supply(1, 0x01), supply(2, 0x03), warm])
    assert {name: part["health"] for name, part in parts(rack)[0].items() if name in ("PS1", "PS2", "NDC")} == {
        "PS1": "OK", "PS2": "Critical", "NDC": "Unknown"}
    bmc.set(ipmi={"rules": [answer("Get FRU Inventory Area Info", "c3", "02")]})
    assert [(name, part["serial"]) for name, part in parts(rack, "--problems")[0].items()] == [("PS2", None)]
    bmc.set(ipmi={"sensors": [supply(1, 0x01), supply(2, 0x00)]})  # the bay is empty
    found, notes = parts(rack)
    assert "PS2" not in found and notes == []


@pytest.mark.parametrize("generation, size, serial_at, part_at", [(0x0B, 256, 122, 128), (0x0C, 512, 325, 329),
                                                                  (0x12, 1024, 517, 521)])
def test_a_memory_modules_spd(old, rack, generation, size, serial_at, part_at):
    spd = bytearray(size)
    spd[:3] = 0x23, 0x11, generation
    spd[serial_at:serial_at + 4], spd[part_at:part_at + 18] = b"\x12\x34\xab\xcd", b"EX393A4K40".ljust(18)
    old(sdr=[fru_locator("DIMM A1", 9, MEMORY, 1, modifier=1)], frus={"9": spd.hex()})
    found, notes = parts(rack, "--kind", "memory")
    assert [(part["serial"], part["part_number"]) for part in found.values()] == [("1234ABCD", "EX393A4K40")]
    assert notes == []


def test_at_most_256_devices_are_read(old, rack):
    old(sdr=[fru_locator(f"D{number}", number % 200 + 1, CARD, 1, lun=number // 200) for number in range(257)])
    assert parts(rack)[1] == ["only the first 256 of 257 FRU devices were read"]


def test_only_a_dells_product_serial_is_a_service_tag(old, rack):
    bmc = old(fru=product("R640", "7XK2M33"))
    assert rack.run("--json", "inventory", "old").data["service_tag"] is None
    bmc.set(ipmi={"rules": [answer("Get Device ID", "00 20 01 04 01 02 8f a20200 0001")]})
    assert rack.run("--json", "inventory", "old").data["service_tag"] == "7XK2M33"
    bmc.set(ipmi={"fru": board("R640", "CN7475")})
    found = rack.run("--json", "inventory", "old").data
    assert (found["serial"], found["service_tag"]) == ("CN7475", None)
