"""G12: no form of a write escapes a grant's approvers or limit. `policy check` names the ways that remain."""

import json

import pytest
from rig.bastion import AGENT, AGENTS, BYSTANDER, OPERATOR, SRE, User, grant

ROOT_USER = User(0, ())
SOURCE = "https://images.example.net/"
FOR_AGENTS = {"who": [f"group:{AGENTS}"]}
APPROVED = {"approvers": [f"group:{SRE}"]}
BROAD = grant("broad", may=["power", "boot", "boot.persistent", "firmware", "virtual-media"], images=[SOURCE],
              who=[f"group:{AGENTS}", "user:0"])


def operation(action, **fields):
    return {"target": "db-01", "action": action, **fields}


@pytest.fixture
def bmc(bastion, mock):
    return bastion.add("db-01", mock(), tags=["prod"])


@pytest.mark.parametrize("strict, bound, free", [
    ({"may": ["boot.pxe"]}, [operation("pxe"), operation("pxe", persistent=True)], [operation("hdd", persistent=True)]),
    ({"may": ["boot.persistent"]}, [operation("pxe", persistent=True), operation("cd", persistent=True)],
     [operation("pxe")]),
    ({"may": ["firmware"]}, [operation("update", image=f"{SOURCE}a.bin")],
     [operation("insert", image=f"{SOURCE}a.iso")]),
    ({"may": ["firmware"], "images": [f"{SOURCE}beta/"]},
     [operation("update", image=f"{SOURCE}{folder}/a.bin") for folder in ("beta", "%62eta", "BETA")],
     [operation("update", image=f"{SOURCE}stable/a.bin")]),
], ids=["persistent", "persistent alone", "no images", "images"])
def test_a_grant_binds_what_it_does_not_permit(bastion, bmc, strict, bound, free):
    bastion.grants = [BROAD, grant("strict", **strict, **FOR_AGENTS, **APPROVED)]
    bastion.start()
    for asked in bound:
        confirmed = bastion.confirm(AGENT, asked, bastion.plan(AGENT, asked))
        assert confirmed["answer"]["status"] == "approval_required", asked
        assert bastion.audit()[-1]["grant"] == "broad, strict"
    assert [bastion.plan(AGENT, asked)["status"] for asked in free] == ["confirmation_required"] * len(free)
    assert bmc.writes() == []


def test_a_grant_that_only_binds_permits_nothing(bastion, bmc):
    bastion.grants = [grant("strict", may=["boot.pxe", "firmware"], **FOR_AGENTS, **APPROVED)]
    assert "boot.persistent" in bastion.start().refusal(AGENT, operation("pxe", persistent=True))
    assert "image's source" in bastion.refusal(AGENT, operation("update", image=f"{SOURCE}a.bin"))


def test_the_persistent_form_counts_against_the_limit(bastion, bmc):
    bastion.grants = [BROAD, grant("once", may=["boot.pxe"], **FOR_AGENTS, limit={"count": 1, "per": "1h"})]
    bastion.start().write(AGENT, operation("pxe", persistent=True))
    for form in (True, False):
        assert "limit" in bastion.refusal(AGENT, operation("pxe", persistent=form))
    assert len(bmc.writes()) == 1


@pytest.mark.parametrize("name", ["group:rh-test-contractors", "user:rh-test-bot"])
def test_a_name_that_did_not_resolve_binds_everyone_but_root_and_permits_nobody(bastion, bmc, name):
    bastion.grants = [BROAD, grant("strict", who=[name], may=["power.force-off"], **APPROVED),
                      grant("few", who=[name], may=["power.nmi"], limit={"count": 1, "per": "1h"})]
    view = bastion.start().plan(AGENT, operation("force-off"))
    assert view["status"] == "approval_required" and f"{name} did not resolve" in view["lines"][-1]
    assert "binds every caller but root" in bastion.journal("gate")
    assert bastion.plan(ROOT_USER, operation("force-off"))["status"] == "confirmation_required"
    assert "no grant" in bastion.refusal(BYSTANDER, operation("force-off"))
    bastion.write(AGENT, operation("nmi"))
    assert f"{name} did not resolve" in bastion.refusal(AGENT, operation("nmi"))
    explained = bastion.run(OPERATOR, "policy", "explain", "db-01", "power.force-off", "--user", AGENT.uid, "--groups",
                            AGENTS, "--json").json
    assert (explained["needs_approval"], len(bmc.writes())) == (True, 1)


def test_only_http_has_a_query(bastion, bmc):
    bastion.grants = [grant(may=["virtual-media"], images=["nfs://files.example.net/iso/", SOURCE])]
    bastion.start().plan(OPERATOR, operation("insert", image=f"{SOURCE}a.iso?next=/../b"))
    assert "has a ?" in bastion.refusal(OPERATOR, operation("insert", image="nfs://files.example.net/iso/a?/../../b"))


@pytest.fixture
def review(rack):
    """Nothing listens at these addresses, and nothing here dials them."""
    for port, name in enumerate(["db-01", "db-02"], 1):
        rack.add(name, redfish=f"https://127.0.0.1:{port}", tags=["prod", name[-2:]], allow="all")

    def run(words, *grants, **options):
        policy = rack.file("policy.yaml", json.dumps({"version": 1, "grants": grants}))
        return rack.run(*words.split(), "--policy", policy, "--json", **options)
    return run


def mine(name, **keys):
    return grant(name, **{"who": ["user:4242"], **keys})


STRICT = {"approvers": ["user:4243"]}


@pytest.mark.parametrize("command", ["config check", "policy check"])
@pytest.mark.parametrize("conditions", [STRICT, {"limit": {"count": 1, "per": "1h"}}], ids=["approvers", "limit"])
def test_a_selector_that_matches_nothing_is_an_error_where_it_should_guard(review, command, conditions):
    for selectors, is_error in [(["tag:prdo"], True), (["tag:prod", "db-1"], True), (["web-[01-02]"], True),
                                (["db-[01-09]"], False)]:
        strict = review(command, mine("g", targets=selectors, **conditions))
        assert (strict.code == 2, bool(strict.json["errors"])) == (is_error, is_error), selectors
        plain = review(command, mine("g", targets=selectors)).json
        assert plain["warnings"] and not plain["errors"], selectors


@pytest.mark.parametrize("grants, warning", [
    ([mine("broad"), mine("strict", may=["power.off"], **STRICT)], "less for the harsher power.force-off"),
    ([mine("broad"), mine("strict", may=["power.restart", "power.off"], targets=["tag:02"], **STRICT)],
     "power.force-off, power.force-restart, power.cycle, power.nmi"),
    ([mine("broad", limit={"count": 9, "per": "1h"}), mine("strict", may=["power.off"], **STRICT)], "wants approval"),
    ([mine("broad"), mine("strict", may=["power.off"], limit={"count": 1, "per": "1h"})], "limits power.off"),
    ([mine("broad", may=["firmware"], images=[SOURCE]),
      mine("strict", may=["firmware"], images=[f"{SOURCE}beta/"], **STRICT)], f"lies inside {SOURCE}"),
    ([mine("broad"), mine("strict", may=["power.force-off", "power.cycle"], **STRICT)], None),
    ([mine("broad", who=["user:4244"]), mine("strict", may=["power.off"], **STRICT)], None),
    ([mine("broad", targets=["db-01"]), mine("strict", may=["power.off"], targets=["db-02"], **STRICT)], None),
    ([mine("broad", may=["firmware"], images=[SOURCE]), mine("strict", may=["firmware"], **STRICT)], None),
    ([mine("broad", may=["firmware"], images=[f"{SOURCE}stable/"]),
      mine("strict", may=["firmware"], images=[f"{SOURCE}beta/"], **STRICT)], None),
])
def test_policy_check_warns_of_a_way_around_a_strict_grant(review, rack, grants, warning):
    results = [review("policy check", *grants)]
    rack.config.unlink()
    results.append(review("policy check", *grants, env={"RACKHANDS_CONFIG": None}))
    for result in results:
        assert result.code == (1 if warning else 0), result
        assert not warning or any("grant 'strict'" in line and warning in line for line in result.json["warnings"])


def test_explain_and_matrix_show_a_grant_that_only_binds(review):
    grants = [mine("broad", may=["boot", "boot.persistent"]), mine("strict", may=["boot.pxe"], **STRICT)]
    explained = review("policy explain db-01 boot.pxe --persistent --user 4242", *grants).json
    assert explained["needs_approval"] and [(one["matches"], one["binds"]) for one in explained["grants"]] == [
        (True, False), (False, True)]
    (row,) = [row for row in review("policy matrix", *grants).json if len(row["grants"]) == 2]
    assert row["may"] == ["boot.pxe", "boot.pxe (persistent)"]


def test_the_filters_of_the_matrix_are_applied(review):
    grants = [mine("mine"), grant("theirs", who=["group:4300"], may=["boot"])]

    def rows(words):
        return [([one["name"] for one in row["grants"]], row["targets"]) for row in review(words, *grants).json]
    assert rows("policy matrix --user 4242") == [(["mine"], ["db-01", "db-02"])]
    assert rows("policy matrix --groups 4300 tag:02") == [(["theirs"], ["db-02"])]
    assert len(rows("policy matrix --user 4242 --groups 4300")) == 2
    assert review("policy matrix tag:none", *grants).code == 2
