"""G7 and policy.yaml at work: grants, approvers, limits and image sources."""

import time

import pytest
from rig import REPO
from rig.bastion import (
    AGENT,
    AGENTS,
    BYSTANDER,
    DATABASE_ADMIN,
    DBA,
    OPERATOR,
    OTHER_AGENT,
    OUTSIDER,
    SECOND_OPERATOR,
    SRE,
    grant,
)

RESTART = {"target": "lab-01", "action": "restart"}
FOR_AGENTS = grant(
    "agents", who=[f"group:{AGENTS}"], may=["power.restart"], targets=["tag:lab"], approvers=[f"group:{SRE}"]
)


@pytest.fixture
def bmc(bastion, mock):
    bastion.grants = [FOR_AGENTS]
    return bastion.add("lab-01", mock(), tags=["lab"])


def approve(bastion, user, view, name="lab-01"):
    return bastion.call(user, "approve", id=view["id"], typed_name=name)


def test_a_token_is_inert_until_another_uid_approves(bastion, bmc):
    view = bastion.start().plan(AGENT, RESTART, reason="it hangs")
    for _ in range(3):
        assert bastion.confirm(AGENT, RESTART, view)["answer"]["status"] == view["status"] == "approval_required"
    assert bastion.call(BYSTANDER, "pending")["answer"]["plans"] == []
    (waiting,) = bastion.call(OPERATOR, "pending")["answer"]["plans"]
    assert (waiting["lines"], waiting["requester"], waiting["reason"]) == (view["lines"], str(AGENT.uid), "it hangs")
    assert view["confirm_token"] not in f"{waiting} {approve(bastion, OPERATOR, view)}"
    assert not bmc.writes()
    assert bastion.confirm(AGENT, RESTART, view)["answer"]["status"] == "done"
    assert len(bmc.writes()) == 1
    assert [(record["phase"], record["uid"]) for record in bastion.audit()[1:]] == [
        ("planned", AGENT.uid),
        ("requested", AGENT.uid),
        ("approved", OPERATOR.uid),
        ("dispatched", AGENT.uid),
        ("executed", AGENT.uid),
    ]


def test_who_cannot_approve(bastion, bmc):
    bastion.grants.append(grant("sre", approvers=[f"group:{SRE}"]))
    by_agent, by_operator = bastion.start().plan(AGENT, RESTART), bastion.plan(OPERATOR, RESTART)
    for user, view, cause in [
        (OPERATOR, by_operator, "their own"),
        (AGENT, by_agent, "their own"),
        (OTHER_AGENT, by_agent, "rackhands-agents"),
        (BYSTANDER, by_agent, "not an approver"),
    ]:
        claim = {"uid": SECOND_OPERATOR.uid, "groups": [SRE], "user": "root"}
        assert cause in bastion.call(user, "approve", id=view["id"], typed_name="lab-01", **claim)["error"]["message"]
        assert (bastion.audit()[-1]["phase"], bastion.audit()[-1]["uid"]) == ("refused", user.uid)
    assert "name" in approve(bastion, OPERATOR, by_agent, "lab-02")["error"]["message"]
    assert "error" in bastion.call(OTHER_AGENT, "deny", id=by_agent["id"])
    for user, view in [(AGENT, by_agent), (OPERATOR, by_operator)]:
        assert bastion.confirm(user, RESTART, view)["answer"]["status"] == "approval_required"
    assert not bmc.writes()


def test_a_broad_grant_lifts_no_approver_and_each_grant_needs_its_own(bastion, bmc):
    bastion.grants += [
        grant("broad", who=[f"user:{AGENT.uid}"]),
        FOR_AGENTS | {"name": "dba", "approvers": [f"group:{DBA}"]},
    ]
    view = bastion.start().plan(AGENT, RESTART)
    assert approve(bastion, OPERATOR, view)["answer"]["approvers"] == [f"group:{DBA}"]
    assert bastion.confirm(AGENT, RESTART, view)["answer"]["status"] == "approval_required"
    approve(bastion, DATABASE_ADMIN, view)
    assert bastion.confirm(AGENT, RESTART, view)["answer"]["status"] == "done"


def test_a_plan_made_without_a_group_does_not_escape_its_approvers(bastion, bmc):
    bastion.grants.append(grant("broad", who=[f"user:{AGENT.uid}"]))
    view = bastion.start().plan(AGENT._replace(groups=BYSTANDER.groups), RESTART)
    assert "other grants" in bastion.confirm(AGENT, RESTART, view)["error"]["message"]
    assert not bmc.writes()


def test_a_denial_is_final(bastion, bmc):
    view = bastion.start().plan(AGENT, RESTART)
    assert bastion.run(OPERATOR, "deny", view["id"], "--reason", "not today").code == 0
    assert "error" in approve(bastion, SECOND_OPERATOR, view)
    assert "not today" in bastion.confirm(AGENT, RESTART, view)["error"]["message"]
    assert (bastion.phases(), bmc.writes()) == (["planned", "requested", "denied", "token-rejected"], [])


def test_the_tokens_time_starts_at_approval(bastion, bmc):
    bastion.flags["gate"] += ["--token-lifetime", "200ms"]
    view = bastion.start().plan(AGENT, RESTART)
    time.sleep(0.25)
    assert "answer" in approve(bastion, OPERATOR, view)
    time.sleep(0.25)
    assert "token has expired" in bastion.confirm(AGENT, RESTART, view)["error"]["message"]


def test_a_stopping_gate_records_the_approvals_that_it_drops(bastion, bmc):
    view = bastion.start().plan(AGENT, RESTART)
    bastion.stop("gate")
    last = bastion.audit()[-1]
    assert (last["phase"], last["plan_id"]) == ("refused", view["id"]) and "gate stopped" in last["cause"]


def test_the_cli_waits_while_an_approver_types_the_name(bastion, bmc):
    asking = (
        bastion.start()
        .terminal(AGENT, "--allow", "power", "power", "lab-01", "restart", "--reason", "it hangs", "--yes", "lab-01")
        .expect("approve")
    )
    plan_id = bastion.audit()[-1]["plan_id"]
    assert plan_id in bastion.run(OPERATOR, "pending").out
    approving = bastion.terminal(OPERATOR, "approve", plan_id).expect("(lab-01)")
    for shown in ('{"ResetType":"GracefulRestart"}', str(AGENT.uid), "it hangs", "ago"):
        assert shown in approving.output
    assert not bmc.writes()
    assert (approving.type("lab-01").wait(), asking.wait(), len(bmc.writes())) == (0, 0, 1)


def test_a_limit_counts_dispatches_across_callers_restarts_and_rotation(bastion, bmc):
    bastion.grants = [grant("few", limit={"count": 2, "per": "1h"}), grant("broad")]
    early = bastion.start().plan(OPERATOR, RESTART)
    bastion.write(OPERATOR, RESTART)
    bastion.write(SECOND_OPERATOR, RESTART)
    assert "limit of 2 writes in 1h" in bastion.confirm(OPERATOR, RESTART, early)["error"]["message"]
    bastion.audit_log.rename(f"{bastion.audit_log}.1")
    assert "limit" in bastion.restart("gate", kill=True).call(OPERATOR, "plan", operation=RESTART)["error"]["message"]
    assert len(bmc.writes()) == 2


def test_a_limit_frees_up_after_its_window(bastion, bmc):
    bastion.grants = [grant(limit={"count": 1, "per": "1s"})]
    bastion.start().write(OPERATOR, RESTART)
    time.sleep(2.1)
    assert bastion.write(OPERATOR, RESTART)["delivery"] == "accepted"


def test_an_image_url_that_only_looks_allowed_is_refused(bastion, bmc):
    bastion.grants = [grant(may=["firmware", "virtual-media"], images=["https://images.example.net/ok/"])]
    bastion.start()

    def reply(image):
        return bastion.call(OPERATOR, "plan", operation={"target": "lab-01", "action": "update", "image": image})

    for image in [
        "https://images.example.net.evil.test/ok/a",
        "https://images.example.net@evil.test/ok/a",
        "https://images.example.net:443@evil.test/ok/a",
        "https://evil.test/@images.example.net/ok/a",
        "https://evil.test\\@images.example.net/ok/a",
        "https://evil.test#@images.example.net/ok/a",
        "https://evil.test?@images.example.net/ok/a",
        "https://images.example.net/ok/../a",
        "https://images.example.net/ok/%2e%2E/a",
        "https://images.example.net/ok/..%2fa",
        "https://images.example.net/ok/%252e%252e/a",
        "https://images.example.net/okay/a",
        "https://images.example.net:8443/ok/a",
        "http://images.example.net/ok/a",
        "https://images.example.net/OK/a",
        "https://images.example.net/ok/a\r\nb",
        "images.example.net/ok/a",
        "https://u:hush/x@images.example.net/ok/a",
    ]:
        assert reply(image).get("error", {}).get("kind") == "refused", image
    assert not bmc.requests() and "hush" not in bastion.audit_log.read_text()
    assert "answer" in reply("HTTPS://Images.Example.Net:443/ok/sub/a.bin")


def test_targets_lists_what_this_caller_can_use(bastion, bmc):
    bastion.grants.append(grant(may=["boot", "firmware", "bmc-reset"]))
    bastion.start()
    usable = {
        user: bastion.run(user, "--allow", "power,boot,firmware", "targets", "--json").data["writes"]
        for user in (AGENT, OPERATOR, BYSTANDER)
    }
    assert usable == {AGENT: ["power"], OPERATOR: ["boot"], BYSTANDER: []}
    outside = bastion.run(OUTSIDER, "health")
    assert outside.code == 2 and "group" in outside.err + outside.out


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"control": None}, "control"),
        ({"allow": ["boot"]}, "allow"),
        ({"insecure": True, "tls_fingerprint": None}, "certificate"),
    ],
)
def test_system_mode_refuses_weak_targets(bastion, mock, keys, cause):
    bmc = bastion.add("lab-01", mock(), **keys)
    assert cause in bastion.start().call(OPERATOR, "plan", operation=RESTART)["error"]["message"]
    assert not bmc.requests()


def test_a_policy_with_an_error_grants_nothing_and_names_the_line(rack, mock):
    bmc = rack.add("lab-01", mock(), allow="all")
    good = (
        "version: 1\ngrants:\n  - {name: a, who: [user:%d], may: [power], targets: [all]}\n" % rack.home.stat().st_uid
    )
    write = ["--allow", "power", "--policy", "policy.yaml", "power", "lab-01", "restart", "--yes", "lab-01"]
    rack.file("policy.yaml", good + "  - {name: b, who: [user:0], may: [power], targets: [all], aprovers: [user:1]}\n")
    result = rack.run(*write)
    assert (result.code, bmc.writes()) == (2, [])
    assert "policy.yaml:4: unknown key 'aprovers'; did you mean 'approvers'?" in result.err
    rack.file("policy.yaml", good)
    assert (rack.run(*write).code, len(bmc.writes())) == (0, 1)


@pytest.mark.parametrize("example", sorted((REPO / "policy" / "examples").glob("*.yaml")), ids=lambda path: path.stem)
def test_the_example_policies_load(rack, mock, example):
    rack.add("lab-01", mock(), allow="all")
    result = rack.run("--policy", example, "targets")
    assert result.code == 0 and "no write is possible" not in result.err
