"""rh-mock as a Python object. docs/mock.md lists the rules and settings."""

import contextlib
import http.client
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from . import captures
from .paths import BIN, PATIENCE, REPO
from .support import wait_until

MOCKUPS = ("dell-r750", "hpe-dl380-gen10", "lenovo-sr650-v2", "supermicro-x11", "generic")


class Account(NamedTuple):
    user: str
    password: str


READER = Account("rackhands-ro", "mock-read-7Hq2")
CONTROL = Account("rackhands-ctl", "mock-control-9Zk4")


def mockup(name):
    """A mockup's tree, to change or to compare with."""
    return json.loads((REPO / "mockups" / "trees" / f"{name}.json").read_text())


@dataclass
class Request:
    protocol: str
    method: str
    path: str
    query: str
    user: str  # the name offered, even with a wrong password; "" with none
    headers: dict  # names in lower case
    text: str
    connection: int
    status: int  # 0 until there is an answer
    write: bool  # logins and logouts are not writes
    applied: bool  # the write was carried out

    @property
    def body(self):
        return json.loads(self.text) if self.text else None

    @property
    def target(self):
        return f"{self.path}?{self.query}" if self.query else self.path


def _encode_rule(rule):
    rule = dict(rule)
    for key in ("body", "raw"):
        if isinstance(rule.get(key), bytes):
            rule[f"{key}_hex"] = rule.pop(key).hex()
    if "then" in rule:
        rule["then"] = _scenario(**rule["then"])
    if "replace" in rule:
        rule["replace_hex"] = [(x.encode() if isinstance(x, str) else x).hex() for x in rule.pop("replace")]
    return rule


def _scenario(put=None, patch=None, logs=None, rules=(), **settings):
    return {"put": put or {}, "patch": patch or {}, "logs": logs or {}, "settings": settings,
            "rules": [_encode_rule(rule) for rule in rules]}


class Fleet:
    """One rh-mock process, and a sequence of its BMCs."""

    def __init__(self, folder, trees, count=None, http=False, cert=None, habits=True, args=(), **scenario):
        folder.mkdir()
        command = [BIN / "rh-mock", "--count", str(count or len(trees)), *args]
        for index, tree in enumerate(trees):
            command += ["--tree", self._tree_file(tree, folder / f"tree-{index}.json")]
        if habits:
            command += ["--habits", REPO / "mockups" / "habits"]
        (folder / "scenario.json").write_text(json.dumps(_scenario(**scenario)))
        command += ["--scenario", folder / "scenario.json"]
        if "ipmi" in scenario:
            command += ["--ipmi"]
        if http:
            command += ["--http"]
        if cert:
            command += ["--cert", cert[0], "--key", cert[1]]
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        with self.process.stdout as out:
            line = out.readline()
        assert line, f"rh-mock did not start (exit {self.process.wait()}); its stderr says why"
        self.ready = json.loads(line)
        self._bmcs = [Bmc(self, index) for index in range(len(self.ready["ports"]))]

    @staticmethod
    def _tree_file(tree, scratch):
        if isinstance(tree, dict):
            scratch.write_text(json.dumps(tree))
            return scratch
        if isinstance(tree, Path):
            return tree
        return REPO / "mockups" / "trees" / f"{tree}.json" if tree in MOCKUPS else captures.path(tree)

    def __len__(self):
        return len(self._bmcs)

    def __getitem__(self, index):
        return self._bmcs[index]

    def control(self, verb, **arguments):
        connection = http.client.HTTPConnection("127.0.0.1", self.ready["control"], timeout=PATIENCE)
        try:
            connection.request("POST", f"/{verb}", json.dumps(arguments).encode())
            response = connection.getresponse()
            answer = json.loads(response.read())
        finally:
            connection.close()
        assert response.status == 200, answer
        return answer

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE)


class Bmc:
    def __init__(self, fleet, index):
        self.fleet = fleet
        self.index = index
        self.port = fleet.ready["ports"][index]
        self.url = f"{fleet.ready['scheme']}://127.0.0.1:{self.port}"

    @property
    def ipmi(self):
        """Its IPMI address, if it was started with the setting `ipmi`."""
        return f"127.0.0.1:{self.fleet.ready['ipmi_ports'][self.index]}"

    @property
    def fingerprint(self):
        """Lower-case hex; None over plain HTTP."""
        return self.fleet.ready["fingerprint"]

    def control(self, verb, **arguments):
        return self.fleet.control(verb, bmcs=[self.index], **arguments)[0]

    # What the BMC saw.

    def requests(self, method=None, path=None):
        seen = [Request(**entry) for entry in self.control("requests")]
        return [r for r in seen if method in (None, r.method) and path in (None, r.path)]

    def writes(self):
        """Every attempt at a change, accepted or not."""
        return [request for request in self.requests() if request.write]

    def stats(self):
        """requests, connections, open_connections, peak_connections, logins, open_sessions, bad_logins, held."""
        return self.control("stats")

    def forget(self):
        """Empties the request record and zeroes the counts."""
        self.control("forget")

    # Its state.

    def get(self, path):
        """A resource as it stands, or None. Leaves no trace in the record."""
        return self.control("get", path=path)

    @property
    def machine(self):
        """The host: system (its path), power, restarts, boot_target, boot_enabled, boot_mode."""
        return self.control("machine")

    @property
    def system(self):
        return self.machine["system"]

    @property
    def power(self):
        return self.machine["power"]

    # Changing it.

    def apply(self, **scenario):
        """Takes put, patch, logs, rules and any setting."""
        self.control("apply", scenario=_scenario(**scenario))
        return self

    def set(self, **settings):
        return self.apply(**settings)

    def put(self, path, body):
        return self.apply(put={path: body})

    def patch(self, path, change):
        """A JSON merge patch; None removes. The path may end in a pointer, such as #/Fans/0."""
        return self.apply(patch={path: change})

    @contextlib.contextmanager
    def edit(self, path):
        """Yields the resource, and puts it back as changed. Unlike a patch, this can set a null."""
        body = self.get(path)
        yield body
        self.put(path, body)

    def rule(self, **rule):
        return self.apply(rules=[rule])

    def clear_rules(self):
        self.control("clear-rules")

    def drop_sessions(self):
        self.control("drop-sessions")

    def new_certificate(self):
        """Every BMC of this process shows another certificate from now on."""
        self.fleet.ready["fingerprint"] = self.control("new-certificate")

    def wait_held(self, count=1):
        wait_until(lambda: self.stats()["held"] >= count, f"{count} held request(s)")

    def release(self):
        self.control("release")

    def stop(self):
        self.fleet.stop()
