"""The exact request that each write would be on each BMC, or its refusal."""

import pytest
from rig import captures
from rig.reader import DELL_MANAGER, DELL_SYSTEM, ROOT, link

ISO, FIRMWARE = "https://images.example.net/a.iso", "http://images.example.net/f.bin"
WRITES = {
    "off": ("power", "off"), "restart": ("power", "restart"), "cycle": ("power", "cycle"),
    "cd": ("boot", "--override", "cd"), "reset": ("bmc-reset",), "update": ("firmware-update", FIRMWARE),
    "insert": ("vmedia", "insert", ISO), "eject": ("vmedia", "eject"),
    "none": ("boot", "--override", "none"), "uefi": ("boot", "--override", "cd", "--mode", "uefi"),
    "light": ("identify", "on"), "dark": ("identify", "off"),
}


def power(system, lacks=()):
    types = {"off": "GracefulShutdown", "restart": "GracefulRestart", "cycle": "PowerCycle"}
    return {action: f"does not offer {action} over Redfish; it offers: on," if action in lacks else (
        "POST", f"Systems/{system}/Actions/ComputerSystem.Reset", {"ResetType": word})
        for action, word in types.items()}


def override(path, target, enabled="Once", mode=None):
    fields = {"Target": target, "Enabled": enabled, "Mode": mode}
    return "PATCH", f"Systems/{path}", {"Boot": {f"BootSourceOverride{k}": v for k, v in fields.items() if v}}


def boot(path, target="Cd", kept_mode=None):
    return {"cd": override(path, target, mode=kept_mode), "uefi": override(path, target, mode="UEFI"),
            "none": override(path, "None", "Disabled", kept_mode)}


def light(system, lit=True):
    key, dark = ("LocationIndicatorActive", False) if lit is True else ("IndicatorLED", "Off")
    return {"light": ("PATCH", f"Systems/{system}", {key: lit}), "dark": ("PATCH", f"Systems/{system}", {key: dark})}


def reset(manager, word="GracefulRestart"):
    return {"reset": ("POST", f"Managers/{manager}/Actions/Manager.Reset", {"ResetType": word} if word else {})}


def update(action="UpdateService.SimpleUpdate", **more):
    return {"update": ("POST", f"UpdateService/Actions/{action}", {"ImageURI": FIRMWARE, **more})}


def media(slot):
    return {"insert": ("POST", f"{slot}/Actions/VirtualMedia.InsertMedia", {"Image": ISO}),
            "eject": ("POST", f"{slot}/Actions/VirtualMedia.EjectMedia", {})}


def patched_media(slot):
    return {"insert": ("PATCH", slot, {"Image": ISO, "Inserted": True, "WriteProtected": True}),
            "eject": ("PATCH", slot, {"Image": None, "Inserted": False})}


NO_MEDIA = {"insert": "no virtual media", "eject": "no virtual media"}
NO_UPDATE = {"update": "no firmware update"}
NO_BOOT = dict.fromkeys(["cd", "uefi", "none"], "no boot override")
NO_LIGHT = dict.fromkeys(["light", "dark"], "no locator light")
DELL = (power("System.Embedded.1") | boot("System.Embedded.1") | reset("iDRAC.Embedded.1")
        | update(TransferProtocol="HTTP") | media("Systems/System.Embedded.1/VirtualMedia/1"))
ILO = (power("1", ["cycle"]) | boot("1") | {"none": override("1", None, "Disabled")} | reset("1")
       | update(TransferProtocol="HTTP") | media("Managers/1/VirtualMedia/2"))
PLANS = {
    "cray-ex425": (dict.fromkeys(["off", "restart", "cycle"], "it offers: on, force-off") | NO_BOOT | NO_LIGHT
                   | reset("BMC", "ForceRestart") | update("SimpleUpdate", TransferProtocol="HTTP") | NO_MEDIA),
    "dell-r750-fw6": DELL | light("System.Embedded.1", "Blinking"),
    "dell-r750-fw7": DELL | light("System.Embedded.1"),
    "dmtf-rackmount1": (power("437XR1138R2", ["cycle"]) | boot("437XR1138R2") | reset("BMC") | update("SimpleUpdate")
                        | patched_media("Systems/437XR1138R2/VirtualMedia/CD1") | {"insert": "eject first"}
                        | light("437XR1138R2", "Lit")),
    "gigabyte-h262": (power("Self", ["restart", "cycle"]) | boot("Self") | reset("Self", "ForceRestart")
                      | update("SimpleUpdate", TransferProtocol="HTTP") | media("Managers/Self/VirtualMedia/CD1")
                      | light("Self", "Lit")),
    "hpe-dl380a-ilo6": ILO | light("1"),
    "hpe-dl385-ilo5": ILO | light("1", "Lit"),
    "lenovo-sr670v2-fw2": (power("1", ["cycle"]) | boot("1") | reset("1") | update()
                           | patched_media("Systems/1/VirtualMedia/EXT1") | light("1", "Lit")),
    "nvidia-gb200": (power("System_0") | boot("System_0/Settings") | reset("BMC_0") | NO_UPDATE
                     | media("Managers/BMC_0/VirtualMedia/USB2") | light("System_0") | {"uefi": "leave the mode out"}),
    "openbmc-stock": power("system") | boot("system") | reset("bmc") | NO_UPDATE | NO_MEDIA | light("system"),
    "supermicro-821ge": (power("1") | boot("1", "UsbCd", "UEFI") | reset("1") | update() | light("1")
                         | media("Managers/1/VirtualMedia/VirtualMedia1") | {"eject": "nothing to eject"}),
    "supermicro-x10sdv": (power("1", ["cycle"]) | boot("1", "UsbCd") | {"uefi": override("1", "UefiUsbCd")}
                          | reset("1", None) | NO_UPDATE | NO_MEDIA | light("1", "Lit")),
}
# A plan of three steps is the same three requests, but for these refusals.
NO_REINSTALL = {"cray-ex425": "no virtual media", "dell-r750-fw6": "physical drive", "dell-r750-fw7": "physical drive",
                "dmtf-rackmount1": "eject first", "openbmc-stock": "no virtual media",
                "supermicro-x10sdv": "no virtual media"}


def dry_run(rack, command, *words):
    """(method, path, body), or the reason for the refusal."""
    result = rack.run("--allow", "all", "--json", command, "a", *words, "--dry-run")
    if result.code != 0:
        assert (result.code, result.json["outcome"]) == (3, "refused"), result
        return result.json["error"]
    record = rack.audit()[-1]
    assert record["path"] in str(result.json["plan"])
    return record["method"], record["path"].removeprefix(f"{ROOT}/").rstrip("/"), record["body"]


def check(got, expected):
    assert (isinstance(got, str) and expected in got) if isinstance(expected, str) else got == expected, got


@pytest.mark.parametrize("name", captures.NAMES)
def test_every_class_on_every_capture(mock, rack, name):
    bmc = rack.add("a", mock(name), allow="all", system="Node1" if name == "cray-ex425" else None)
    for write, words in WRITES.items():
        check(dry_run(rack, *words), PLANS[name][write])
    assert {request.method for request in bmc.requests()} == {"GET"}


@pytest.mark.parametrize("name", captures.NAMES)
def test_a_plan_of_three_steps_on_every_capture(mock, rack, name):
    bmc = rack.add("a", mock(name), allow="all", system="Node1" if name == "cray-ex425" else None)
    words = ("--allow", "all", "--json", "boot", "a", "--override", "cd", "--image", ISO, "--then", "force-restart")
    result = rack.run(*words, "--yes", "a")
    if name in NO_REINSTALL:
        assert result.code == 3 and NO_REINSTALL[name] in result.json["error"] and not bmc.writes(), result
        return
    restart = ("POST", PLANS[name]["off"][1], {"ResetType": "ForceRestart"})
    expected = [PLANS[name]["insert"], PLANS[name]["cd"], restart]
    shown = [(step["method"], step["path"], step["body"]) for step in result.json["steps"]]
    assert result.code == 0 and shown == [(one.method, one.path, one.body) for one in bmc.writes()], result
    assert [(method, path.removeprefix(f"{ROOT}/").rstrip("/"), body) for method, path, body in shown] == expected


def test_two_hosts_need_system(mock, rack):
    bmc = rack.add("a", mock("cray-ex425"), allow="all")
    for words in WRITES.values():
        check(dry_run(rack, *words), "set its `system:` to one of: Node0, Node1")
    bmc.rule(path=f"{ROOT}/Systems/Node0", status=500)
    check(dry_run(rack, "power", "force-off"), "may have another host")
    rack.targets[0]["system"] = "Node1"
    rack.save()
    check(dry_run(rack, "power", "force-off"),
          ("POST", "Systems/Node1/Actions/ComputerSystem.Reset", {"ResetType": "ForceOff"}))


@pytest.mark.parametrize("allowed, action, expected", [
    (["ForceOff", "ForceRestart", "PushPowerButton"], "off", "it offers: force-off, force-restart"),
    (["ForceOff", "ForceRestart", "PushPowerButton"], "restart", "it offers: force-off, force-restart"),
    (["PushPowerButton"], "on", "only: PushPowerButton"),
    (["ForceOn"], "on", "ForceOn"), (None, "off", "GracefulShutdown")])
def test_w3_graceful_never_becomes_forced(mock, rack, allowed, action, expected):
    change = {"Actions": {"#ComputerSystem.Reset": {"ResetType@Redfish.AllowableValues": allowed}}}
    rack.add("a", mock(patch={DELL_SYSTEM: change}), allow="all")
    got = dry_run(rack, "power", action)
    assert expected in got if ":" in expected else got[2] == {"ResetType": expected}


def write(rack, command, *words):
    return rack.run("--allow", "all", "--json", command, "a", *words, "--yes", "a")


@pytest.mark.parametrize("etags, tag, sent", [("header", 'W/"a1"', 'W/"a1"'), ("body", '"a1"', '"a1"'),
                                              ("both", '""', None), ("none", '"a1"', None)])
def test_w2_w6_the_tag_is_that_of_the_patched_resource(mock, rack, etags, tag, sent):
    settings = f"{ROOT}/Systems/system/Settings"
    bmc = rack.add("a", mock("generic", etags=etags, if_match="optional"), allow="all")
    if sent:
        tag = sent = bmc.patch(settings, {"@odata.etag": tag}).get(settings)["@odata.etag"]
    else:
        bmc.rule(method="GET", path=settings, status=200, times=2,  # for the plan and its confirmation
                 body=bmc.get(settings) | {"@odata.etag": tag if etags == "both" else None})
    assert write(rack, "boot", "--override", "pxe").code == 0
    assert [(one.path, one.headers.get("if-match")) for one in bmc.writes()] == [(settings, sent)]


@pytest.mark.parametrize("tree, words, expected", [
    ("dell-r750", ["usb"], "it offers: pxe, cd, hdd, bios, none"),
    ("lenovo-sr650-v2", ["pxe", "--persistent"], "no persistent boot override"),
    ("supermicro-x10sdv", ["pxe", "--mode", "uefi"], "leave the mode out"),
    ("hpe-dl380-gen10", ["pxe", "--persistent"], ("Pxe", "Continuous")),
    ("dell-r750", ["pxe", "--mode", "legacy"], ("Pxe", "Once", "Legacy")),
    ("supermicro-x11", ["pxe"], ("Pxe", "Once", "UEFI")),
    ("dell-r750", ["none"], ("None", "Disabled"))])
def test_w7_modes_and_devices(mock, rack, tree, words, expected):
    rack.add("a", mock(tree), allow="all")
    got = dry_run(rack, "boot", "--override", *words)
    check(got if isinstance(got, str) else tuple(got[2]["Boot"].values()), expected)


@pytest.mark.parametrize("tree", ["dell-r750", "hpe-dl380-gen10", "lenovo-sr650-v2", "supermicro-x11", "generic"])
def test_w8_each_vendor_takes_its_body_and_shows_the_effect(mock, rack, tree):
    bmc = rack.add("a", mock(tree), allow="all")
    for words in (("vmedia", "insert", ISO), ("vmedia", "eject"), ("boot", "--override", "cd")):
        assert write(rack, *words).json["outcome"] == "observed", words
    assert [one.applied for one in bmc.writes()] == [True] * 3


def test_w9_slots_go_by_type_and_by_inserted(mock, rack):
    slots = f"{ROOT}/Managers/1/VirtualMedia"
    rack.add("a", mock("hpe-dl380-gen10", patch={f"{slots}/2": {"ImageName": "old.iso"}}), allow="all")
    assert [slot["image"] for slot in rack.run("--json", "vmedia", "a").data["slots"]] == [None, None]
    assert "VirtualMedia/2/" in dry_run(rack, "vmedia", "insert", ISO)[1]
    assert "VirtualMedia/1/" in dry_run(rack, "vmedia", "insert", ISO.replace(".iso", ".img"))[1]


def test_a_protocol_that_the_bmc_cannot_fetch_is_refused(mock, rack):
    rack.add("a", mock("gigabyte-h262"), allow="all")
    check(dry_run(rack, "firmware-update", ISO), "it offers: HTTP, FTP")


def test_two_managers_need_manager(mock, rack):
    other = f"{ROOT}/Managers/Other"
    bmc = rack.add("a", mock(patch={DELL_SYSTEM: {"Links": {"ManagedBy": [link(other), link(DELL_MANAGER)]}}}),
                   allow="all")
    bmc.put(other, bmc.get(DELL_MANAGER) | link(other))
    bmc.patch(f"{ROOT}/Managers", {"Members": [link(other), link(DELL_MANAGER)], "Members@odata.count": 2})
    check(dry_run(rack, "bmc-reset"), "set its `manager:`")


TASK = f"{ROOT}/TaskService/Tasks/JID_409020000001"


def message(message_id, text="", severity="OK"):
    return {"Messages": [{"MessageId": message_id, "Message": text, "Severity": severity}]}


def job(kind, state):
    return {"Oem": {"Dell": {"JobType": kind, "JobState": state}}}


def test_w11_phases_and_which_tasks_stand_in_the_way_of_a_reset(mock, rack):
    bmc = rack.add("a", mock(), allow="all")
    original = bmc.get(TASK)
    for change, phase, blocks in [
        ({"TaskState": "Running"}, "running", True),
        ({"TaskState": "Flashing"}, "unknown", True),
        ({"TaskState": "Running", "Name": "Task 0", "Payload": {"TargetUri": f"{ROOT}/UpdateService/update"}},
         "running", True),
        ({"TaskState": "Running", "Name": "Task 0", **message("Update.1.0.InstallingOnComponent")}, "running", True),
        ({"TaskState": "Running", "Name": "BIOS.Setup.1-1", **job("FirmwareUpdate", "Downloading")}, "running", True),
        ({"TaskState": "Starting", **job("FirmwareUpdate", "Scheduled")}, "staged", False),
        ({"TaskState": "Running", "Name": "Update RAID", **job("RAIDConfiguration", "Running")}, "running", False),
        ({"TaskState": "Running", "Name": "Export logs"}, "running", False),
        ({"TaskState": "Pending", **message("Update.1.0.AwaitToActivate")}, "staged", False),
        (message("Base.1.12.ResetRequired"), "staged", False),
        ({"TaskState": "Exception"}, "failed", False),
        ({"TaskStatus": "Critical"}, "failed", False),
        (message("Update.1.0.ApplyFailed"), "failed", False),
        ({}, "completed", False),
    ]:
        bmc.put(TASK, original | change)
        assert rack.run("--json", "task", "a", original["Id"]).data["task"]["phase"] == phase, change
        got = dry_run(rack, "power", "force-off")
        assert (isinstance(got, str) and original["Id"] in got) == blocks, change


def test_an_ilo_that_is_flashing_takes_no_reset(mock, rack):
    rack.add("a", mock("hpe-dl380-gen10", patch={f"{ROOT}/UpdateService": {"Oem": {"Hpe": {"State": "Writing"}}}}),
             allow="all")
    check(dry_run(rack, "bmc-reset"), "Writing")


def test_a_plan_says_when_tasks_cannot_be_read(mock, rack):
    bmc = rack.add("a", mock(), allow="all")

    def plan():
        return rack.run("--allow", "all", "power", "a", "off", "--dry-run").out

    assert "task" not in plan()
    bmc.rule(path="*/Tasks*", status=403)
    assert "task" in plan()


def test_a_pin_from_first_use_and_a_session_reach_the_worker(mock, rack):
    bmc = rack.add("a", mock(auth="session"), allow="all", tls_fingerprint=None, session_auth=True)
    assert write(rack, "power", "force-off").code == 0
    assert (bmc.power, len(bmc.writes()), bmc.stats()["open_sessions"]) == ("Off", 1, 0)
