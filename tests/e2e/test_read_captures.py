"""Every read on every capture, held against facts.json, and against servers other than rh-mock."""

import functools
import http.server
import json
import shutil
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest
from rig import BIN, MOCKUPS, REPO, captures, closed_port, make_certificate, wait_until
from rig.reader import running_reader

READS = {"inventory": (), "health": (), "power": (), "storage": (), "sensors": (), "events": ("-n", "1000"),
         "firmware": (), "boot": (), "vmedia": (), "task": ()}
RANK = ["OK", "Unknown", "Warning", "Critical"]

# What each capture's tree holds beyond facts.json: its vendor, its overall health, and its drives.
TREES = {
    "cray-ex425": ("generic", "Unknown", None), "dell-r750-fw6": ("dell", "OK", 3),
    "dell-r750-fw7": ("dell", "Critical", 2), "dmtf-rackmount1": ("generic", "Warning", 2),
    "gigabyte-h262": ("generic", "OK", 1), "hpe-dl380a-ilo6": ("hpe", "OK", 7),
    "hpe-dl385-ilo5": ("hpe", "Critical", 18), "lenovo-sr670v2-fw2": ("lenovo", "OK", 4),
    "nvidia-gb200": ("generic", "Critical", 9), "openbmc-stock": ("generic", "OK", 0),
    "supermicro-821ge": ("supermicro", "OK", 8), "supermicro-x10sdv": ("supermicro", "Unknown", 0),
}
# Where the answer rightly differs from the raw value in facts.json.
IDENTITY = {
    "nvidia-gb200": {"manufacturer": "NVIDIA", "model": "GB200 NVL", "serial": "1333024020524"},  # of Chassis_0
    "supermicro-x10sdv": {"serial": None, "sku": None},  # spaces, and a placeholder
}
# The severity of each entry that repeats one of another log.
IN_TWO_LOGS = {"nvidia-gb200": ["OK"]}
# Images that are absent, or spare places with no version.
EMPTY_FIRMWARE = {"lenovo-sr670v2-fw2": 2, "nvidia-gb200": 4, "supermicro-821ge": 2}


def read_all(run, reads=READS):
    """read -> target -> entry"""
    return {read: {entry["target"]: entry for entry in run(read, "all", *READS[read]).json} for read in reads}


def add_captures(mock, rack):
    fleet = mock.fleet(captures.NAMES)
    for name, bmc in zip(captures.NAMES, fleet):
        rack.add(name, bmc)
    return fleet


def check_inventory(name, data, facts):
    raw = {key: facts[key] for key in ("manufacturer", "model", "serial", "sku", "power_state", "bmc_firmware")}
    expected = raw | {"bios": facts["bios_version"], "health": facts["health"], "vendor": TREES[name][0]}
    assert {key: data[key] for key in expected} == expected | IDENTITY.get(name, {})
    assert sorted(data["systems"]) == sorted(path.rstrip("/").split("/")[-1] for path in facts["all_systems"])


def check_health(name, data, facts):
    assert data["overall"] == TREES[name][1]
    assert RANK.index(data["overall"]) >= RANK.index(facts["health"])
    assert data["overall"] == max(["OK", *(one["health"] for one in data["problems"])], key=RANK.index)


def check_power(name, data, facts):
    assert data["power_state"] == facts["power_state"]


def check_storage(name, data, facts):
    assert (data and len(data["drives"])) == TREES[name][2]


def check_sensors(name, data, facts):
    sensors = data["sensors"]
    for named in facts["named_sensors"]:
        unit = {"Cel": "C", "Percent": "%"}.get(named["unit"], named["unit"])
        assert (named["name"], named["reading"], unit) in [(s["name"], s["reading"], s["unit"]) for s in sensors]
    for kind, counts in facts["thermal_power"].items():
        own = [sensor for sensor in sensors if sensor["kind"] == kind]
        more = facts["sensor_collections"]["listed"]  # which overlap these
        assert counts["listed"] <= len(own) <= counts["listed"] + more, kind
        with_reading = sum(sensor["reading"] is not None for sensor in own)
        assert counts["with_reading"] <= with_reading <= counts["with_reading"] + more, kind
    for sensor in sensors:
        assert sensor["state"] != "Absent" or (sensor["reading"], sensor["health"]) == (None, "Unknown")


def check_events(name, data, facts):
    logs = facts["hardware_logs"]
    assert len(data["logs"]) == len(logs)
    copies = IN_TWO_LOGS.get(name, [])
    assert len(data["events"]) == sum(log["entry_count"] for log in logs) - len(copies)
    for severity in ("OK", "Warning", "Critical"):
        expected = sum(log["severities"].get(severity, 0) for log in logs) - copies.count(severity)
        assert sum(event["severity"] == severity for event in data["events"]) == expected
    times = [event["time"] for event in data["events"] if event["time"]]
    assert times == sorted(times, reverse=True)


def check_firmware(name, data, facts):
    listed = facts.get("firmware_installed_count", facts["firmware_inventory_count"])
    if listed is None:
        assert [item["version"] for item in data["firmware"]] == [facts["bios_version"], facts["bmc_firmware"]]
        assert data["notes"]
    else:
        assert len(data["firmware"]) == listed - EMPTY_FIRMWARE.get(name, 0)


def check_boot(name, data, facts):
    boot = facts["boot"]
    assert [data[key] for key in ("override_target", "override_enabled", "boot_mode", "allowed_targets")] == [
        boot["target"], boot["enabled"], boot["mode"], boot["allowable_targets"] or []]


def check_vmedia(name, data, facts):
    slots = next((place["slots"] for place in facts["virtual_media"] if place["slots"]), None)
    assert (data and [(slot["id"], slot["inserted"]) for slot in data["slots"]]) == (
        slots and [(slot["path"].rstrip("/").split("/")[-1], slot["inserted"]) for slot in slots])


def check_task(name, data, facts):
    assert len(data["tasks"]) == {"dmtf-rackmount1": 1, "gigabyte-h262": 15}.get(name, 0)
    assert not any(task["firmware_update"] for task in data["tasks"])


def test_every_read_on_every_capture(mock, rack):
    fleet = add_captures(mock, rack)
    facts = captures.facts()
    answers = read_all(functools.partial(rack.run, "--json"))
    for read, entries in answers.items():
        for name in captures.NAMES:
            print(read, name)
            assert "data" in entries[name] or entries[name]["error_kind"] == "unsupported"
            globals()[f"check_{read}"](name, entries[name].get("data"), facts[name])

    def said(name):
        return " | ".join(f"{p['component']}: {p['detail']}" for p in answers["health"][name]["data"]["problems"])

    assert said("dell-r750-fw7") == "Intrusion: The chassis is open while the power is off."
    assert said("hpe-dl385-ilo5").startswith("Drive Box 2:Bay 5: failure predicted")
    assert "LeakDetector 1 ColdPlate: leak detected" in said("nvidia-gb200")
    assert "Port 0 Temp" not in said("nvidia-gb200")  # absent, though marked Critical
    assert "Chassis_0" in answers["inventory"]["nvidia-gb200"]["data"]["notes"][-1]
    fw7 = [sensor["kind"] for sensor in answers["sensors"]["dell-r750-fw7"]["data"]["sensors"]]
    assert (fw7.count("temperature"), fw7.count("fan")) == (11, 6)
    assert {request.method for bmc in fleet for request in bmc.requests()} == {"GET"}


def test_answers_are_the_same_with_every_shortcut_on_and_off(mock, rack):
    fleet = add_captures(mock, rack)
    with running_reader(rack) as reader:
        cold = read_all(reader.run)
        assert read_all(reader.run) == cold, "remembered places and kept connections"
        for mode in ("thin", "off"):  # the reader must also notice the change
            fleet.control("apply", scenario={"settings": {"expand": mode, "skip": "ignore", "page_size": 20}})
            for read, entries in read_all(reader.run).items():
                for name, entry in entries.items():
                    # That page is missing from the capture, and the note says how the mock refused it.
                    if (read, name) == ("events", "dmtf-rackmount1"):
                        entry["data"]["notes"] = cold[read][name]["data"]["notes"]
                    assert entry == cold[read][name], (mode, read)


def test_healthy_mockups_raise_no_alarm_and_no_note(mock, rack):
    for name, bmc in zip(MOCKUPS, mock.fleet(MOCKUPS)):
        rack.add(name, bmc)
    for read, entries in read_all(functools.partial(rack.run, "--json")).items():
        for entry in entries.values():
            assert "notes" not in entry["data"], (read, entry)
    health = rack.run("--json", "health")
    assert (health.code, health.err) == (0, "")
    assert [entry["data"]["problems"] for entry in health.json] == [[]] * len(MOCKUPS)


def test_the_critical_dell_exits_1(mock, rack):
    rack.add("db-01", mock("dell-r750-fw7"))
    result = rack.run("health")
    assert result.code == 1 and "Critical" in result.out and "chassis is open" in result.out


def write_folders(tree, folder):
    subprocess.run([BIN / "rh-mock", "--tree", tree, "--write-folders", folder], check=True)


def answers_to_compare(rack, other):
    answers = read_all(functools.partial(rack.run, "--json"))
    return [{read: entries[name]["data"] for read, entries in answers.items()} for name in (other, "mock")]


NGINX = """daemon off; master_process off; pid {0}/pid; error_log {0}/errors; events {{}}
http {{ access_log off; default_type application/json;
  client_body_temp_path {0}; proxy_temp_path {0}; fastcgi_temp_path {0}; uwsgi_temp_path {0}; scgi_temp_path {0};
  server {{ listen 127.0.0.1:{1} ssl; ssl_certificate {2}; ssl_certificate_key {3}; root {0}/tree; index index.json;
    location = /redfish/v1/ {{ try_files /redfish/v1/index.json =404; }}
    location / {{ auth_basic bmc; auth_basic_user_file {0}/users; }} }} }}"""


def test_nginx_serving_a_capture_gives_the_same_answers(mock, rack):
    """It redirects to add each slash, ignores $expand, and checks the password itself."""
    nginx = shutil.which("nginx", path="/usr/sbin:/usr/bin") or pytest.skip("needs nginx")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_folders(captures.path("dell-r750-fw7"), folder / "tree")
        (folder / "users").write_text("rackhands-ro:{PLAIN}mock-read-7Hq2\n")
        authority = make_certificate(folder, "ca")
        with closed_port() as port:
            (folder / "conf").write_text(NGINX.format(folder, port, *make_certificate(folder, "bmc", ca=authority)))
        with subprocess.Popen([nginx, "-e", folder / "errors", "-c", folder / "conf"]) as server:
            try:
                wait_until(lambda: is_listening(port), "nginx")
                rack.add("nginx", redfish=f"127.0.0.1:{port}", ca_file=authority[0])
                rack.add("mock", mock("dell-r750-fw7"))
                from_nginx, from_mock = answers_to_compare(rack, "nginx")
            finally:
                server.terminate()
    assert from_nginx == from_mock and from_nginx["health"]["overall"] == "Critical"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_plain_server_of_mockup_files_needs_no_login(mock, rack, tmp_path):
    write_folders(REPO / "mockups/trees/generic.json", tmp_path / "tree")
    credentials = []

    class Files(http.server.BaseHTTPRequestHandler):  # HTTP/1.0, and a query is part of the name
        def do_GET(self):
            credentials.append(self.headers["Authorization"])
            file = tmp_path / "tree" / self.path.strip("/") / "index.json"
            self.send_response(200 if file.exists() else 404)
            self.end_headers()
            self.wfile.write(file.read_bytes() if file.exists() else b"")

        def log_message(self, *_):
            pass

    rack.add("mock", mock("generic"))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            for read in ("health", "sensors", "events", "storage", "firmware"):
                plain = rack.run("--json", "--host", f"http://127.0.0.1:{server.server_port}", read)
                assert (plain.code, "http://" in plain.err) == (0, True)
                assert json.dumps(plain.data) == json.dumps(rack.run("--json", read, "mock").data)
        finally:
            server.shutdown()
    assert set(credentials) == {None}
