"""G7 and G11 against a user database that changes and fails. tests/bastion/ does the same with SSSD and userdb."""

import pytest
from rig.bastion import AGENT, AGENTS, BYSTANDER, DBA, OPERATOR, SECOND_OPERATOR, SOCKETS, SRE, User, grant

ROOT_USER = User(0, ())
RESTART, OFF = ({"target": "db-01", "action": action} for action in ("restart", "force-off"))
USERS = {"agent": AGENT.uid, "ann": OPERATOR.uid, "bob": SECOND_OPERATOR.uid}
GROUPS = {"rackhands-agents": (AGENTS, "agent"), "sre": (SRE, "ann", "bob"), "dba": (DBA,)}


@pytest.fixture
def etc(bastion):
    etc = bastion.private_etc()
    etc.set_accounts(USERS, GROUPS)
    del bastion.flags["gate"][-2:]  # the agents' group goes by its name
    bastion.grants = [grant("sre", who=["group:sre", "user:root"]),
                      grant("agents", who=["group:rackhands-agents"], may=["power.restart"],
                            approvers=["group:sre", "user:root"]),
                      grant("dbas", who=["group:dba"], may=["power.force-off"], approvers=["user:root"])]
    return etc


@pytest.fixture
def bmc(bastion, mock, etc):
    return bastion.add("db-01", mock())


def approve(bastion, user, view):
    """The cause of the refusal, or None."""
    return bastion.call(user, "approve", id=view["id"], typed_name="db-01").get("error", {}).get("message")


@pytest.mark.parametrize("membership, keeps_rights", [({}, True), ({"membership": "session"}, True),
                                                      ({"membership": "Current"}, False)])
def test_removal_from_a_group_reaches_an_open_login_only_under_current(bastion, etc, bmc, membership, keeps_rights):
    bastion.policy_keys = membership
    early, asked = bastion.start().plan(OPERATOR, OFF), bastion.plan(AGENT, RESTART)
    etc.set_accounts(USERS, GROUPS | {"sre": (SRE, "bob")})
    assert ("answer" in bastion.call(OPERATOR, "plan", operation=OFF)) == keeps_rights
    assert ("power" in bastion.run(OPERATOR, "--allow", "all", "targets", "--json").data["writes"]) == keeps_rights
    assert ("answer" in bastion.confirm(OPERATOR, OFF, early), len(bmc.writes())) == (keeps_rights, keeps_rights)
    assert (approve(bastion, OPERATOR, asked) is None) == keeps_rights
    assert keeps_rights or approve(bastion, SECOND_OPERATOR, asked) is None


@pytest.mark.parametrize("membership", ["session", "current"])
def test_the_database_alone_permits_nothing_but_restricts(bastion, etc, bmc, membership):
    bastion.policy_keys = {"membership": membership}
    asked = bastion.start().plan(AGENT, RESTART)
    assert "no grant" in bastion.refusal(User(OPERATOR.uid, (SOCKETS,)), OFF)
    etc.set_accounts(USERS, GROUPS | {"dba": (DBA, "ann"), "rackhands-agents": (AGENTS, "agent", "bob")})
    assert bastion.plan(OPERATOR, OFF)["status"] == "approval_required"
    assert "a member of rackhands-agents" in approve(bastion, SECOND_OPERATOR, asked)
    assert "a member of rackhands-agents" in bastion.refusal(SECOND_OPERATOR, OFF | {"despite_task": "unknown"})
    assert bastion.audit()[-1]["user"] == "bob"


def test_a_caller_with_no_account_is_no_failed_lookup(bastion, bmc):
    stranger = User(BYSTANDER.uid, (SOCKETS, SRE))
    assert bastion.start().plan(stranger, OFF)["status"] == "confirmation_required"
    assert bastion.audit()[-1]["user"] == str(stranger.uid)
    bastion.policy_keys = {"membership": "current"}
    assert "does not list this user" in bastion.restart("gate").refusal(stranger, OFF)


FAULTS = {
    "users unreadable": (lambda etc: (etc.path / "passwd").chmod(0), "does not answer"),
    "groups unreadable": (lambda etc: (etc.path / "group").chmod(0), "does not answer"),
    "a group has vanished": (lambda etc: etc.set_accounts(USERS, {"sre": GROUPS["sre"]}), "directory is down"),
    "a group has another number": (lambda etc: etc.set_accounts(USERS, GROUPS | {"dba": (DBA + 50, "ann")}), "restart"),
    "a new source": (lambda etc: etc.replace("nsswitch.conf", "passwd: files\ngroup: files rh-test\n"), "restart"),
    "the sources unreadable": (lambda etc: (etc.path / "nsswitch.conf").chmod(0), "nsswitch.conf"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_lookup_that_fails_refuses_all_that_depends_on_it_but_never_root(bastion, etc, bmc, fault):
    early, asked = bastion.start().plan(OPERATOR, OFF), bastion.plan(AGENT, RESTART)
    cause_fault, words = FAULTS[fault]
    cause_fault(etc)
    assert words in approve(bastion, OPERATOR, asked)
    assert words in bastion.run(OPERATOR, "pending").err
    assert words in bastion.refusal(OPERATOR, OFF)
    assert words in bastion.confirm(OPERATOR, OFF, early)["error"]["message"]
    assert bmc.writes() == []
    assert bastion.plan(OPERATOR, OFF | {"action": "on"})["status"] == "confirmation_required"  # no grant restricts it
    assert approve(bastion, ROOT_USER, asked) is None
    assert bastion.write(ROOT_USER, OFF)["delivery"] == "accepted"
    assert bastion.run(OPERATOR, "power").code == 0


def test_under_current_a_lookup_that_fails_permits_nothing_until_it_works_again(bastion, etc, bmc):
    bastion.policy_keys = {"membership": "current"}
    bastion.start()
    (etc.path / "group").chmod(0)
    assert "cannot be looked up" in bastion.refusal(OPERATOR, OFF | {"action": "on"})
    (etc.path / "group").chmod(0o644)
    assert bastion.write(OPERATOR, OFF)["delivery"] == "accepted"


def test_without_the_agents_group_only_root_approves(bastion, etc, bmc):
    etc.set_accounts(USERS, {"sre": GROUPS["sre"], "dba": (DBA, "ann")})
    bastion.grants[2]["approvers"].append("group:sre")
    asked = bastion.start().plan(OPERATOR, OFF)
    assert "only root can approve" in bastion.journal("gate")
    assert "may be an agent" in approve(bastion, SECOND_OPERATOR, asked)
    assert approve(bastion, ROOT_USER, asked) is None


def test_lent_uids_that_cannot_be_read_refuse_everyone_but_root(bastion, etc, bmc):
    bastion.start()
    etc.replace("subuid", f"agent:{SECOND_OPERATOR.uid}:1\n")
    assert "subordinate" in bastion.refusal(SECOND_OPERATOR, OFF)
    bastion.plan(OPERATOR, OFF)
    (etc.path / "subuid").chmod(0)
    assert ["/etc/subuid" in bastion.refusal(user, OFF) for user in (OPERATOR, SECOND_OPERATOR)] == [True] * 2
    bastion.plan(ROOT_USER, OFF)
