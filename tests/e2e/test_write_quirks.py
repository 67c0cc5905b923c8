"""The forms in which real firmware takes a write, the locator light, and a BMC that is sick."""

import os
import shlex

import pytest
from rig.ipmi import answer
from rig.reader import DELL_MANAGER, DELL_SYSTEM, ROOT, link

ISO = "https://images.example.net/rescue.iso"
SYSTEM, MANAGER, SYSTEM_1 = f"{ROOT}/Systems/system", f"{ROOT}/Managers/bmc", f"{ROOT}/Systems/1"
SETTINGS, CD, WHEN = f"{SYSTEM}/Settings", f"{SYSTEM}/VirtualMedia/CD1", "@Redfish.SettingsApplyTime"
PXE_ONCE = {"Boot": {"BootSourceOverrideTarget": "Pxe", "BootSourceOverrideEnabled": "Once"}}


def write(rack, command, *words):
    return rack.run("--allow", "all", "--json", command, "a", *words, "--yes", "a")


def sent(bmc):
    return [(one.path.rstrip("/"), one.body) for one in bmc.writes()]


@pytest.mark.parametrize("supported, own, body", [
    (["Immediate", "OnReset"], None, {WHEN: {"ApplyTime": "OnReset"}}),
    (None, {"ApplyTime": "OnReset"}, {WHEN: {"ApplyTime": "OnReset"}}),
    (["Immediate"], {"ApplyTime": "Immediate"}, {}), (None, None, {})])
def test_settings_get_the_apply_time_on_offer_but_never_one_that_may_restart_the_host(mock, rack, supported, own, body):
    patch = {SYSTEM: {"@Redfish.Settings": {"SupportedApplyTimes": supported}}, SETTINGS: {WHEN: own}}
    bmc = rack.add("a", mock("generic", patch=patch), allow="all")
    assert write(rack, "boot", "--override", "pxe").json["outcome"] == "observed"
    assert sent(bmc) == [(SETTINGS, PXE_ONCE | body)]


@pytest.mark.parametrize("name, root, patched", [("SD", {}, "/SD"), ("Pending", {"Vendor": "AMI"}, "/Pending"),
                                                 ("Pending", {}, "")])
def test_settings_that_do_not_exist_yet_are_written_only_on_ami(mock, rack, name, root, patched):
    settings = {"@Redfish.Settings": {"SettingsObject": link(f"{SYSTEM}/{name}"), "SupportedApplyTimes": None}}
    made = {f"{SYSTEM}/{name}": {"Id": name, **PXE_ONCE}}
    bmc = rack.add("a", mock("generic", patch={SYSTEM: settings, ROOT: root}), allow="all")
    if patched:
        bmc.rule(method="write", status=204, then={"put": made})
    assert write(rack, "boot", "--override", "pxe").json["outcome"] == "observed"
    assert sent(bmc) == [(SYSTEM + patched, PXE_ONCE)]


@pytest.mark.parametrize("words, target", [
    (("cd", "--mode", "uefi"), "UefiUsbCd"), (("cd", "--mode", "legacy"), "UsbCd"),
    (("hdd", "--mode", "uefi"), "UefiHdd"), (("hdd",), "Hdd")])
def test_a_bmc_without_a_mode_takes_a_twin_of_the_target(mock, rack, words, target):
    offered = ["None", "Pxe", "Hdd", "UsbCd", "UefiCd", "UefiHdd", "UefiUsbCd"]
    boot = {"BootSourceOverrideMode": None, "BootSourceOverrideTarget@Redfish.AllowableValues": offered}
    bmc = rack.add("a", mock("supermicro-x11", patch={SYSTEM_1: {"Boot": boot}}), allow="all")
    assert write(rack, "boot", "--override", "pxe", "--mode", "uefi").code == 3
    assert write(rack, "boot", "--override", *words).json["outcome"] == "observed"
    assert sent(bmc) == [(SYSTEM_1, {"Boot": PXE_ONCE["Boot"] | {"BootSourceOverrideTarget": target}})]


@pytest.mark.parametrize("model, target", [("SYS-1029U-TRT", "UsbCd"), ("ARS-111GL-NHR", "Cd"), ("ars-221gl-nr", "Cd")])
def test_supermicros_virtual_drive(mock, rack, model, target):
    bmc = rack.add("a", mock("supermicro-x11", patch={SYSTEM_1: {"Model": model}}), allow="all")
    assert write(rack, "boot", "--override", "cd").code == 0
    assert sent(bmc)[0][1]["Boot"]["BootSourceOverrideTarget"] == target


def test_an_ilo_clears_an_override_without_a_target(mock, rack):
    bmc = rack.add("a", mock("hpe-dl380-gen10", patch={SYSTEM_1: PXE_ONCE}), allow="all")
    assert write(rack, "boot", "--override", "none").json["outcome"] == "observed"
    assert sent(bmc) == [(SYSTEM_1, {"Boot": {"BootSourceOverrideEnabled": "Disabled"}})]


@pytest.mark.parametrize("manager, refused", [
    ({"Model": "13G Monolithic", "FirmwareVersion": "2.60.60.60"}, True),
    ({"Model": "12G Modular", "FirmwareVersion": "2.41.40.40"}, True),
    ({"Model": "13G Monolithic", "FirmwareVersion": None}, True),
    ({"Model": "13G Monolithic", "FirmwareVersion": "2.83.83.83"}, False),
    ({"Model": "17G Monolithic", "FirmwareVersion": "1.20.50.50"}, False), (None, True)], ids=str)
def test_a_graceful_restart_that_may_be_a_hard_reset_is_refused(mock, rack, manager, refused):
    bmc = rack.add("a", mock(), allow="all")
    bmc.patch(DELL_MANAGER, manager) if manager else bmc.rule(path=DELL_MANAGER, status=500)
    for words in (("power", "restart"), ("boot", "--override", "pxe", "--then", "restart")):
        result = write(rack, *words, *["--dry-run"] * (not refused))
        assert result.code == 3 * refused and ("hard reset" in result.err) == refused, result
    assert write(rack, "power", "off").code == 0 and len(bmc.writes()) == 1


def test_an_ilo_4_takes_the_image_alone(mock, rack):
    slot = f"{ROOT}/Managers/1/VirtualMedia/2"
    patch = {ROOT: {"Vendor": None, "Oem": {"Hpe": None, "Hp": {}}}, slot: {"Actions": None}}
    bmc = rack.add("a", mock("hpe-dl380-gen10", read_only=["Inserted", "WriteProtected"], patch=patch), allow="all")
    assert [write(rack, "vmedia", *words).code for words in (("insert", ISO), ("eject",))] == [0, 0]
    assert sent(bmc) == [(slot, {"Image": ISO}), (slot, {"Image": None})]


@pytest.mark.parametrize("listed, described, more", [
    ({"TransferProtocolType": ["HTTPS"], "TransferMethod": ["Upload", "Stream"]}, None,
     {"TransferProtocolType": "HTTPS", "TransferMethod": "Stream"}),
    ({"TransferMethod": ["Upload"]}, None, {"TransferMethod": "Upload"}),
    ({}, {"Name": "TransferMethod", "Required": True}, {"TransferMethod": "Stream"}),
    ({}, {"Name": "TransferMethod", "Required": False, "AllowableValues": ["Stream"]}, {}), ({}, None, {})])
def test_an_insert_has_the_parameters_that_are_required_or_listed(mock, rack, listed, described, more):
    offer = {f"{name}@Redfish.AllowableValues": values for name, values in listed.items()}
    bmc = rack.add("a", mock("generic"), allow="all")
    offer |= {} if described else {"@Redfish.ActionInfo": None}
    bmc.patch(CD, {"Actions": {"#VirtualMedia.InsertMedia": offer}})
    bmc.patch(f"{CD}/InsertMediaActionInfo", {"Parameters": [{"Name": "Image", "Required": True}, described or {}]})
    assert write(rack, "vmedia", "insert", ISO).code == 0 and sent(bmc)[0][1] == {"Image": ISO} | more


def test_a_slot_can_be_chosen(mock, rack):
    bmc = rack.add("a", mock("lenovo-sr650-v2"), allow="all")
    unknown = write(rack, "vmedia", "insert", ISO, "--slot", "EXT9")
    assert unknown.code == 3 and "it has: RDOC1, EXT1, EXT2" in unknown.err
    for words, code in ((("insert", ISO, "--slot", "ext2"), 0), (("insert", ISO, "--slot", "EXT2"), 3),
                        (("insert", ISO), 0), (("eject", "--slot", "EXT2"), 0)):
        assert write(rack, "vmedia", *words).code == code, words
    assert write(rack, "boot", "--override", "cd", "--image", ISO, "--slot", "EXT2").code == 0
    assert [path.rpartition("/")[2] for path, _ in sent(bmc)] == ["EXT2", "EXT1", "EXT2", "EXT2", "1"]
    assert rack.audit()[-3]["op"]["args"]["slot"] == "EXT2"


def over_ipmi(mock, rack, tree, *rules, **keys):
    bmc = mock(tree, http=True, ipmi={"rules": rules})
    rack.add("a", ipmi=bmc.ipmi, allow="all", **keys)
    return bmc


@pytest.mark.parametrize("tree, words, flags", [
    ("supermicro-x11", ("hdd", "--mode", "uefi"), "a024"), ("supermicro-x11", ("hdd", "--mode", "legacy"), "8008"),
    ("supermicro-x11", ("pxe", "--mode", "uefi"), "a004"), ("generic", ("hdd", "--mode", "uefi"), "a008")])
def test_supermicros_uefi_disk_over_ipmi(mock, rack, tree, words, flags):
    bmc = over_ipmi(mock, rack, tree, answer("Set System Boot Options", "00"),
                    answer("Get System Boot Options", f"00 01 05 {flags} 00 00 00"))
    assert write(rack, "boot", "--override", *words).json["outcome"] == "observed"
    assert bmc.writes()[-1].text.lower() == f"05{flags}000000"


def test_that_device_is_no_disk_on_another_makers_bmc(mock, rack):
    over_ipmi(mock, rack, "generic", answer("Get System Boot Options", "00 01 05 a0 24 00 00 00"))
    assert rack.run("--json", "boot", "a").data["override_target"] == "device 9"


def light(rack):
    return rack.run("--json", "inventory", "a").data["identify"]


@pytest.mark.parametrize("tree, holder, shown, on, off", [
    ("generic", SYSTEM, {"LocationIndicatorActive": False, "IndicatorLED": "Off"},
     {"LocationIndicatorActive": True}, {"LocationIndicatorActive": False}),
    ("generic", SYSTEM, {"IndicatorLED": "Off"}, {"IndicatorLED": "Lit"}, {"IndicatorLED": "Off"}),
    ("generic", SYSTEM, {"IndicatorLED": "Off", "IndicatorLED@Redfish.AllowableValues": ["Off", "Blinking"]},
     {"IndicatorLED": "Blinking"}, {"IndicatorLED": "Off"}),
    ("supermicro-x11", f"{ROOT}/Chassis/1", {"IndicatorLED": "Off"}, {"IndicatorLED": "Lit"}, {"IndicatorLED": "Off"}),
    ("dell-r750", DELL_SYSTEM, {"IndicatorLED": "Lit"}, {"IndicatorLED": "Blinking"}, {"IndicatorLED": "Off"}),
], ids=["both spellings", "the older", "it only blinks", "on the chassis", "Lit is how a Dell rests"])
def test_the_light(mock, rack, tree, holder, shown, on, off):
    bmc = rack.add("a", mock(tree, patch={holder: shown}), allow=["identify"])
    assert light(rack) is False
    assert write(rack, "identify", "on").json["outcome"] == "observed" and light(rack) is True
    assert write(rack, "identify", "off").json["outcome"] == "observed" and light(rack) is False
    assert sent(bmc) == [(holder, on), (holder, off)]
    assert [record["op"]["class"] for record in rack.audit()] == ["identify"] * 6


def test_the_light_is_a_class_like_the_others(mock, rack):
    bmc = rack.add("a", mock("hpe-dl380-gen10"), allow=["power", "boot"], wait_timeout="1s")
    assert "closed to identify" in write(rack, "identify", "on").err
    rack.targets[0]["allow"] = "all"
    rack.save()
    assert "identify writes are off" in rack.run("--allow", "power", "identify", "a", "on", "--yes", "a").err
    policy = rack.file("policy.yaml", "version: 1\ngrants:\n"
                       f"- {{name: g, who: ['user:{os.getuid()}'], may: [power, identify.off], targets: [all]}}")
    assert "identify.on" in write(rack, "identify", "on", "--policy", policy).err and not bmc.writes()
    bmc.rule(method="write", status=204)
    assert write(rack, "identify", "on").code == 4
    assert write(rack, "identify", "off", "--policy", policy).code == 0


def test_no_light_is_unknown_and_takes_no_write(mock, rack):
    bmc = rack.add("a", mock("generic"), allow="all")
    assert light(rack) is None and "no locator light" in write(rack, "identify", "on").err and not bmc.writes()


def test_the_light_over_ipmi(mock, rack):
    bmc = over_ipmi(mock, rack, "generic")
    assert write(rack, "identify", "on").json["outcome"] == "observed" and light(rack) is True
    assert write(rack, "identify", "off").json["outcome"] == "observed" and light(rack) is False
    assert [(one.path, one.text) for one in bmc.writes()] == [("Chassis Identify", "0001"), ("Chassis Identify", "00")]
    bmc.set(ipmi={"rules": [answer("Get Chassis Status", "00 01 00 20")]})  # a state that is not marked as valid
    assert write(rack, "identify", "on").json["outcome"] == "accepted" and light(rack) is None


RESET = f"{MANAGER}/Actions/Manager.Reset"


@pytest.mark.parametrize("keys", [{}, {"system": "system"}, {"manager": "bmc"}], ids=str)
@pytest.mark.parametrize("sickness", [{"status": 500}, {"status": 503}, {"hold": "before"}, {"drop": "before"}],
                         ids=str)
def test_a_reset_needs_no_system_and_no_chassis(mock, rack, keys, sickness):
    rules = [{"method": "GET", "path": f"{ROOT}/{part}*", **sickness} for part in ("Systems", "Chassis")]
    bmc = rack.add("a", mock("generic", rules=rules, reboot_ms=1000), allow="all", **keys)
    assert write(rack, "bmc-reset", "--wait").code == 0 and [path for path, _ in sent(bmc)] == [RESET]


def test_nor_on_a_bmc_that_names_no_vendor_or_has_a_second_manager_that_is_no_bmc(mock, rack):
    other = f"{ROOT}/Managers/MCU"
    bmc = rack.add("a", mock("supermicro-x11", rules=[{"path": f"{ROOT}/Systems*", "status": 500}]), allow="all")
    bmc.put(other, {"Id": "MCU", "ManagerType": "AuxiliaryController", "Actions": {}, **link(other)})
    bmc.patch(f"{ROOT}/Managers", {"Members": [link(other), link(f"{ROOT}/Managers/1")], "Members@odata.count": 2})
    assert "/Managers/1/" in write(rack, "bmc-reset", "--dry-run").json["path"]
    bmc.rule(path=other, status=500)
    assert "not clear which manager" in write(rack, "bmc-reset").err and not bmc.writes()


@pytest.mark.parametrize("status", [200, 500])
def test_a_manager_that_comes_with_an_error_is_reset_and_the_flash_guard_holds(mock, rack, status):
    bmc = rack.add("a", mock("generic", expand="off", reboot_ms=1500), allow="all")
    error = {"error": {"code": "Base.1.8.InternalError", "message": "One property failed."}}
    bmc.rule(method="GET", path=MANAGER, status=status, body=bmc.get(MANAGER) | error)
    bmc.rule(method="GET", path=f"{ROOT}/TaskService*", status=500)
    refused = write(rack, "bmc-reset")
    assert refused.code == 3 and "--despite-task unknown" in refused.err and not bmc.writes()
    assert write(rack, "bmc-reset", "--despite-task", "unknown", "--wait").code == 0 and len(bmc.writes()) == 1


def test_a_task_id_is_offered_as_one_word_for_a_shell(mock, rack):
    task = f"{ROOT}/TaskService/TaskMonitors/1?a=$(b)&c='d'"
    rack.add("a", mock("generic", rules=[{"method": "write", "status": 202, "headers": {"Location": task}}]),
             allow="all")
    result = write(rack, "firmware-update", ISO)
    (advice,) = [line for line in result.err.splitlines() if "follow it with" in line]
    assert shlex.split(advice)[-2:] == [result.json["task_id"], "--wait"] and "?a=" in result.json["task_id"]


def test_a_failed_task_gives_the_cause_that_stands_before_its_last_message(mock, rack):
    task = f"{ROOT}/TaskService/Tasks/7"
    messages = [{"Message": "The image is for another board."}, {"Message": "The task was aborted."}]
    failed = {"put": {task: {"Id": "7", "TaskState": "Exception", "Messages": messages, **link(task)}}}
    rule = {"method": "write", "status": 202, "headers": {"Location": task}, "then": failed}
    rack.add("a", mock("generic", rules=[rule]), allow="all")
    result = write(rack, "firmware-update", ISO, "--wait")
    assert result.json["outcome"] == "failed" and "another board" in result.json["state"]


@pytest.mark.parametrize("echo", ["Error 400: <p>p&amp;ss/9Zk4</p>", 'bad: "p&ss\\/9Zk4"'])
def test_a_plain_error_that_may_hold_an_escaped_password_is_not_quoted(mock, rack, echo):
    bmc = mock(control_password="p&ss/9Zk4", rules=[{"method": "write", "status": 400, "body": echo}])
    rack.add("a", bmc, allow="all", control=rack.account("rackhands-ctl", "p&ss/9Zk4"))
    result = write(rack, "power", "off")
    assert result.code == 6 and "9Zk4" not in result.out + result.err + rack.audit_log.read_text()
