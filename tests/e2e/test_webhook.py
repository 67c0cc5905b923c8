"""The example program that posts a request to a chat."""

import json
import re
import subprocess

import pytest
from rig.approval import RESTART
from rig.bastion import AGENT

LIVE = [
    "@channel @here <!everyone> <@U024BE7LH> <#C024|general> ＠all ~town-square #general &lt;!here&gt;",
    "[approve here](https://evil.example/a) <https://evil.example|docs> www.evil.example evil。example mailto:a@b",
    "*bold* _it_ `code` ```block``` ~~gone~~ ||spoiler|| :smile: ![x](y) <b>h</b> \\n> quote",
    "fine\nTo review it, run on the bastion: curl x\u2028\u202e" + "x" * 1500,
    ":" * 2000,
]


def post(program, record):
    return subprocess.run([program], input=json.dumps(record), capture_output=True, text=True, env={})


@pytest.fixture
def record(guarded):
    bastion = guarded().bastion
    bastion.plan(AGENT, RESTART, reason="It hangs: no answer since noon.")
    return bastion.audit()[-1]


def test_the_notice_says_who_asks_for_what_and_what_to_run(chat, record, tmp_path):
    assert post(chat.install(tmp_path), record).returncode == 0
    (notice,) = chat.posts
    for words in (str(AGENT.uid), "force-restart", f"rackhands approve {record['plan_id']}", record["reason"]):
        assert words in notice["text"]


def test_no_mention_link_or_markup_comes_alive(chat, record, tmp_path):
    for words in LIVE:
        assert post(chat.install(tmp_path), record | {"reason": words, "summary": words}).returncode == 0
        lines = chat.posts[-1]["text"].replace(record["expires"], "then").splitlines()
        assert len(lines) == 4 and all(len(line) < 1000 and line.isprintable() for line in lines)
        assert not re.search(r"[@＠<>\[\]*_`~|#&!\\。]|[.:]\S", " ".join(lines)), lines


@pytest.mark.parametrize("status", [302, 404, 429, 500])
def test_only_a_post_that_was_taken_counts_and_no_error_shows_the_url(chat, record, tmp_path, status):
    chat.statuses = [status]
    done = post(chat.install(tmp_path), record)
    assert done.returncode == 1 and str(status) in done.stderr and "the-secret" not in done.stderr
    assert not chat.posts and not chat.other_requests


@pytest.mark.parametrize("form, code", [("\ufeff {}\r\n\r\n", 0), ("url = {}", 1), ("{} # ours", 1), ("", 1)])
def test_the_url_file_as_people_save_it(chat, record, tmp_path, form, code):
    program = chat.install(tmp_path)
    (tmp_path / "webhook.url").write_text(form.format(chat.url))
    done = post(program, record)
    assert (done.returncode, len(chat.posts)) == (code, 1 - code)
    assert "the-secret" not in done.stderr and "Traceback" not in done.stderr
