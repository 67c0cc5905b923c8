"""G6: no record, no write; and a chain that shows tampering but survives accidents."""

import gzip
import hashlib
import json
import os
import re
import subprocess

import pytest
from rig.bastion import DAEMONS, OPERATOR
from rig.paths import PATIENCE
from rig.support import open_once_read

RESTART = {"target": "db-01", "action": "force-restart"}
WRITE = ("--allow", "power", "power", "db-01", "force-restart", "--yes", "db-01")


@pytest.fixture
def lines(rack, mock):
    rack.add("db-01", mock(), allow="power")
    assert [rack.run(*WRITE).code for _ in range(2)] == [0, 0]
    return rack.audit_log.read_bytes().splitlines(keepends=True)


def verify(rack, *flags):
    result = rack.run("audit", "verify", *flags)
    return result.code, result.out + result.err


def resealed(line, **changes):
    record = json.loads(line) | changes
    del record["hash"]
    start = json.dumps(record)[:-1].encode()
    return start + b',"hash":"%s"}\n' % hashlib.sha256(start).hexdigest().encode()


def test_the_chain_can_be_checked_with_the_manual_alone(lines):
    previous = "0" * 64
    for seq, line in enumerate(lines, 1):
        record = json.loads(line)
        assert (record["seq"], record["prev"]) == (seq, previous)
        previous = hashlib.sha256(line[: line.rindex(b',"hash":')]).hexdigest()
        assert record["hash"] == previous


def test_verify_names_the_first_bad_line(rack, lines):
    a, b, c, d, e, f = lines
    for tampered, bad_line in [
        ([a, b, c.replace(b"db-01", b"db-02"), d, e, f], 3),
        ([a, b, d, e, f], 3),
        ([b, c, d, e, f], 1),
        ([a, c, b, d, e, f], 2),
        ([a, b, b, c, d, e, f], 3),
        ([a, b"junk\n", b, c, d, e, f], 2),
        ([a, resealed(b, user="x"), c, d, e, f], 3),
        ([a, b, c, d, e, f.replace(b"executed", b"failed")], 6),
        ([a, b, c, d, e, f[:50] + b"\n"], 6),
        ([a, b, c[:50] + b"\n", d, e, f], 3),
        ([a, b"x" * 3_000_000 + b"\n", b], 2),
    ]:
        rack.audit_log.write_bytes(b"".join(tampered))
        code, said = verify(rack)
        assert code != 0 and f"audit.jsonl:{bad_line}:" in said, said


def test_a_cut_log_shows_against_a_kept_head_and_at_the_next_write(rack, lines):
    head = json.loads(lines[-1])["hash"]
    assert verify(rack, "--head", head)[0] == 0
    rack.audit_log.write_bytes(b"".join(lines[:3]))
    assert (verify(rack)[0], verify(rack, "--head", head)[0] != 0) == (0, True)
    rack.run(*WRITE)
    assert "audit.jsonl:4:" in verify(rack)[1]


@pytest.mark.parametrize("kept", [1, 200, -2, -1])
def test_a_torn_line_is_survived(rack, lines, kept):
    following = resealed(lines[0], seq=7, prev=json.loads(lines[-1])["hash"])
    rack.audit_log.write_bytes(b"".join(lines) + following[:kept])
    assert verify(rack)[0] == 0
    assert rack.run(*WRITE).code == 0
    code, said = verify(rack)
    assert code == 0 and ("torn" in said) == (kept != -1)


def test_the_chain_runs_through_rotated_files(rack, lines):
    oldest = rack.audit_log.with_name("audit.jsonl.2.gz")
    oldest.write_bytes(gzip.compress(rack.audit_log.read_bytes()))
    rack.audit_log.unlink()
    rack.run(*WRITE)
    middle = rack.audit_log.rename(f"{rack.audit_log}.1")
    rack.run(*WRITE)
    assert verify(rack)[0] == 0 and rack.audit()[0]["seq"] == 10
    hidden = middle.rename(rack.home / "hidden")
    assert verify(rack)[0] != 0
    hidden.rename(middle)
    oldest.unlink()
    code, said = verify(rack)
    assert code == 0 and "starts at record 7" in said


def run_during_rotation(rack, *words):
    """The log has 12 records in two files, and both move while the command waits at an empty third."""
    named = lambda number: rack.audit_log.with_name(f"audit.jsonl.{number}")  # noqa: E731
    rack.audit_log.rename(named(1))
    assert [rack.run(*WRITE).code for _ in range(2)] == [0, 0]
    os.mkfifo(named(9))
    process = rack.start("--json", "audit", *words)
    with open_once_read(named(9)):
        named(9).unlink()
        named(9).touch()
        named(1).rename(named(2))
        rack.audit_log.rename(named(1))
        rack.audit_log.touch()
    out, err = process.communicate(timeout=PATIENCE)
    return process.returncode, out, err


def test_verify_starts_over_after_a_rotation(rack, lines):
    code, out, _ = run_during_rotation(rack, "verify")
    assert (code, json.loads(out)["records"], json.loads(out)["first_seq"]) == (0, 12, 1)


def test_verify_starts_over_when_a_record_reaches_a_file_that_it_has_read(rack, lines):
    rotated = rack.audit_log.rename(f"{rack.audit_log}.1")
    rotated.write_bytes(b"".join(lines[:-1]))
    os.mkfifo(rack.audit_log)
    process = rack.start("--json", "audit", "verify")
    with open_once_read(rack.audit_log):
        rack.file("empty", "").rename(rack.audit_log)
        with rotated.open("ab") as log:
            log.write(lines[-1])
    out, _ = process.communicate(timeout=PATIENCE)
    assert (process.returncode, json.loads(out)["records"]) == (0, len(lines))


def test_show_does_not_pass_off_a_list_with_gaps_as_whole(rack, lines):
    code, _, err = run_during_rotation(rack, "show")
    assert code == 2 and "was rotated while it was read" in err
    assert len(json.loads(rack.run("--json", "audit", "show").out)) == 12


def test_a_file_that_is_being_compressed_counts_once(rack, lines):
    rotated = rack.audit_log.rename(f"{rack.audit_log}.1")
    rack.file(f"{rotated}.gz", gzip.compress(b"".join(lines))[:40])
    assert rack.run("--json", "audit", "verify").json["records"] == len(lines)
    assert rack.run("--json", "audit", "show").json == [json.loads(line) for line in lines]


def test_several_local_gates_share_one_chain(rack, mock):
    for index, bmc in enumerate(mock.fleet(count=8)):
        rack.add(f"m{index}", bmc, allow="power")
    running = [rack.start("--allow", "power", "power", f"m{index}", "nmi", "--yes", f"m{index}") for index in range(8)]
    assert [process.wait() for process in running] == [0] * 8
    assert verify(rack)[0] == 0 and sorted(rack.phases()) == sorted(["planned", "dispatched", "executed"] * 8)


def test_a_second_local_gate_neither_writes_beside_nor_closes_a_live_write(rack, mock):
    bmc = rack.add("db-01", mock(rules=[{"method": "write", "hold": "before"}]), allow="power")
    first = rack.start(*WRITE)
    bmc.wait_held()
    assert rack.run(*WRITE).code == 3
    bmc.release()
    assert (first.wait(), len(bmc.writes())) == (0, 1) and "unknown" not in rack.phases()


@pytest.mark.parametrize("log", ["/dev/full", "/proc/none/audit.jsonl"])
def test_a_log_that_cannot_be_written_refuses_the_write(rack, mock, log):
    bmc = rack.add("db-01", mock(), allow="power")
    result = rack.run("--audit-log", log, *WRITE)
    assert (result.code, bmc.writes()) == (3, []) and "audit log" in result.err + result.out
    assert not os.path.exists(log + ".d")


def test_where_the_log_is_and_turning_it_off(rack, mock):
    rack.top["audit_log"] = "~/by-file.jsonl"
    rack.add("db-01", mock(), allow="power")
    variable = {"RACKHANDS_AUDIT_LOG": "by-variable.jsonl"}
    off = rack.run("--audit-log", "off", *WRITE)
    assert (off.code, list(rack.home.rglob("*.jsonl"))) == (0, []) and "WARN" in off.err
    for flags, env, name in [
        ((), None, "by-file"),
        ((), variable, "by-variable"),
        (("--audit-log", "flag.jsonl"), variable, "flag"),
    ]:
        rack.run(*flags, *WRITE, env=env)
        assert len((rack.home / f"{name}.jsonl").read_text().splitlines()) == 3


def test_on_a_full_disk_nothing_is_sent(bastion, mock):
    bmc = bastion.add("db-01", mock())
    subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size=64k,mode=750,uid={DAEMONS['gate'].uid}", "none", bastion.logs], check=True
    )
    try:
        view = bastion.start().plan(OPERATOR, RESTART)
        subprocess.run(["dd", "if=/dev/zero", f"of={bastion.logs}/filler"], capture_output=True)
        assert "No space left" in bastion.confirm(OPERATOR, RESTART, view)["error"]["message"]
        assert ["answer" in bastion.call(OPERATOR, "plan", operation=RESTART) for _ in range(10)][-1] is False
        assert not bmc.writes()
        (bastion.logs / "filler").unlink()
        assert bastion.write(OPERATOR, RESTART)["delivery"] == "accepted" and bastion.verify().code == 0
    finally:
        subprocess.run(["umount", "--lazy", bastion.logs], check=True)


def test_no_dispatched_record_no_write(bastion, mock):
    bmc = bastion.add("db-01", mock())
    view = bastion.start().plan(OPERATOR, RESTART)
    room = bastion.audit_log.stat().st_size + 20  # enough for the gate's small state files, and for no record
    subprocess.run(
        DAEMONS["gate"].command("prlimit", "--pid", bastion.processes["gate"].pid, f"--fsize={room}"), check=True
    )
    assert "cannot write the audit log" in bastion.confirm(OPERATOR, RESTART, view)["error"]["message"]
    assert (bmc.writes(), bastion.phases()) == ([], ["planned"])


def test_system_mode_records_its_start_and_journals_the_head(bastion, mock):
    bastion.add("db-01", mock())
    bastion.start().write(OPERATOR, RESTART)
    started = bastion.audit()[0]
    assert started["phase"] == "started"
    for name in ("policy", "targets"):
        assert started["digests"][name] == hashlib.sha256((bastion.root / f"{name}.yaml").read_bytes()).hexdigest()
    heads = re.findall(r"audit head \d+ (\w+)", bastion.journal("gate"))
    assert heads == [record["hash"] for record in bastion.audit()]
    assert bastion.verify("--head", heads[-1]).code == 0
