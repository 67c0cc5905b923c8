"""What a BMC says around a write: its words, its links, a redirected login, and a 401 while it starts."""

import base64
import json
import time

import pytest
from rig import CONTROL, READER, wait_until
from rig.reader import DELL_SYSTEM, ROOT, link, running_reader

SESSIONS, TASKS = f"{ROOT}/SessionService/Sessions", f"{ROOT}/TaskService/Tasks"
TASK, MONITOR, JOB = f"{TASKS}/9", f"{ROOT}/TaskService/TaskMonitors/m1", f"{ROOT}/JobService/Jobs/J7"
FIRMWARE = "https://images.example.net/bios.bin"
SIGNED = "https://fetch:fetch-h%40sh@images.example.net/bios.bin?sig=sealed-lips"
RESTART, WAIT = ("power", "force-restart"), ("--wait", "--wait-timeout", "10s")

CAUSE = "The lid is open"
OWN = {"MessageId": "Acme.1.0.Interlock", "Message": f"{CAUSE}."}
STOCK = {"MessageId": "Base.1.8.OperationFailed", "Message": "The operation failed.", "Resolution": "None."}
CROWD = [{"MessageId": f"Base.1.8.Stock{n}", "Message": f"Stock sentence {n} is long{', and long' * 12}.",
          "Resolution": f"Resubmit request {n}.", "MessageArgs": ["long"] * (n % 2)} for n in range(12)]
POINTER = "A general error has occurred. See ExtendedInfo for more information."


def error(*details, message=POINTER, **more):
    return {"error": {"code": "Base.1.8.GeneralError", "message": message, "@Message.ExtendedInfo": details, **more}}


PLACES = {
    "a later message": error(STOCK, OWN),
    "arguments alone": error({"MessageID": "iLO.0.10.InvalidOperationForSystemState", "MessageArgs": [CAUSE]}),
    "arguments beside a sentence": error(STOCK | {"MessageArgs": [7, CAUSE]}),
    "arguments beside a filler": error(STOCK | {"Message": POINTER, "MessageArgs": [CAUSE]}),
    "arguments inside the sentence": error(OWN | {"MessageArgs": [CAUSE]}),
    "the error's own sentence": error(STOCK, message=CAUSE),
    "a resolution": error(STOCK | {"Resolution": CAUSE}),
    "a general error": error(*CROWD, {"MessageId": "Base.1.8.GeneralError", "Message": POINTER, "Resolution": CAUSE}),
    "under Oem": error(STOCK, Oem={"Acme": {"Errors": [OWN]}}),
    "under a message's Oem": error(STOCK | {"Oem": {"Acme": {"Message": CAUSE}}}),
    "beside a property": error(STOCK) | {"Boot": {"BootSourceOverrideTarget@Message.ExtendedInfo": [OWN]}},
    "a list of Messages": {"Type": "ExtendedError.0.9.6", "Messages": [{"MessageID": "X", "MessageArgs": [CAUSE]}]},
    "everywhere": error(OWN, OWN, message=OWN["Message"]) | {"Messages": [OWN]},
    "after a crowd": error(*CROWD, OWN),
    "a bare error": {"error": CAUSE},
    "plain text": f"{CAUSE}\x1b[2J\r\n",
}


@pytest.fixture
def bmc(mock, rack):
    return rack.add("a", mock(expand="off"), allow="all")


def write(rack, command, *words):
    return rack.run("--allow", "all", "--json", command, "a", *words, "--yes", "a")


def ending(result):
    return result.code, result.json["outcome"]


def all_told(rack, result):
    return result.out + result.err + json.dumps(rack.audit())


def assert_tells_the_cause(words):
    assert words.count(CAUSE) == 1 and words.isprintable(), words
    assert "ExtendedInfo" not in words and "None" not in words, words


@pytest.mark.parametrize("place", PLACES)
def test_a_rejection_has_the_cause_once_wherever_it_stands(rack, bmc, place):
    bmc.rule(method="write", status=400, body=PLACES[place])
    result = write(rack, *RESTART)
    assert (ending(result), len(bmc.writes())) == ((6, "rejected"), 1)
    assert_tells_the_cause(result.json["message"])
    assert rack.audit()[-1]["result"]["message"] == result.json["message"] and len(result.json["message"]) <= 600


@pytest.mark.parametrize("place", PLACES)
def test_so_has_an_error_that_stops_the_plan(rack, bmc, place):
    bmc.rule(method="GET", path=DELL_SYSTEM, status=400, body=PLACES[place])
    assert_tells_the_cause(write(rack, *RESTART).json["error"])
    assert bmc.writes() == []


@pytest.mark.parametrize("session_auth", [False, True])
@pytest.mark.parametrize("status", [401, 403])
def test_so_has_a_refused_control_login(rack, mock, session_auth, status):
    rule = {"user": CONTROL.user, "status": status, "body": error(STOCK, OWN)}
    bmc = rack.add("a", mock(rules=[rule]), allow="all", session_auth=session_auth)
    assert CAUSE in write(rack, *RESTART).out
    assert not any(request.applied for request in bmc.requests())


@pytest.mark.parametrize("session_auth", [False, True])
def test_so_has_a_rejected_read_password(rack, mock, session_auth):
    rule = {"user": READER.user, "status": 401, "body": error(STOCK, OWN | {"MessageArgs": [READER.password]})}
    bmc = rack.add("a", mock(rules=[rule]), allow="all", session_auth=session_auth)
    told = write(rack, *RESTART).json["error"]
    assert_tells_the_cause(told)
    assert READER.password not in told and bmc.writes() == []


def test_the_warning_of_a_partial_write_is_not_crowded_out(rack, bmc):
    bmc.rule(method="write", status=200, body={"Messages": [*CROWD, {"MessageID": "Base.0.10.PropertyUnknown"}]})
    result = write(rack, *RESTART)
    assert ending(result) == (6, "rejected") and "a part of it may stand" in result.json["message"]


@pytest.mark.parametrize("body", [
    {**link(DELL_SYSTEM), "Status": {"Conditions": [OWN | {"Severity": "Critical"}]},
     "@Redfish.Settings": {"Messages": [{"MessageId": "Base.1.8.PropertyNotWritable"}]}},
    {"error": {"code": "Base.1.8.Success", "message": "Successfully Completed Request"}},
    error({"MessageId": "Base.1.8.Success"}, code="Base.1.8.Success", message="Successfully Completed Request"),
    error({"MessageID": "Base.0.10.Success"}, message="See @Message.ExtendedInfo for more information."),
    "OK"], ids=["a resource", "success", "success twice", "success as on iLO", "plain text"])
def test_what_is_no_news_of_the_write_is_left_out(rack, bmc, body):
    bmc.rule(method="write", status=200, body=body)
    assert write(rack, *RESTART).json["message"] == "accepted (HTTP 200)"


def test_a_web_page_is_not_quoted(rack, bmc):
    bmc.rule(method="write", status=400, body="\n<html>Bad request</html>")
    assert write(rack, *RESTART).json["message"] == "rejected (HTTP 400)"


@pytest.mark.parametrize("padding", [0, 572])
@pytest.mark.parametrize("form", [str, lambda words: error(STOCK, {"MessageArgs": [words]}),
                                  lambda words: error({"Resolution": words})], ids=["text", "argument", "resolution"])
def test_no_secret_nor_the_start_of_one_is_quoted(rack, bmc, form, padding):
    basic = base64.b64encode(":".join(CONTROL).encode()).decode()
    echo = f"{'x' * padding} {CONTROL.password} {basic} fetch-h@sh sealed-lips {SIGNED}"
    bmc.rule(method="write", status=400, body=form(echo))
    result = write(rack, "firmware-update", SIGNED)
    assert "x" * padding + " ***" in result.json["message"]
    assert [part for part in (" mock", basic[:6], "h@sh", "h%40sh", "sealed") if part in all_told(rack, result)] == []


def test_a_body_that_was_cut_inside_a_secret_is_not_quoted(rack, bmc):
    def cut(account):
        return f"HTTP/1.1 400 Bad\r\nContent-Length: 99\r\n\r\nbad {account.password[:-1]}".encode()

    for account, rule in ((CONTROL, {"method": "write"}), (READER, {"path": DELL_SYSTEM})):
        bmc.rule(**rule, raw=cut(account), drop="idle")
        result = write(rack, *RESTART)
        assert "HTTP 400" in result.out and account.password[:-1] not in all_told(rack, result)


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize("form", [str, lambda words: json.dumps(error(OWN | {"MessageArgs": [words]}))],
                         ids=["text", "argument"])
def test_the_reader_blanks_its_password_however_it_is_spelt(rack, mock, status, form):
    password = 'gehe"im-päss'
    basic = base64.b64encode(f"{READER.user}:{password}".encode()).decode()
    bmc = rack.add("a", mock(read_password=password, expand="off"), **rack.account(READER.user, password))
    bmc.rule(path=DELL_SYSTEM, status=status, body=form(f"bad {password} {basic} https://u:{'hush' * 120}@h/"))
    told = rack.run("--json", "power", "a").entry["error"]
    assert "bad *** ***" in told and [part for part in ("gehe", basic[:6], "hush") if part in told] == []


def starts_task(bmc, location, **fields):
    task = {**link(TASK), "Id": "9", "TaskState": "Completed", "TaskStatus": "OK", **fields}
    return bmc.rule(method="write", status=202, headers={"Location": location}, then={
        "put": {TASK: task}, "patch": {TASKS: {"Members": [link(TASK)], "Members@odata.count": 1}}})


@pytest.mark.parametrize("fields", [
    {"Messages": [{"MessageId": "Update.1.0.TransferFailed", "MessageArgs": [SIGNED, CAUSE]}, STOCK]},
    {"Messages": [STOCK | {"Resolution": CAUSE}]},
    {"Messages": [STOCK], "Oem": {"Acme": OWN}},
    {"Messages": [OWN, OWN], "Oem": {"Acme": OWN}}], ids=["arguments", "resolution", "Oem", "everywhere"])
def test_a_failed_task_keeps_the_cause(rack, bmc, fields):
    starts_task(bmc, TASK, TaskState="Exception", **fields)
    result = write(rack, "firmware-update", FIRMWARE, *WAIT)
    shown = rack.run("--json", "task", "a", "9")
    assert ending(result) == (4, "failed")
    assert_tells_the_cause(" ".join(shown.data["task"]["messages"]))
    assert [part for part in ("sealed", "h%40sh") if part in result.out + shown.out] == []


def test_so_does_a_monitor_that_answers_with_the_error(rack, bmc):
    starts_task(bmc, MONITOR).rule(path=MONITOR, status=400, body=PLACES["under Oem"])
    result = write(rack, "firmware-update", FIRMWARE, *WAIT)
    assert ending(result) == (4, "failed")
    assert_tells_the_cause(result.json["state"])


@pytest.mark.parametrize("origin", ["https://localhost:{}", "http://127.0.0.1:{}", "//localhost:{}"])
@pytest.mark.parametrize("named", ["task", "monitor", "job"])
def test_a_task_under_another_name_is_followed_on_the_target_alone(rack, mock, bmc, origin, named):
    other = mock()
    origin = origin.format(other.port)
    hand_over = {"MessageId": "Update.1.0.OperationTransitionedToJob", "MessageArgs": [origin + JOB]}
    bmc.put(JOB, {**link(JOB), "Id": "J7", "JobState": "Exception"}).rule(path=MONITOR, status=204)
    failed = {"TaskState": "Exception", "TaskMonitor": origin + MONITOR}
    fields = {"Messages": [hand_over]} if named == "job" else failed
    starts_task(bmc, origin + (MONITOR if named == "monitor" else TASK), **fields)
    assert ending(write(rack, "firmware-update", FIRMWARE, *WAIT)) == (4, "failed")
    assert (len(bmc.writes()), other.stats()["connections"]) == (1, 0)


@pytest.mark.parametrize("path", [TASK, MONITOR])
def test_a_task_is_asked_for_with_its_query(rack, bmc, path):
    query = "view=brief&from=%2Fa/b"
    starts_task(bmc, f"{path}?{query}", TaskState="Exception", TaskMonitor=MONITOR).rule(path=MONITOR, status=204)
    bmc.rule(path=TASK, query="view=*", status=200, body={**link(TASK), "Id": "9", "TaskState": "Exception"})
    assert ending(write(rack, "firmware-update", FIRMWARE, *WAIT)) == (4, "failed")
    assert {request.query for request in bmc.requests(path=path)} == {query}


@pytest.mark.parametrize("path", [f"{DELL_SYSTEM}?task", f"{TASKS}/../../Systems?view=brief"])
def test_a_query_does_not_make_a_path_a_task(rack, bmc, path):
    assert "is not the path of a task" in rack.run("--json", "task", "a", path).out
    assert not any(request.query for request in bmc.requests())


@pytest.mark.parametrize("query", ["sig=sealed-lips", "as=fetch-h%40sh", f"key={CONTROL.password}"])
def test_a_task_whose_query_has_a_secret_is_not_passed_on(rack, bmc, query):
    starts_task(bmc, f"{TASK}?{query}")
    result = write(rack, "firmware-update", SIGNED)
    assert result.json["outcome"] == "accepted" and query not in all_told(rack, result)


def logins_answered_with(location):
    return {"method": "POST", "path": SESSIONS, "headers": {"Location": location}, "replace": ("@odata.id", "no link")}


@pytest.mark.parametrize("query", ["", "?v=1"])
def test_a_session_under_another_name_is_closed_on_the_target(rack, mock, query):
    other = mock()
    bmc = rack.add("a", mock(auth="session"), allow="all", session_auth=True)
    for number in (1, 2):
        bmc.rule(**logins_answered_with(f"https://localhost:{other.port}{SESSIONS}/{number}{query}"), after=number - 1)
    assert write(rack, *RESTART).code == 0
    assert (bmc.stats()["logins"], bmc.stats()["open_sessions"], other.stats()["connections"]) == (2, 0, 0)


def test_nothing_but_a_session_is_deleted_for_such_a_link(rack, mock):
    other = mock()
    bmc = rack.add("a", mock(rules=[logins_answered_with(other.url + TASK)]), allow="all", session_auth=True)
    assert write(rack, *RESTART).code == 0
    assert (bmc.requests("DELETE"), other.stats()["connections"]) == ([], 0)


def redirects_logins(bmc, location, status=308):
    redirect = f"HTTP/1.1 {status} Moved\r\nLocation: {location}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
    bmc.rule(method="POST", path=SESSIONS, raw=redirect.encode())
    return bmc.rule(method="POST", path=f"{SESSIONS}/", raw=b"")


@pytest.mark.parametrize("status", [301, 307, 308])
def test_the_control_login_goes_where_the_readers_was_taken(rack, mock, status):
    bmc = rack.add("a", mock(auth="session"), allow="all", session_auth=True)
    redirects_logins(bmc, f"{bmc.url}{SESSIONS}/", status)
    assert write(rack, *RESTART).code == 0
    assert [request.path for request in bmc.requests("POST") if CONTROL.password in request.text] == [f"{SESSIONS}/"]
    assert ([request.applied for request in bmc.writes()], bmc.stats()["open_sessions"]) == ([True], 0)


@pytest.mark.parametrize("location", ["/login.html", f"{ROOT}/AccountService/Accounts", f"{ROOT}/Oem/Sessions"])
def test_no_login_follows_a_redirect_to_another_path(rack, mock, location):
    bmc = redirects_logins(rack.add("a", mock(), allow="all", session_auth=True), location)
    assert write(rack, *RESTART).code == 0  # with Basic
    assert (bmc.requests(path=location), len(bmc.writes()), bmc.stats()["open_sessions"]) == ([], 1, 0)


def test_no_login_follows_a_redirect_to_another_server(rack, mock):
    other = mock()
    bmc = redirects_logins(rack.add("a", mock(), allow="all", session_auth=True), other.url + SESSIONS)
    assert "not followed" in write(rack, *RESTART).json["error"]
    assert (bmc.writes(), other.stats()["connections"]) == ([], 0)


def test_a_write_follows_no_redirect_after_a_login_that_did(rack, mock):
    bmc = redirects_logins(rack.add("a", mock(auth="session"), allow="all", session_auth=True), f"{SESSIONS}/")
    bmc.rule(method="write", status=308, headers={"Location": f"{DELL_SYSTEM}/Actions/ComputerSystem.Reset/"})
    assert ending(write(rack, *RESTART)) == (6, "rejected")
    assert (len(bmc.writes()), bmc.stats()["open_sessions"]) == (1, 0)


BUSY = {"status": 503, "headers": {"Retry-After": 600}}
OUTAGES = {"gone": lambda bmc: bmc.set(link="closed"), "busy": lambda bmc: bmc.rule(**BUSY),
           "only its root is up": lambda bmc: bmc.rule(user=READER.user, **BUSY)}


def power(reader):
    return reader.run("power", "a").entry


def sees_an_outage(reader, bmc, outage="gone"):
    bmc.drop_sessions()
    OUTAGES[outage](bmc)
    assert "error" in power(reader)
    bmc.clear_rules()
    bmc.set(link="up")


@pytest.mark.parametrize("session_auth", [False, True])
@pytest.mark.parametrize("outage", OUTAGES)
def test_a_password_that_a_starting_bmc_rejects_is_tried_again(rack, mock, session_auth, outage):
    bmc = rack.add("a", mock(), session_auth=session_auth)
    with running_reader(rack) as reader:
        assert "data" in power(reader)
        sees_an_outage(reader, bmc, outage)
        bmc.set(read_password="not-loaded")
        rejected = power(reader)
        assert rejected["error_kind"] == "auth" and "may still be starting" in rejected["error"]
        bmc.set(read_password=READER.password)
        wait_until(lambda: "data" in power(reader), "the next try")
    assert bmc.stats()["bad_logins"] == 1


@pytest.mark.parametrize("session_auth", [False, True])
def test_neither_callers_nor_outages_earn_more_tries(rack, mock, session_auth):
    bmc = rack.add("a", mock(), session_auth=session_auth)
    with running_reader(rack) as reader:
        assert "data" in power(reader)
        sees_an_outage(reader, bmc)
        bmc.set(read_password="rotated")
        wait_until(lambda: "waits 1m" in power(reader)["error"], "the second pause")
        sees_an_outage(reader, bmc)
        time.sleep(3)  # the first pause
        assert [process.wait() for process in [reader.start("health") for _ in range(5)]] == [2] * 5
    assert bmc.stats()["bad_logins"] == 2


@pytest.mark.parametrize("before", ["outage", "read", "read, outage, read", "read, one busy part"])
def test_any_other_rejected_password_rests_for_long(rack, mock, before):
    bmc = rack.add("a", mock())
    with running_reader(rack) as reader:
        for step in before.split(", "):
            if step == "outage":
                sees_an_outage(reader, bmc)
            elif step == "read":
                assert "data" in power(reader)
            else:
                bmc.rule(path="*/Thermal", **BUSY)
                assert reader.run("sensors", "a").data["notes"]
        bmc.set(read_password="rotated")
        assert all("waits 15 minutes" in power(reader)["error"] for _ in range(3))
    assert bmc.stats()["bad_logins"] == 1
