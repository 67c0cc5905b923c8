"""G2: the actor, spoken to as a gate would, carries out only a fresh plan with a right signature."""

import hashlib
import hmac
import json
import time

import pytest
from rig.bastion import DAEMONS, OPERATOR, PLAN_KEY, receive_frame, send_frame

RESET = "/redfish/v1/Systems/System.Embedded.1/Actions/ComputerSystem.Reset"


@pytest.fixture
def bmc(bastion, mock):
    bmc = bastion.add("db-01", mock(), allow=["power"])
    bastion.start("act")
    return bmc


def signed(bmc, challenge, key=PLAN_KEY, action="force-restart", route=None, **changes):
    settings = ["db-01", bmc.url, "", ["power"], "rackhands-ctl", True, f"sha256:{bmc.fingerprint}", None,
                False, False, False, False, None, None, None]
    order = {"challenge": challenge.hex(), "expires": int(time.time()) + 60,
             "target_digest": hashlib.sha256(json.dumps(settings, separators=(",", ":")).encode()).hexdigest(),
             "plan": {"operation": {"target": "db-01", "action": action},
                      "route": {"via": "redfish", "path": RESET, "variant": "ForceRestart", **(route or {})}},
             **changes}
    body = json.dumps(order).encode()
    return hmac.digest(key.encode(), body, "sha256") + body


def submit(bastion, make_message):
    with bastion.connect(DAEMONS["gate"], "act") as connection:
        send_frame(connection, make_message(receive_frame(connection)))
        return json.loads(receive_frame(connection))


def test_a_signed_plan_is_carried_out_once_and_a_replay_never(bastion, bmc):
    seen = []

    def first(challenge):
        seen.append(signed(bmc, challenge))
        return seen[0]

    assert submit(bastion, first)["delivery"] == "accepted"
    assert "replay" in submit(bastion, lambda _: seen[0])["message"]
    assert "replay" in submit(bastion.restart("act"), lambda _: seen[0])["message"]
    assert len(bmc.writes()) == 1


def test_one_changed_bit_anywhere_is_refused(bastion, bmc):
    for position in range(len(signed(bmc, bytes(32)))):
        def flipped(challenge):
            message = bytearray(signed(bmc, challenge))
            message[position] ^= 1 << position % 8
            return bytes(message)

        receipt = submit(bastion, flipped)
        assert receipt["delivery"] == "not-sent" and "signature" in receipt["message"]
    assert bmc.stats()["connections"] == 0


def test_a_rightly_signed_plan_is_still_held_to_the_actors_own_rules(bastion, bmc):
    cases = {
        "signature": {"key": "another-key-0123456789abcdef01234567"},
        "expired": {"expires": int(time.time()) - 2},
        "different settings": {"target_digest": "0" * 64},
        "does not fit": {"route": {"path": "/redfish/v1/AccountService/Accounts"}},
        "variant": {"action": "restart"},
        "one step": {"plan": {"operation": {"target": "db-01", "action": "pxe", "then": "restart"},
                              "route": {"via": "redfish", "path": RESET, "variant": "ForceRestart"}}},
        "closed to bmc-reset": {"action": "reset", "route": {"path": "/redfish/v1/Managers/1/Actions/Manager.Reset"}},
    }
    for cause, changes in cases.items():
        receipt = submit(bastion, lambda challenge: signed(bmc, challenge, **changes))
        assert receipt["delivery"] == "not-sent" and cause in receipt["message"], receipt
    for junk in (b"", b"x", bytes(32)):
        assert submit(bastion, lambda _: junk)["delivery"] == "not-sent"
    assert bmc.stats()["connections"] == 0


def test_only_the_gates_uid_gets_a_challenge(bastion, bmc):
    for user in (OPERATOR, DAEMONS["read"]):
        with bastion.connect(user, "act") as connection:
            assert receive_frame(connection) is None
