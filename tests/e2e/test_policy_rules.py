"""`deny`, `until`, `require_reason` and `tests`: at the gate, and as a reviewer sees them."""

import json
import time
from datetime import datetime, timezone

import pytest
from rig import REPO
from rig.bastion import AGENT, AGENTS, OPERATOR, SRE, User, grant
from rig.cluster import EVERYONE, IMAGES, restart

POLICY = """\
version: 1
grants:
  - name: agents
    who: [group:rh-test-agents]
    may: [power, boot, boot.persistent]
    targets: [tag:db, tag:lab]
    require_reason: true
    until: 2099-01-15T18:00:00+01:00
  - name: db-needs-approval
    who: [group:rh-test-agents]
    may: [power]
    targets: [tag:db]
    approvers: [group:rh-test-sre]
    approval_lasts: 15m
  - name: images
    who: [group:rh-test-sre]
    may: [firmware]
    targets: [all]
    images: [https://images.example.net/fw/]
deny:
  - name: never-the-primary
    actions: [power, boot.persistent]
    targets: [db-01]
budgets:
  - name: quorum
    targets: [tag:db]
    max_down: 1
    settle: 10m
"""


def deny(*actions, **keys):
    return [{"name": "hands-off", "actions": actions, "targets": ["db-0"], **keys}]


@pytest.mark.parametrize("actions, words, held", [
    (["boot.pxe"], ("--override", "pxe", "--persistent"), True),
    (["boot.persistent"], ("--override", "hdd", "--persistent"), True),
    (["boot.persistent"], ("--override", "hdd"), False),
    (["power.force-restart"], ("--override", "pxe", "--then", "force-restart"), True),
    (["virtual-media"], ("--override", "cd", "--image", f"{IMAGES}a.iso", "--then", "force-restart"), True),
])
def test_g12_no_form_of_a_write_escapes_a_deny_not_even_for_root(cluster, bastion, actions, words, held):
    db = cluster(tree="hpe-dl380-gen10", deny=deny(*actions), start=False)
    bastion.grants[0]["may"].append("boot.persistent")
    bastion.start()
    result = db.write("boot", "db-0", *words, user=User(0))
    assert (result.code, db.sent()[0]) == ((3, 0) if held else (0, 1))
    assert not held or "deny 'hands-off'" in result.json["error"]


def test_a_deny_whose_name_did_not_resolve_binds_everyone_but_root(cluster):
    db = cluster(deny=deny("power", who=["group:rh-test-no-such-group"]))
    assert "did not resolve" in db.restart("db-0").json["error"] and db.restart("db-0", user=User(0)).code == 0


def test_a_grant_that_ends_after_planning_sends_nothing_and_its_conditions_stay(cluster, bastion):
    db = cluster(start=False)
    end = int(time.time()) + 4
    until = datetime.fromtimestamp(end, timezone.utc).isoformat()
    bastion.grants = [grant("for-now", who=EVERYONE, until=until, require_reason=True), grant()]
    bastion.start()
    plan = bastion.plan(AGENT, restart("db-0"), reason="ticket 7")
    time.sleep(max(0, end - time.time()))
    assert "ended at" in bastion.confirm(AGENT, restart("db-0"), plan)["error"]["message"]
    assert "needs a reason" in db.restart("db-0", "--reason", " ").json["error"] and db.sent() == [0] * 4
    assert db.restart("db-0", "--reason", "ticket 7").code == 0


def test_the_shortest_wait_and_the_shortest_approval_hold(cluster, bastion):
    cluster(start=False)
    approvers = {"who": [f"group:{AGENTS}"], "approvers": [f"group:{SRE}"]}
    bastion.grants = [grant("a", **approvers, approval_wait="2h", approval_lasts="20m"),
                      grant("b", **approvers, approval_wait="1h", approval_lasts="30m")]
    bastion.start()

    def minutes_left(view):
        return round((datetime.fromisoformat(view["expires"]).timestamp() - time.time()) / 60)
    plan = bastion.plan(AGENT, restart("db-0"))
    approved = bastion.call(OPERATOR, "approve", id=plan["id"], typed_name="db-0")["answer"]
    assert (minutes_left(plan), minutes_left(approved)) == (60, 20)


@pytest.fixture
def review(rack):
    """Nothing listens at these addresses, and nothing here dials them."""
    for port, (name, tags) in enumerate([("db-01", ["db"]), ("db-02", ["db"]), ("lab-01", ["lab"]), ("vault", [])], 1):
        rack.add(name, redfish=f"https://127.0.0.1:{port}", tls_fingerprint="ab" * 32, tags=tags,
                 allow="all" if tags else None)
    return lambda text, *words: rack.run(*words, "--policy", rack.file("policy.yaml", text))


@pytest.mark.parametrize("old, new, cause", [
    ("18:00:00+01:00", "18:00:00", "8: until must be a time with its zone"),
    ("require_reason: true", "require_reason: maybe", "7: "),
    ("approval_lasts: 15m", "approval_lasts: 2h", "14: "),
    ("    approvers: [group:rh-test-sre]\n", "", "approvers"),
    ("    actions: [power, boot.persistent]\n", "    may: [power]\n", "22: unknown key 'may'"),
    ("    targets: [db-01]", "    who: []\n    targets: [db-01]", "23: who is empty"),
    ("targets: [db-01]", "targets: [db-1]", "21: deny 'never-the-primary' names db-1"),
    ("    targets: [tag:db]\n    max", "    targets: [tag:dbs]\n    max", "25: budget 'quorum' names tag:dbs"),
    *[("max_down: 1", f"max_down: {value}", "27: max_down") for value in ("0", "-1", "1.5", "0%", "101%", "one")],
    ("    settle: 10m\n", "", "settle"),
    ("settle: 10m", "settle: 10", "28: "),
])
def test_a_mistake_is_an_error_with_its_line(review, old, new, cause):
    assert old in POLICY and review(POLICY, "config", "check").code == 0
    for command in ("config", "policy"):
        result = review(POLICY.replace(old, new), "--json", command, "check")
        assert result.code == 2 and cause in result.json["errors"][0], result


def test_check_warns_of_an_approval_that_would_lapse_and_of_a_grant_that_has_ended(review):
    def warnings(text):
        return "\n".join(review(text, "--json", "policy", "check").json["warnings"])
    assert "lapse" not in warnings(POLICY) and "ended" not in warnings(POLICY)
    short = POLICY.replace("    approval_lasts: 15m\n", "")
    assert "'db-needs-approval' has approvals that last 2m" in warnings(short) and "'quorum' (10m)" in warnings(short)
    assert "lapse" not in warnings(short.replace("[tag:db]\n    max", "[tag:lab]\n    max"))
    assert "'agents' ended at 2019-01-15T17:00:00Z" in warnings(POLICY.replace("2099", "2019"))


def test_explain_shows_every_rule_and_the_line_that_decides(review):
    def explain(*words):
        words = "policy", "explain", "--user", "61999", "--groups", "rh-test-agents", *words
        return review(POLICY, "--json", *words).json, review(POLICY, *words)
    denied, shown = explain("db-01", "power.off")
    assert not denied["allowed"] and denied["decided_at"].endswith("policy.yaml:21") and denied["deny"][0]["matches"]
    assert shown.code == 3 and "deny never-the-primary" in shown.out and "policy.yaml:21 decides" in shown.out
    held, shown = explain("db-02", "power.off")
    assert held["needs_approval"] and held["needs_reason"] and held["decided_at"].endswith("policy.yaml:9")
    assert [one["name"] for one in held["budgets"]] == ["quorum"]
    assert all(words in shown.out for words in ("until 2099-01-15T17:00:00Z", "needs a reason", "budget quorum"))
    assert explain("db-02", "power.on")[0]["budgets"] == []
    assert "targets.yaml" in explain("vault", "power.on")[0]["decided_at"]


def test_the_matrix_shows_a_deny_and_never_as_a_permission(review):
    words = "policy", "matrix", "--groups", "rh-test-agents", "tag:db"
    rows = review(POLICY, "--json", *words).json
    assert [row["may"] for row in rows if "db-01" in row["targets"]] == [["boot"]]
    assert [(row["deny"]["actions"], row["deny"]["targets"], row["deny"]["line"]) for row in rows if row["deny"]] == [
        (["power", "boot.pxe (persistent)", "boot.cd (persistent)", "boot.hdd (persistent)", "boot.usb (persistent)",
          "boot.bios (persistent)"], ["db-01"], 21)]
    (held,) = [row for row in rows if row["budgets"]]
    assert "power.off" in held["may"] and "power.on" not in held["may"] and held["grants"][0]["require_reason"]
    shown = review(POLICY, *words).out
    assert all(words in shown for words in ("deny never-the-primary (line 21)", "budget quorum (line 25)",
                                            "agents until 2099", "needs a reason"))


def with_test(actions, targets, expect, who="group:rh-test-agents"):
    return f"{POLICY}tests:\n  - {{who: [{who}], actions: [{actions}], targets: [{targets}], expect: {expect}}}\n"


@pytest.mark.parametrize("actions, targets, who, truth", [
    ("power", "db-01", "group:rh-test-agents", "refused"),
    ("power", "db-02", "user:61999, group:rh-test-agents", "approval"),
    ("power, boot", "tag:lab", "group:rh-test-agents", "allowed"),
    ("boot.pxe", "db-01", "group:rh-test-agents", "allowed"),
    ("boot.persistent", "db-01", "group:rh-test-agents", "refused"),
    ("firmware", "tag:db", "group:rh-test-agents", "refused"),
    ("firmware", "tag:db", "group:rh-test-agents, group:rh-test-sre", "allowed"),
    ("firmware", "vault", "group:rh-test-sre", "refused"),
    ("power", "tag:db", "group:rh-test-agents", None),
    ("power, boot", "db-02", "group:rh-test-agents", None),
])
def test_a_test_passes_only_if_it_holds_for_every_action_and_target(review, actions, targets, who, truth):
    for expect in ("refused", "approval", "allowed"):
        result = review(with_test(actions, targets, expect, who), "--json", "config", "check")
        assert result.code == (0 if expect == truth else 2), (expect, result)


def test_a_failing_test_names_the_action_the_target_and_the_grant_and_the_gate_ignores_it(review):
    text = with_test("power.off", "all", "refused")
    second, first = review(text, "--json", "policy", "check").json["errors"]
    assert "policy.yaml:30: test fails" in first and "power.off on lab-01 is permitted by grant 'agents'" in first
    assert "power.off on db-02" in second and "approval of grant 'db-needs-approval'" in second
    assert "no write is possible" not in review(text, "targets").err


@pytest.mark.parametrize("test, cause", [
    (("power", "tag:prod", "refused"), "tag:prod"), (("power", "all", "denied"), "refused, approval, allowed"),
    (("power", "all", "refused", "user:a, user:b"), "at most one user"), (("", "all", "refused"), "actions is empty"),
])
def test_a_test_that_could_not_fail_is_an_error(review, test, cause):
    result = review(with_test(*test), "policy", "check")
    assert result.code == 2 and cause in result.out


def test_check_warns_of_another_host_behind_a_guarded_bmc(review, rack):
    rack.targets[0]["system"] = "1"
    rack.add("db-01b", redfish="https://127.0.0.1:1", tls_fingerprint="ab" * 32, system="2", allow="all")
    assert "the same BMC" not in review(POLICY, "policy", "check").out
    guarded = POLICY.replace("actions: [power,", "actions: [firmware,")
    assert "deny 'never-the-primary' does not cover db-01b" in review(guarded, "policy", "check").out


def test_a_misspelt_caller_is_noticed(review):
    assert "its spelling" in review(with_test("power", "all", "refused", "group:rh-test-agnets"), "policy", "check").out


def test_explain_takes_the_freest_form(review):
    strict = grant("a", ["group:rh-test-sre"], ["firmware"], approvers=["user:0"], images=["https://a/"])
    text = POLICY.replace("deny:", f"  - {json.dumps(strict)}\ndeny:")
    found = review(text, "--json", "policy", "explain", "--groups", "rh-test-sre", "lab-01", "firmware").json
    assert found["allowed"] and not found["needs_approval"]


def test_tests_that_cannot_be_run_are_not_taken_for_passed(rack):
    policy = rack.file("policy.yaml", with_test("power", "all", "refused"))
    result = rack.run("policy", "check", policy, env={"RACKHANDS_CONFIG": str(rack.home / "none")})
    assert result.code == 1 and "tests were not run" in result.out


def test_the_production_example_passes_its_own_tests_and_notices_a_stray_tag(rack):
    example = REPO / "policy" / "examples" / "production.yaml"
    for port, (name, tags) in enumerate([("db-01", ["prod", "db", "primary"]), ("db-02", ["prod", "db"]),
                                         ("web-01", ["prod", "web"]), ("lab-01", ["lab"])], 1):
        rack.add(name, redfish=f"https://127.0.0.1:{port}", tls_fingerprint="ab" * 32, tags=tags, allow="all")
    found = rack.run("--json", "policy", "check", example, "--config", rack.config, "--mode", "system").json
    assert found["errors"] == [] and [one for one in found["warnings"] if "does not exist here" not in one] == []
    rack.targets[2]["tags"].append("lab")
    rack.save()
    assert "web-01" in json.dumps(rack.run("--json", "policy", "check", example).json["errors"])


def test_a_file_as_people_save_it_gives_the_same_rules(review):
    saved = "\ufeff" + POLICY.replace("max_down: 1", "Max_Down:  '1' ").replace("deny:", "\nDeny:")[:-1]
    words = "--json", "policy", "explain", "--groups", "rh-test-agents", "db-02", "power.off"
    clean, messy = (review(text, *words).json for text in (POLICY, saved.replace("\n", "\r\n")))
    assert clean["allowed"] and {**clean["budgets"][0], "line": 26} == messy["budgets"][0]
