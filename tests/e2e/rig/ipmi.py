"""IPMI records for rh-mock, and peers that others wrote, all on 127.0.0.1: ipmi_sim, pyghmi's BMC and ipmitool."""

import os
import re
import socket
import subprocess
import time
from pathlib import Path

from .bmc import CONTROL, READER
from .paths import PATIENCE
from .support import wait_until

ASK_CAPABILITIES = bytes.fromhex("0600ff07000000000000000000092018c88100388e04b5")

# Without its addr line ipmi_sim would listen on every address.
LAN_CONF = """name "rackhands"
set_working_mc 0x20
  startlan 1
    addr 127.0.0.1 {port}
    priv_limit admin
    allowed_auths_callback md5
    allowed_auths_user md5
    allowed_auths_operator md5
    allowed_auths_admin md5
    guid 00112233445566778899aabbccddeeff
    {bmc_key}
  endlan
  chassis_control "/bin/sh hook.sh"
  user 2 true "{control.user}" "{control.password}" admin 10 md5
  user 3 true "{reader.user}" "{reader.password}" user 10 md5
  user 4 true "viewer" "viewer-pw" user 10 md5
"""

HOOK = """verb=$1; shift
if [ "$verb" = get ]; then for name; do echo "$name:$(cat "$name")"; done; exit; fi
echo "$*" >>writes.log
case $1 in power | boot) echo "$2" >"$1" ;; shutdown) echo 0 >power ;; esac
"""

# pyghmi's own launcher binds every address.
PYGHMI = """import sys
from pyghmi.cmd.fakebmc import FakeBmc
from pyghmi.ipmi.bmc import Bmc
bmc = FakeBmc.__new__(FakeBmc)
Bmc.__init__(bmc, dict(zip(sys.argv[2::2], sys.argv[3::2])), int(sys.argv[1]), address="::ffff:127.0.0.1")
bmc.powerstate, bmc.bootdevice = "on", "default"
bmc.listen()
"""


def ipmitool(address, *args, account=CONTROL, suite=3):
    host, port = address.split(":")
    command = ["ipmitool", "-I", "lanplus", "-C", str(suite), "-H", host, "-p", port, "-U", account.user, "-E", *args]
    done = subprocess.run(command, env={"PATH": os.defpath, "TZ": "UTC", "IPMI_PASSWORD": account.password},
                          capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return done.stdout


def free_udp_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Peer:
    def __init__(self, port, command, folder):
        self.ipmi = f"127.0.0.1:{port}"
        self.folder = folder
        with (folder / "log").open("w") as log:
            self._process = subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *command], cwd=folder,
                                             stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        wait_until(lambda: self._answers(port), f"{command[0]} to start")

    def _answers(self, port):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.settimeout(1)
            probe.connect(("127.0.0.1", port))
            try:
                return probe.send(ASK_CAPABILITIES) and probe.recv(100)
            except (ConnectionRefusedError, TimeoutError):
                return False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()


def pyghmi(folder):
    port = free_udp_port()
    return Peer(port, ["/usr/bin/python3", "-u", "-c", PYGHMI, str(port), *READER, *CONTROL], folder)


def _words(data):
    return " ".join(f"0x{byte:02x}" for byte in data)


def fru_text(text):
    return bytes([0xC0 | len(text)]) + text.encode("latin-1")


def fru_area(head, fields):
    body = head + b"".join(fru_text(field) if isinstance(field, str) else field for field in fields) + b"\xc1"
    body += bytes(-(len(body) + 3) % 8)
    area = bytes([1, (len(body) + 3) // 8]) + body
    return area + bytes([-sum(area) & 255])


def fru_image(board, product):
    header = bytes([1, 0, 0, 1, 1 + len(board) // 8, 0, 0])
    return header + bytes([-sum(header) & 255]) + board + product


def _record(record_type, body):
    return (bytes([0, 0, 0x51, record_type, len(body)]) + body).hex()


def fru_locator(name, device, entity, instance, owner=0x20, logical=True, lun=0, modifier=0):
    access = (0x80 if logical else 0) | lun << 3
    return _record(0x11, bytes([owner, device, access, 0, 0, 0x10, modifier, entity, instance, 0]) + fru_text(name))


def status_record(name, number, sensor_type):
    return _record(2, bytes([0x20, 0, number, 7, 1, 0x7F, 0x40, sensor_type, 0x6F, *[0x7F, 0] * 3, 0xC0, *[0] * 10])
                   + fru_text(name))


def sel_entry(sensor_type, reading_type, state, number=0x40, record_type=2):
    event = bytes([0x20, 0, 4, sensor_type, number, reading_type, state, 0xFF, 0xFF])
    return (bytes([0, 0, record_type]) + (1_700_000_000).to_bytes(4, "little") + event).hex()


def answer(command, reply, data="", **more):
    """A rule for rh-mock."""
    return {"command": command, "data": data, "reply": reply, **more}


def reading(number, reply):
    return answer("Get Sensor Reading", reply, f"{number:02x}")


def old_bmc(mock, rack):
    """Gives a function that starts an IPMI-only target named old, from the keys of the mock's `ipmi` setting."""
    def start(target=None, **ipmi):
        bmc = mock("generic", http=True, ipmi=ipmi)
        rack.add("old", ipmi=bmc.ipmi, **(target or {}))
        return bmc
    return start


def logins(bmc):
    """Each has a random number of its own, which a datagram that is sent again repeats."""
    return len({request.text[16:48] for request in bmc.requests(path="RAKP 1")})


def wait_for_abandoned_login(bmc):
    """The client does not wait for an answer to that, so it may have ended before the mock hears of it."""
    def is_abandoned():
        statuses = [bytes.fromhex(request.text)[1] for request in bmc.requests(path="RAKP 3")]
        return any(statuses) and bmc.stats()["ipmi_sessions"] == 0
    wait_until(is_abandoned, "the login to be abandoned")


# Since OpenIPMI 2.0.37 a sensor has a reading only if it is polled from a file.
def _sensor(number, sensor_type, reading_type, record_type, body, value):
    body = bytes([0x20, 0, number, 7, number, 0x7F, *body])
    return [f'sensor_add 0x20 0 {number} {sensor_type} {reading_type} poll 1000 file "value-{value}"',
            f"main_sdr_add 0x20 {_words(bytes([0, 0, 0x51, record_type, len(body)]) + body)}",
            f"sensor_set_event_support 0x20 0 {number} enable scanning per-state" + f" {'0' * 15}" * 4]


def _threshold(number, name, sensor_type, unit, raw, m=1, b=0, r_exp=0, b_exp=0, signed=0, function=0, **limits):
    order = ("unr", "ucr", "unc", "lnr", "lcr", "lnc")
    bits = "".join("1" if key in limits else "0" for key in order)
    mask, values = int(bits, 2), [limits.get(key, 0) for key in order]
    body = [0x44, sensor_type, 1, 0, (mask & 7) << 4, 0, (mask >> 3) << 4, mask, 0, signed << 6, unit, 0, function,
            m & 255, m >> 2 & 0xC0, b & 255, b >> 2 & 0xC0, 0, (r_exp & 15) << 4 | b_exp & 15, 0, 0, 0, 0, 255, 0,
            *values, 0, 0, 0, 0, 0, *fru_text(name)]
    return [*_sensor(number, sensor_type, 1, 1, body, raw),
            f"sensor_set_threshold 0x20 0 {number} readable {bits} {_words(values)}",
            f"sensor_set_value 0x20 0 {number} {raw} 0"]


def _supply(number, name, states):
    body = [0x40, 8, 0x6F, 15, 0, 15, 0, 15, 0, 0xC0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, *fru_text(name)]
    return _sensor(number, 8, 0x6F, 2, body, sum(1 << bit for bit in states))


def _commands():
    fru = fru_image(fru_area(b"\x19\0\0\xe0", ["Example Corp", "EX-MB1", "BRD0001", "PN-100", ""]),
                    fru_area(b"\x19", ["Example Corp", "EX1000", "PN-200", "A1", "SN0001", "asset-7", ""]))
    return ["mc_setbmc 0x20", "mc_add 0x20 0x20 no-device-sdrs 0x01 2 0x14 0x8f 32473 0x0001",
            "sel_enable 0x20 1000 0x0a",
            *_threshold(1, "Inlet Temp", 1, 1, 24, unc=38, ucr=42),
            *_threshold(2, "CPU1 Temp", 1, 1, 88, unc=85, ucr=95),
            *_threshold(3, "FAN1", 4, 18, 54, m=100, lnc=10, lcr=5),
            *_threshold(4, "FAN2", 4, 18, 0, m=100, lnc=10, lcr=5),
            *_threshold(5, "12V", 2, 4, 201, m=6, r_exp=-2, ucr=220, lcr=180),
            *_threshold(6, "System Power", 11, 6, 70, m=4, ucr=225),
            *_supply(7, "PS1 Status", [0]),
            *_supply(8, "PS2 Status", [0, 1, 3]),
            *_threshold(10, "Margin", 1, 1, 0xF6, signed=2),
            *_threshold(11, "Cold Aisle", 1, 1, 0xF6, signed=1),
            *_threshold(12, "Offset Temp", 1, 1, 0x98, b=-128),
            *_threshold(13, "Minus 12V", 2, 4, 190, m=-63, b=-5, r_exp=-3, b_exp=1),
            *_threshold(14, "Tach", 4, 18, 200, r_exp=-6, function=7),
            f"mc_add_fru_data 0x20 0 {len(fru)} data {_words(fru)}", "mc_enable 0x20"]


class IpmiSim(Peer):
    """A machine with a hot CPU, a dead fan and a failed supply."""

    def __init__(self, folder: Path, bmc_key=""):
        port = free_udp_port()
        key_line = f'bmc_key "{bmc_key}"' if bmc_key else ""
        files = {"lan.conf": LAN_CONF.format(port=port, reader=READER, control=CONTROL, bmc_key=key_line),
                 "hook.sh": HOOK, "sim.emu": "\n".join(_commands()) + "\n", "power": "1\n", "boot": "none\n",
                 "writes.log": ""}
        files |= {f"value-{value}": value for value in re.findall(r'"value-(\d+)"', files["sim.emu"])}
        for name, content in files.items():
            (folder / name).write_text(content)
        super().__init__(port, ["ipmi_sim", "-c", "lan.conf", "-f", "sim.emu", "-s", ".", "-n", "-p"], folder)

    def writes(self):
        return (self.folder / "writes.log").read_text().splitlines()

    def log_events(self, events):
        """Takes (seconds ago, the entry's last six bytes). ipmi_sim stamps an entry with its own clock."""
        lines = []
        for age, event in [*events, (0, None)]:
            lines.append("raw 0x0a 0x49 " + _words((int(time.time()) - age).to_bytes(4, "little")))
            if event:
                lines.append("raw 0x0a 0x44 0 0 2 0 0 0 0 0x20 0 4 " + _words(bytes.fromhex(event)))
        (self.folder / "events").write_text("\n".join(lines) + "\n")
        ipmitool(self.ipmi, "exec", str(self.folder / "events"))
