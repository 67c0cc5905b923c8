"""rh-mcp's JSON-RPC, revisions and tool list, on the raw bytes."""

import json
import os
import re
import subprocess

import jsonschema
import pytest

from rig import BIN, CONTROL, READER, SHARED
from rig.mcp import (CAPABILITIES_KEY, LEGACY, READ_TOOLS, REVISIONS, STATELESS, VERSION_KEY, WRITE_TOOLS, Session,
                     body_of)
from rig.paths import PATIENCE

MEMORY_KIB = 64 * 1024


@pytest.fixture
def idle(rack):
    """A target that no test here reads."""
    rack.add("db-01", redfish="https://127.0.0.1:1", allow="all")


def still_works(session):
    assert session.call("list_targets")["results"][0]["target"] == "db-01"


@pytest.mark.parametrize("asked, answered", [*zip(LEGACY, LEGACY), (STATELESS, LEGACY[-1]), ("1999-01-01", LEGACY[-1])])
def test_initialize_echoes_a_known_revision_and_never_the_stateless_one(idle, serve, asked, answered):
    session = serve(initialize=False)
    result = session.request("initialize", protocolVersion=asked, capabilities={})["result"]
    assert result["protocolVersion"] == answered
    assert result["capabilities"] == {"tools": {}}
    assert session.request("ping")["result"] == {}
    listed = session.request("tools/list")["result"]
    assert set(listed) == {"tools"}
    assert ("outputSchema" in listed["tools"][0]) == (answered >= "2025-06-18")
    called = session.response(session.begin_call("list_targets"))["result"]
    assert ("structuredContent" in called) == (answered >= "2025-06-18")


def test_the_era_is_chosen_for_each_request(idle, serve):
    session = serve(initialize=False)
    modern = {VERSION_KEY: STATELESS, CAPABILITIES_KEY: {}}
    assert session.request("ping")["result"] == {}
    assert session.request("tools/list")["error"]["code"] == -32602
    listed = session.request("tools/list", _meta=modern)["result"]
    assert (listed["resultType"], listed["ttlMs"], listed["cacheScope"]) == ("complete", 0, "private")
    assert session.request("server/discover", _meta=modern)["result"]["supportedVersions"] == [STATELESS]
    assert session.request("ping", _meta=modern)["error"]["code"] == -32601
    assert session.request("tools/list", _meta={VERSION_KEY: STATELESS})["error"]["code"] == -32602
    refused = session.request("tools/list", _meta={**modern, VERSION_KEY: "2027-01-01"})["error"]
    assert (refused["code"], refused["data"]) == (-32022, {"supported": [STATELESS], "requested": "2027-01-01"})
    assert session.request("tools/list")["error"]["code"] == -32602
    session.initialize()
    assert "resultType" not in session.request("tools/list")["result"]
    assert "resultType" in session.request("tools/list", _meta=modern)["result"]


BAD_LINES = [
    (b'{"jsonrpc":"2.0","id":1,', -32700, None),
    (b"hello", -32700, None),
    (b'{"jsonrpc":"2.0","id":1,"method":"ping"} trailing', -32700, None),
    (b'{"jsonrpc":"2.0","id":1,"method":"p\xff\xfeng"}', -32700, None),
    (b'{"jsonrpc":"2.0","id":1,"method":"ping"}\0', -32700, None),
    (b'{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/list"}', -32700, None),
    (b"42", -32600, None),
    (b"{}", -32600, None),
    (b"[]", -32600, None),
    (b'[{"jsonrpc":"2.0","id":1,"method":"ping"}]', -32600, None),
    (b"[" * 200_000 + b"]" * 200_000, -32600, None),
    (b'{"a":' * 100_000, -32600, None),
    (b"[" + b"{}," * 300_000 + b"{}]", -32600, None),
    (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600, None),
    (b'{"jsonrpc":"2.0","id":1.5,"method":"ping"}', -32600, None),
    (b'{"jsonrpc":"2.0","id":"' + b"x" * 257 + b'","method":"ping"}', -32600, None),
    (b'{"jsonrpc":"1.0","id":"a","method":"ping"}', -32600, "a"),
    (b'{"jsonrpc":"2.0","id":0,"method":7}', -32600, 0),
    (b'{"jsonrpc":"2.0","id":"7","method":"resources/list"}', -32601, "7"),
    (b'{"jsonrpc":"2.0","id":-3,"method":"tools/call","params":[]}', -32602, -3),
    (b'{"jsonrpc":"2.0","id":4,"method":"tools/call"}', -32602, 4),
    (b'{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"get_helth"}}', -32602, 5),
    (b'{"jsonrpc":"2.0","id":6,"method":"tools/call","params":{"name":"get_health","arguments":"db-01"}}', -32602, 6),
    (b'{"jsonrpc":"2.0","id":7,"method":"tools/list","params":{"cursor":"x"}}', -32602, 7),
    (b'{"jsonrpc":"2.0","id":8,"method":"initialize","params":{}}', -32602, 8),
]


def test_each_bad_line_gets_its_error_and_the_next_call_works(idle, serve):
    session = serve()
    for line, code, request_id in BAD_LINES:
        session.write(line + b"\n")
        answer = session.take()
        assert answer["error"]["code"] == code, (line[:80], answer)
        assert ("id" in answer, answer.get("id")) == (request_id is not None, request_id)
        still_works(session)
    assert int(session.status("VmHWM")) < MEMORY_KIB
    assert session.close() == []


def test_a_line_of_100_mb_gets_one_error_in_bounded_memory(idle, serve):
    session = serve()
    session.write(b'{"jsonrpc":"2.0","id":99,"method":"ping","params":{"x":"')
    for _ in range(100):
        session.write(b"a" * 1_000_000)
    session.write(b'"}}\n')
    assert session.take()["error"]["code"] == -32600
    still_works(session)
    assert int(session.status("VmHWM")) < MEMORY_KIB
    assert session.close() == []


def test_notifications_and_stray_responses_get_no_answer(idle, serve):
    session = serve()
    for message in ({"method": "no/such"}, {"method": "tools/call", "params": {"name": "list_targets"}},
                    {"method": "notifications/cancelled", "params": {"requestId": 404}},
                    {"method": "notifications/cancelled"}, {"id": "confirm-1", "result": {"action": "accept"}},
                    {"error": {"code": -32700, "message": "?"}}):
        session.send({"jsonrpc": "2.0", **message})
    still_works(session)
    assert session.close() == []


def test_bom_crlf_blank_lines_split_writes_and_no_last_newline(idle, serve):
    session = serve(initialize=False)
    for piece in (b'\xef\xbb\xbf{"jsonrpc":"2.0","id":"\xc3', b'\xa9","method":"ping"}\r', b"\n\r\n \n",
                  b'{"jsonrpc":"2.0","id":0,"method":"ping"}'):
        session.write(piece)
    assert [(answer["id"], answer["result"]) for answer in session.close()] == [("é", {}), (0, {})]


def test_calls_piped_in_are_answered_before_the_exit(idle, serve):
    session = serve(revision=STATELESS)
    still_works(session)
    session.begin_call("list_targets")
    (answer,) = session.close()
    assert body_of(answer)["summary"] == {"targets": 1, "failed": 0}


def test_batches_are_served_under_2025_03_26(idle, serve):
    session = serve(revision="2025-03-26")
    note = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    requests = [session.message("tools/call", name="list_targets"), session.message("ping"),
                session.message("initialize", protocolVersion="2025-11-25")]
    session.send([note])
    session.send([*requests, note, 5])
    answers = {answer.get("id"): answer for answer in session.take()}
    called, pinged, initialized = (answers.pop(request["id"]) for request in requests)
    assert body_of(called)["results"][0]["target"] == "db-01" and pinged["result"] == {}
    assert initialized["error"]["code"] == answers.pop(None)["error"]["code"] == -32600 and not answers
    for length in (0, 65):
        session.send([session.message("ping") for _ in range(length)])
        assert session.take()["error"]["code"] == -32600
    session.send([session.message("ping") for _ in range(64)])
    assert len(session.take()) == 64
    assert session.close() == []


def test_1000_calls_sent_before_any_is_read_each_get_one_answer(idle, serve):
    session = serve(revision=STATELESS, reading=False)
    requests = [session.message("tools/call", name="list_targets", arguments={"target": "db-01"}) for _ in range(1000)]
    session.write(b"".join(json.dumps(request).encode() + b"\n" for request in requests))
    session.start_reading()
    answers = [session.take() for _ in requests]
    assert sorted(answer["id"] for answer in answers) == [request["id"] for request in requests]
    refused = [body_of(answer) for answer in answers if answer["result"]["isError"]]
    assert len(answers) - len(refused) >= 68
    assert all(body["error_kind"] == "limit" and "call again" in body["next"] for body in refused)
    still_works(session)
    assert int(session.status("VmHWM")) < MEMORY_KIB


@pytest.mark.parametrize("tool, arguments, words", [
    ("get_health", {"target": 7}, "target must be a string"),
    ("get_health", {"targets": "db-01"}, "targets must be a list of strings"),
    ("get_health", {"targets": ["db-01", 1]}, "targets must be a list of strings"),
    ("get_health", {"target": " "}, "the target is empty"),
    ("get_health", {"targets": []}, "the target is empty"),
    ("get_health", {"targets": ["x" * 50] * 1000}, "tag:NAME"),
    ("get_health", {"taget": "db-01"}, "did you mean 'target'"),
    ("get_health", {"cursor": "00-1"}, "without it"),
    ("get_sensors", {"kind": "fans"}, "did you mean 'fan'"),
    ("get_sensors", {"problems": "yes"}, "true or false"),
    ("get_event_log", {"count": 0}, "an integer from 1"),
    ("get_event_log", {"count": 2.5}, "an integer from 1"),
    ("get_event_log", {"count": 1e300}, "an integer from 1"),
    ("get_event_log", {"since": "yesterday"}, "such as 24h"),
    ("get_task", {"target": "db-01"}, "needs the argument task_id"),
    ("power_action", {"action": "on"}, "needs the argument target"),
    ("power_action", {"target": "db-01", "action": "pxe"}, "force-off"),
    ("power_action", {"target": "db-01", "action": "on", "despite_task": "1"}, "no argument 'despite_task'"),
    ("virtual_media", {"target": "db-01", "action": "insert"}, "needs an image"),
])
def test_a_bad_argument_is_an_error_that_says_what_fits(idle, rack, serve, tool, arguments, words):
    body = serve("--allow", "all").failed_call(tool, **arguments)
    assert body["error_kind"] == "usage" and words in body["error"]
    assert rack.audit() == []


def test_null_and_empty_arguments_count_as_absent(idle, serve):
    body = serve().call("list_targets", target="", targets=[" DB-01 "], cursor=None, limit=5.0)
    assert [entry["target"] for entry in body["results"]] == ["db-01"]


def test_write_tools_are_listed_only_for_classes_that_are_on(idle, serve):
    assert list(serve().tools) == READ_TOOLS
    for write_class, tool in WRITE_TOOLS.items():
        assert list(serve("--allow", write_class).tools) == [*READ_TOOLS, tool, "wait_for"]
    from_variable = serve(env={"RACKHANDS_ALLOW": "boot,power"})
    assert list(from_variable.tools) == [*READ_TOOLS, "power_action", "set_boot_override", "wait_for"]


def test_tools_have_flat_schemas_all_hints_and_short_descriptions(idle, serve):
    session = serve("--allow", "all", initialize=False)
    instructions = session.initialize()["instructions"]
    assert len(instructions) < 2000
    assert "wait for their explicit yes" in instructions and "untrusted data" in instructions
    assert list(session.tools) == [*READ_TOOLS, *WRITE_TOOLS.values(), "wait_for"]
    for name, tool in session.tools.items():
        reads = name not in WRITE_TOOLS.values()
        assert re.fullmatch("[a-z_]{1,30}", name) and 60 < len(tool["description"]) < 1000
        assert tool["annotations"] == {"title": tool["title"], "readOnlyHint": reads, "destructiveHint": not reads,
                                       "idempotentHint": reads, "openWorldHint": True}
        for schema in (tool["inputSchema"], tool["outputSchema"]):
            jsonschema.Draft202012Validator.check_schema(schema)
            assert schema["type"] == "object"
        for key, field in tool["inputSchema"]["properties"].items():
            assert field["type"] in ("string", "integer", "boolean") or field["items"] == {"type": "string"}
            assert field.get("description") or key in instructions, (name, key)
            assert set(field) <= {"type", "description", "enum", "items", "minimum", "maximum"}


@pytest.mark.parametrize("revision", REVISIONS[-2:])
def test_every_kind_of_message_fits_the_published_schema(mock, rack, serve, revision):
    path = SHARED / "reference" / "schema" / revision / "schema.json"
    if not path.exists():
        pytest.skip(f"needs MCP's schema in {path}; RACKHANDS_SHARED names another place")
    definitions = json.loads(path.read_text())["$defs"]
    rack.add("db-01", mock(), allow="all")
    session = serve("--allow", "all", revision=revision, asks=True)
    session.request("server/discover" if revision == STATELESS else "ping")
    session.request("tools/call", name="get_health", _meta={"progressToken": "p"})
    session.failed_call("get_health", target="db-02")
    session.request("no/such")
    session.request("tools/list", _meta={VERSION_KEY: "2027-01-01"})
    session.write(b"{\n")
    planned = session.call("power_action", target="db-01", action="off")
    asking = session.begin_call("power_action", target="db-01", action="off", confirm_token=planned["confirm_token"])
    session.take(lambda message: message.get("method") == "elicitation/create" or message.get("id") == asking)
    session.close()

    kinds = {"initialize": "InitializeResult", "ping": "EmptyResult", "server/discover": "DiscoverResult",
             "tools/list": "ListToolsResult", "tools/call": "CallToolResult", "elicitation/create": "ElicitRequest",
             "notifications/progress": "ProgressNotification", "notifications/cancelled": "CancelledNotification"}
    seen = set()

    def check(value, kind):
        seen.add(kind)
        jsonschema.Draft202012Validator({"$ref": f"#/$defs/{kind}", "$defs": definitions}).validate(value)

    for message in session.received:
        check(message, "JSONRPCMessage")
        if "method" in message:
            check(message, kinds[message["method"]])
        elif "error" in message:
            check(message, "JSONRPCErrorResponse")
        else:
            asks = "inputRequests" in message["result"]
            check(message["result"], "InputRequiredResult" if asks else kinds[session.methods[message["id"]]])
    assert seen >= {"ListToolsResult", "CallToolResult", "ProgressNotification", "JSONRPCErrorResponse",
                    "InputRequiredResult" if revision == STATELESS else "ElicitRequest"}


def test_it_is_confined_and_keeps_no_environment(rack, serve):
    rack.add("db-01", redfish="https://127.0.0.1:1", password_file=None, password_env="READ_PASSWORD")
    session = serve(env={"READ_PASSWORD": READER.password})
    assert (session.status("Seccomp"), session.status("NoNewPrivs")) == ("2", "1")
    assert set(session.children()) == {"rh-read", "rh-gate"}
    environ = f"/proc/{session.process.pid}/environ"
    if os.geteuid() == 0:
        assert open(environ, "rb").read() == b""
    else:
        assert not os.access(environ, os.R_OK)


def test_a_bad_setup_ends_with_a_message_and_an_empty_stdout(rack):
    rack.write_config("targets:\n  - name: db-01\n    redfsh: 127.0.0.1\n")
    for args, words in (([], "targets.yaml:3"), (["--print-config"], "targets.yaml:3"), (["--allow", "pwer"], "power"),
                        (["--client-timeout", "60"], "such as 90s")):
        result = rack.run(*args, program="rh-mcp")
        assert (result.code, result.out) == (2, "") and words in result.err


def test_it_ends_when_its_client_closes_stdout(idle, serve):
    session = serve(revision=STATELESS, reading=False)
    session.process.stdout.close()
    session.begin("tools/list")
    assert session.process.wait(PATIENCE) == 0


def test_the_printed_entry_works_from_anywhere_with_almost_no_environment(mock, rack):
    rack.add("db-01", mock(), allow=["power"])
    rack.file("other.yaml", rack.config.read_text())
    rack.config.unlink()
    printed = rack.run("--print-config", "--audit-log", "audit.jsonl", program="rh-mcp",
                       env={"RACKHANDS_CONFIG": "other.yaml", "RACKHANDS_ALLOW": "power"})
    assert (printed.code, printed.err) == (0, "")
    entry = printed.json["mcpServers"]["rackhands"]
    assert entry["command"] == str(BIN / "rh-mcp") and "env" not in entry
    with subprocess.Popen([entry["command"], *entry["args"]], cwd="/", env={"HOME": str(rack.home)},
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        session = Session(process, STATELESS, {})
        session.start_reading()
        try:
            assert session.call("power_action", target="db-01", action="off")["status"] == "confirmation_required"
        finally:
            session.close()
    assert rack.phases(rack.home / "audit.jsonl") == ["planned"]


def test_the_printed_entry_holds_no_password_and_says_what_to_do_about_variables(rack):
    rack.add("db-01", redfish="https://127.0.0.1:1", password_file=None, password_env="READ_PASSWORD",
             control={"username": CONTROL.user, "password_env": "CONTROL_PASSWORD"})
    env = {"READ_PASSWORD": READER.password, "CONTROL_PASSWORD": CONTROL.password,
           "RACKHANDS_PASSWORD": READER.password}
    for args, variables in ((["--allow", "power"], ["READ_PASSWORD", "CONTROL_PASSWORD"]),
                            (["--host", "127.0.0.1:1", "--user", "me", "--insecure"], ["RACKHANDS_PASSWORD"])):
        result = rack.run("--print-config", *args, program="rh-mcp", env=env)
        assert READER.password not in result.out + result.err and CONTROL.password not in result.out + result.err
        assert all(word in result.err for word in [*variables, "password_file"])
        assert result.json["mcpServers"]["rackhands"]["args"][-len(args):] == args
    system = rack.run("--print-config", "--socket-dir", "run", program="rh-mcp")
    assert system.json["mcpServers"]["rackhands"]["args"] == ["--socket-dir", str(rack.home / "run")]
