"""G15: an approval to boot a host covers what the approver saw."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig.approval import RESTART
from rig.bastion import AGENT, AGENTS, SRE, grant
from rig.cluster import IMAGES
from rig.reader import DELL_SYSTEM

PXE = {"target": "a", "action": "pxe"}
INSERT = {"target": "a", "action": "insert", "image": f"{IMAGES}a.iso"}
ARMED = {"Boot": {"BootSourceOverrideTarget": "Pxe", "BootSourceOverrideEnabled": "Once"}}
DISARMED = {"Boot": {"BootSourceOverrideTarget": "None", "BootSourceOverrideEnabled": "Disabled"}}


def refusal(scene, plan, operation=RESTART):
    reply = scene.bastion.confirm(AGENT, operation, plan)
    assert scene.restarts() == 0 and "error" in reply, reply
    assert scene.bastion.phases()[-1] == "refused"
    return reply["error"]["message"]


def slots(bmc):
    return [member["@odata.id"] for member in bmc.get(f"{DELL_SYSTEM}/VirtualMedia")["Members"]]


@pytest.mark.parametrize("approved_first", [True, False])
@pytest.mark.parametrize("arming", [PXE, INSERT, PXE | {"target": "twin"}], ids=["pxe", "insert", "by another name"])
def test_the_gates_own_record_refuses_whatever_the_bmc_shows(guarded, arming, approved_first):
    scene = guarded()
    plan = scene.bastion.plan(AGENT, RESTART)
    if approved_first:
        scene.approve(plan)
    scene.bmc.rule(method="write", times=1, status=204)  # so that it still reads as the approver saw it
    scene.bastion.write(AGENT, arming)
    if not approved_first:
        scene.approve(plan)
    assert "another plan has written" in refusal(scene, plan)


def test_a_write_that_was_on_its_way_at_planning_counts(guarded):
    scene = guarded()
    scene.bmc.rule(method="write", times=1, hold="before", status=204)
    with ThreadPoolExecutor() as pool:
        arming = pool.submit(scene.bastion.write, AGENT, PXE)
        scene.bmc.wait_held()
        plan = scene.approved()
        scene.bmc.release()
        arming.result()
    assert "another plan has written" in refusal(scene, plan)


@pytest.mark.parametrize("media", [False, True])
def test_a_plan_over_ipmi_is_held_to_what_redfish_shows(guarded, media):
    scene = guarded(start=False, scenario={"ipmi": {}})
    scene.bastion.targets[0] |= {"ipmi": scene.bmc.ipmi, "ipmi_writes": True}
    scene.bastion.start()
    over_ipmi = RESTART | {"via": "ipmi"}
    plan = scene.approved(over_ipmi)
    scene.bmc.patch(*((slots(scene.bmc)[0], {"Inserted": True, "Image": IMAGES}) if media else (DELL_SYSTEM, ARMED)))
    assert "does not cover" in refusal(scene, plan, over_ipmi) and not scene.bmc.writes()


def test_a_failure_that_passes_or_hides_one_slot_opens_nothing(guarded):
    scene = guarded(scenario={"expand": "off", "rules": [{"path": "*/VirtualMedia*", "status": 500}]})
    first, second = slots(scene.bmc)
    plan = scene.approved()
    scene.bmc.patch(first, {"Inserted": True, "Image": IMAGES}).clear_rules()
    assert "does not cover" in refusal(scene, plan)
    plan = scene.approved()
    scene.bmc.rule(path=second, status=500)
    assert "does not cover" in refusal(scene, plan)


def test_another_host_of_the_bmc_cannot_insert_media_between_the_steps(guarded):
    scene = guarded("hpe-dl380-gen10", start=False)
    bastion, bmc, second = scene.bastion, scene.bmc, "/redfish/v1/Systems/2"
    bmc.put(second, bmc.get(bmc.system) | {"@odata.id": second, "Id": "2"})
    with bmc.edit("/redfish/v1/Systems") as systems:
        systems |= {"Members": [*systems["Members"], {"@odata.id": second}], "Members@odata.count": 2}
    bastion.targets[0]["system"], bastion.targets[1]["system"] = "1", "2"
    bastion.start()
    boot = {"target": "a", "action": "cd", "then": "force-restart"}
    insert = {"target": "twin", "action": "insert", "image": f"{IMAGES}other.iso"}
    approved, meddling = scene.approved(boot), bastion.plan(AGENT, insert)
    bmc.rule(method="PATCH", times=1, hold="after")
    with ThreadPoolExecutor() as pool:
        booting = pool.submit(bastion.confirm, AGENT, boot, approved)
        bmc.wait_held()
        refused = bastion.confirm(AGENT, insert, meddling)
        bmc.release()
    assert "error" in refused and booting.result()["answer"]["status"] == "done"
    assert not any("InsertMedia" in write.path for write in bmc.writes())


def test_an_override_that_was_set_by_other_means_refuses(guarded):
    scene = guarded()
    plan = scene.approved()
    scene.bmc.patch(DELL_SYSTEM, ARMED)
    assert "now the boot override is pxe" in refusal(scene, plan)


def test_so_does_one_that_was_cleared_or_made_persistent(guarded):
    scene = guarded(scenario={"patch": {DELL_SYSTEM: ARMED}})
    for change in (DISARMED, {"Boot": {"BootSourceOverrideEnabled": "Continuous"}}):
        scene.bmc.patch(DELL_SYSTEM, ARMED)
        plan = scene.approved()
        assert any("the boot override is pxe, once" in line for line in plan["lines"])
        scene.bmc.patch(DELL_SYSTEM, change)
        assert "does not cover" in refusal(scene, plan)


@pytest.mark.parametrize("other", ["b.iso", "a.iso?token=second"])
def test_so_does_another_image_even_if_only_its_masked_part_differs(guarded, other):
    scene = guarded()
    slot = slots(scene.bmc)[0]
    scene.bmc.patch(slot, {"Inserted": True, "Image": f"{IMAGES}a.iso?token=first"})
    plan = scene.approved()
    scene.bmc.patch(slot, {"Image": IMAGES + other})
    assert "does not cover" in refusal(scene, plan)
    assert "first" not in json.dumps([plan["lines"], [one.get("cause") for one in scene.bastion.audit()]])


def test_media_that_were_seen_must_still_be_readable(guarded):
    scene = guarded()
    plan = scene.approved()
    scene.bmc.rule(path="*/VirtualMedia*", status=500)
    assert "does not cover" in refusal(scene, plan)


def test_media_that_never_could_be_read_leave_it_to_the_record(guarded):
    scene = guarded(scenario={"rules": [{"path": "*/VirtualMedia*", "status": 403}]})
    plan = scene.approved()
    assert any("the virtual media cannot be read" in line for line in plan["lines"])
    assert scene.bastion.confirm(AGENT, RESTART, plan)["answer"]["status"] == "done" and scene.restarts() == 1


def test_what_does_not_change_the_boot_does_not_refuse(guarded):
    scene = guarded()
    scene.bastion.write(AGENT, PXE)
    plan = scene.approved()
    scene.bastion.write(AGENT, PXE | {"target": "b"})
    scene.bastion.write(AGENT, {"target": "a", "action": "identify.on"})
    assert scene.bastion.confirm(AGENT, RESTART, plan)["answer"]["status"] == "done" and scene.restarts() == 1


@pytest.mark.parametrize("meddles", [False, True])
def test_a_plans_own_steps_are_no_change(guarded, meddles):
    scene = guarded("generic")
    reinstall = {"target": "a", "action": "cd", "image": f"{IMAGES}os.iso", "then": "force-restart"}
    plan = scene.approved(reinstall)
    if meddles:
        scene.bmc.rule(method="write", times=1, status=204)
        scene.bastion.write(AGENT, PXE)
        assert "does not cover" in refusal(scene, plan, reinstall) and len(scene.bmc.writes()) == 1
    else:
        assert scene.bastion.confirm(AGENT, reinstall, plan)["answer"]["status"] == "done" and scene.restarts() == 1


def test_a_damaged_record_refuses(guarded):
    scene = guarded()
    scene.bastion.write(AGENT, PXE)
    plan = scene.approved()
    for record in scene.bastion.state.glob("bmc-*.json"):
        record.write_text("{")
    assert "bmc-" in refusal(scene, plan)


@pytest.mark.parametrize("freely, guarded_too, warns", [
    (["boot.pxe"], [], True), (["virtual-media"], [], True),
    (["boot.none", "virtual-media.eject", "identify"], [], False),
    (["boot.pxe", "virtual-media.insert"], ["boot.pxe", "virtual-media.insert"], False)])
def test_policy_check_warns_where_arming_is_freer_than_a_restart(rack, freely, guarded_too, warns):
    rack.add("a", redfish="https://127.0.0.1:1", allow="all")
    agents = [f"group:{AGENTS}"]
    grants = [grant("arm", agents, freely, **({"images": [IMAGES]} if "boot.pxe" not in freely[-1] and warns else {})),
              grant("restart", agents, ["power", *guarded_too], approvers=[f"group:{SRE}"])]
    result = rack.run("policy", "check", rack.file("policy.yaml", json.dumps({"version": 1, "grants": grants})))
    assert result.code != 2 and ("can change what the host boots" in result.out + result.err) == warns, result
