"""`policy diff` on the changes that reviewers meet. tests/unit/cli_test.cpp holds it against brute force."""

import json

import pytest
import yaml

TARGETS = """\
defaults: {username: ro, password_env: RO, allow: all, control: {username: ctl, password_env: CTL}}
targets:
  - {name: lab-1, redfish: "127.0.0.1:1", tags: [lab]}
  - {name: db-1, redfish: "127.0.0.1:2", tags: [db], ipmi: "127.0.0.1:2"}
  - {name: db-2, redfish: "127.0.0.1:3", tags: [db], allow: [power]}
"""
POLICY = """\
version: 1
membership: current
grants:
  - {name: lab, who: [group:agents], may: [power.restart], targets: [tag:lab], limit: {count: 3, per: 1h}}
  - {name: sre, who: [group:sre], may: [power, firmware], targets: [all], images: ["https://h/fw/"]}
  - {name: visit, who: [user:guest], may: [identify], targets: [all], until: 2098-01-01T00:00:00Z}
  - {name: juniors, who: [group:junior], may: [firmware], targets: [tag:db], approvers: [group:dba, user:ann]}
  - {name: why, who: [group:sre], may: [power.off], targets: [tag:db], require_reason: true}
deny:
  - {name: primary, who: [group:sre], actions: [power.nmi], targets: [db-1]}
budgets:
  - {name: quorum, targets: [tag:db], max_down: 1, settle: 10m, override: [group:sre]}
"""


@pytest.fixture
def diff(rack):
    def run(*edits, flags=("--json",), back=False):
        new = TARGETS + "---" + POLICY
        for old_text, new_text in zip(edits[::2], edits[1::2]):
            assert old_text in new
            new = new.replace(old_text, new_text)
        for folder, texts in (("old", (TARGETS, POLICY)), ("new", new.split("---"))):
            for name, text in zip(("targets.yaml", "policy.yaml"), texts):
                rack.file(f"{folder}/{name}", text)
        return rack.run("policy", "diff", *(("new", "old") if back else ("old", "new")), *flags)
    return run


@pytest.mark.parametrize("edits, who, may, targets, change", [
    (("allow: [power]", "allow: all"), "group:sre", "firmware", ["db-2"], "permitted by grant 'sre'"),
    (("count: 3", "count: 30"), "group:agents", "power.restart", ["lab-1"], "but to at most 30 per 1h"),
    (("per: 1h", "per: 30m"), "group:agents", "power.restart", ["lab-1"], "but to at most 3 per 30m"),
    (("2098", "2099"), "user:guest", "identify", ["lab-1", "db-1"], "for longer"),
    ((", until: 2098-01-01T00:00:00Z", ""), "user:guest", "identify", ["lab-1", "db-1"], "for longer"),
    (("h/fw/", "h/"), "group:sre", "https://h/IMAGE", ["lab-1", "db-1"], "permitted by grant 'sre'"),
    ((", approvers: [group:dba, user:ann]", ""), "group:sre", "firmware", ["db-1"], "no longer held to approval"),
    (("user:ann]", "user:ann, user:bob]"), "group:sre", "firmware", ["db-1"], "or user:bob"),
    (("user:ann]", "user:ann], approval_lasts: 1h"), "group:sre", "firmware", ["db-1"], "lasts 1h"),
    (("require_reason: true", "require_reason: false"), "group:sre", "power.off", ["db-1", "db-2"], "a reason"),
    (("actions: [power.nmi]", "actions: [boot]"), "group:sre", "power.nmi", ["db-1"], "deny 'primary'"),
    (("max_down: 1", "max_down: 100%"), "group:sre", "power.off", ["db-2"], "2 of 2 machines"),
    (("settle: 10m", "settle: 1m"), "group:sre", "power.off", ["db-2"], "settle 1m"),
    (("override: [group:sre]", "override: [group:sre, user:x]"), "group:sre", "power.off", ["db-2"], "user:x"),
    (("membership: current", ""), "group:sre", "", [], "membership"),
    (('ipmi: "127.0.0.1:2"', 'ipmi: "127.0.0.1:2", ipmi_writes: true'), "group:sre", "power", ["db-1"], "new way"),
])
def test_what_is_wider_one_way_is_narrower_the_other(diff, edits, who, may, targets, change):
    result = diff(*edits)
    assert result.code == 1 and result.json["narrower"] == []
    assert [entry for entry in result.json["wider"] if who in entry["who"] and may in " ".join(entry["may"])
            and entry["targets"] == targets and change in entry["change"]], result.out
    back = diff(*edits, back=True)
    assert (back.code, back.json["wider"]) == (0, []) and back.json["narrower"]


@pytest.mark.parametrize("edits", [
    (), ("name: sre", "name: operators"), ("name: quorum", "name: db"), ("name: lab,", "name: LAB,"),
    ("db-1", "db-01"), ("[tag:lab]", "[lab-1]"), ("per: 1h", "per: 60m"), ("max_down: 1", "max_down: 50%"),
    ("[group:dba, user:ann]", "[user:ann, group:dba]"), ("h/fw/", "H:443/fw"), ("\n", "\r\n"),
    ("deny:", "  - {name: old, who: [user:x], may: [power], targets: [all], until: 2020-01-01T00:00:00Z}\ndeny:"),
    ("deny:", "  - {name: again, who: [group:sre], may: [power.on], targets: [tag:db]}\ndeny:"),
])
def test_other_words_for_the_same_effect_are_no_change(diff, edits):
    result = diff(*edits)
    assert (result.code, result.json) == (0, {"wider": [], "narrower": []})


def test_a_tag_brings_its_grants_permits_and_their_conditions(diff):
    found = diff("[db], allow", "[db, lab], allow").json
    assert found["wider"] == [{"who": ["group:agents"], "also": [], "may": ["power.restart"], "targets": ["db-2"],
                               "change": "permitted by grant 'lab'"}]
    assert [(entry["who"], entry["also"]) for entry in found["narrower"]] == [(["group:sre"], ["group:agents"])]


@pytest.mark.parametrize("edits, change", [
    (('redfish: "127.0.0.1:2", ', ""), "new way"), (("tags: [lab]", "tags: [lab], wait_timeout: 1s"), "flash guard"),
    (("targets:\n", "audit_log: off\ntargets:\n"), "forgets its freezes"),
])
def test_a_setting_that_weakens_a_guard_is_wider(diff, edits, change):
    assert [entry for entry in diff(*edits).json["wider"] if change in entry["change"]]


def test_a_rename_that_resets_a_count_is_wider(diff):
    found = diff("name: lab,", "name: lab-2,").json
    assert ["starts anew" in entry["change"] for entry in found["wider"]] == [True] and found["narrower"] == []


def test_a_caller_in_two_groups_is_thought_of(diff):
    edit = "group:junior", "group:interns"
    (entry,) = diff(*edit).json["wider"]
    assert (entry["who"], entry["also"]) == (["group:sre"], ["group:junior"])
    assert "group:sre, if also group:junior" in diff(*edit, flags=()).out


def test_machines_are_followed_by_their_address_and_not_their_name(diff):
    swapped = diff("127.0.0.1:1", "SWAP", "127.0.0.1:3", "127.0.0.1:1", "SWAP", "127.0.0.1:3").json
    assert ["lab-1"] in [entry["targets"] for entry in swapped["wider"] if entry["who"] == ["group:agents"]]
    alias = '  - {name: again, redfish: "127.0.0.1:2", ipmi: "127.0.0.1:2"}\n'
    unguarded = diff("targets:\n", "targets:\n" + alias).json
    assert any("deny 'primary'" in entry["change"] for entry in unguarded["wider"])


def test_what_only_one_mode_can_use_counts_unless_the_other_is_named(diff):
    edit = "tags: [lab]", 'tags: [lab], ipmi: "127.0.0.1:1"'
    assert [diff(*edit, flags=flags).code for flags in ((), ("--mode", "local"), ("--mode", "system"))] == [1, 1, 0]


def test_a_user_may_be_written_as_a_name_and_as_a_number(rack):
    rules = {"version": 1, "grants": [{"name": "a", "who": ["user:ann"], "may": ["power"], "targets": ["all"]}]}
    for folder, user in (("number", "user:1234"), ("other", "user:bob"), ("none", None)):
        denies = [{"name": "d", "who": [user], "actions": ["power"], "targets": ["all"]}] if user else []
        rack.file(f"{folder}/targets.yaml", json.dumps(yaml.safe_load(TARGETS)))
        rack.file(f"{folder}/policy.yaml", json.dumps({**rules, "deny": denies}))
    assert [rack.run("policy", "diff", old, "none").code for old in ("number", "other")] == [1, 0]


def test_files_that_cannot_be_compared_are_an_error_and_never_not_wider(diff, rack):
    broken = diff("max_down: 1", "max_down: none")
    assert (broken.code, broken.out) == (2, "") and "new/policy.yaml:12" in broken.err
    (rack.home / "new" / "policy.yaml").unlink()
    assert rack.run("policy", "diff", "old", "new").code == 2
