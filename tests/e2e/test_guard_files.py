"""G11 for the files, locks and streams that the guards depend on."""

import os
import re
import subprocess
import threading

import pytest
from rig import BIN, READER, needs_root, wait_until
from rig.bastion import AGENT, DAEMONS, OPERATOR, grant, last_frame, send_frame, status_of
from rig.etc import PrivateEtc
from rig.mcp import LEGACY, Session
from rig.reader import DELL_SYSTEM

OFF = {"target": "db-01", "action": "force-off"}
WRITE = ("--allow", "power", "power", "db-01", "force-off", "--yes", "db-01")


@pytest.fixture
def bmc(bastion, mock):
    return bastion.add("db-01", mock())


@pytest.mark.parametrize("break_it, cause", [
    (lambda path: path.write_text("version: 1\ngrants:\n  - nmae: sre\n"), "policy.yaml:3"),
    (lambda path: path.write_text("version: 1\nmembership: currant\ngrants: []\n"), "policy.yaml:2"),
    (lambda path: path.unlink(), "policy.yaml: No such file"),
    (lambda path: path.chmod(0o600), "policy.yaml: Permission denied"),
], ids=["a key", "a value", "missing", "unreadable"])
def test_a_broken_policy_stops_writes_and_nothing_else(bastion, bmc, break_it, cause):
    break_it(bastion.save().root / "policy.yaml")
    bastion.start(save=False)
    refused = bastion.run(OPERATOR, *WRITE)
    assert (refused.code, bmc.writes(), bastion.phases()) == (2, [], ["refused"]) and cause in refused.err
    listed = bastion.run(OPERATOR, "--allow", "all", "targets", "--json")
    assert (listed.code, listed.data["writes"]) == (0, []) and cause in listed.err
    assert [bastion.run(OPERATOR, command).code for command in ("health", "pending")] == [0, 0]
    checks = bastion.run(OPERATOR, "doctor", "--json").json["checks"]
    assert checks[0]["status"] == "failed" and cause in checks[0]["detail"] and "login" in [c["check"] for c in checks]
    assert cause in bastion.journal("gate") and cause in bastion.audit()[0]["cause"]


def test_so_it_is_for_an_agent_in_local_mode(rack, mock, serve):
    bmc = rack.add("db-01", mock(), allow="all")
    session = serve("--allow", "power", "--policy", rack.file("policy.yaml", "version: 1\ngrant: []\n"))
    session.call("list_targets")
    assert "policy.yaml:2" in session.failed_call("power_action", **OFF)["error"] and bmc.writes() == []


@pytest.mark.parametrize("changed", ["policy.yaml", "targets.yaml"])
def test_a_review_says_when_the_files_on_disk_are_not_in_force(bastion, bmc, changed):
    def review():
        results = [bastion.run(OPERATOR, *words.split()) for words in ("policy matrix", "doctor")]
        explained = bastion.run(OPERATOR, "policy", "explain", "db-01", "power.on", "--groups", "61002", "--json")
        assert [result.code for result in (*results, explained)] == [0, 0, 0]
        return [f"{changed} " in one.out + one.err and "not in force" in one.out + one.err
                for one in (*results, explained)], explained.json["in_force"]
    bastion.start()
    assert review() == ([False] * 3, True)
    with open(bastion.root / changed, "a") as file:
        file.write("\n")
    assert review() == ([True] * 3, False)
    bastion.stop()
    bastion.start(save=False)
    assert review() == ([False] * 3, True)
    bastion.stop("gate")
    named = ("--config", bastion.root / "targets.yaml", "--policy", bastion.root / "policy.yaml")
    unasked = bastion.run(OPERATOR, "policy", "matrix", *named)
    assert unasked.code == 0 and "may not be the ones in force" in unasked.err


def test_doctor_notices_a_reader_that_was_not_restarted(bastion, bmc):
    bastion.start().file("known_bmcs", "# new\n")
    assert "known_bmcs has changed" in bastion.restart("gate").run(OPERATOR, "doctor").out


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"sre": 3}', '{"sre": ["noon"]}', 0, "link"], ids=repr)
def test_counts_that_cannot_be_read_refuse_a_limited_write(bastion, bmc, damage):
    bastion.grants = [grant(limit={"count": 5, "per": "1h"})]
    bastion.start().write(OPERATOR, OFF | {"action": "nmi"})
    view, counts = bastion.plan(OPERATOR, OFF), bastion.state / "limits.json"
    if damage == "link":
        counts.unlink()
        counts.symlink_to("gone")
    else:
        counts.chmod(0) if damage == 0 else counts.write_text(damage)
    assert "limits cannot be checked" in bastion.refusal(OPERATOR, OFF)
    assert "limits cannot be checked" in bastion.confirm(OPERATOR, OFF, view)["error"]["message"]
    assert len(bmc.writes()) == 1


def test_a_dispatch_in_the_future_still_counts(bastion, bmc):
    bastion.grants = [grant(limit={"count": 1, "per": "1s"})]
    bastion.start().write(OPERATOR, OFF)
    (bastion.state / "limits.json").write_text('{"sre": [9999999999]}')
    assert "reached its limit" in bastion.refusal(OPERATOR, OFF)


@pytest.mark.parametrize("pattern", ["limits.lock", "bmc-*.lock", "bmc-*.json", "target-*", "head", "."])
def test_a_state_file_that_cannot_be_opened_refuses_the_write(bastion, bmc, pattern):
    bastion.start().write(OPERATOR, OFF | {"action": "nmi"})
    view = bastion.plan(OPERATOR, OFF)
    (path,) = [bastion.state] if pattern == "." else bastion.state.glob(pattern)
    path.chmod(0)
    assert "Permission denied" in bastion.confirm(OPERATOR, OFF, view)["error"]["message"]
    assert len(bmc.writes()) == 1


@pytest.mark.parametrize("call, cause", [
    ("flock:error=ENOLCK", "cannot lock"), ("rename:error=ENOSPC", "cannot write"), ("fsync:error=EIO", "cannot write"),
    ("getsockopt:error=EPERM", "who is calling")])
def test_a_system_call_that_fails_refuses_the_write(bastion, bmc, call, cause):
    view, gate = bastion.start().plan(OPERATOR, OFF), bastion.processes["gate"].pid
    with subprocess.Popen(["strace", "-f", "-qq", "-o", "/dev/null", f"--inject={call}", "-p", str(gate)]) as tracer:
        wait_until(lambda: status_of(gate)["TracerPid"] != "0", "strace")
        reply = bastion.run(OPERATOR, *WRITE) if "getsockopt" in call else bastion.confirm(OPERATOR, OFF, view)
        tracer.kill()
    assert cause in str(reply) and bmc.writes() == []


@pytest.mark.parametrize("text", ['{"log_size": 0, "rec', "x" * 3_000_000], ids=["cut", "too long"])
def test_a_damaged_note_is_closed_as_unknown(bastion, bmc, text):
    bastion.start().write(OPERATOR, OFF)
    (note,) = bastion.state.glob("target-*")
    note.write_text(text)
    assert (bastion.restart("gate").phases()[-1], note.read_text(), bastion.verify().code) == ("unknown", "", 0)


def test_a_retry_after_412_does_not_erase_the_note_of_an_unrecorded_outcome(bastion, mock):
    bmc = bastion.add("db-01", mock(if_match="strong", patch={DELL_SYSTEM: {"@odata.etag": 'W/"a1"'}}))
    bmc.rule(method="write", hold="before", times=1)
    bastion.grants, pxe = [grant(may=["boot"])], OFF | {"action": "pxe"}
    view = bastion.start().plan(OPERATOR, pxe)
    with bastion.connect(OPERATOR) as connection:
        send_frame(connection, {"call": "confirm", "allow": ["all"], "operation": pxe, "token": view["confirm_token"]})
        bmc.wait_held()
        no_more_records = f"--fsize={bastion.audit_log.stat().st_size}"
        gate = bastion.processes["gate"].pid
        subprocess.run(DAEMONS["gate"].command("prlimit", "--pid", gate, no_more_records), check=True)
        bmc.release()
        assert "could not be written" in last_frame(connection)["answer"]["result"]["message"]
    assert (bastion.restart("gate").phases(), len(bmc.writes())) == (["planned", "dispatched", "unknown"], 1)


@pytest.mark.parametrize("daemon, delivery", [("read", None), ("act", "not-sent")])
def test_without_the_reader_or_the_actor_nothing_is_sent(bastion, bmc, daemon, delivery):
    view = bastion.start().plan(OPERATOR, OFF)
    bastion.stop(daemon)
    reply = bastion.confirm(OPERATOR, OFF, view)
    assert reply["answer"]["result"]["delivery"] == delivery if delivery else reply["error"]["kind"] == "refused"
    assert bmc.writes() == []


def test_pins_that_cannot_be_read_are_not_taken_for_none(rack, mock):
    bmc = rack.add("db-01", mock(), tls_fingerprint=None)
    rack.state.mkdir(parents=True)
    (rack.state / "known_bmcs").symlink_to(rack.home / "unmounted" / "known_bmcs")
    result = rack.run("power")
    assert (result.code, bmc.requests()) == (2, []) and "known_bmcs" in result.err


def test_a_pipe_works_as_a_password_file_and_one_with_no_writer_fails_its_target_alone(rack, mock):
    bmc = mock()
    for name in ("fed", "dry", "ca"):
        os.mkfifo(rack.home / name, 0o600)
        rack.add(name, bmc, **({"tls_fingerprint": None, "ca_file": rack.home / name} if name == "ca" else {
            "password_file": rack.home / name}))
    threading.Thread(target=(rack.home / "fed").write_text, args=[READER.password], daemon=True).start()
    assert [entry.get("error_kind") for entry in rack.run("power", "--json").json] == [None, "config", "config"]


def test_closed_standard_streams_never_become_a_socket_or_the_log(rack, mock):
    bmc = rack.add("db-01", mock(), allow="all", insecure=True, tls_fingerprint=None)  # so that it prints a warning

    def run(*words):
        return rack.run("-c", 'exec "$@" <&- >&- 2>&-', "sh", BIN / "rackhands", *words, program="/bin/sh").code
    assert (run("health"), run(*WRITE), len(bmc.writes()), rack.run("audit", "verify").code) == (2, 0, 1, 0)


def test_names_that_match_nothing_cost_little_and_hide_no_target(bastion, bmc):
    result = bastion.start().run(AGENT, "targets", "--json", "db-01", *(f"{letter * 900}[1-49999]" for letter in "xy"))
    assert (result.code, len(result.json), result.json[0]["target"]) == (2, 1002, "db-01")
    assert result.json[-1]["error"].startswith("98998 more names")
    assert int(status_of(bastion.processes["gate"].pid)["VmHWM"].split()[0]) < 40_000


@pytest.mark.parametrize("words", [
    ("show", "--target", "tag:prod"), ("show", "--target", "all"), ("show", "--target", "a,b"), ("show", "--user", ""),
    ("show", "--plan", " "), ("verify", "--head", "")], ids=str)
def test_a_filter_that_cannot_be_applied_is_an_error(rack, mock, words):
    rack.add("db-01", mock(), allow="all", tags=["prod"])
    rack.run(*WRITE)
    assert (rack.run("audit", words[0]).code, rack.run("audit", *words).code) == (0, 2)


def landlock_rules(rack, *words):
    """For each daemon that starts, its paths with their rights."""
    trace = rack.home / "trace"
    rack.run("-f", "-y", "-o", trace, "-e", "trace=execve,landlock_add_rule", BIN / "rackhands", *words,
             program="/usr/bin/strace")
    names = dict(re.findall(r'(?m)^(\d+) +execve\("[^"]*/(rh-\w+)"', trace.read_text()))
    rules = {name: {} for name in names.values()}
    rule = r"(?m)^(\d+) .*allowed_access=([^,]+), parent_fd=\d+<([^>]+)>"
    for pid, rights, path in re.findall(rule, trace.read_text()):
        rules[names[pid]][path] = rights
    return rules


@needs_root
def test_a_local_gate_opens_its_own_files_and_not_their_folder(rack, mock):
    bmc, log = rack.add("db-01", mock(), allow="all"), rack.home / "secrets" / "audit.jsonl"
    rules = landlock_rules(rack, "--audit-log", log, *WRITE)["rh-gate"]
    assert set(rules) == {str(log), f"{log}.d", str(log.parent)} and len(bmc.writes()) == 1
    assert rules[str(log.parent)] == "LANDLOCK_ACCESS_FS_READ_DIR"


def test_a_local_gate_whose_log_was_moved_sends_nothing_until_it_is_started_again(rack, mock, serve):
    bmc = rack.add("db-01", mock(), allow="all")
    session = serve("--allow", "power")
    token = session.call("power_action", **OFF)["confirm_token"]
    rack.audit_log.rename(f"{rack.audit_log}.1")
    told = session.failed_call("power_action", **OFF, confirm_token=token)["error"]
    assert "restart this MCP server" in told and bmc.writes() == []
    assert (rack.run(*WRITE).code, rack.run("audit", "verify").code) == (0, 0)


def test_on_a_bastion_names_resolve_after_the_hosts_file_was_replaced(bastion, mock):
    etc, bmc = bastion.private_etc(), mock()
    bastion.add("db-01", bmc, redfish=f"bmc.test:{bmc.port}")
    assert "cannot look up" in bastion.start().refusal(OPERATOR, OFF)
    etc.replace("hosts", "127.0.0.1 bmc.test\n")
    assert bastion.write(OPERATOR, OFF)["delivery"] == "accepted"


@needs_root
@pytest.mark.parametrize("secret_in_etc", [None, "a control password", "a bastion's key"])
def test_and_in_local_mode_unless_etc_holds_a_secret(rack, mock, secret_in_etc):
    etc, bmc = PrivateEtc(rack.home), mock()
    rack.add("db-01", bmc, redfish=f"bmc.test:{bmc.port}", allow="all")
    if secret_in_etc == "a bastion's key":
        (etc.path / "rackhands").mkdir()
        (etc.path / "rackhands/plan.key").touch()
    if secret_in_etc == "a control password":
        os.rename(rack.targets[0]["control"]["password_file"], etc.path / "control.pass")
        rack.targets[0]["control"]["password_file"] = "/etc/control.pass"
        rack.save()
    _, *words = etc.command([BIN / "rh-mcp", "--allow", "power"])
    session = Session(rack.start(*words, program="/usr/bin/unshare", encoding=None), LEGACY[-1], {})
    session.start_reading()
    session.initialize()
    assert "cannot look up" in session.failed_call("power_action", **OFF)["error"]
    etc.replace("hosts", "127.0.0.1 bmc.test\n")
    if secret_in_etc:
        assert "cannot look up" in session.failed_call("power_action", **OFF)["error"]
    else:
        session.call("power_action", **OFF, confirm_token=session.call("power_action", **OFF)["confirm_token"])
        assert bmc.power == "Off"


def test_the_worker_drops_its_descriptors_before_it_looks_up_a_name(bastion, mock):
    bmc = mock()
    bastion.add("db-01", bmc, redfish=f"localhost:{bmc.port}")
    actor, trace = bastion.start().processes["act"].pid, bastion.root / "trace"
    strace = ["strace", "-f", "-qq", "-o", trace, "-e", "trace=close_range,openat,socket", "-p", str(actor)]
    with subprocess.Popen(strace) as tracer:
        wait_until(lambda: status_of(actor)["TracerPid"] != "0", "strace")
        assert bastion.write(OPERATOR, OFF)["delivery"] == "accepted"
        tracer.terminate()
    calls = trace.read_text()
    assert re.match(r"\d+ +close_range\(0,", calls) and "/etc/hosts" in calls
