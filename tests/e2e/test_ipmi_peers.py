"""rackhands against IPMI simulators that others wrote, and other IPMI clients against rh-mock."""

import csv
import select
import socket
import subprocess
import threading
from datetime import datetime

import pytest

from rig import CONTROL, READER
from rig.ipmi import IpmiSim, ipmitool, pyghmi

UNITS = {"degrees C": "C", "RPM": "RPM", "Volts": "V", "Watts": "W"}
HEALTH = {"ok": "OK", "nc": "Warning", "cr": "Critical"}


@pytest.fixture
def sim(tmp_path_factory, rack):
    with IpmiSim(tmp_path_factory.mktemp("sim")) as started:
        rack.add("old", ipmi=started.ipmi, allow=["all"], boot_mode="uefi", wait_timeout="20s")
        yield started


def table(text):
    return [[cell.strip() for cell in line.split("|")] for line in text.splitlines()]


def write(rack, *words):
    return rack.run("--allow", "all", *words, "--yes", "old")


def test_sensors_agree_with_ipmitool(sim, rack):
    result = rack.run("--json", "sensors", "old")
    theirs = table(ipmitool(sim.ipmi, "sensor"))
    assert result.entry["via"] == "ipmi"
    assert [sensor["name"] for sensor in result.data["sensors"]] == [row[0] for row in theirs] and len(theirs) == 13
    for ours, (_, value, unit, status, _, lower, _, _, upper, _) in zip(result.data["sensors"], theirs):
        if unit == "discrete":
            assert ours["reading"] is None
            continue
        numbers = [None if cell == "na" else float(cell) for cell in (value, lower, upper)]
        assert [ours["reading"], ours["lower_critical"], ours["upper_critical"]] == numbers, ours
        assert (ours["unit"], ours["health"]) == (UNITS[unit], HEALTH[status]), ours


def test_inventory_agrees_with_ipmitool(sim, rack):
    lines = (ipmitool(sim.ipmi, "mc", "info") + ipmitool(sim.ipmi, "fru", "print", "0")).splitlines()
    theirs = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    ours = rack.run("--json", "inventory", "old").data
    assert [ours[key] for key in ("manufacturer", "model", "serial", "sku", "bmc_firmware")] == [
        theirs[key] for key in ("Product Manufacturer", "Product Name", "Product Serial", "Product Part Number",
                                "Firmware Revision")]
    assert (ours["power_state"], ours["cpu_count"], ours["health"]) == ("On", None, "Unknown")
    assert (ours["account"]["role"], ours["account"]["can_control"]) == ("User", False)
    assert "may not enforce" in ours["notes"][0]  # ipmi_sim grants any level that is asked for
    assert rack.run("--json", "firmware", "old").data["firmware"][0]["version"] == theirs["Firmware Revision"]


def test_events_agree_with_ipmitool(sim, rack):
    sim.log_events([(2592000, "01 01 01 57 27 26"), (2591000, "01 01 81 57 1e 26"), (259200, "0c 09 6f 00 ff ff"),
                    (7200, "08 08 6f 03 ff ff"), (3600, "04 04 01 52 00 05")])
    ours = rack.run("--json", "events", "old").data["events"]
    theirs = table(ipmitool(sim.ipmi, "sel", "elist"))[::-1]
    assert [(event["id"], event["time"]) for event in ours] == [
        (str(int(row[0], 16)), datetime.strptime(f"{row[1]} {row[2]}", "%m/%d/%y %X %Z").isoformat() + "Z")
        for row in theirs]
    assert [(event["severity"], event["message"], row[3:]) for event, row in zip(ours, theirs)] == [
        ("Critical", "FAN2: below its lower critical limit (0 RPM, limit 500 RPM)",
         ["Fan FAN2", "Lower Critical going low", "Asserted", "Reading 0 < Threshold 500 RPM"]),
        ("Critical", "PS2 Status: input lost", ["Power Supply PS2 Status", "Power Supply AC lost", "Asserted"]),
        ("Warning", "Memory sensor 0x09: correctable ECC error", ["Memory #0x09", "Correctable ECC", "Asserted"]),
        ("OK", "Inlet Temp: no longer above its upper warning limit (30 C, limit 38 C)",
         ["Temperature Inlet Temp", "Upper Non-critical going high", "Deasserted",
          "Reading 30 < Threshold 38 degrees C"]),
        ("Warning", "Inlet Temp: above its upper warning limit (39 C, limit 38 C)",
         ["Temperature Inlet Temp", "Upper Non-critical going high", "Asserted",
          "Reading 39 > Threshold 38 degrees C"])]
    assert rack.run("--json", "events", "old", "--since", "24h").data["events"] == ours[:2]


def test_health_names_the_failed_supply(sim, rack):
    result = rack.run("--json", "health", "old")
    assert (result.code, result.data["overall"]) == (1, "Critical")
    assert {(p["component"], p["health"], p["detail"]) for p in result.data["problems"]} == {
        ("PS2 Status", "Critical", "failed, input lost"),
        ("FAN2", "Critical", "0 RPM, below its lower critical limit"),
        ("CPU1 Temp", "Warning", "88 C, above its upper warning limit")}


def test_each_write_reaches_ipmi_sim_once(sim, rack):
    for words in (["power", "old", "force-restart"], ["power", "old", "off", "--wait"], ["power", "old", "on"],
                  ["power", "old", "force-off"], ["boot", "old", "--override", "pxe", "--wait"]):
        result = write(rack, *words)
        assert result.code == 0, result
    assert sim.writes() == ["reset 1", "shutdown 1", "power 1", "power 0", "boot pxe"]


def test_the_light_reaches_ipmi_sim_as_from_ipmitool(sim, rack):
    assert [write(rack, "identify", "old", word).code for word in ("on", "off")] == [0, 0]
    for word in ("force", "0"):
        ipmitool(sim.ipmi, "chassis", "identify", word)
    assert len(sim.writes()) == 4 and sim.writes()[:2] == sim.writes()[2:]


def test_a_write_that_ipmi_sim_rejects_exits_6(sim, rack):
    result = write(rack, "power", "old", "nmi")
    assert (result.code, sim.writes(), rack.phases()[-1]) == (6, [], "failed") and "0xCC" in result.out + result.err


def test_power_and_boot_against_pyghmi(rack, tmp_path_factory):
    with pyghmi(tmp_path_factory.mktemp("pyghmi")) as peer:
        rack.add("old", ipmi=peer.ipmi, allow=["all"], boot_mode="legacy")
        for action, state in (("force-off", "Off"), ("on", "On")):
            assert write(rack, "power", "old", action).code == 0
            assert rack.run("--json", "power", "old").data["power_state"] == state
            assert state.lower() in ipmitool(peer.ipmi, "power", "status").split()
        assert write(rack, "boot", "old", "--override", "pxe").code == 0
        assert rack.run("--json", "boot", "old").data["override_target"] == "Pxe"
        assert rack.run("--json", "health", "old").data["overall"] == "Unknown"  # it has no sensors


class Tap(threading.Thread):
    """Passes one client's datagrams to a BMC and back, and notes each one's direction and payload type."""

    def __init__(self, address):
        super().__init__(daemon=True)
        self.front, self.back = (socket.socket(type=socket.SOCK_DGRAM) for _ in range(2))
        self.front.bind(("127.0.0.1", 0))
        self.back.connect(("127.0.0.1", int(address.split(":")[1])))
        self.address = f"127.0.0.1:{self.front.getsockname()[1]}"
        self.seen = []
        self.running = True
        self.start()

    def run(self):
        with self.front, self.back:
            while self.running:
                for ready in select.select([self.front, self.back], [], [], 0.2)[0]:
                    datagram, sender = ready.recvfrom(1024)
                    self.seen.append(("out" if ready is self.front else "in", datagram[5]))
                    if ready is self.front:
                        client = sender
                        self.back.send(datagram)
                    else:
                        self.front.sendto(datagram, client)


def test_a_one_off_needs_no_file_and_waits_out_no_timeout(sim, rack):
    rack.config.unlink()
    tap = Tap(sim.ipmi)
    result = rack.run("--ipmi", tap.address, "--user", "viewer", "sensors",
                      env={"RACKHANDS_CONFIG": None, "RACKHANDS_PASSWORD": "viewer-pw"})
    tap.running = False
    assert result.code == 0 and "12.06" in result.out, result
    # Suite 17 is refused and suite 3 taken. Each request is answered before the next one leaves.
    assert tap.seen[:9] == [("out", 0x10), ("in", 0x11), ("out", 0x10), ("in", 0x11), ("out", 0x12), ("in", 0x13),
                            ("out", 0x14), ("in", 0x15), ("out", 0xC0)]
    assert {kind for _, kind in tap.seen[9:]} == {0xC0}


def test_ipmitool_reads_rh_mock_with_suite_17(mock, rack):
    bmc = mock("generic", ipmi={"suites": ["17"], "longest_read": 32})
    rack.add("old", ipmi=bmc.ipmi)
    ours = rack.run("--json", "sensors", "old").data["sensors"]
    theirs = table(ipmitool(bmc.ipmi, "-L", "USER", "sensor", account=READER, suite=17))
    assert [(row[0], float(row[1])) for row in theirs[:6]] == [(s["name"], s["reading"]) for s in ours[:6]]
    assert bmc.get(bmc.system)["SerialNumber"] in ipmitool(bmc.ipmi, "fru", "print", "0", suite=17)
    assert "Inlet Temp | Upper Non-critical going high" in ipmitool(bmc.ipmi, "sel", "elist", suite=17)
    ipmitool(bmc.ipmi, "chassis", "bootdev", "cdrom", "options=persistent,efiboot", suite=17)
    assert [bmc.machine[key] for key in ("boot_target", "boot_enabled", "boot_mode")] == ["Cd", "Continuous", "UEFI"]


@pytest.mark.parametrize("suite", ["17", "3"])
def test_freeipmi_reads_rh_mock(mock, tmp_path, suite):
    bmc = mock("generic", ipmi={})
    out = subprocess.run(["/usr/sbin/ipmi-sensors", "-D", "LAN_2_0", "-I", suite, "-h", bmc.ipmi, "-u", CONTROL.user,
                          "-p", CONTROL.password, "--sdr-cache-directory", tmp_path, "--quiet-cache",
                          "--comma-separated-output"], capture_output=True, text=True, check=True).stdout
    rows = {row["Name"]: row for row in csv.DictReader(out.splitlines())}
    assert (rows["12V"]["Reading"], rows["PS2 Status"]["Event"]) == ("12.06", "'Presence detected'")
    assert {request.headers["suite"] for request in bmc.requests(path="Get Sensor Reading")} == {suite}
