"""rh-mock itself, held against Python's own HTTP and TLS client."""

import base64
import hashlib
import http.client
import json
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest
from rig import BIN, CONTROL, MOCKUPS, READER, REPO, captures, make_certificate, mockup, wait_until

ROOT = "/redfish/v1"
SYSTEMS = f"{ROOT}/Systems"
SESSIONS = f"{ROOT}/SessionService/Sessions"
SEL = f"{ROOT}/Managers/iDRAC.Embedded.1/LogServices/Sel/Entries"
PXE = {"Boot": {"BootSourceOverrideTarget": "Pxe", "BootSourceOverrideEnabled": "Once"}}
IMAGE = "https://images.example.net/a.iso"
GONE = (ConnectionError, ssl.SSLError)

UNCHECKED = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
UNCHECKED.check_hostname = False
UNCHECKED.verify_mode = ssl.CERT_NONE
UNCHECKED.minimum_version = ssl.TLSVersion.TLSv1_2


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)


def connect(bmc, context=UNCHECKED, timeout=60):
    if bmc.fingerprint:
        return http.client.HTTPSConnection("127.0.0.1", bmc.port, context=context, timeout=timeout)
    return http.client.HTTPConnection("127.0.0.1", bmc.port, timeout=timeout)


def ask(bmc, path, method="GET", body=None, account=CONTROL, headers=(), connection=None):
    headers = {"Content-Type": "application/json", **dict(headers)}
    if account:
        headers["Authorization"] = "Basic " + base64.b64encode(":".join(account).encode()).decode()
    used = connection or connect(bmc)
    try:
        used.request(method, path, None if body is None else json.dumps(body).encode(), headers)
        response = used.getresponse()
        return Answer(response.status, response.headers, response.read())
    finally:
        if not connection:
            used.close()


def act(bmc, path, name, body, **options):
    return ask(bmc, bmc.get(path)["Actions"][name]["target"], "POST", body, **options)


def reset(bmc, kind, **options):
    return act(bmc, bmc.system, "#ComputerSystem.Reset", {"ResetType": kind}, **options)


def update(bmc):
    return act(bmc, f"{ROOT}/UpdateService", "#UpdateService.SimpleUpdate", {"ImageURI": IMAGE})


def log_in(bmc):
    return ask(bmc, SESSIONS, "POST", {"UserName": READER.user, "Password": READER.password}, account=None)


def links_in(value):
    if isinstance(value, dict):
        yield from (value[key].split("#")[0] for key in ("@odata.id", "@Redfish.ActionInfo") if key in value)
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from links_in(item)


@pytest.mark.parametrize("name", MOCKUPS)
def test_a_mockups_links_all_work_and_reach_every_resource(mock, name):
    bmc, tree = mock(name), mockup(name)
    connection, seen, queue = connect(bmc), set(), [ROOT]
    while queue:
        if (path := queue.pop()) not in seen:
            seen.add(path)
            answer = ask(bmc, path, account=READER, connection=connection)
            assert (answer.status, answer.body) == (200, tree.get(path, answer.body)), path
            queue += links_in(answer.body)
    assert seen >= set(tree)
    assert (bmc.stats()["connections"], bmc.writes()) == (1, [])


@pytest.mark.parametrize("name", captures.NAMES)
def test_a_capture_is_served_as_it_was_taken_and_powers_off(mock, name):
    bmc = mock(name)
    connection = connect(bmc)
    for path, body in captures.tree(name).items():
        answer = ask(bmc, path.replace(" ", "%20"), connection=connection)
        assert (answer.status >= 400, answer.body) == ("error" in body, body), path
    assert reset(bmc, "ForceOff").status < 300
    assert ask(bmc, bmc.system).body["PowerState"] == "Off"


def test_only_the_control_account_writes_and_all_is_recorded(mock):
    bmc = mock()
    assert ask(bmc, ROOT + "/", account=None).status == 200
    assert ask(bmc, SYSTEMS, account=None).status == 401
    assert (reset(bmc, "ForceOff", account=READER).status, bmc.power) == (403, "On")
    assert (reset(bmc, "ForceOn").status, reset(bmc, "ForceOff").status, bmc.power) == (400, 204, "Off")
    assert reset(bmc, "ForceOff").status == 409
    assert [(w.user, w.body["ResetType"], w.applied) for w in bmc.writes()] == [
        (READER.user, "ForceOff", False), (CONTROL.user, "ForceOn", False), (CONTROL.user, "ForceOff", True),
        (CONTROL.user, "ForceOff", False)]


def test_a_restart_leaves_evidence_and_spends_a_one_time_override(mock):
    bmc = mock(boot_ms=10**7)
    before = bmc.get(bmc.system)
    assert ask(bmc, bmc.system, "PATCH", PXE).status == 204
    assert ask(bmc, bmc.system).body["Boot"]["BootSourceOverrideTarget"] == "Pxe"
    reset(bmc, "GracefulRestart")
    after = ask(bmc, bmc.system).body
    assert after["LastResetTime"] > before["LastResetTime"] and after["BootProgress"] != before["BootProgress"]
    assert (after["PowerState"], after["Boot"]) == ("On", before["Boot"])
    bmc.set(host_ignores="graceful")
    assert (reset(bmc, "GracefulShutdown").status, bmc.power) == (204, "On")
    bmc.set(restart_off_ms=10**7)
    assert (reset(bmc, "PowerCycle").status, bmc.power) == (204, "Off")


@pytest.mark.parametrize("mode, statuses", [
    ("optional", (204, 204, 412)), ("required", (428, 204, 412)), ("strong", (428, 412, 204)),
    ("refused", (204, 412, 412))])
def test_if_match_with_no_tag_the_weak_tag_and_its_strong_form(mock, mode, statuses):
    bmc = mock("hpe-dl380-gen10", if_match=mode)
    for form, status in zip((None, 0, 2), statuses):
        headers = {} if form is None else {"If-Match": ask(bmc, bmc.system).headers["ETag"][form:]}
        assert ask(bmc, bmc.system, "PATCH", PXE, headers=headers).status == status


def test_boot_overrides_follow_the_vendor(mock):
    generic, hpe, supermicro = mock.fleet(["generic", "hpe-dl380-gen10", "supermicro-x11"], if_match="optional")
    assert ask(generic, generic.system, "PATCH", PXE).status == 400
    tag = generic.get(generic.system + "/Settings")["@odata.etag"]
    assert ask(generic, generic.system + "/Settings", "PATCH", PXE).status == 204
    assert generic.get(generic.system + "/Settings")["@odata.etag"] != tag
    assert generic.get(generic.system)["Boot"]["BootSourceOverrideTarget"] == "Pxe"
    assert ask(hpe, hpe.system, "PATCH", {"Boot": {"BootSourceOverrideMode": "UEFI"}}).status == 400
    assert ask(hpe, hpe.system, "PATCH", {"Boot": {"BootSourceOverrideTarget": "UsbCd"}}).status == 400
    assert (ask(supermicro, supermicro.system, "PATCH", PXE).status, supermicro.machine["boot_mode"]) == (204, "Legacy")


def test_virtual_media_by_action_and_by_patch(mock):
    supermicro, lenovo = mock.fleet(["supermicro-x11", "lenovo-sr650-v2"], if_match="optional")
    slot, insert = f"{ROOT}/Managers/1/VirtualMedia/CD1", "#VirtualMedia.InsertMedia"
    assert act(supermicro, slot, insert, {"Image": IMAGE, "Inserted": True}).status == 400
    assert [act(supermicro, slot, insert, {"Image": IMAGE}).status for _ in range(2)] == [204, 409]
    assert supermicro.get(slot)["Image"] == IMAGE
    assert act(supermicro, slot, "#VirtualMedia.EjectMedia", {}).status == 204
    assert not supermicro.get(slot)["Inserted"]
    slot = f"{ROOT}/Managers/1/VirtualMedia/EXT1"
    for image in (IMAGE, None):
        assert ask(lenovo, slot, "PATCH", {"Image": image, "Inserted": bool(image)}).status == 204
        assert lenovo.get(slot)["Inserted"] == bool(image)


@pytest.mark.parametrize("end, state, monitor", [
    ("completed", "Completed", 200), ("exception", "Exception", 500), ("staged", "Pending", 202), ("lost", None, 404)])
def test_an_update_runs_until_it_is_told_how_to_end(mock, end, state, monitor):
    bmc = mock(task_start="monitor", task_end="never", task_ms=0)
    started = update(bmc)
    task = started.body["@odata.id"]
    assert (started.status, ask(bmc, task).body["TaskState"]) == (202, "Running")
    assert task in links_in(bmc.get(f"{ROOT}/TaskService/Tasks"))
    bmc.set(task_end=end)
    assert (ask(bmc, task).body.get("TaskState"), ask(bmc, started.headers["Location"]).status) == (state, monitor)


def test_a_bmc_that_was_reset_is_gone_and_comes_back_without_its_sessions(mock):
    bmc = mock("generic", reboot_ms=10**7)
    log_in(bmc)
    assert act(bmc, f"{ROOT}/Managers/bmc", "#Manager.Reset", {"ResetType": "GracefulRestart"}).status == 204
    with pytest.raises(GONE):
        ask(bmc, ROOT)
    bmc.set(link="up")
    assert (ask(bmc, ROOT).status, bmc.stats()["open_sessions"]) == (200, 0)


def test_sessions_slots_and_the_lock_out(mock):
    bmc = mock(session_slots=1, lockout_after=2)
    session = log_in(bmc)
    token = {"account": None, "headers": {"X-Auth-Token": session.headers["X-Auth-Token"]}}
    assert (ask(bmc, SYSTEMS, **token).status, log_in(bmc).status) == (200, 503)
    assert ask(bmc, session.headers["Location"], "DELETE", **token).status == 204
    assert (ask(bmc, SYSTEMS, **token).status, bmc.stats()["open_sessions"], bmc.writes()) == (401, 0, [])
    wrong = (READER.user, "typo")
    assert [ask(bmc, SYSTEMS, account=a).status for a in (wrong, READER, wrong, READER)] == [401, 200, 401, 401]


def test_expand_is_one_level_and_only_as_advertised(mock):
    dell, hpe, supermicro = mock.fleet(["dell-r750", "hpe-dl380-gen10", "supermicro-x11"])
    assert ask(dell, SYSTEMS + "?%24expand=*($levels=1)").body["Members"] == [dell.get(dell.system)]
    system = ask(hpe, hpe.system + "?$expand=.").body
    assert "Members" in system["Storage"] and list(system["Links"]["Chassis"][0]) == ["@odata.id"]
    assert [ask(bmc, SYSTEMS + "?$expand=*").status for bmc in (hpe, supermicro)] == [501, 501]
    assert "ExpandQuery" not in ask(dell.set(expand="off"), ROOT).body["ProtocolFeaturesSupported"]


@pytest.mark.parametrize("skip", ["on", "reject"])
def test_a_generated_log_pages_to_its_end(mock, skip):
    bmc = mock(logs={SEL: {"count": 120, "newest_first": True}}, skip=skip)
    ids, path = [], SEL
    while path:
        page = ask(bmc, path).body
        ids += [int(entry["Id"]) for entry in page["Members"]]
        path = page.get("Members@odata.nextLink")
    assert (ids, bmc.stats()["requests"]) == (list(range(120, 0, -1)), 3)
    last = ask(bmc, SEL + "?$skip=118&$top=1")
    assert [e["Id"] for e in last.body["Members"]] == ["2"] if skip == "on" else last.status == 501


def test_rules_count_combine_and_can_be_changed(mock):
    bmc = mock(rules=[{"framing": "chunked"}])
    bmc.rule(path=SYSTEMS, after=1, times=1, status=503, headers={"Retry-After": 5})
    answers = [ask(bmc, SYSTEMS) for _ in range(3)]
    assert [(a.status, a.headers["Retry-After"]) for a in answers] == [(200, None), (503, "5"), (200, None)]
    assert answers[2].headers["Transfer-Encoding"] == "chunked" and answers[2].body == bmc.get(SYSTEMS)
    assert b"R\xff\r" in ask(bmc.rule(replace=("R750", b"R\xff\r"), framing="close"), bmc.system).raw
    bmc.clear_rules()
    assert ask(bmc.rule(lacks_header="Accept", status=406), ROOT).status == 406
    assert ask(bmc, ROOT, headers={"Accept": "application/json"}).status == 200


@pytest.mark.parametrize("change", [{"rules": [{"stauts": 500}]}, {"expand": "no"}, {"patch": {"/nowhere": {}}}])
def test_a_mistake_in_a_scenario_is_refused_whole(mock, change):
    bmc = mock()
    with pytest.raises(AssertionError, match="stauts|expand|nowhere"):
        bmc.apply(put={"/new": {}}, **change)
    assert bmc.get("/new") is None


@pytest.mark.parametrize("when, power", [("before", "On"), ("after", "Off")])
def test_a_write_is_held_then_dropped_on_either_side_of_its_effect(mock, when, power):
    bmc = mock(rules=[{"method": "write", "hold": when, "drop": when}])
    with ThreadPoolExecutor() as pool:
        sent = pool.submit(reset, bmc, "ForceOff")
        bmc.wait_held()
        assert not sent.done()
        bmc.release()
        assert isinstance(sent.exception(), GONE)
    assert (bmc.power, len(bmc.writes())) == (power, 1)


def test_floods_drips_and_cut_bodies(mock):
    bmc = mock(http=True)
    assert ask(bmc.rule(times=1, flood="nesting"), ROOT).raw.count(b"{") == 200_000
    assert len(ask(bmc.rule(times=1, flood="members", size=300_000), ROOT).body["Members"]) == 100_001
    assert ask(bmc.rule(times=1, drip_ms=1, body=b"slow"), ROOT).raw == b"slow"
    first = ask(bmc.rule(times=2, flood="pages"), SEL).body
    assert ask(bmc, first["Members@odata.nextLink"]).body["Members"][0]["Id"] == "51"
    with pytest.raises(http.client.IncompleteRead):
        ask(bmc.rule(times=1, drop="mid-body"), ROOT)
    with pytest.raises(http.client.HTTPException, match="headers"):
        ask(bmc.rule(times=1, flood="headers"), ROOT)
    with pytest.raises(TimeoutError):
        ask(bmc.set(link="silent"), ROOT, connection=connect(bmc, timeout=0.2))


def test_each_bmc_of_a_fleet_has_its_own_state_and_counts(mock):
    fleet = mock.fleet(MOCKUPS, count=1000)
    assert len({bmc.port for bmc in fleet}) == 1000
    assert ask(fleet[5], fleet[5].system).body["PowerState"] == "On"
    reset(fleet[995], "ForceOff")
    assert [ask(bmc, bmc.system).body["PowerState"] for bmc in (fleet[995], fleet[5])] == ["Off", "On"]
    three = [connect(fleet[5]) for _ in range(3)]
    for connection in three:
        ask(fleet[5], ROOT, connection=connection)
    assert [fleet[5].stats()[key] for key in ("connections", "peak_connections")] == [5, 3]


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion.TLSv1 is deprecated")
def test_certificates_and_old_tls(mock, tmp_path):
    def shown(bmc, context=UNCHECKED):
        with context.wrap_socket(socket.create_connection(("127.0.0.1", bmc.port)), server_hostname="127.0.0.1") as s:
            return hashlib.sha256(s.getpeercert(binary_form=True)).hexdigest()

    ca = make_certificate(tmp_path, "ca")
    trusting = ssl.create_default_context(cafile=ca[0])
    bmc = mock(cert=make_certificate(tmp_path, "bmc", ca=ca))
    first = bmc.fingerprint
    assert shown(bmc, trusting) == first
    bmc.new_certificate()
    assert shown(bmc) == bmc.fingerprint != first
    with pytest.raises(ssl.SSLCertVerificationError, match="expired"):
        shown(mock(cert=make_certificate(tmp_path, "expired", ca=ca, days=-1)), trusting)

    old, lenient = mock(args=["--old-tls"]), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    lenient.check_hostname, lenient.verify_mode, lenient.minimum_version = False, ssl.CERT_NONE, ssl.TLSVersion.TLSv1
    lenient.set_ciphers("DEFAULT@SECLEVEL=0")
    assert shown(old, lenient) == old.fingerprint
    with pytest.raises(GONE):
        shown(old)


def test_dmtf_folders_are_written_and_read_in_both_forms(mock, tmp_path):
    subprocess.run([BIN / "rh-mock", "--tree", REPO / "mockups/trees/dell-r750.json", "--write-folders", tmp_path],
                   check=True)
    for bmc in mock.fleet([tmp_path, tmp_path / "redfish/v1"], http=True, auth="none"):
        assert all(ask(bmc, path, account=None).body == body for path, body in mockup("dell-r750").items())


def test_it_ends_with_its_parent():
    command = ["sh", "-c", '"$@" & read line', "sh", BIN / "rh-mock", "--tree", REPO / "mockups/trees/generic.json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        port = json.loads(parent.stdout.readline())["control"]

    def refuses():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) != 0
    wait_until(refuses, "rh-mock to end")
