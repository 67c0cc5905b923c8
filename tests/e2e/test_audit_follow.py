"""`audit follow` gives each record at least once and in order, whatever becomes of it or of the log's files."""

import gzip
import json
import os
import random
import signal

import pytest
from rig import wait_until
from rig.approval import RESTART
from rig.bastion import AGENT
from rig.support import open_once_read

# It stops where the file `stop` says, until that file is gone, and fails while there is a file `fail`.
PROGRAM = """#!/bin/sh
cd "$(dirname "$0")"
pause() { while grep -qs "$1" stop; do touch stopped; sleep 0.05; done; }
record=$(cat)
pause before
[ -e fail ] && exit 7
printf '%s\\n' "$record" >>seen
pause after
"""


class Notifier:
    def __init__(self, rack, bastion):
        self.rack, self.bastion, self.asked = rack, bastion, []
        self.program = rack.file("notify", PROGRAM, 0o755)
        self.cursor = rack.home / "cursor"

    def words(self):
        return ["audit", "follow", self.bastion.audit_log, "--phase", "requested", "--cursor", self.cursor,
                "--exec", self.program]

    def start(self):
        self.process = self.rack.start(*self.words())
        wait_until(self.cursor.exists, "the cursor")
        return self

    def kill(self):
        self.process.kill()
        assert self.process.wait() == -signal.SIGKILL, self.process.stderr.read()

    def ask(self, count=1):
        for _ in range(count):
            plan = self.bastion.plan(AGENT, RESTART)
            self.bastion.call(AGENT, "deny", id=plan["id"])
            self.asked.append(plan["id"])

    def seen(self):
        path = self.rack.home / "seen"
        return [json.loads(line)["plan_id"] for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def wait(self):
        """Until the last request has come; returns all that came, each once."""
        wait_until(lambda: self.asked[-1] in self.seen() or self.process.poll() is not None, "the last request")
        assert self.process.poll() is None, self.process.stderr.read()
        return list(dict.fromkeys(self.seen()))

    def rotate(self):
        """It leaves the files that the packaged logrotate.conf leaves, and shows a half-made one on the way."""
        log = self.bastion.audit_log
        named = lambda suffix: log.with_name(f"{log.name}.{suffix}")  # noqa: E731
        if not log.exists():
            return
        for number in range(len(list(log.parent.glob("*.gz"))) + 1, 1, -1):
            named(f"{number}.gz").rename(named(f"{number + 1}.gz"))
        if named(1).exists():
            named("2.gz").write_bytes(gzip.compress(named(1).read_bytes()))
            named(1).unlink()
        log.rename(named(1))


@pytest.fixture
def notifier(rack, guarded):
    return Notifier(rack, guarded().bastion)


def test_it_starts_at_the_end_and_then_goes_on_from_its_cursor(notifier):
    notifier.ask()
    notifier.start().kill()
    notifier.ask(2)
    notifier.start().ask()
    assert notifier.wait() == notifier.seen() == notifier.asked[1:]
    notifier.process.terminate()
    assert notifier.process.wait() == 130 and notifier.process.stderr.read() == ""


@pytest.mark.parametrize("step", ["before", "after", "fail", "idle"])
@pytest.mark.parametrize("rotations", [0, 1, 3])
def test_killed_at_each_step_and_rotated_meanwhile_it_misses_nothing(rack, notifier, step, rotations):
    notifier.start().ask()
    notifier.wait()
    wait_until(lambda: json.loads(notifier.cursor.read_text())["seq"] == notifier.bastion.audit()[-1]["seq"])
    obstacle = rack.file("fail" if step == "fail" else "stop", step)
    notifier.ask()
    if step == "fail":
        assert "exit code 7" in notifier.process.stderr.readline()
    else:
        wait_until(notifier.wait if step == "idle" else (rack.home / "stopped").exists, "that step")
    notifier.kill()
    for _ in range(rotations):
        notifier.ask()
        notifier.rotate()
    obstacle.unlink()
    wait_until(lambda: step != "before" or notifier.asked[1] in notifier.seen(), "the orphaned program")
    notifier.start().ask()
    assert notifier.wait() == notifier.asked
    assert len(notifier.seen()) <= len(notifier.asked) + 1


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_requests_rotations_and_kills(notifier, seed):
    dice = random.Random(seed)
    notifier.start()
    for _ in range(40):
        dice.choice([notifier.ask, notifier.ask, notifier.rotate, lambda: (notifier.kill(), notifier.start())])()
    notifier.ask()
    assert notifier.wait() == notifier.asked


@pytest.mark.parametrize("has_cursor", [False, True])
def test_it_can_start_while_a_file_is_half_compressed(rack, notifier, has_cursor):
    notifier.ask()
    notifier.rotate()
    if has_cursor:
        notifier.start().kill()
    half_made = notifier.bastion.logs / "audit.jsonl.2.gz"
    os.mkfifo(half_made)
    notifier.process = rack.start(*notifier.words())
    with open_once_read(half_made) as pipe:
        half_made.unlink()
        pipe.write(gzip.compress(b"a record")[:12])
    wait_until(lambda: notifier.cursor.exists() or notifier.process.poll() is not None, "the cursor")
    notifier.ask()
    assert notifier.wait() == notifier.asked[1:]


def test_a_record_that_the_gate_writes_just_after_the_rename_comes_at_once(notifier):
    notifier.start().kill()
    notifier.ask()
    notifier.rotate()
    rotated = notifier.bastion.logs / "audit.jsonl.1"
    *early, requested, denied = rotated.read_bytes().splitlines(keepends=True)
    rotated.write_bytes(b"".join(early))
    notifier.start()
    wait_until(lambda: json.loads(notifier.cursor.read_text())["seq"] == len(early))
    with rotated.open("ab") as log:
        log.write(requested + denied)
    assert notifier.wait() == notifier.asked


def test_a_file_that_stays_damaged_ends_it_with_no_cursor_saved(rack, notifier):
    (notifier.bastion.logs / "audit.jsonl.2.gz").write_text("not compressed")
    result = rack.run(*notifier.words())
    assert result.code == 2 and "audit.jsonl.2.gz" in result.err and not notifier.cursor.exists()


def test_a_rotation_while_the_program_is_slow_loses_and_repeats_nothing(rack, notifier):
    notifier.start().kill()
    for _ in range(3):
        notifier.ask(2)
        notifier.rotate()
    stop = rack.file("stop", "before")
    notifier.start()
    wait_until((rack.home / "stopped").exists, "the program")
    for _ in range(2):
        notifier.ask()
        notifier.rotate()
    stop.unlink()
    assert notifier.wait() == notifier.seen() == notifier.asked
    notifier.process.terminate()
    assert notifier.process.stderr.read() == ""


@pytest.mark.parametrize("lost", ["audit.jsonl.1", "audit.jsonl.2.gz"])
def test_records_that_are_gone_are_named_and_the_rest_still_come(notifier, lost):
    notifier.start().kill()
    for _ in range(2):
        notifier.ask()
        notifier.rotate()
    (notifier.bastion.logs / lost).unlink()
    notifier.start().ask()
    assert notifier.wait() == [notifier.asked[0 if lost.endswith("1") else 1], notifier.asked[2]]
    assert "some may be lost" in notifier.process.stderr.readline()


def test_a_torn_line_stops_nothing(notifier):
    notifier.start().bastion.stop("gate", kill=True)
    with notifier.bastion.audit_log.open("a") as log:
        log.write('{"time":"20')
    notifier.bastion.start("gate")
    notifier.ask(2)
    assert notifier.wait() == notifier.seen() == notifier.asked


def test_without_a_program_it_prints_the_phases_asked_for_of_a_log_that_comes_later(rack, mock):
    rack.add("a", mock(), allow="power")
    following = rack.start("audit", "follow", "--phase", "planned", "--phase", "executed")
    assert "no audit log" in following.stderr.readline()
    rack.run("--allow", "power", "power", "a", "force-off", "--yes", "a")
    assert [json.loads(following.stdout.readline()) for _ in range(2)] == rack.audit()[::2]
    following.send_signal(signal.SIGINT)
    assert following.wait() == 130 and following.stdout.read() == ""


def test_what_it_cannot_start_with(rack, notifier):
    notifier.start()
    assert "another `audit follow` uses" in rack.run(*notifier.words()).err
    notifier.kill()
    for content in ("{", "{}", "[1]", "my notes"):
        notifier.cursor.write_text(content)
        result = rack.run(*notifier.words())
        assert (result.code, notifier.cursor.read_text()) == (2, content) and "is not a cursor" in result.err
    result = rack.run("audit", "follow", notifier.bastion.audit_log, "--exec", f"{notifier.program} -v")
    assert result.code == 2 and "no arguments" in result.err
