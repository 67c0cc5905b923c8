"""An MCP client that sees the raw bytes of rh-mcp."""

import itertools
import json
import queue
import subprocess
import threading
from pathlib import Path

import jsonschema
import pytest

from .paths import PATIENCE

LEGACY = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS = "2026-07-28"
REVISIONS = (*LEGACY, STATELESS)
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"

READ_COMMANDS = {  # in the order of the tools' list
    "list_targets": "targets", "get_inventory": "inventory", "get_report": "report", "get_health": "health",
    "get_power_state": "power", "get_parts": "parts", "get_storage": "storage", "get_sensors": "sensors",
    "get_event_log": "events", "get_firmware_inventory": "firmware", "get_boot_config": "boot",
    "get_virtual_media": "vmedia", "list_tasks": "task",
}
READ_TOOLS = [*READ_COMMANDS, "get_task"]
WRITE_TOOLS = {"power": "power_action", "boot": "set_boot_override", "bmc-reset": "reset_bmc",
               "firmware": "update_firmware", "virtual-media": "virtual_media", "identify": "set_identify_light"}
ALL_TOOLS = [*READ_TOOLS, *WRITE_TOOLS.values(), "wait_for"]


def body_of(response):
    """The JSON in a tool result's text."""
    (content,) = response["result"]["content"]
    return json.loads(content["text"])


class Session:
    def __init__(self, process, revision, capabilities):
        self.process = process
        self.revision = revision
        self.capabilities = capabilities
        self.methods = {}  # of each request sent, by id
        self.received = []  # every message so far
        self._unclaimed = []
        self._ids = itertools.count(1)
        self._lines = queue.Queue()
        self._tools = None
        self._reader = threading.Thread(target=self._read, daemon=True)

    def start_reading(self):
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(None)

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, message):
        self.write(json.dumps(message).encode() + b"\n")

    def message(self, method, **params):
        """A request with a new id, not yet sent."""
        if self.revision == STATELESS:
            params["_meta"] = {VERSION_KEY: STATELESS, CAPABILITIES_KEY: self.capabilities, **params.get("_meta", {})}
        request_id = next(self._ids)
        self.methods[request_id] = method
        return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}

    def begin(self, method, **params):
        request = self.message(method, **params)
        self.send(request)
        return request["id"]

    def begin_call(self, tool, **arguments):
        return self.begin("tools/call", name=tool, arguments=arguments)

    def cancel(self, request_id):
        self.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request_id}})

    def _receive(self):
        line = self._lines.get(timeout=PATIENCE)
        if line is None:
            return None
        assert line.endswith(b"\n"), line
        message = json.loads(line.decode("utf-8"))
        assert all(one["jsonrpc"] == "2.0" for one in (message if isinstance(message, list) else [message]))
        self.received.append(message)
        return message

    def take(self, wanted=lambda message: True):
        """The first message not yet taken that is wanted."""
        for index, message in enumerate(self._unclaimed):
            if wanted(message):
                return self._unclaimed.pop(index)
        while (message := self._receive()) is not None:
            if wanted(message):
                return message
            self._unclaimed.append(message)
        raise AssertionError(f"rh-mcp ended with {self.process.wait()}: {self.process.stderr.read()}")

    def response(self, request_id):
        return self.take(lambda message: "method" not in message and message.get("id") == request_id)

    def request(self, method, **params):
        return self.response(self.begin(method, **params))

    def initialize(self):
        result = self.request("initialize", protocolVersion=self.revision, capabilities=self.capabilities,
                              clientInfo={"name": "test", "version": "1"})["result"]
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return result

    @property
    def tools(self):
        self._tools = self._tools or {tool["name"]: tool for tool in self.request("tools/list")["result"]["tools"]}
        return self._tools

    def success(self, tool, response):
        """The body of a result, which must be no error, the same in both forms, and true to its schema."""
        body = body_of(response)
        assert response["result"]["isError"] is False, body
        if self.revision >= "2025-06-18":
            assert response["result"]["structuredContent"] == body
            jsonschema.Draft202012Validator(self.tools[tool]["outputSchema"]).validate(body)
        return body

    @staticmethod
    def failure(response):
        assert response["result"]["isError"] is True, response
        assert "structuredContent" not in response["result"]
        return body_of(response)

    def call(self, tool, **arguments):
        return self.success(tool, self.response(self.begin_call(tool, **arguments)))

    def failed_call(self, tool, **arguments):
        return self.failure(self.response(self.begin_call(tool, **arguments)))

    def pages(self, tool, **arguments):
        pages = [self.call(tool, **arguments)]
        while pages[-1]["truncated"]:
            pages.append(self.call(tool, cursor=pages[-1]["cursor"]))
        assert "cursor" not in pages[-1]
        return pages

    def longest_text(self):
        return max(len(message["result"]["content"][0]["text"]) for message in self.received
                   if "content" in message.get("result", {}))

    def status(self, field):
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return dict(line.split(":", 1) for line in lines)[field].split()[0]

    def children(self):
        """The daemons of local mode: name to process id."""
        found = {}
        for stat in Path("/proc").glob("[0-9]*/stat"):
            try:
                start, _, rest = stat.read_text().rpartition(") ")
            except OSError:
                continue
            if int(rest.split()[1]) == self.process.pid:
                found[start.partition("(")[2]] = int(stat.parent.name)
        return found

    def close(self):
        """Ends the input, and returns the messages that nobody took."""
        self.process.stdin.close()
        while (message := self._receive()) is not None:
            self._unclaimed.append(message)
        assert self.process.wait(PATIENCE) == 0, self.process.stderr.read()
        return self._unclaimed


@pytest.fixture
def serve(rack):
    def start(*args, revision=LEGACY[-1], asks=False, initialize=True, reading=True, program="rh-mcp", **options):
        process = rack.start(*args, program=program, encoding=None, **options)
        session = Session(process, revision, {"elicitation": {}} if asks else {})
        if reading:
            session.start_reading()
        if reading and initialize and revision != STATELESS:
            session.initialize()
        return session

    return start


@pytest.fixture
def serve_as(bastion):
    """The same on a bastion, as one of its users."""
    started = []

    def start(user, *args, asks=False):
        started.append(subprocess.Popen(bastion.command(user, "--allow", "all", "mcp", *args), stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE, env={}, cwd=bastion.root))
        session = Session(started[-1], LEGACY[-1], {"elicitation": {}} if asks else {})
        session.start_reading()
        session.initialize()
        return session

    yield start
    for process in started:
        process.kill()
        process.wait()
