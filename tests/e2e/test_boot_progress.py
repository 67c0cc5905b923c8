"""The boot stage, `--wait --until booted`, and restarts that leave no evidence."""

import pytest
from rig.reader import DELL_SYSTEM, ROOT

SYSTEM_1 = f"{ROOT}/Systems/1"
BOOTED = ("--wait", "--until", "booted")
RESET_AGAIN = {"LastResetTime": "2025-04-01T00:00:00Z"}


def progress(word, **more):
    return {"BootProgress": {"LastState": word, **more}}


def hpe(word, **more):
    return {"Oem": {"Hpe": {"PostState": word, **more}}}


def lenovo(word):
    return {"BootProgress": None, "Oem": {"Lenovo": {"SystemStatus": word}}}


def power(rack, *words):
    return rack.run("--allow", "power", "--json", "power", "a", *words, "--yes", "a")


@pytest.mark.parametrize("tree, stages", [
    ("dell-r750", [(progress("PCIResourceConfigStarted"), "post"), (progress("SetupEntered"), "setup"),
                   (progress("SystemHardwareInitializationComplete"), "post_done"),
                   (progress("OSBootStarted"), "post_done"), (progress("OEM"), None), (progress("None"), None),
                   (progress(7), None), (progress("OSRunning"), "os_running"), ({"PowerState": "Off"}, None)]),
    ("hpe-dl380-gen10", [(hpe("InPostDiscoveryComplete"), "post"), (hpe("Unknown"), None),
                         (hpe("FinishedPost"), "post_done"), (progress("OSRunning"), "os_running")]),
    ("lenovo-sr650-v2", [(lenovo("SystemOn_StartingUEFI"), "post"), (lenovo("SystemRunningInSetup"), "setup"),
                         (lenovo("BootingOSOrInUndetectedOS"), "post_done"), (lenovo("OSBooted"), "os_running")])])
def test_each_vendors_words_for_the_stage(mock, rack, tree, stages):
    bmc = rack.add("a", mock(tree))
    for change, stage in stages:
        bmc.patch(bmc.system, change)
        assert rack.run("--json", "power", "a").data["boot_stage"] == stage, change


@pytest.mark.parametrize("name, stage, reset", [
    ("cray-ex425", None, None), ("dell-r750-fw6", None, "2024-06-11T05:14:47Z"), ("dell-r750-fw7", "os_running", None),
    ("dmtf-rackmount1", "os_running", "2021-03-12T22:02:57Z"), ("gigabyte-h262", None, None),
    ("hpe-dl380a-ilo6", "os_running", None), ("hpe-dl385-ilo5", "post_done", None),
    ("lenovo-sr670v2-fw2", "post_done", None), ("nvidia-gb200", "os_running", "2025-01-06T04:52:19Z"),
    ("openbmc-stock", None, None), ("supermicro-821ge", "post_done", None), ("supermicro-x10sdv", None, None)])
def test_every_capture(mock, rack, name, stage, reset):
    rack.add("a", mock(name))
    data = rack.run("--json", "power", "a").data
    assert (data["boot_stage"], data["last_reset"]) == (stage, reset)
    assert rack.run("--format", "csv", "power").out.startswith("target,power_state,via,error,boot_stage,last_reset")


def plays(bmc, *changes):
    """The write is accepted, and each later look at the system shows one more change. The last one stays."""
    body, rules = bmc.get(bmc.system), []
    for looks, change in enumerate(changes):
        body = body | change
        rules.append({"method": "GET", "path": bmc.system, "after": looks, "status": 200, "body": body})
    bmc.rule(method="write", status=204, then={"rules": rules})


POST, DONE, RUNNING = map(progress, ["BusInitializationStarted", "SystemHardwareInitializationComplete", "OSRunning"])
OFF, ON = {"PowerState": "Off"}, {"PowerState": "On"}
STAMP, NEW_STAMP = ({"PostDiscoveryCompleteTimeStamp": f"2025-0{month}-01T00:00:00Z"} for month in (3, 4))


@pytest.mark.parametrize("before, action, afterwards, booted", [
    (RUNNING, "force-restart", [POST, DONE, RUNNING], True),
    (RUNNING, "force-restart", [POST, DONE], False),
    (DONE, "force-restart", [POST, DONE], True),
    (DONE, "force-restart", [POST, progress("SetupEntered")], False),
    (RUNNING, "force-restart", [RESET_AGAIN], False),
    (RUNNING, "force-restart", [RESET_AGAIN, POST, RUNNING], True),
    (RUNNING, "cycle", [OFF, ON], False),
    (POST, "force-restart", [DONE, RUNNING], False),
    (POST, "restart", [DONE, RESET_AGAIN], False),
    (progress("SetupEntered"), "restart", [DONE, RUNNING], False),
    (progress("OSRunning", LastStateTime="2025-03-01T00:00:00Z"), "restart",
     [progress("OSRunning", LastStateTime="2025-04-01T00:00:00Z")], True),
    (RUNNING | OFF, "on", [ON], False),
    (progress("None") | OFF, "on", [ON, DONE], True),
    (POST, "on", [POST, DONE], True),
    (POST, "on", [POST], False),
    (RUNNING, "restart", [progress("None"), RUNNING], False),
    (RUNNING, "restart", [progress("None"), progress("None"), RUNNING], True),
], ids=["a whole boot", "the OS showed before", "it did not", "set-up", "a stage left over", "and then a new one",
        "left over through a cycle", "the old boot goes on", "left over from the old boot", "leaving set-up",
        "a newer time", "left over from before it was off", "from off", "on already", "on already and stuck",
        "one blank look", "a boot that shows no POST"])
def test_only_a_new_boot_that_reaches_its_end_counts(mock, rack, before, action, afterwards, booted):
    bmc = rack.add("a", mock(patch={DELL_SYSTEM: before}), allow="all")
    plays(bmc, *afterwards)
    result = power(rack, action, *BOOTED, "--wait-timeout", "20s" if booted else "2s")
    assert (result.code, len(bmc.writes())) == (0 if booted else 4, 1), result


@pytest.mark.parametrize("afterwards, booted", [([hpe("InPost"), hpe("FinishedPost", **STAMP)], True),
                                                ([hpe("FinishedPost", **NEW_STAMP)], True),
                                                ([hpe("InPost")], False), ([{}], False)])
def test_an_ilo_shows_its_boot_in_a_field_of_its_own(mock, rack, afterwards, booted):
    bmc = rack.add("a", mock("hpe-dl380-gen10", patch={SYSTEM_1: hpe("FinishedPost", **STAMP)}), allow="all")
    plays(bmc, *afterwards)
    result = power(rack, "restart", *BOOTED, "--wait-timeout", "20s" if booted else "2s")
    assert result.code == (0 if booted else 4) and "evidence" not in result.json["plan"], result


def test_a_host_that_is_off_has_the_field_and_one_that_is_on_is_waited_for_although_on_is_rejected(mock, rack):
    bmc = rack.add("a", mock(boot_ms=1500), allow="all")
    assert power(rack, "force-off", "--wait").code == 0 and power(rack, "on").code == 0
    again = power(rack, "on", *BOOTED)
    assert again.code == 0 and bmc.writes()[-1].status == 409
    assert bmc.get(DELL_SYSTEM)["BootProgress"]["LastState"] == "OSRunning"
    assert power(rack, "force-off", "--wait").code == 0 and power(rack, "on", *BOOTED).code == 0


def test_a_boot_that_cannot_be_followed_is_refused_before_anything_is_sent(mock, rack):
    bmc = mock("supermicro-x11", ipmi={})
    rack.add("a", bmc, allow="all", ipmi=bmc.ipmi)
    for more in ((), ("--dry-run",), ("--via", "ipmi")):
        result = power(rack, "force-restart", *BOOTED, *more)
        assert result.code == 3 and "shows no boot stage" in result.json["error"], result
    for words in (("off", *BOOTED), ("restart", "--until", "booted"), ("restart", "--wait", "--until", "up")):
        assert power(rack, *words).code == 2
    assert not bmc.writes() and "dispatched" not in rack.phases()


@pytest.mark.parametrize("tree, via, traceless", [("supermicro-x11", "redfish", True), ("generic", "ipmi", True),
                                                  ("generic", "redfish", False)])
def test_a_restart_that_can_leave_no_evidence_says_so(mock, rack, tree, via, traceless):
    bmc = mock(tree, ipmi={}, host_ignores="all")
    rack.add("a", bmc, allow="all", ipmi=bmc.ipmi)
    result = power(rack, "force-restart", "--via", via, "--wait", "--wait-timeout", "1s")
    assert result.code == 4 and ("may leave no evidence" in result.json["plan"]) == traceless
    assert ("should not be restarted again" in result.json["message"]) == traceless and len(bmc.writes()) == 1
    assert "evidence" not in power(rack, "force-off", "--via", via, "--dry-run").json["plan"]
