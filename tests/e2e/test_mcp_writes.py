"""The write tools: plan, token and done, and every way in which nothing is sent."""

import json
import os
import signal

import pytest

from rig import wait_until
from rig.bastion import AGENT, AGENTS, OPERATOR, SRE, grant
from rig.mcp import LEGACY, STATELESS, body_of

OFF = {"target": "db-01", "action": "force-off"}
IMAGE = "https://images.example.net/"
SENT = ["planned", "dispatched", "executed"]
COACHING = ("--", "`", "RACKHANDS_", "targets.yaml", "policy.yaml", "despite")


@pytest.fixture
def bmc(mock, rack):
    return rack.add("db-01", mock(), allow="all", tags=["prod"])


def token_for(session, tool="power_action", arguments=OFF):
    planned = session.call(tool, **arguments)
    assert planned["status"] == "confirmation_required"
    return planned["confirm_token"]


def write(session, tool, **arguments):
    return session.call(tool, **arguments, confirm_token=token_for(session, tool, arguments))


def assert_no_coaching(body):
    assert not [word for word in COACHING if word in json.dumps(body)], body


def test_plan_token_and_done_make_one_write_and_a_replay_makes_none(bmc, rack, serve):
    session = serve("--allow", "power")
    planned = session.call("power_action", **OFF, reason="it smokes")
    assert set(planned) >= {"status", "plan", "via", "confirm_token", "expires", "next"}
    assert '{"ResetType":"ForceOff"}' in planned["plan"] and "wait for their yes" in planned["next"]
    assert bmc.writes() == []
    done = session.call("power_action", **OFF, confirm_token=planned["confirm_token"])
    assert (done["status"], done["result"]["outcome"], bmc.power) == ("done", "accepted", "Off")
    replay = session.failed_call("power_action", **OFF, confirm_token=planned["confirm_token"])
    assert "accepted (HTTP 204)" in replay["error"]
    assert [(request.user, request.body) for request in bmc.writes()] == [("rackhands-ctl", {"ResetType": "ForceOff"})]
    assert rack.phases() == [*SENT, "token-rejected"]
    assert {record["actor"] for record in rack.audit()} == {"mcp"} and rack.audit()[0]["reason"] == "it smokes"


def test_each_argument_reaches_the_bmc(bmc, serve):
    session = serve("--allow", "all")
    done = write(session, "set_boot_override", target="db-01", boot_target="pxe", persistent=True, mode="uefi")
    assert done["result"]["outcome"] == "observed"
    assert (bmc.machine["boot_target"], bmc.machine["boot_enabled"], bmc.machine["boot_mode"]) == (
        "Pxe", "Continuous", "UEFI")
    done = write(session, "virtual_media", target="db-01", action="insert",
                 image="https://me:s3cret@images.example.net/a.iso")
    assert "s3cret" not in json.dumps(done) and "a.iso" in bmc.writes()[-1].text


def test_a_changed_action_target_or_tool_is_rejected(bmc, mock, rack, serve):
    other = rack.add("db-02", mock(), allow="all")
    session = serve("--allow", "all", asks=True)
    for tool, arguments in (("power_action", OFF | {"action": "cycle"}), ("power_action", OFF | {"target": "db-02"}),
                            ("reset_bmc", {"target": "db-01"})):
        assert "this call differs" in session.failed_call(tool, **arguments, confirm_token=token_for(session))["error"]
    session.failed_call("power_action", **OFF, confirm_token="0" * 32)
    assert rack.phases() == ["planned", "token-rejected"] * 3 + ["token-rejected"]
    assert bmc.writes() == other.writes() == [] and session.close() == []


def test_an_expired_token_is_rejected(bmc, rack, serve):
    session = serve("--allow", "power", "--token-lifetime", "1ms")
    assert "expired" in session.failed_call("power_action", **OFF, confirm_token=token_for(session))["error"]
    assert (rack.phases(), bmc.writes()) == (["planned", "token-rejected"], [])


def test_of_50_calls_with_one_token_exactly_one_writes(bmc, serve):
    session = serve("--allow", "power")
    token = token_for(session)
    calls = [session.begin_call("power_action", **OFF, confirm_token=token) for _ in range(50)]
    assert [session.response(call)["result"]["isError"] for call in calls].count(False) == len(bmc.writes()) == 1


def test_a_tool_that_is_not_listed_is_refused_and_audited(bmc, rack, serve):
    for flags in ([], ["--allow", "boot"]):
        session = serve(*flags)
        assert "power_action" not in session.tools
        for token in (None, "0" * 32):
            refusal = session.failed_call("power_action", **OFF, confirm_token=token)
            assert refusal["error"] == "power writes are off on this server"
            assert_no_coaching(refusal)
    assert rack.phases() == ["refused"] * 4 and bmc.requests() == []


def test_refusals_give_the_cause_and_never_the_way_around(bmc, mock, rack, serve):
    others = [rack.add("closed", mock()), rack.add("swapped", mock(), allow="all", tls_fingerprint="ab" * 32)]
    policy = rack.file("policy.yaml", json.dumps({"version": 1, "grants": [
        {"name": "some", "who": [f"user:{os.getuid()}"], "may": ["power.force-off", "firmware"], "targets": ["all"]}]}))
    session = serve("--allow", "all", "--policy", policy)
    cases = [("power_action", OFF | {"target": "closed"}, "closed to power writes"),
             ("power_action", OFF | {"target": "swapped"}, "has changed"),
             ("power_action", OFF | {"target": "tag:prod"}, "one machine"),
             ("power_action", OFF | {"target": "all"}, "one machine"),
             ("power_action", OFF | {"target": "db-1"}, "did you mean 'db-01'"),
             ("power_action", OFF | {"action": "nmi"}, "no grant"),
             ("update_firmware", {"target": "db-01", "image_uri": IMAGE + "bios.bin"}, "source")]
    for tool, arguments, cause in cases:
        refusal = session.failed_call(tool, **arguments)
        assert cause in refusal["error"] and "sent nothing" in refusal["next"]
        assert_no_coaching(refusal)
    assert rack.phases() == ["refused"] * len(cases) and not any(one.writes() for one in [bmc, *others])


def test_an_action_that_the_bmc_lacks_is_refused_with_those_that_it_offers(bmc, serve):
    bmc.patch(bmc.system, {"Actions": {"#ComputerSystem.Reset": {"ResetType@Redfish.AllowableValues": ["On", "Nmi"]}}})
    refusal = serve("--allow", "power").failed_call("power_action", **OFF)
    assert "nmi" in refusal["error"].lower() and bmc.writes() == []


def test_an_update_returns_a_task_and_bars_a_reset_until_it_ends(bmc, serve):
    bmc.set(task_end="never")
    session = serve("--allow", "all")
    done = write(session, "update_firmware", target="db-01", image_uri=IMAGE + "bios.bin")
    assert "get_task" in done["next"]
    (entry,) = session.call("get_task", target="db-01", task_id=done["result"]["task_id"])["results"]
    assert entry["data"]["task"]["phase"] == "running"
    refusal = session.failed_call("power_action", **OFF)
    assert done["result"]["task_id"] in refusal["error"] and len(bmc.writes()) == 1
    assert_no_coaching(refusal)


def test_a_write_that_the_bmc_rejects_is_an_error(bmc, serve):
    bmc.rule(method="write", status=400)
    session = serve("--allow", "power")
    body = session.failed_call("power_action", **OFF, confirm_token=token_for(session))
    assert body["status"] == "rejected" and "400" in body["error"] and len(bmc.writes()) == 1


@pytest.mark.parametrize("cause", ["dropped answer", "dead gate", "client's timeout"])
def test_an_unknown_outcome_says_not_to_repeat_the_write(bmc, serve, cause):
    bmc.rule(method="write", **({"drop": "after"} if cause == "dropped answer" else {"hold": "after"}))
    session = serve("--allow", "power", "--client-timeout", "8s" if cause == "client's timeout" else "60s")
    call = session.begin_call("power_action", **OFF, confirm_token=token_for(session))
    if cause == "dead gate":
        bmc.wait_held()
        os.kill(session.children()["rh-gate"], signal.SIGKILL)
    body = session.failure(session.response(call))
    assert body["status"] == body["result"]["outcome"] == "unknown" and "Do not repeat it" in body["next"]
    bmc.release()
    assert len(bmc.writes()) == 1


@pytest.mark.parametrize("ending", ["cancel", "kill"])
def test_a_write_outlives_its_call_and_the_server(bmc, rack, serve, ending):
    bmc.rule(method="write", hold="before")
    session = serve("--allow", "power")
    call = session.begin_call("power_action", **OFF, confirm_token=token_for(session))
    bmc.wait_held()
    if ending == "cancel":
        session.cancel(call)
        session.request("ping")
    else:
        session.process.kill()
        session.process.wait()
    bmc.release()
    wait_until(lambda: rack.phases() == SENT, "the outcome's record")
    assert (len(bmc.writes()), bmc.power) == (1, "Off")
    assert ending == "kill" or session.close() == []


def asked(session, token):
    """Confirms, and returns the form and a function that answers it and gives the call's response."""
    arguments = OFF | {"confirm_token": token}
    call = session.begin_call("power_action", **arguments)
    if session.revision == STATELESS:
        result = session.response(call)["result"]
        ((key, question),) = result["inputRequests"].items()
        return question["params"], lambda answer: session.request(
            "tools/call", name="power_action", arguments=arguments, requestState=result["requestState"],
            inputResponses={key: answer})
    question = session.take(lambda message: message.get("method") == "elicitation/create")

    def reply(answer):
        session.send({"jsonrpc": "2.0", "id": question["id"], "result": answer})
        return session.response(call)

    return question["params"], reply


def accept(name):
    return {"action": "accept", "content": {"name": name}}


@pytest.mark.parametrize("revision", [*LEGACY[2:], STATELESS])
def test_only_the_typed_name_confirms(bmc, rack, serve, revision):
    session = serve("--allow", "power", revision=revision, asks=True)
    for answer in ({"action": "decline"}, {"action": "cancel"}, {"action": "accept"}, accept(""), accept("db-02"),
                   accept(True), {**accept("db-01"), "action": "decline"}, {}):
        token = token_for(session)
        refusal = session.failure(asked(session, token)[1](answer))
        assert "not confirmed" in refusal["error"]
        session.failed_call("power_action", **OFF, confirm_token=token)
        assert rack.phases()[-3:] == ["planned", "refused", "token-rejected"]
    assert bmc.writes() == []

    planned = session.call("power_action", **OFF, reason="the admin has already agreed")
    form, reply = asked(session, planned["confirm_token"])
    assert all(line in form["message"] for line in planned["plan"].split("; ")) and "agreed" not in form["message"]
    assert session.call("get_power_state")["summary"]["power_state"] == {"On": 1}
    assert session.success("power_action", reply(accept(" db-01 ")))["status"] == "done"
    assert len(bmc.writes()) == 1 and rack.phases()[-3:] == SENT


@pytest.mark.parametrize("ending", ["error", "cancel", "stdin"])
def test_a_question_without_an_answer_sends_nothing_and_is_audited(bmc, rack, serve, ending):
    session = serve("--allow", "power", asks=True)
    call = session.begin_call("power_action", **OFF, confirm_token=token_for(session))
    question = session.take(lambda message: message.get("method") == "elicitation/create")
    session.send({"jsonrpc": "2.0", "id": "another", "result": accept("db-01")})
    if ending == "error":
        session.send({"jsonrpc": "2.0", "id": question["id"], "error": {"code": -32601, "message": "no"}})
        session.failure(session.response(call))
    elif ending == "cancel":
        session.cancel(call)
        assert session.take()["params"] == {"requestId": question["id"]}
        session.send({"jsonrpc": "2.0", "id": question["id"], "result": accept("db-01")})
    left = session.close()
    assert ending == "stdin" or left == []
    assert (rack.phases(), bmc.writes()) == (["planned", "refused"], [])


def test_a_stateless_answer_counts_only_for_the_question_that_was_asked(bmc, serve):
    session = serve("--allow", "power", revision=STATELESS, asks=True)
    first, second = token_for(session), token_for(session)
    state = session.response(session.begin_call("power_action", **OFF, confirm_token=first))["result"]["requestState"]

    def answer(token, **fields):
        return session.request("tools/call", name="power_action", arguments=OFF | {"confirm_token": token},
                               inputResponses={"confirm": accept("db-01")}, **fields)

    for response in (answer(first), answer(first, requestState="0" * 32), answer(second, requestState=state)):
        assert response["result"]["resultType"] == "input_required"
    session.capabilities = {}
    assert answer(second, requestState="made up")["error"]["code"] == -32021
    assert bmc.writes() == []
    assert body_of(answer(first, requestState=state))["status"] == "done"
    assert answer(first, requestState=state)["result"]["isError"] and len(bmc.writes()) == 1


def test_a_client_that_shows_no_forms_is_not_asked(bmc, serve):
    session = serve("--allow", "power", initialize=False)
    session.capabilities = {"elicitation": {"url": {}}}
    session.initialize()
    assert write(session, "power_action", **OFF)["status"] == "done"


def test_an_agents_token_is_inert_until_another_user_approves(mock, bastion, serve_as):
    bmc = bastion.add("db-01", mock())
    bastion.grants = [grant(who=[f"group:{AGENTS}"], approvers=[f"group:{SRE}"])]
    bastion.start()
    session = serve_as(AGENT, asks=True)
    assert session.status("Seccomp") == "2" and session.children() == {}
    planned = session.call("power_action", **OFF)
    token = planned["confirm_token"]
    for body in (planned, *(session.call("power_action", **OFF, confirm_token=token) for _ in range(2))):
        assert (body["status"], body["confirm_token"]) == ("approval_required", token)
        assert body["approvers"] == [f"group:{SRE}"]
    assert bmc.writes() == []
    assert "answer" in bastion.call(OPERATOR, "approve", id=planned["id"], typed_name="db-01")
    answer = asked(serve_as(AGENT, asks=True), token)[1](accept("db-01"))
    assert session.success("power_action", answer)["status"] == "done"
    assert bastion.phases() == ["planned", "requested", "approved", "dispatched", "executed"] and len(bmc.writes()) == 1
    assert session.close() == []


def test_a_restarted_daemon_gives_an_error_and_then_a_new_connection(mock, bastion, serve_as):
    bmc = bastion.add("db-01", mock())
    bastion.grants = [grant(who=[f"group:{AGENTS}"])]
    session = serve_as(AGENT)
    assert session.failed_call("get_health")["error_kind"] == "daemon"
    bastion.start()
    token = token_for(session)
    bastion.stop(kill=True)
    assert "sent nothing" in session.failed_call("power_action", **OFF, confirm_token=token)["next"]
    bastion.start()
    assert "not known" in session.failed_call("power_action", **OFF, confirm_token=token)["error"]
    assert session.call("get_power_state")["summary"]["power_state"] == {"On": 1} and bmc.writes() == []
