"""Today's build opens the files of every release whole, and carries on from them."""

import gzip
import http.client
import json
import os
import re
import shutil
import string
import time
from datetime import datetime

import pytest
import yaml
from rig import CONTROL, READER, REPO, make_certificate
from rig.bastion import DAEMONS, OPERATOR, grant
from rig.paths import PATIENCE
from rig.released import LOGGED_TARGET, RELEASES, USED_UP_GRANT, records_in

DAY = 24 * 60 * 60
IMAGES = "https://images.example.net"  # only ever named to a mock BMC, which fetches nothing


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


# The audit log and its state folder.


@pytest.fixture
def old_records(release):
    return records_in(release / "audit/audit.jsonl.1", release / "audit/audit.jsonl")


def restore_log(release, folder, age=0):
    """Copies the log and its state. The limits' times alone are moved, as if the writes were `age` seconds old."""
    shutil.copytree(release / "audit", folder, dirs_exist_ok=True)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o700 if path.is_dir() else 0o600)
    written = datetime.fromisoformat(records_in(folder / "audit.jsonl")[-1]["time"]).timestamp()
    shift = int(time.time() - age - written)
    limits = folder / "audit.jsonl.d/limits.json"
    limits.write_text(re.sub(r"\b\d{10}\b", lambda second: str(int(second[0]) + shift), limits.read_text()))


@pytest.fixture
def logged_bmc(rack, mock):
    return rack.add(LOGGED_TARGET, mock(), allow="power")


def write_under_the_limit(rack, action):
    grants = [one | {"who": [f"user:{os.geteuid()}"]} for one in (grant(), USED_UP_GRANT)]
    policy = rack.file("policy.yaml", json.dumps({"version": 1, "grants": grants}))
    return rack.run("--policy", policy, "--allow", "power", "power", LOGGED_TARGET, action, "--yes", LOGGED_TARGET)


def assert_closes_the_killed_write(record, last):
    assert last["phase"] == "dispatched"
    assert (record["phase"], record["seq"], record["prev"]) == ("unknown", last["seq"] + 1, last["hash"])
    assert [record[key] for key in ("plan_id", "op", "uid")] == [last[key] for key in ("plan_id", "op", "uid")]


@pytest.mark.parametrize("compressed", [False, True], ids=["plain", "gzip"])
def test_the_log_verifies_and_is_shown_whole(release, old_records, rack, compressed):
    restore_log(release, rack.state)
    if compressed:
        rotated = rack.state / "audit.jsonl.1"
        rotated.with_name("audit.jsonl.1.gz").write_bytes(gzip.compress(rotated.read_bytes()))
        rotated.unlink()
    verified = rack.run("audit", "verify", rack.audit_log, "--head", old_records[0]["hash"], "--json")
    found = [verified.json[key] for key in ("ok", "first_seq", "records", "head")]
    assert (verified.code, found) == (0, [True, 1, len(old_records), old_records[-1]["hash"]])
    assert rack.run("audit", "show", rack.audit_log, "--json").json == old_records
    phases = ",".join({record["phase"] for record in old_records})
    assert rack.run("audit", "show", rack.audit_log, "--phase", phases, "--json").json == old_records


def test_the_chain_goes_on_and_the_killed_write_is_closed(release, old_records, rack, logged_bmc):
    restore_log(release, rack.state)
    before = rack.audit_log.read_bytes()
    assert write_under_the_limit(rack, "force-off").code == 0
    assert rack.audit_log.read_bytes().startswith(before)
    closing, *new = rack.audit()[before.count(b"\n"):]
    assert_closes_the_killed_write(closing, old_records[-1])
    assert [(record["seq"] - closing["seq"], record["phase"]) for record in new] == [
        (1, "planned"),
        (2, "dispatched"),
        (3, "executed"),
    ]
    assert [write.body for write in logged_bmc.writes()] == [{"ResetType": "ForceOff"}]
    verified = rack.run("audit", "verify", "--json")
    assert (verified.code, verified.json["records"]) == (0, len(old_records) + 4)


def test_the_state_folder_alone_carries_the_chain_on(release, old_records, rack, logged_bmc):
    restore_log(release, rack.state)
    for name in ("audit.jsonl", "audit.jsonl.1"):
        (rack.state / name).unlink()
    assert write_under_the_limit(rack, "force-off").code == 0
    assert_closes_the_killed_write(rack.audit()[0], old_records[-1])


def test_the_used_up_limit_still_refuses(release, rack, logged_bmc):
    restore_log(release, rack.state, age=DAY // 2)
    assert (write_under_the_limit(rack, "force-restart").code, logged_bmc.requests()) == (3, [])
    assert rack.phases()[-1] == "refused" and USED_UP_GRANT["name"] in rack.audit()[-1]["cause"]


def test_the_used_up_limit_ends_with_its_window(release, rack, logged_bmc):
    restore_log(release, rack.state, age=2 * DAY)
    assert (write_under_the_limit(rack, "force-restart").code, len(logged_bmc.writes())) == (0, 1)


def test_a_bastion_carries_on_from_the_log_and_its_state(release, old_records, bastion, mock):
    restore_log(release, bastion.logs)
    for path in bastion.logs.rglob("*"):
        os.chown(path, DAEMONS["gate"].uid, DAEMONS["gate"].uid)
    bmc = bastion.add(LOGGED_TARGET, mock())
    bastion.grants = [USED_UP_GRANT]
    write = ("--allow", "power", "power", LOGGED_TARGET, "force-restart", "--yes", LOGGED_TARGET)
    assert (bastion.start().run(OPERATOR, *write).code, bmc.requests()) == (3, [])
    closing, started, refused = [record for record in bastion.audit() if record["seq"] > old_records[-1]["seq"]]
    assert_closes_the_killed_write(closing, old_records[-1])
    assert (started["phase"], refused["phase"]) == ("started", "refused")
    assert USED_UP_GRANT["name"] in refused["cause"]
    assert bastion.verify("--head", old_records[-1]["hash"]).code == 0


# Pins. The certificate's key is not kept, so a mock can show only another one.


def pins_for(release, bmc):
    return re.sub(r"(?<=127\.0\.0\.1:)\d+", str(bmc.port), (release / "known_bmcs").read_text())


def test_the_pin_refuses_another_certificate_before_any_password(release, rack, mock):
    bmc = rack.add("db-01", mock(), allow="power", tls_fingerprint=None)
    pins = rack.file(rack.state / "known_bmcs", pins_for(release, bmc))
    read = rack.run("power", "--json")
    write = rack.run("--allow", "power", "power", "db-01", "off", "--yes", "db-01")
    assert (read.code, read.entry["error_kind"], write.code, bmc.requests()) == (2, "certificate", 3, [])
    assert pins.read_text() == pins_for(release, bmc)
    replaced = rack.run("pin", "db-01", "--replace", "--yes", "db-01", "--json")
    assert replaced.json["old"] in pins_for(release, bmc) and rack.run("power").code == 0


def test_a_pin_in_that_form_admits_its_certificate_on_a_bastion(release, bastion, mock):
    bmc = bastion.add("db-01", mock(), tls_fingerprint=None)
    bastion.file("known_bmcs", re.sub(r"[0-9a-f]{64}", bmc.fingerprint, pins_for(release, bmc)))
    assert bastion.start().run(OPERATOR, "--allow", "power", "power", "db-01", "off", "--yes", "db-01").code == 0
    assert len(bmc.writes()) == 1


# The capture, and the mock's scenario.


def test_the_capture_is_served_and_read(release, rack, mock):
    tree = json.loads((release / "capture.json").read_text())
    bmc = rack.add("db-01", mock(release / "capture.json"))
    assert {path: bmc.get(path) for path in tree} == tree
    system, inventory = tree["/redfish/v1/Systems/1"], rack.run("inventory", "--json").data
    assert [inventory[key] for key in ("vendor", "model", "serial", "bios")] == [
        "supermicro",
        *(system[key] for key in ("Model", "SerialNumber", "BiosVersion")),
    ]
    sensors = rack.run("sensors", "--kind", "temperature", "--json").data["sensors"]
    assert {sensor["name"]: sensor["reading"] for sensor in sensors} == {
        sensor["Name"]: sensor["ReadingCelsius"] for sensor in tree["/redfish/v1/Chassis/1/Thermal"]["Temperatures"]
    }
    assert len(rack.run("storage", "--json").data["drives"]) == sum("/Drives/" in path for path in tree)
    assert rack.run("health", "--json").data["overall"] == "OK"


@pytest.fixture
def scripted_bmc(release, mock):
    return mock(release / "capture.json", http=True, args=["--ipmi", "--scenario", release / "scenario.json"])


def test_the_scenario_shapes_what_is_read(rack, scripted_bmc):
    rack.add("db-01", scripted_bmc, ipmi=scripted_bmc.ipmi, **rack.account("viewer", "made-up-1"))

    def read(command, via="redfish"):
        return rack.run(command, "--via", via, "--json").data

    assert read("inventory")["model"] == "Patched"
    assert {sensor["name"]: sensor["reading"] for sensor in read("sensors")["sensors"]}["CPU1 Temp"] == 77
    assert {f"Event {n}" for n in range(1, 13)} <= {event["message"] for event in read("events")["events"]}
    assert {sensor["name"]: sensor["reading"] for sensor in read("sensors", "ipmi")["sensors"]}["Intake"] == 41


def test_the_scenarios_rules_fire(scripted_bmc):
    def get(path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", scripted_bmc.port, timeout=PATIENCE)
        connection.request("GET", f"/redfish/v1/{path}", headers={"Connection": "close", **headers})
        with connection.getresponse() as response:
            return response.status, response.getheader("X-Pot"), response.read()

    scripted_bmc.set(auth="none")
    before, poured, after = (get("Teapot?cup=1", **{"X-Tea": "green"}) for _ in range(3))
    assert (poured[:2], json.loads(poured[2])) == ((418, "short"), {"tea": "green"})
    assert 418 not in (before[0], after[0]) and scripted_bmc.get("/redfish/v1/Poured")
    assert (get("Bytes")[2], get("Raw")[0]) == (b"hi", 204)
    assert json.loads(get("Added")[2])["Name"] == "set by the scenario"


def test_the_mock_takes_every_choice_and_no_other(release, mock):
    bmc = mock(release / "capture.json", ipmi={})
    scenario_with = {
        "setting": lambda choice: choice,
        "rule": lambda choice: {"rules": [choice]},
        "ipmi setting": lambda choice: {"ipmi": choice},
        "ipmi rule": lambda choice: {"ipmi": {"rules": [choice]}},
    }
    for place, keys in json.loads((release / "scenario-choices.json").read_text()).items():
        for key, values in keys.items():
            for value in values:
                bmc.apply(**scenario_with[place]({key: value}))  # asserts that it was taken
            with pytest.raises(AssertionError, match=key):
                bmc.apply(**scenario_with[place]({key: "no-such-choice"}))


# targets.yaml and policy.yaml.


def add_member(bmc, collection, name, **changes):
    path = f"/redfish/v1/{collection}/{name}"
    with bmc.edit(f"/redfish/v1/{collection}") as body:
        bmc.put(path, {**bmc.get(body["Members"][0]["@odata.id"]), "@odata.id": path, "Id": name, **changes})
        body["Members"].append({"@odata.id": path})
        body["Members@odata.count"] += 1


@pytest.fixture
def bmcs(release, rack, mock):
    """A mock for each target of the release's targets.yaml, which is installed with the files that it names."""
    folder = rack.config.parent
    authority = make_certificate(folder, "ca")
    names = ("db", "web_1", "web_2", "blade", "unwell", "slow", "ipmi_only")
    made = dict(zip(names, mock.fleet(count=len(names), ipmi={})))
    made["signed"] = mock(cert=make_certificate(rack.home, "bmc", ca=authority))
    made["ancient"] = mock(args=["--old-tls"])
    values = {name: bmc.port for name, bmc in made.items()} | {
        "db_ipmi": made["db"].ipmi.split(":")[1],
        "ipmi_only": made["ipmi_only"].ipmi.split(":")[1],
        "fingerprint": made["db"].fingerprint,
        "caller": os.geteuid(),
    }
    for name in ("targets.yaml", "policy.yaml"):
        rack.file(folder / name, string.Template((release / name).read_text()).substitute(values))
    rack.file(folder / "secrets/read.pass", READER.password)
    rack.file(folder / "secrets/control.pass", CONTROL.password)
    rack.env |= {"READ_PASSWORD": READER.password, "CONTROL_PASSWORD": CONTROL.password}
    return made


def write(rack, command, name, *words):
    return rack.run("--allow", "all", command, name, *words, "--yes", name, "--json")


def test_the_keys_that_shape_a_read(rack, bmcs):
    add_member(bmcs["blade"], "Systems", "Node2", Model="Second node")
    add_member(bmcs["blade"], "Managers", "Bmc2", FirmwareVersion="2.2")
    bmcs["unwell"].apply(**json.loads((REPO / "mockups/faults/dell-psu-input-lost.json").read_text()))
    bmcs["slow"].set(latency_ms=5000)
    listed = {entry["target"]: entry["data"] for entry in rack.run("targets", "--json").json}
    assert [listed["db-01"][key] for key in ("redfish", "ipmi", "tags")] == [
        bmcs["db"].url,
        bmcs["db"].ipmi,
        ["prod", "db"],
    ]
    assert [listed["web-02"][key] for key in ("redfish", "tags")] == [bmcs["web_2"].url, ["lab"]]
    assert [len(listed[name]["allow"]) for name in ("db-01", "ipmi-only", "blade")] == [5, 1, 0]

    read = {entry["target"]: entry for entry in rack.run("inventory", "--json").json}
    assert list(read) == list(listed)
    assert {name: entry["error_kind"] for name, entry in read.items() if "error" in entry} == {"slow": "timeout"}
    assert [read["blade"]["data"][key] for key in ("model", "bmc_firmware")] == ["Second node", "2.2"]
    assert [read[name]["data"]["vendor"] for name in ("db-01", "unwell")] == ["dell", "generic"]
    assert [read[name]["via"] for name in ("db-01", "ipmi-only")] == ["redfish", "ipmi"]
    assert [len(bmcs[name].requests("POST")) for name in ("db", "web_1")] == [0, 1], "a session's login"
    health = rack.run("health", "unwell", "--json").data
    assert (health["overall"], {problem["ignored"] for problem in health["problems"]}) == ("OK", {True})


def test_the_keys_that_decide_on_a_certificate(rack, bmcs):
    make_certificate(rack.config.parent, "ca")
    bmcs["db"].new_certificate()  # and so of web-01, which checks none
    read = rack.run("power", "db-01", "web-01", "signed", "--via", "redfish", "--json").json
    assert [entry.get("error_kind") for entry in read] == ["certificate", None, "certificate"]
    assert bmcs["db"].requests() == bmcs["signed"].requests() == []
    pins = rack.state / "known_bmcs"
    assert not pins.exists() or "sha256" not in pins.read_text()


def test_the_keys_that_shape_a_write(rack, bmcs):
    bmcs["db"].set(power_ms=20_000)
    assert write(rack, "power", "db-01", "force-off", "--wait").code == 4
    assert write(rack, "power", "web-02", "force-off").code == 0
    assert write(rack, "boot", "ipmi-only", "--override", "pxe").code == 0
    assert write(rack, "power", "ipmi-only", "force-off").code == 3
    assert [[request.user for request in bmcs[name].writes()] for name in ("db", "web_1", "web_2")] == [
        [CONTROL.user],
        [],
        [CONTROL.user],
    ]
    assert [bmcs["ipmi_only"].machine[key] for key in ("boot_target", "boot_mode", "power")] == ["Pxe", "Legacy", "On"]
    assert (rack.phases(rack.config.parent / "log/writes.jsonl").count("executed"), rack.audit()) == (3, [])


def test_the_key_that_lets_a_bastion_write_over_ipmi(rack, bmcs, bastion):
    (keys,) = [target for target in yaml.safe_load(rack.config.read_text())["targets"] if "ipmi_writes" in target]
    bastion.add(bmc=bmcs["ipmi_only"], redfish=None, tls_fingerprint=None, **keys)
    bastion.grants = [grant(may=["boot"])]
    receipt = bastion.start().write(OPERATOR, {"target": keys["name"], "action": "pxe"})
    assert (receipt["delivery"], bmcs["ipmi_only"].machine["boot_target"]) == ("accepted", "Pxe")


def test_every_key_of_the_policy(rack, bmcs):
    policy = rack.config.parent / "policy.yaml"

    def explain(name, action, *flags):
        return rack.run("policy", "explain", "--policy", policy, name, action, *flags, "--json").json

    checked = rack.run("config", "check", "--policy", policy, "--json")
    assert (checked.code, checked.json["errors"]) == (0, [])
    agent = ("--user", "61201", "--groups", "61001")
    verdict = explain("db-01", "boot.pxe", "--persistent", *agent)
    (matching,) = [one for one in verdict["grants"] if one["matches"]]
    assert (verdict["allowed"], verdict["needs_approval"], matching["name"]) == (True, True, "agents")
    assert (matching["approvers"], matching["limit"]) == (["group:61002", "user:root"], {"count": 3, "per": "1h"})
    assert not explain("db-01", "power.force-off", *agent)["allowed"]
    assert not explain("web-01", "power.on", *agent)["allowed"]
    assert not explain("db-01", "power.on", "--user", "61201")["allowed"]
    assert [explain(name, "power.nmi", "--user", "61205")["allowed"] for name in ("web-02", "db-01")] == [True, False]

    def insert(image):
        return write(rack, "vmedia", "web-01", "insert", f"{IMAGES}/{image}", "--policy", policy).code

    assert (insert("other/rescue.iso"), bmcs["web_1"].writes()) == (3, [])
    assert (insert("approved/rescue.iso"), len(bmcs["web_1"].writes())) == (0, 1)
    assert (write(rack, "power", "web-01", "off", "--policy", policy).code, len(bmcs["web_1"].writes())) == (3, 1)
