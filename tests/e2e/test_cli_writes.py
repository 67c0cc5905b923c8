"""A write at the command line: confirmation, outcome, exit code and --wait."""

import signal

import pytest
from rig import CONTROL, MOCKUPS, closed_port, wait_until
from rig.bastion import AGENT, AGENTS, OPERATOR, SRE, grant

IMAGE = "https://images.example.net/rescue.iso"
FIRMWARE = "https://images.example.net/bios.bin"
DELL_SLOT = "/redfish/v1/Systems/System.Embedded.1/VirtualMedia/1"
DELL_BIOS = "/redfish/v1/UpdateService/FirmwareInventory/Installed-159-1.13.2__BIOS.Setup.1-1"
FORCE_OFF = ("--allow", "power", "power", "db-01", "force-off")
BRIEFLY = ("--wait", "--wait-timeout", "1500ms")


@pytest.fixture
def bmc(mock, rack):
    return rack.add("db-01", mock(), allow="all", tags=["prod"])


def write(rack, command, *words):
    return rack.run("--allow", "all", "--json", command, "db-01", *words, "--yes", "db-01")


def ending(result):
    return result.code, result.json["outcome"]


def test_a_confirmed_write_is_sent_once_with_the_control_account(rack, bmc):
    result = rack.run(*FORCE_OFF, "--yes", "db-01")
    lines = result.out.splitlines()
    assert lines[0].startswith("PLAN  power force-off db-01 (") and lines[0].endswith("currently On)")
    assert lines[1] == f'      POST {bmc.system}/Actions/ComputerSystem.Reset {{"ResetType":"ForceOff"}}'
    assert lines[2:] == ["      via redfish", "DONE  db-01: accepted (HTTP 204)"]
    assert (result.code, [request.user for request in bmc.writes()], bmc.power) == (0, [CONTROL.user], "Off")
    assert rack.phases() == ["planned", "dispatched", "executed"]


@pytest.mark.parametrize("words, cause", [
    ("power db-01 force-off --yes db-01", "--allow"),
    ("--allow boot power db-01 force-off --yes db-01", "--allow"),
    ("--allow power power closed force-off --yes closed", "allow:"),
    ("--allow power power db-1 force-off --yes db-1", "did you mean 'db-01'"),
    ("--allow power power tag:prod force-off --yes db-01", "one machine"),
    ("--allow power power all force-off --yes all", "one machine"),
    ("--allow power power force-off --yes db-01", "one machine"),
    ("--allow power power db-01 closed force-off --yes db-01", "one machine"),
    ("--allow power power db-01 force-off", "no terminal"),
    ("--allow power power db-01 force-off --yes closed", "--yes is not db-01"),
])
def test_a_refusal_exits_3_sends_nothing_and_is_audited(rack, bmc, words, cause):
    rack.add("closed", bmc)
    result = rack.run(*words.split(), "--json", stdin="db-01\n")
    assert ending(result) == (3, "refused") and cause in result.json["error"] and cause in result.err
    assert (bmc.writes(), rack.phases()[-1]) == ([], "refused")


def test_a_mistake_in_the_words_is_exit_2_with_one_object(rack, bmc):
    for words in ("power db-01 reboot", "power off db-01", "power db-01 off on", "power db-01 off --frob",
                  "power db-01 off --reason --dry-run", "power db-01 off --dry-run=false", "power db-01 off --via ssh",
                  "power db-01 off --format csv", "power db-01 off --wait --wait-timeout 5", "boot db-01 --persistent",
                  "boot db-01 --override pxe --override cd", "boot db-01 --override none --persistent",
                  "vmedia db-01 insert", "firmware-update db-01", "bmc-reset", "power db-01 off --config /no/such"):
        result = rack.run("--allow", "all", "--json", "--yes", "db-01", *words.split())
        assert ending(result) == (2, "refused") and result.json["error"], words
    assert bmc.writes() == []


def test_a_mistyped_action_only_reads_and_says_so(rack, bmc):
    result = rack.run("--allow", "power", "power", "db-01", "reboot")
    assert (result.code, bmc.writes()) == (2, []) and "this only read" in result.err


def test_a_dry_run_stops_at_the_plan(rack, bmc):
    result = write(rack, "power", "off", "--dry-run", "--reason", "kernel update")
    assert ending(result) == (0, "planned") and list(result.json)[:4] == ["target", "via", "plan", "outcome"]
    assert result.json["body"] == {"ResetType": "GracefulShutdown"}
    assert (bmc.writes(), rack.audit()[-1]["reason"]) == ([], "kernel update")


def test_a_bmc_out_of_reach_while_planning_is_a_refusal(rack):
    with closed_port() as port:
        rack.add("db-01", redfish=f"https://127.0.0.1:{port}", allow="all")
        result = write(rack, "power", "off")
    assert (*ending(result), result.json["error_kind"]) == (3, "refused", "unreachable")


def test_a_one_off_needs_no_name_but_still_confirmation(rack, mock):
    bmc = mock()
    words = ("--host", bmc.url, "--user", CONTROL.user, "--allow", "power", "power", "force-off")
    env = {"RACKHANDS_PASSWORD": CONTROL.password}
    assert (rack.run(*words, env=env).code, bmc.writes()) == (3, [])
    assert (rack.run(*words, "--yes", "127.0.0.1", env=env).code, bmc.power) == (0, "Off")


@pytest.mark.parametrize("keys, code", [("db-01\n", 0), (" db-01 \n", 0), ("yes\n", 3), ("\n", 3), ("\x04", 3),
                                        ("\x03", -signal.SIGINT)])
def test_the_name_is_typed_at_the_terminal(rack, bmc, keys, code):
    terminal = rack.terminal(*FORCE_OFF).expect("ForceOff").expect("Type the target name (db-01) to confirm: ")
    assert bmc.writes() == []
    assert terminal.send(keys).wait() == code
    assert (len(bmc.writes()), rack.phases()[-1]) == ((1, "executed") if code == 0 else (0, "refused"))


def test_a_name_typed_before_the_plan_was_shown_does_not_count(rack, bmc):
    bmc.rule(hold="before", times=1)
    terminal = rack.terminal(*FORCE_OFF)
    bmc.wait_held()
    terminal.type("db-01").expect("db-01\n")
    bmc.release()
    assert (terminal.expect("to confirm: ").type("no").wait(), bmc.writes()) == (3, [])


def test_ctrl_c_during_the_write_says_that_it_may_stand(rack, bmc):
    bmc.rule(method="write", hold="after")
    terminal = rack.terminal(*FORCE_OFF, "--yes", "db-01")
    bmc.wait_held()
    terminal.interrupt().expect("may have taken effect")
    bmc.release()
    assert (terminal.wait(), len(bmc.writes()), rack.phases()[-1]) == (-signal.SIGINT, 1, "executed")
    assert "nothing was sent" not in terminal.output


def test_ctrl_c_while_waiting_for_approval_withdraws_the_plan(bastion, mock):
    bmc = bastion.add("db-01", mock())
    bastion.grants = [grant(who=[f"group:{AGENTS}"], approvers=[f"group:{SRE}"])]
    terminal = bastion.start().terminal(AGENT, *FORCE_OFF, "--yes", "db-01").expect("rackhands approve")
    assert len(bastion.run(OPERATOR, "pending", "--json").json) == 1
    assert terminal.interrupt().wait() == -signal.SIGINT
    assert (bastion.run(OPERATOR, "pending", "--json").json, bmc.writes()) == ([], [])
    assert bastion.phases() == ["planned", "requested", "refused"]


def test_a_denial_reaches_the_waiting_requester(bastion, mock):
    bmc = bastion.add("db-01", mock())
    bastion.grants = [grant(who=[f"group:{AGENTS}"], approvers=[f"group:{SRE}"])]
    terminal = bastion.start().terminal(AGENT, *FORCE_OFF, "--yes", "db-01").expect("rackhands approve")
    (plan,) = bastion.run(OPERATOR, "pending", "--json").json
    assert bastion.run(OPERATOR, "approve", plan["id"]).code == 3
    assert bastion.run(OPERATOR, "approve", plan["id"], "--yes", "db-02").code == 3
    assert bastion.run(OPERATOR, "deny", plan["id"], "--reason", "backup is running").code == 0
    assert (terminal.expect("backup is running").wait(), bmc.writes()) == (3, [])


def test_a_restart_while_approval_was_awaited_is_no_evidence(bastion, mock):
    bmc = bastion.add("db-01", mock(host_ignores="all"))
    bastion.grants = [grant(who=[f"group:{AGENTS}"], approvers=[f"group:{SRE}"])]
    terminal = bastion.start().terminal(AGENT, "--allow", "power", "power", "db-01", "restart", "--yes", "db-01",
                                        *BRIEFLY).expect("rackhands approve")
    bmc.patch(bmc.system, {"LastResetTime": "2026-01-01T00:00:00Z"})
    (plan,) = bastion.run(OPERATOR, "pending", "--json").json
    assert bastion.run(OPERATOR, "approve", plan["id"], "--yes", "db-01").code == 0
    assert (terminal.wait(), len(bmc.writes())) == (4, 1)


def test_w1_a_lost_answer_is_unknown_and_the_state_is_read(rack, bmc):
    bmc.rule(method="write", drop="after")
    result = write(rack, "power", "force-off")
    assert (*ending(result), result.json["state"]) == (5, "unknown", "power is Off")
    assert (len(bmc.writes()), rack.phases()[-1]) == (1, "unknown")


@pytest.mark.parametrize("drop, expected", [("after", (0, "observed")), ("before", (5, "unknown"))])
def test_w1_waiting_settles_a_lost_answer_only_on_evidence(rack, bmc, drop, expected):
    bmc.rule(method="write", drop=drop)
    flags = ("--wait",) if drop == "after" else BRIEFLY
    assert (ending(write(rack, "power", "cycle", *flags)), len(bmc.writes())) == (expected, 1)


@pytest.mark.parametrize("no_op", ["conflict", "bad-state"])
def test_w4_a_rejected_no_op_is_success_but_a_restart_while_off_is_not(rack, bmc, no_op):
    bmc.set(no_op=no_op).patch(bmc.system, {"PowerState": "Off"})
    result = write(rack, "power", "force-off")
    assert (*ending(result), result.json["message"]) == (0, "observed", "already off")
    assert ending(write(rack, "power", "restart")) == (6, "rejected")


def test_w4_a_wrong_control_password_shows_even_on_a_no_op(rack, bmc):
    bmc.set(control_password="rotated")
    assert ending(write(rack, "power", "on")) == (6, "rejected")


@pytest.mark.parametrize("answer, expected, state", [
    ({"status": 200, "message_id": "Success", "apply": True}, (0, "observed"), "is pxe"),
    ({"status": 200, "message_id": "Success"}, (4, "failed"), "no boot override"),
    ({"status": 200, "message_id": "PropertyNotWritable"}, (6, "rejected"), "no boot override"),
    ({"status": 400, "apply": True}, (6, "rejected"), "is pxe"),
])
def test_w5_the_resource_is_read_back_whatever_the_status(rack, bmc, answer, expected, state):
    rack.targets[0]["wait_timeout"] = "1s"
    rack.save()
    bmc.rule(method="write", **answer)
    result = write(rack, "boot", "--override", "pxe")
    assert ending(result) == expected and state in result.json["state"]
    assert len(bmc.writes()) == 1


def test_w9_ejecting_from_an_empty_slot_succeeds_and_a_stuck_one_fails(rack, bmc):
    bmc.patch(DELL_SLOT, {"ImageName": "old.iso"})
    assert ending(write(rack, "vmedia", "eject")) == (0, "observed")
    assert ending(write(rack, "vmedia", "insert", IMAGE)) == (0, "observed")
    bmc.rule(method="write", status=400)
    assert ending(write(rack, "vmedia", "eject")) == (6, "rejected")


@pytest.mark.parametrize("start", ["location", "body", "monitor"])
def test_w10_the_task_is_found_wherever_it_is_named(rack, bmc, start):
    bmc.set(task_start=start, task_ms=300)
    result = write(rack, "firmware-update", FIRMWARE)
    assert ending(result) == (0, "accepted")
    followed = rack.run("task", "db-01", result.json["task_id"], "--wait", "--json")
    assert (followed.code, followed.json["data"]["task"]["phase"]) == (0, "completed")


def test_w10_an_update_with_no_task_is_never_called_installed(rack, bmc):
    bmc.set(task_start="untracked")
    result = write(rack, "firmware-update", FIRMWARE, "--wait")
    assert ending(result) == (4, "accepted") and "cannot be tracked" in result.json["message"]


@pytest.mark.parametrize("end, outcome", [("exception", "failed"), ("killed", "failed"), ("critical", "failed"),
                                          ("staged", "staged"), ("needs-reset", "staged")])
def test_w11_a_task_that_does_not_complete_is_exit_4_and_nothing_restarts(rack, bmc, end, outcome):
    bmc.set(task_end=end, task_ms=100)
    assert ending(write(rack, "firmware-update", FIRMWARE, "--wait")) == (4, outcome)
    assert (len(bmc.writes()), bmc.machine["restarts"]) == (1, 0)


def test_w11_brief_404s_and_outages_are_ridden_out(rack, bmc):
    bmc.set(task_ms=100).rule(method="write", then={"rules": [
        {"path": "*/Tasks/*", "times": 2, "status": 404},
        {"path": "*/Tasks/*", "after": 2, "times": 2, "status": 500}]})
    assert ending(write(rack, "firmware-update", FIRMWARE, "--wait")) == (0, "observed")


@pytest.mark.parametrize("version, expected", [("1.13.2", (4, "unknown")), ("1.14.0", (0, "observed"))])
def test_w11_a_lost_task_is_judged_by_the_versions(rack, bmc, version, expected):
    bmc.set(task_end="never").rule(method="write", then={
        "patch": {DELL_BIOS: {"Version": version}}, "rules": [{"path": "*/Tasks/*", "status": 404}]})
    assert ending(write(rack, "firmware-update", FIRMWARE, "--wait", "--wait-timeout", "6s")) == expected


def test_a_running_update_blocks_resets_unless_its_task_is_named(rack, bmc):
    bmc.set(task_end="never")
    task = write(rack, "firmware-update", FIRMWARE).json["task_id"]
    for words in (("power", "cycle"), ("bmc-reset",), ("firmware-update", FIRMWARE),
                  ("power", "cycle", "--despite-task", "other")):
        result = write(rack, *words)
        assert ending(result) == (3, "refused") and task in result.json["error"]
    assert rack.run("task", "db-01", task, *BRIEFLY).code == 4
    assert len(bmc.writes()) == 1
    assert ending(write(rack, "power", "cycle", "--despite-task", task)) == (0, "accepted")
    assert rack.audit()[-1]["op"]["args"]["despite_task"] == task


@pytest.mark.parametrize("action", ["off", "restart", "nmi"])
def test_wait_does_not_believe_a_host_that_ignores_the_request(rack, bmc, action):
    bmc.set(host_ignores="all")
    assert (ending(write(rack, "power", action, *BRIEFLY)), len(bmc.writes())) == ((4, "accepted"), 1)


@pytest.mark.parametrize("before, after, code", [
    ({"LastState": "OSRunning"}, {"LastState": "MemoryInitializationStarted"}, 0),
    ({"LastState": "OSRunning", "LastStateTime": "2026-01-01T00:00:00Z"}, {"LastStateTime": "2026-01-02T00:00:00Z"}, 0),
    ({"LastState": "OSBootStarted"}, {"LastState": "OSRunning"}, 4),
])
def test_wait_takes_a_new_boot_for_a_restart_but_not_one_that_goes_on(rack, bmc, before, after, code):
    bmc.set(host_ignores="all").patch(bmc.system, {"BootProgress": before})
    bmc.rule(method="write", then={"patch": {bmc.system: {"BootProgress": after}}})
    assert write(rack, "power", "restart", *(BRIEFLY if code else ["--wait"])).code == code


def test_wait_sees_a_restart_by_its_transition_alone(rack, mock):
    bmc = rack.add("db-01", mock("hpe-dl380-gen10", host_ignores="all"), allow="all")
    off, on = ({"patch": {bmc.system: {"PowerState": state}}} for state in ("Off", "On"))
    bmc.rule(method="write", then={**off, "rules": [{"path": bmc.system, "after": 1, "times": 1, "then": on}]})
    result = write(rack, "power", "force-restart", "--wait")
    assert ending(result) == (0, "observed") and "was off" in result.json["message"]


def test_wait_does_not_believe_a_bmc_that_never_went_away(rack, bmc):
    bmc.set(reboot_ms=0)
    assert ending(write(rack, "bmc-reset", *BRIEFLY)) == (4, "accepted")


def test_wait_sees_a_bmc_go_and_come_back(rack, bmc):
    bmc.set(reboot_ms=600_000)
    process = rack.start("--allow", "all", "bmc-reset", "db-01", "--yes", "db-01", "--wait")
    wait_until(bmc.writes, "the reset")
    bmc.forget()
    wait_until(lambda: bmc.stats()["connections"] >= 4, "tries to reach the BMC")
    assert process.poll() is None
    bmc.set(link="up")
    assert "gone and is back" in process.communicate()[0] and process.returncode == 0


def test_wait_shows_progress_and_ctrl_c_leaves_the_write_standing(rack, bmc):
    bmc.set(host_ignores="all")
    terminal = rack.terminal(*FORCE_OFF, "--yes", "db-01", "--wait").expect("] db-01: power is On")
    assert (terminal.interrupt().expect("the write stands").wait(), len(bmc.writes())) == (-signal.SIGINT, 1)


def test_a_script_that_stops_the_wait_still_gets_its_object(rack, bmc):
    bmc.set(host_ignores="all")
    process = rack.start(*FORCE_OFF, "--yes", "db-01", "--wait", "--json")
    assert any(line.startswith("WAIT") for line in process.stderr)
    process.send_signal(signal.SIGTERM)
    assert '"outcome": "accepted"' in process.stdout.read() and process.wait() == 130


@pytest.mark.parametrize("tree", MOCKUPS)
def test_every_class_works_on_every_mockup(rack, mock, tree):
    bmc = rack.add("db-01", mock(tree, task_ms=100), allow="all")
    for words in (("boot", "--override", "pxe"), ("vmedia", "insert", IMAGE), ("vmedia", "eject"),
                  ("power", "off"), ("power", "on"), ("firmware-update", FIRMWARE)):
        result = write(rack, *words, "--wait")
        assert ending(result) == (0, "observed"), result.json
    assert ending(write(rack, "bmc-reset")) == (0, "accepted")
    assert [(request.user, request.applied) for request in bmc.writes()] == [(CONTROL.user, True)] * 7


def test_an_images_credentials_are_never_printed(rack, bmc):
    url = "https://deploy:s3cret@images.example.net/rescue.iso?token=t0ken"
    results = [write(rack, "vmedia", "insert", url), rack.run("vmedia", "db-01"),
               write(rack, "vmedia", url), write(rack, "vmedia", "insert", url, url),
               rack.run("--allow", "all", "--json", "firmware-update", url, "db-01")]
    assert ending(results[0]) == (0, "observed")
    for result in results:
        assert "s3cret" not in result.out + result.err and "t0ken" not in result.out + result.err
