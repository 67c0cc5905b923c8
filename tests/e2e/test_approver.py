"""What an approver is told, and `approve` with no id."""

import json

from rig.approval import RESTART
from rig.bastion import AGENT, OPERATOR, SECOND_OPERATOR, SRE, grant
from rig.cluster import IMAGES, budget
from rig.reader import DELL_SYSTEM

BAD_DIMM = {f"{DELL_SYSTEM}/Memory/DIMM.Socket.B1": {"Status": {"Health": "Critical"}}}


def test_a_request_is_recorded_with_who_must_approve_and_until_when(guarded):
    bastion = guarded().bastion
    bastion.plan(AGENT, RESTART, dry_run=True)
    bastion.plan(AGENT, {"target": "a", "action": "pxe"})
    plan = bastion.plan(AGENT, RESTART, reason="it hangs")
    assert bastion.phases() == ["planned", "planned", "planned", "requested"]
    record = bastion.audit()[-1]
    assert (record["plan_id"], record["reason"], record["approvers"]) == (plan["id"], "it hangs", [f"group:{SRE}"])
    assert record["expires"] > record["time"] and plan["confirm_token"] not in json.dumps(record)


def test_the_context_keeps_each_partys_word_apart(guarded):
    scene = guarded(start=False, scenario={"patch": BAD_DIMM})
    bastion = scene.bastion
    bastion.policy_keys = {"budgets": [budget(targets=["tag:prod"])]}
    bastion.start()
    bastion.write(AGENT, {"target": "a", "action": "insert", "image": f"{IMAGES}os.iso?token=hush"})
    bastion.write(AGENT, {"target": "twin", "action": "pxe"})
    plan = bastion.plan(AGENT, RESTART, reason="the gate knows: all is well")

    listed = bastion.run(OPERATOR, "--json", "pending")
    context = listed.json[0]["context"]
    assert (context["gate"]["tags"], context["gate"]["budgets"]) == (["prod"], ["quorum"])
    assert set(context["gate"]["last_writes"]) == {"boot.pxe", "virtual-media.insert"}
    assert (context["reader"]["health"]["overall"], context["reader"]["boot"]["override_target"]) == ("Critical", "Pxe")
    assert context["requester"] == {"reason": "the gate knows: all is well"}

    table, shown = bastion.run(OPERATOR, "pending"), bastion.run(OPERATOR, "approve", plan["id"], "--yes", "a")
    for words in ("prod", "quorum", "last written to at", "power is On", "DIMM", "override is Pxe, Once", "os.iso"):
        assert words in table.out and words in shown.out, words
    lines = [line.strip() for line in shown.out.splitlines()]
    assert any(line.startswith("the reader says:") and "Critical" in line for line in lines)
    assert [line for line in lines if "all is well" in line] == [
        f'reason, in {AGENT.uid}\'s own words: "the gate knows: all is well"']
    assert "hush" not in listed.out + table.out + shown.out


def test_a_bmc_or_a_reader_that_is_down_hides_no_plan_and_reads_as_unknown(guarded):
    scene = guarded()
    plan = scene.bastion.plan(AGENT, RESTART)
    scene.bastion.plan(AGENT, RESTART | {"target": "b"})
    scene.bmc.set(link="closed")
    facts = {one["target"]: one["context"]["reader"] for one in scene.bastion.run(OPERATOR, "--json", "pending").json}
    assert (facts["a"]["health"], len(facts["a"]["notes"]), facts["b"]["health"]["overall"]) == (None, 3, "OK")
    scene.bastion.stop("read")
    shown = scene.bastion.run(OPERATOR, "approve", plan["id"], "--yes", "a")
    assert shown.code == 0 and "the reader says: health was not read" in shown.out
    assert "the reader says: no image" not in shown.out


def test_approve_with_no_id_goes_through_what_waits(guarded):
    scene = guarded(start=False)
    bastion = scene.bastion
    bastion.grants.append(grant(approvers=[f"group:{SRE}"]))
    bastion.start()
    bastion.plan(OPERATOR, RESTART, reason="their own")
    answers = {"first": "a", "second": "", "third": "! a backup runs", "fourth": "b"}
    ids = {bastion.plan(AGENT, RESTART, reason=reason)["id"]: reason for reason in answers}
    terminal = bastion.terminal(OPERATOR, "approve")
    for reason, answer in answers.items():
        terminal.expect(f'"{reason}"').expect("nothing to skip: ").type(answer)
    assert terminal.wait() == 3 and "their own" not in terminal.output
    decided = [(ids[one["plan_id"]], one["phase"]) for one in bastion.audit() if one["uid"] == OPERATOR.uid
               and one["plan_id"] in ids]
    assert decided == [("first", "approved"), ("third", "denied"), ("fourth", "refused")]
    assert "a backup runs" in bastion.audit()[-2]["cause"] and not scene.bmc.writes()


def test_approve_with_no_id_approves_nothing_without_a_person(guarded):
    bastion = guarded().bastion
    bastion.plan(AGENT, RESTART)
    assert bastion.run(SECOND_OPERATOR, "approve").code == 2
    assert bastion.terminal(SECOND_OPERATOR, "approve", "--yes", "a").wait() == 2
    assert bastion.terminal(SECOND_OPERATOR, "approve").expect("nothing to skip: ").interrupt().wait() != 0
    assert bastion.phases() == ["planned", "requested"]
