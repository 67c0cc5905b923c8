"""G5 and G8: what the worker sends, how often, to whom, and what it makes of the answer."""

import base64

import pytest
from rig import CONTROL, make_certificate, wait_until
from rig.bastion import OPERATOR, grant

RESTART = {"target": "db-01", "action": "force-restart"}
PXE = {"target": "db-01", "action": "pxe"}
SYSTEM = "/redfish/v1/Systems/System.Embedded.1"


@pytest.fixture(autouse=True)
def every_class(bastion):
    bastion.grants = [grant(may=["power", "boot", "firmware"], images=["https://images.example.net/"])]


def test_no_answer_makes_it_send_again(bastion, mock):
    bmc, elsewhere = bastion.add("db-01", mock(), timeout="3s"), mock()
    bastion.start()
    cases = [
        ({"drop": "after"}, "unknown"),
        ({"drop": "before"}, "unknown"),
        ({"raw": b"junk\r\n\r\n"}, "unknown"),
        ({"status": 504}, "unknown"),
        ({"status": 303, "headers": {"Location": SYSTEM}}, "unknown"),
        ({"status": 200, "message_id": "GeneralError"}, "unknown"),
        ({"status": 308, "headers": {"Location": SYSTEM + "/Actions/ComputerSystem.Reset/"}}, "rejected"),
        ({"status": 307, "headers": {"Location": elsewhere.url + SYSTEM}}, "rejected"),
        ({"status": 503, "headers": {"Retry-After": 0}}, "rejected"),
        ({"status": 412}, "rejected"),
        ({"status": 200, "message_id": "ActionNotSupported"}, "rejected"),
        ({"status": 200, "body": {"error": {"code": "Base.1.0.Success"}}}, "accepted"),
        ({"status": 500, "message_id": "InternalError"}, "unknown"),
        ({"status": 500, "body": "<html>"}, "unknown"),
        ({"status": 500, "message_id": "SYS518"}, "unknown"),
        ({"status": 507}, "unknown"),
        ({"status": 501}, "rejected"),
        ({"status": 200, "message_id": "ActionNotSupported", "drop": "mid-body"}, "unknown"),
        ({"status": 200, "flood": "text"}, "unknown"),
        ({"hold": "after"}, "unknown"),
    ]
    for rule, delivery in cases:
        bmc.forget()
        bmc.rule(method="write", **rule)
        assert bastion.write(OPERATOR, RESTART)["delivery"] == delivery, rule
        assert len(bmc.writes()) == 1, rule
        assert bastion.phases()[-2:] == [
            "dispatched",
            {"accepted": "executed", "rejected": "failed"}.get(delivery, delivery),
        ]
        bmc.clear_rules()
    assert elsewhere.stats()["connections"] == 0


def test_the_password_goes_to_no_other_certificate(bastion, mock):
    bmc = bastion.add("db-01", mock())
    view = bastion.start().plan(OPERATOR, RESTART)
    bmc.new_certificate()
    bastion.targets[0]["tls_fingerprint"] = bmc.fingerprint
    bastion.restart("read")  # the reader accepts the new one, so only the worker stands in the way
    receipt = bastion.confirm(OPERATOR, RESTART, view)["answer"]["result"]
    assert receipt["delivery"] == "not-sent" and "certificate" in receipt["message"]
    assert CONTROL.user not in {request.user for request in bmc.requests()}


def test_a_ca_file_and_a_host_name_work_under_the_filters(bastion, mock):
    ca = make_certificate(bastion.root, "ca")
    bmc = mock(cert=make_certificate(bastion.root, "bmc", san="DNS:localhost", ca=ca))
    bastion.add("db-01", bmc, redfish=f"localhost:{bmc.port}", tls_fingerprint=None, ca_file=str(ca[0]))
    assert bastion.start().write(OPERATOR, RESTART)["delivery"] == "accepted"


def test_known_bmcs_pins_in_system_mode(bastion, mock):
    bmc = bastion.add("db-01", mock(), tls_fingerprint=None)
    assert bastion.start().call(OPERATOR, "plan", operation=RESTART)["error"]["kind"] == "certificate"
    assert not bmc.requests()
    bastion.file("known_bmcs", f"\ufeff# pins\r\n\r\n 127.0.0.1:{bmc.port}\tSHA256:{bmc.fingerprint.upper()} \r\n")
    assert bastion.restart().write(OPERATOR, RESTART)["delivery"] == "accepted"


def test_old_tls_works_under_the_filter_when_asked_for(bastion, mock):
    bastion.add("db-01", mock(args=["--old-tls"]), tls_legacy=True)
    assert bastion.start().write(OPERATOR, RESTART)["delivery"] == "accepted"


@pytest.mark.parametrize("session_auth", [False, True])
def test_a_rejected_password_is_tried_once_until_a_restart(bastion, mock, session_auth):
    bmc = bastion.add("db-01", mock(control_password="rotated"), session_auth=session_auth)
    assert "401" in bastion.start().write(OPERATOR, RESTART)["message"]
    assert "not tried again" in bastion.write(OPERATOR, RESTART)["message"]
    assert bmc.stats()["bad_logins"] == 1
    bastion.file("control.pass", "rotated\r\n", "act")
    assert bastion.restart("act").write(OPERATOR, RESTART)["delivery"] == "accepted"


@pytest.mark.parametrize("sessions", ["normal", "no-location", "absolute-location", "missing"])
@pytest.mark.parametrize("rule", [{}, {"drop": "after"}])
def test_a_session_is_closed_after_a_write(bastion, mock, sessions, rule):
    bmc = mock(
        sessions=sessions, auth="any" if sessions == "missing" else "session", rules=[{"method": "write", **rule}]
    )
    bastion.add("db-01", bmc, session_auth=True)
    assert bastion.start().write(OPERATOR, RESTART)["delivery"] == ("unknown" if rule else "accepted")
    assert [write.applied for write in bmc.writes()] == [True]
    bastion.stop("read")
    wait_until(lambda: bmc.stats()["open_sessions"] == 0, "no open session")


def test_secrets_that_a_bmc_echoes_are_blanked(bastion, mock):
    basic = base64.b64encode(f"{CONTROL.user}:{CONTROL.password}".encode()).decode()
    image = "https://fetch:hush-hush@images.example.net/fw.bin?sig=sealed-lips"
    bmc = bastion.add("db-01", mock())
    bmc.rule(
        method="write", status=400, message_id="X", message=f"bad {CONTROL.password} {basic} {image} hush-hush\x1b"
    )
    update = {"target": "db-01", "action": "update", "image": image}
    view = bastion.start().plan(OPERATOR, update, reason=f"see {image}")
    reply = bastion.confirm(OPERATOR, update, view)
    assert bmc.writes()[0].body["ImageURI"] == image
    told = f"{view} {reply} {bastion.audit_log.read_text()} {bastion.journal('gate')} {bastion.journal('act')}"
    assert "bad *** ***" in told and "https://***@images.example.net/fw.bin?sig=***" in view["summary"]
    assert [secret for secret in (CONTROL.password, basic, "hush-hush", "sealed-lips") if secret in told] == []


@pytest.mark.parametrize("password", ["plain-enough", "correct horse battery", "pässw0rd-geheim", "Sup3rSecret#1"])
@pytest.mark.parametrize("echoed", [True, False])
def test_a_task_that_is_named_after_the_password_is_not_passed_on(bastion, mock, password, echoed):
    bastion.control_password.write_text(password)
    bmc = bastion.add("db-01", mock(control_password=password))
    task = "/redfish/v1/TaskService/Tasks/" + (password if echoed else "7")
    bmc.rule(method="write", status=202, body={"@odata.id": task})
    receipt = bastion.start().write(OPERATOR, RESTART)
    assert (receipt["delivery"], receipt["task_uri"]) == ("accepted", "" if echoed else task)
    assert ("TaskService" in bastion.audit_log.read_text()) != echoed


@pytest.mark.parametrize("password, link, kept", [
    ("correct horse", "/redfish/v1/TaskService/Tasks/correct%20horse", False),
    ("correct%20horse", "/redfish/v1/TaskService/Tasks/correct horse", False),
    ("127.0.0.1", "https://127.0.0.1/redfish/v1/TaskService/Tasks/7", True),
])
def test_only_what_is_kept_of_a_task_link_is_searched_for_the_password(bastion, mock, password, link, kept):
    bastion.control_password.write_text(password)
    bastion.add("db-01", mock(control_password=password)).rule(method="write", status=202, body={"@odata.id": link})
    receipt = bastion.start().write(OPERATOR, RESTART)
    assert (receipt["delivery"], bool(receipt["task_uri"])) == ("accepted", kept)


@pytest.mark.parametrize(
    "if_match, etag, sent",
    [
        ("required", 'W/"a1"', ['W/"a1"']),
        ("strong", 'W/"a1"', ['W/"a1"', '"a1"']),
        ("refused", 'W/"a1"', ['W/"a1"', '"a1"', None]),
        ("refused", '""a1""', ['""a1""', '"a1"', None]),
        ("refused", '""', [None]),
    ],
)
def test_w2_other_forms_of_the_etag_are_tried_twice_at_most(bastion, mock, if_match, etag, sent):
    bmc = bastion.add("db-01", mock(if_match=if_match, patch={SYSTEM: {"@odata.etag": etag}}))
    assert bastion.start().write(OPERATOR, PXE)["delivery"] == "accepted"
    assert [write.headers.get("if-match") for write in bmc.writes()] == sent
    assert (bastion.phases().count("dispatched"), sum(write.applied for write in bmc.writes())) == (len(sent), 1)


def test_w2_stops_after_three_tries_or_a_changed_state(bastion, mock):
    bmc = bastion.add("db-01", mock(patch={SYSTEM: {"@odata.etag": 'W/"a1"'}}))
    bmc.rule(method="write", status=412)
    assert (bastion.start().write(OPERATOR, PXE)["delivery"], len(bmc.writes())) == ("rejected", 3)
    bmc.forget()
    override = {"BootSourceOverrideTarget": "Cd", "BootSourceOverrideEnabled": "Once"}
    bmc.rule(method="write", then={"patch": {SYSTEM: {"Boot": override}}})
    assert "has changed" in bastion.write(OPERATOR, PXE)["message"]
    assert len(bmc.writes()) == 1
