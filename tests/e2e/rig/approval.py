"""A bastion on which agents restart only with approval, and a chat that hears of it."""

import http.server
import json
import shutil
import threading

import pytest

from .bastion import AGENT, AGENTS, OPERATOR, SRE, grant
from .cluster import IMAGES
from .paths import REPO

RESTART = {"target": "a", "action": "force-restart"}
FOR_AGENTS = {"who": [f"group:{AGENTS}"]}


class Guarded:
    """Agents set the override and the media of `a` freely. `twin` is another name for it, and `b` another machine."""

    def __init__(self, bastion, bmcs, **restart_keys):
        self.bastion, self.bmc = bastion, bmcs[0]
        bastion.add("a", bmcs[0], tags=["prod"])
        bastion.add("twin", bmcs[0])
        bastion.add("b", bmcs[1])
        bastion.grants = [
            grant("arm", may=["boot", "virtual-media", "identify"], images=[IMAGES], **FOR_AGENTS),
            grant("restart", approvers=[f"group:{SRE}"], **FOR_AGENTS, **restart_keys),
        ]

    def approve(self, plan):
        assert "answer" in self.bastion.call(OPERATOR, "approve", id=plan["id"], typed_name=plan["target"])
        return plan

    def approved(self, operation=RESTART):
        return self.approve(self.bastion.plan(AGENT, operation))

    def restarts(self):
        return sum("Reset" in write.path for write in self.bmc.writes())


@pytest.fixture
def guarded(bastion, mock):
    def make(tree="dell-r750", start=True, scenario=None, **restart_keys):
        made = Guarded(bastion, mock.fleet([tree], 2, **(scenario or {})), **restart_keys)
        if start:
            bastion.start()
        return made
    return make


class Chat(http.server.HTTPServer):
    """A webhook. It answers with each of `statuses` in turn, and then with 200."""

    def __init__(self):
        self.posts, self.statuses, self.other_requests = [], [], []
        super().__init__(("127.0.0.1", 0), _Hook)
        self.url = f"http://127.0.0.1:{self.server_port}/hooks/the-secret"

    def install(self, folder):
        """Puts the packaged program and this webhook's URL there, and returns the program."""
        (folder / "webhook.url").write_text(self.url + "\n")
        return shutil.copy(REPO / "packaging" / "notify" / "webhook.py", folder / "notify")


class _Hook(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status == 200:
            self.server.posts.append(body)
        self.send_response(status)
        self.send_header("Location", "/moved")
        self.end_headers()

    def do_GET(self):
        self.server.other_requests.append(self.path)
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def chat():
    with Chat() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
