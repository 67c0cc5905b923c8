"""`rackhands capture` saves a tree that reads the same, and names nobody."""

import json
import re

import pytest

from rig import CONTROL, READER, captures, mockup

SYSTEM = "/redfish/v1/Systems/System.Embedded.1"
ACCOUNTS = "/redfish/v1/AccountService/Accounts"
SEL = "/redfish/v1/Managers/iDRAC.Embedded.1/LogServices/Sel/Entries"


def capture(rack, *flags, code=0):
    result = rack.run("capture", "real", "-o", "out.json", *flags, timeout=300)
    assert result.code == code, result.err
    assert "read the file" in result.err
    return (rack.home / "out.json").read_text()


def values(tree, keys):
    found = re.findall(rf'"[^"]*(?:{keys})": "([^"]*)"', json.dumps(tree))
    return {value.strip() for value in found} - {"", "N/A", "NA", "Not Available"}


def assert_reads_alike(mock, rack, *reads):
    rack.add("copy", mock(rack.home / "out.json"))
    for read in reads:
        real, copy = rack.run(read, "real", "copy", "--json").json
        assert copy["data"] == real["data"]


@pytest.mark.parametrize("name", ["dell-r750-fw6", "dell-r750-fw7"])
def test_a_dell_capture_names_nobody_and_reads_the_same(mock, rack, name):
    tree = captures.tree(name)
    bmc = rack.add("real", mock(name))
    saved = capture(rack).lower()
    serials = {one for one in values(tree, "SerialNumber|ServiceTag|UUID|MACAddress|HostName|ExpressServiceCode")
               if len(one) > 5 and one.strip("0:-")}
    users = values(tree, "UserName")
    assert len(serials) > 20 and "root" in users
    assert [one for one in serials if one.lower() in saved] == []
    assert [one for one in users if re.search(rf'(?<![a-z]){one}(?![a-z ])|using {one}|for {one}', saved)] == []
    assert "192.168." not in saved
    assert {request.method for request in bmc.requests()} == {"GET"}
    assert_reads_alike(mock, rack, "health", "sensors")
    # A component's name may hold its MAC address, and a version may look like an IP address.
    real, copy = (sorted(one["version"] or "" for one in entry["data"]["firmware"])
                  for entry in rack.run("firmware", "real", "copy", "--json").json)
    assert copy == real


def test_a_mockup_reads_the_same_and_keeps_its_failures_and_pages(mock, rack):
    other = mock("generic")
    bmc = rack.add("real", mock("dell-r750", page_size=20, logs={SEL: {"count": 50}}), session_auth=True)
    bmc.patch(SYSTEM, {"Oem": {"Away": {"@odata.id": other.url + "/redfish/v1/Systems"},
                               "Near": {"@odata.id": bmc.url + SYSTEM + "/Gone"},
                               "Dump": {"@odata.id": SYSTEM + "/LogServices/Dump"},
                               "Schemas": {"@odata.id": "/redfish/v1/JsonSchemas"}}})
    bmc.rule(path=ACCOUNTS, status=403, body="<html>")
    text = capture(rack)
    saved = json.loads(text)
    assert "error" in saved[SYSTEM + "/Gone"] and "error" in saved[ACCOUNTS]
    assert saved[SYSTEM]["Oem"]["Near"] == {"@odata.id": SYSTEM + "/Gone"}
    assert sum(len(body["Members"]) for path, body in saved.items() if path.split("?")[0] == SEL) == 50
    asked = [request.path for request in bmc.requests(method="GET")]
    assert [path for path in asked if re.search("Dump|Schemas|Sessions|Entries/", path)] == []
    assert (other.requests(), bmc.writes(), bmc.stats()["open_sessions"]) == ([], [], 0)
    assert [one for one in values(mockup("dell-r750"), "SerialNumber|SKU|UUID") if one in text] == []
    assert (rack.home / "out.json").stat().st_mode & 0o777 == 0o600
    assert_reads_alike(mock, rack, "health", "sensors", "events")


def test_identifiers_go_wherever_they_stand_and_other_text_stays(mock, rack):
    known = {"SerialNumber": "QX7731ZZ", "HostName": "zeus.corp.test", "MACAddress": "3C:EC:EF:12:AB:9D",
             "WWN": "5000C500A1B2C3D4", "Address": "10.44.3.17", "SNMP.1.AgentCommunity": "hunter2x",
             "Users": [{"UserName": user} for user in ("root", "admin", "Administrator", "margit", "power")]}
    hidden = {
        "Text": "ILOqx7731zz on ZEUS at 10.44.3.17:443, 172.20.1.9 and [fe80::3eec:efff:fe12:ab9d], by Margit.",
        "Nic_3cecef12ab9d": "3c-ec-ef-12-ab-9d naa.5000c500a1b2c3d4 aa:bb:cc:01:02:03 mail.corp.test",
        "Part": {"@odata.id": SYSTEM + "/QX7731ZZ"}, "Account": {"@odata.id": ACCOUNTS + "/root"},
        "Image": "https://joe:pw0rd@files.site.test/a.iso", "Echo": READER.password, "Writer": CONTROL.user,
        "Log": [{"Message": "User ROOT logged in", "MessageArgs": ["root"]},
                {"Message": "Successfully logged in using departed, from 4c4c4544-004c-4c10-8056-c3c04f305233."}]}
    kept = {"Name": "Root Service", "RoleId": "Administrator", "Power": "Power", "Count": "0", "SerialNumber": "0",
            "FirmwareVersion": "6.10.30.20", "Id": "Installed-6.10.30.20", "Other": "7.00.00.00, version 2.1.4.9",
            "SubnetMask": "255.255.255.0", "Time": "2026-10-12T08:14:03-05:00", "Note": "zeusian administration",
            "Message": "A fatal error on the PCIe root port; the power supply is fine."}
    rack.add("real", mock("dell-r750", put={SYSTEM + "/QX7731ZZ": {"Id": "QX7731ZZ"},
                                            ACCOUNTS + "/root": {"Id": "root", "UserName": "root"}},
                          patch={SYSTEM: {"Oem": {"Known": known, "Hidden": hidden, "Kept": kept}}}))
    text = capture(rack)
    saved = json.loads(text)
    now = saved[SYSTEM]["Oem"]
    assert now["Kept"] == kept
    for gone in ("qx7731zz", "zeus.", "zeus ", "corp.test", "12:ab:9d", "12-ab-9d", "12ab9d", "a1b2c3d4", "10.44.3.17",
                 "172.20.1.9", "fe12", "margit", "aa:bb:cc", "hunter2x", "joe", "pw0rd", "site.test", "departed",
                 "4c4c4544", READER.password.lower(), READER.user, CONTROL.user, "/root", '"root"', "user root"):
        assert gone not in text.lower()
    serial, root = now["Known"]["SerialNumber"], now["Known"]["Users"][0]["UserName"]
    host, address = now["Known"]["HostName"].split(".")[0], now["Known"]["Address"]
    assert now["Hidden"]["Text"].startswith(f"ILO{serial} on {host} at {address}:443, ")
    assert "Nic_" + now["Known"]["MACAddress"].replace(":", "") in now["Hidden"]
    assert saved[now["Hidden"]["Part"]["@odata.id"]]["Id"] == serial
    assert saved[now["Hidden"]["Account"]["@odata.id"]]["Id"] == root
    assert now["Hidden"]["Log"][0] == {"Message": f"User {root} logged in", "MessageArgs": [root]}


def test_endless_pages_end_at_a_limit(mock, rack):
    rack.add("real", mock("dell-r750")).rule(path=SEL, flood="pages")
    result = rack.run("capture", "real", "-o", "out.json", "--json", timeout=300)
    assert result.code == 1 and "limit" in result.json["gaps"][0] and "not complete" in result.err
    assert SYSTEM in json.loads((rack.home / "out.json").read_text())


def test_a_file_is_replaced_only_when_asked(mock, rack):
    bmc = rack.add("real", mock("generic"))
    old = rack.file("out.json", "mine")
    for words, cause in ((["-o", "out.json"], "--force"), (["-o", "no/out.json"], "folder"), ([], "-o"),
                         (["-o", "secrets", "--force"], "no plain file")):
        result = rack.run("capture", "real", *words)
        assert result.code == 2 and cause in result.err
    assert (old.read_text(), bmc.requests()) == ("mine", [])
    assert "/redfish/v1" in json.loads(capture(rack, "--force"))


def test_a_wrong_password_is_tried_once_and_saves_nothing(mock, rack):
    bmc = rack.add("real", mock("generic"), **rack.account(READER.user, "stale"))
    result = rack.run("capture", "real", "-o", "out.json")
    assert (result.code, bmc.stats()["bad_logins"], (rack.home / "out.json").exists()) == (2, 1, False)
