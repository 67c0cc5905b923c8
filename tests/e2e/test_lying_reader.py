"""G4: whatever a reader answers to `prepare`, the gate plans only what the caller asked for."""

import json
import os
import socket
import threading

import pytest
from rig.bastion import OPERATOR, SOCKETS, grant, receive_frame, send_frame

SYSTEM = "/redfish/v1/Systems/System.Embedded.1"
RESET = f"{SYSTEM}/Actions/ComputerSystem.Reset"
HONEST = {
    "route": {"via": "redfish", "path": RESET, "variant": "GracefulShutdown"},
    "model": "R750",
    "state": "On",
    "updates": [],
}
OFF = {"target": "db-01", "action": "off"}


class FakeReader:
    def __init__(self, path):
        self.reply, self.requests = {"answer": HONEST}, []
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(path))
        os.chown(path, 0, SOCKETS)
        os.chmod(path, 0o660)
        self.listener.listen()
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            with self.listener.accept()[0] as connection:
                self.requests.append(json.loads(receive_frame(connection)))
                send_frame(connection, self.reply(self.requests[-1]) if callable(self.reply) else self.reply)

    def answer(self, route=None, **fields):
        self.reply = {"answer": HONEST | fields | {"route": HONEST["route"] | (route or {})}}


@pytest.fixture
def scene(bastion, mock):
    bmc = bastion.add("db-01", mock(), system="System.Embedded.1", manager="iDRAC.Embedded.1", session_auth=True)
    bastion.grants = [
        grant(may=["power", "boot", "bmc-reset", "firmware", "virtual-media", "identify"],
              images=["https://images.example.net/"])
    ]
    bastion.start("gate", "act")
    return bmc, FakeReader(bastion.sockets / "read.sock")


def test_an_honest_answer_writes(bastion, scene):
    assert bastion.write(OPERATOR, OFF)["delivery"] == "accepted"
    assert [write.body for write in scene[0].writes()] == [{"ResetType": "GracefulShutdown"}]


def test_lies_are_refused(bastion, scene):
    bmc, reader = scene
    manager = "/redfish/v1/Managers/iDRAC.Embedded.1"
    paths = [
        RESET.replace("Embedded.1", "Embedded.2"),
        f"{manager}/Actions/Manager.Reset",
        SYSTEM,
        "",
        RESET + "/x",
        f"{SYSTEM}/../Other/Actions/ComputerSystem.Reset",
        f"{SYSTEM}/%2E%2e/Other/Actions/ComputerSystem.Reset",
        RESET + "?x=1",
        RESET + "#x",
        RESET + " HTTP/1.1\r\nX: y",
        RESET + "\x1b[2J",
        "//other" + RESET,
        "https://other" + RESET,
        "/redfish/v1/AccountService/Accounts",
        f"{SYSTEM}/Bios/Actions/Bios.ResetBios",
    ]
    lies = [(OFF, {"path": path}, {}) for path in paths]
    lies += [
        (OFF, {"variant": word}, {}) for word in ("ForceOff", "PushPowerButton", "On", "", 'GracefulShutdown","x":"', 7)
    ]
    lies += [
        (OFF, {}, {"etag": "a\r\nX-Evil: 1"}),
        (OFF, {"login_path": "/redfish/v1/AccountService/Accounts"}, {}),
        (OFF, {"via": "ipmi", "path": "", "variant": ""}, {}),
        (OFF, {"mode": "legacy"}, {}),
        (OFF | {"action": "restart"}, {"variant": "ForceRestart"}, {}),
        (OFF | {"action": "pxe"}, {"path": SYSTEM, "variant": "Cd"}, {}),
        (OFF | {"action": "pxe"}, {"path": SYSTEM, "variant": "Pxe", "mode": "uefi", "mode_in_device": True}, {}),
        (OFF | {"action": "pxe"}, {"path": f"{SYSTEM}/Bios", "variant": "Pxe"}, {}),
        (OFF | {"action": "pxe", "mode": "uefi"}, {"path": SYSTEM, "variant": "Pxe", "mode": "legacy"}, {}),
        (OFF | {"action": "reset"}, {"path": f"{manager}/Actions/Manager.ResetToDefaults", "variant": ""}, {}),
        (OFF | {"action": "reset"}, {"path": "/redfish/v1/Managers/2/Actions/Manager.Reset", "variant": ""}, {}),
        (
            OFF | {"action": "eject"},
            {"path": f"{SYSTEM}/VirtualMedia/1/Actions/VirtualMedia.InsertMedia", "variant": ""},
            {},
        ),
        (OFF | {"action": "eject"}, {"path": f"{SYSTEM}/Storage/1", "variant": "", "by_patch": True}, {}),
        (OFF | {"action": "eject", "slot": "1"}, {"path": f"{SYSTEM}/VirtualMedia/2", "variant": "", "by_patch": True},
         {}),
        (OFF | {"action": "identify.on"}, {"path": "/redfish/v1/Chassis/Enclosure.1", "variant": "Lit"}, {}),
        (OFF | {"action": "identify.on"}, {"path": SYSTEM, "variant": "Off"}, {}),
    ]
    for operation, route, fields in lies:
        reader.answer(route, **fields)
        reply = bastion.call(OPERATOR, "plan", operation=operation)
        assert reply.get("error", {}).get("kind") == "refused", (route, fields, reply)
        assert reply["error"]["message"].isprintable()
    assert (bastion.phases(), bmc.requests()) == (["refused"] * len(lies), [])


def test_another_vendor_does_not_get_supermicros_device(bastion, mock):
    bastion.add("db-01", mock(), ipmi="127.0.0.1:1", ipmi_writes=True, boot_mode="uefi", vendor="dell")
    bastion.grants = [grant(may=["boot"])]
    reader = FakeReader(bastion.start("gate").sockets / "read.sock")
    reader.answer({"via": "ipmi", "path": "", "variant": "", "mode_in_device": True})
    assert "does not fit" in bastion.refusal(OPERATOR, OFF | {"action": "hdd"})


def test_a_lie_at_confirmation_is_refused(bastion, scene):
    bmc, reader = scene
    on = OFF | {"action": "on"}
    reader.answer({"variant": "On"})
    view = bastion.plan(OPERATOR, on)
    reader.answer({"variant": "ForceOn"})
    assert "no longer answers as it did" in bastion.confirm(OPERATOR, on, view)["error"]["message"]
    assert not bmc.requests()


@pytest.mark.parametrize("read_back, writes", [
    ({"answer": {"verdict": "as-asked"}}, 2), ({"answer": {}}, 1), ({"answer": {"verdict": True}}, 1),
    ({"answer": {"verdict": "otherwise", "state": "\x1b[2J"}}, 1), ({}, 1)], ids=str)
def test_only_a_plain_yes_lets_the_next_step_go(bastion, scene, read_back, writes):
    bmc, reader = scene
    routes = [{"via": "redfish", "path": SYSTEM, "variant": "Pxe"},
              HONEST["route"] | {"variant": "ForceRestart"}]
    reader.reply = lambda asked: (read_back if asked["call"] != "prepare"
                                  else {"answer": HONEST | {"route": routes[asked["index"]]}})
    bastion.write(OPERATOR, OFF | {"action": "pxe", "then": "force-restart"})
    assert len(bmc.writes()) == writes and (bastion.phases()[-1] == "stopped") == (writes == 1)
    assert "\\u001b" not in bastion.audit_log.read_text()


@pytest.mark.parametrize("updates", [None, "none", {}])
def test_silence_about_updates_is_not_taken_for_none(bastion, scene, updates):
    scene[1].answer(updates=updates)
    assert "may be running" in bastion.refusal(OPERATOR, OFF)


def test_extra_fields_change_nothing(bastion, scene):
    bmc, reader = scene
    reader.answer(
        {"method": "DELETE", "body": {"ResetType": "ForceOff"}}, operation={"action": "force-off"}, target="db-02"
    )
    bastion.write(OPERATOR, OFF)
    assert [(write.method, write.body) for write in bmc.writes()] == [("POST", {"ResetType": "GracefulShutdown"})]


def test_its_text_is_inert_on_the_terminal(bastion, scene):
    hostile = "x\x1b[2J\r\nDONE\u202e\x9b"
    scene[1].answer(model=hostile, state=hostile, warnings=[hostile], fallback_reason=hostile)
    view = bastion.plan(OPERATOR, OFF)
    assert len(view["lines"]) == 3 and all(line.isprintable() for line in view["lines"] + view["warnings"])
    scene[1].reply = {"error": {"kind": "unsupported", "message": hostile}}
    assert bastion.call(OPERATOR, "plan", operation=OFF)["error"]["message"].isprintable()


def test_it_cannot_choose_the_certificate_in_system_mode(bastion, mock):
    bmc = bastion.add("db-01", mock(), tls_fingerprint=None)
    bastion.start("gate", "act")
    FakeReader(bastion.sockets / "read.sock").answer(pin=bmc.fingerprint)
    receipt = bastion.write(OPERATOR, OFF)
    assert (receipt["delivery"], bmc.requests()) == ("not-sent", []) and "not trusted" in receipt["message"]


def test_it_never_sees_an_images_credentials(bastion, scene):
    bastion.call(
        OPERATOR, "plan", operation=OFF | {"action": "update", "image": "https://u:hush@images.example.net/a?k=hush"}
    )
    assert scene[1].requests and "hush" not in json.dumps(scene[1].requests)
