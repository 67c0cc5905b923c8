"""What a reviewer runs offline: audit show, config check and the policy commands."""

import grp
import hashlib
import json
import os
import pwd

import pytest

ME = pwd.getpwuid(os.getuid()).pw_name
MY_GROUP = grp.getgrgid(pwd.getpwuid(os.getuid()).pw_gid).gr_name
POLICY = """\
version: 1
grants:
  - name: agents-lab
    who: [group:rackhands-agents]
    may: [power.restart, boot.pxe]
    targets: [tag:lab]
    approvers: [group:rh-test-sre]
    limit: {count: 3, per: 1h}
  - name: sre
    who: [group:rh-test-sre]
    may: [power, firmware]
    targets: [all]
    images: [https://images.example.net/fw/]
"""


@pytest.fixture
def fleet(rack):
    """Nothing listens at this address, and nothing here dials it."""
    address = {"redfish": "https://127.0.0.1:1", "tls_fingerprint": "ab" * 32}
    rack.add("lab-01", **address, tags=["lab"], allow="all")
    rack.add("lab-02", **address, tags=["lab"], allow="all")
    rack.add("db-01", **address, allow=["power"])
    rack.add("vault", **address)
    return rack


def with_policy(rack, text, *words):
    return rack.run(*words, "--policy", rack.file("policy.yaml", text))


def one_grant(**keys):
    grant = {"name": "g", "who": [f"user:{ME}"], "may": ["power"], "targets": ["all"], **keys}
    return f"version: 1\ngrants:\n  - {json.dumps(grant)}\n"


@pytest.fixture
def log(rack):
    """A chain of five records, one a day."""
    lines, previous = [], "0" * 64
    for seq, (user, phase, target) in enumerate([("ann", "planned", "db-01"), ("ann", "executed", "db-01"),
                                                 ("bob", "refused", "db-02"), ("bob", "unknown", "db-01"),
                                                 ("ann", "refused", "web\x1b[2J")], 1):
        body = json.dumps({"time": f"2020-01-0{seq}T12:00:00Z", "actor": "cli", "phase": phase, "user": user,
                           "uid": 1000 + (user == "bob"), "plan_id": f"p{(seq + 1) // 2}",
                           "op": {"target": target, "class": "power", "action": "off"},
                           "seq": seq, "prev": previous})[:-1]
        previous = hashlib.sha256(body.encode()).hexdigest()
        lines.append(f'{body},"hash":"{previous}"}}\n')
    return rack.file("audit.jsonl", "".join(lines))


def test_audit_show_filters(rack, log):
    for flags, expected in {"": [1, 2, 3, 4, 5], "--target DB-01": [1, 2, 4], "--target db-[01-02]": [1, 2, 3, 4],
                            "--user bob": [3, 4], "--user 1000": [1, 2, 5], "--phase refused,unknown": [3, 4, 5],
                            "--since 2020-01-03": [3, 4, 5], "--until 2020-01-02T13:00:00+01:00": [1, 2],
                            "--since 24h": [], "--plan p2": [3, 4], "-n 2 --user ann": [2, 5],
                            "--user bob --target db-01 --phase unknown": [4]}.items():
        result = rack.run("audit", "show", log, "--json", *flags.split())
        assert (result.code, [record["seq"] for record in result.json]) == (0, expected), flags
    assert "did you mean 'refused'" in rack.run("audit", "show", log, "--phase", "refuse").err
    table = rack.run("--audit-log", log, "audit", "show").out
    assert len(table.splitlines()) == 6 and "ann (cli)" in table and "\x1b" not in table


def test_a_changed_line_is_not_shown_as_a_record_and_fails_verify(rack, log):
    good = rack.run("audit", "verify", log, "--json")
    assert (good.code, good.json["records"]) == (0, 5)
    assert rack.run("audit", "verify", log, "--head", good.json["head"]).code == 0
    assert rack.run("audit", "verify", log, "--head", "1" * 64).code == 1
    log.write_text(log.read_text().replace("bob", "eve", 1))
    shown, bad = rack.run("audit", "show", log), rack.run("audit", "verify", log)
    assert "eve" not in shown.out and f"{log}:3" in shown.err
    assert bad.code == 1 and f"{log}:3" in bad.out
    assert rack.run("audit", "verify", rack.home / "none.jsonl").code == 2


def test_config_check_reports_every_problem_and_opens_no_secret(fleet):
    os.mkfifo(fleet.home / "fifo.pass", 0o600)  # whoever opened it would hang
    fleet.add("piped", ipmi="127.0.0.1", password_file=fleet.home / "fifo.pass")
    assert fleet.run("config", "check", "--json").json["ok"]
    fleet.add("a", ipmi="127.0.0.1", password_file="/no/such/password")
    fleet.add("b", ipmi="127.0.0.1", password_file=None, password_env="NOT_SET")
    fleet.add("c", ipmi="127.0.0.1", password_file=fleet.file("open.pass", "secret", 0o644))
    fleet.file(fleet.state / "known_bmcs", "not a pin\n")
    result = with_policy(fleet, one_grant(may=["powr"]), "config", "check", "--json")
    errors = "\n".join(result.json["errors"])
    assert result.code == 2 and len(result.json["errors"]) == 4
    assert all(part in errors for part in ("/no/such/password", "NOT_SET", "known_bmcs:1", "policy.yaml:3"))
    assert "chmod 600" in result.json["warnings"][0]


def test_config_check_can_apply_the_rules_of_system_mode(rack):
    rack.add("db-01", ipmi="127.0.0.1", password_file=rack.file("open.pass", "secret", 0o644))
    words = ("config", "check", "--config", rack.config)
    assert with_policy(rack, "version: 1\ngrants: []\n", *words).code == 0
    result = with_policy(rack, "version: 1\ngrants: []\n", *words, "--mode", "system")
    assert result.code == 2 and "chmod 600" in result.out


def test_policy_check_exits_0_1_or_2(fleet):
    assert with_policy(fleet, one_grant(), "policy", "check").code == 0
    broken = with_policy(fleet, one_grant(may=["power.reboot"]), "policy", "check")
    assert broken.code == 2 and "policy.yaml:3" in broken.out
    for keys, warning in [({"who": ["user:rh-test-nobody"]}, "user:rh-test-nobody does not exist"),
                          ({"targets": ["tag:labs", "db-01"]}, "did you mean 'lab'"),
                          ({"targets": ["db-[01-02]"]}, "names db-02, which"),
                          ({"targets": ["vault"]}, "can never match power"),
                          ({"targets": ["tag:none"]}, "covers no target"),
                          ({"may": ["firmware"]}, "no `images:`"),
                          ({"may": ["boot.persistent"]}, "no boot device"),
                          ({"approvers": [f"user:{ME}"]}, f"nobody can approve what {ME} asks for"),
                          ({"who": ["group:rackhands-agents"]}, "neither approval nor a limit")]:
        result = with_policy(fleet, one_grant(**keys), "policy", "check", "--json")
        assert result.code == 1 and warning in "\n".join(result.json["warnings"]), keys
    assert "neither approval" not in with_policy(fleet, POLICY, "policy", "check").out


def test_policy_explain_gives_the_verdict_and_its_lines(fleet):
    def explain(groups, words):
        return with_policy(fleet, POLICY, "policy", "explain", "--user", ME, "--groups", groups, *words.split())

    both = explain("rackhands-agents,rh-test-sre", "lab-01 power.restart --json")
    assert (both.code, both.json["needs_approval"]) == (0, True)
    assert [(grant["line"], grant["matches"]) for grant in both.json["grants"]] == [(3, True), (9, True)]
    for groups, words, code, text in [
            ("rackhands-agents", "lab-01 power.restart", 0, "at most 3 per 1h"),
            ("rackhands-agents", "lab-01 power.force-off", 3, "does not list power.force-off"),
            ("rackhands-agents", "lab-01 boot.pxe --persistent", 3, "boot.persistent"),
            ("rackhands-agents", "lab-01 boot.persistent", 3, "boot.persistent"),
            ("rackhands-agents", "db-01 power.restart", 3, "policy.yaml:3"),
            ("rh-test-sre", "vault power.on", 3, "`allow:`"),
            ("rh-test-sre", "lab-01 firmware", 0, "images.example.net/fw/"),
            ("rh-test-sre", "lab-01 firmware --image https://images.example.net/x.bin", 3, "image's source"),
            ("", "lab-01 power.on", 3, "no grant"), ("", "lab-01 power", 2, ""), ("", "lab-9 power.on", 2, "")]:
        result = explain(groups, words)
        assert result.code == code and text in result.out, words


def test_policy_explain_agrees_with_the_gate(rack, mock):
    rack.add("db-01", mock(), allow="all")
    policy = one_grant(who=[f"group:{MY_GROUP}"], may=["power.restart"])
    for action, code in (("restart", 0), ("force-off", 3)):
        assert with_policy(rack, policy, "policy", "explain", "db-01", f"power.{action}").code == code
        assert with_policy(rack, policy, "--allow", "power", "power", "db-01", action, "--dry-run").code == code


def test_policy_matrix_counts_what_targets_allow_too(fleet):
    rows = with_policy(fleet, POLICY, "policy", "matrix", "--json").json
    assert [(row["who"], row["may"], row["targets"]) for row in rows] == [
        ("group:rackhands-agents", ["power.restart", "boot.pxe"], ["lab-01", "lab-02"]),
        ("group:rh-test-sre", ["power", "firmware.update from https://images.example.net/fw/IMAGE"],
         ["lab-01", "lab-02"]),
        ("group:rh-test-sre", ["power"], ["db-01"])]
    assert [rows[0]["grants"][0][key] for key in ("approvers", "limit")] == [
        ["group:rh-test-sre"], {"count": 3, "per": "1h"}]
    assert "3 per 1h" in with_policy(fleet, POLICY, "policy", "matrix").out
