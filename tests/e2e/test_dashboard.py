"""Each query of the packaged Grafana dashboard, on a real Prometheus that has scraped the demo rack."""

import functools
import http.server
import json
import shlex
import subprocess
import threading
import urllib.parse
import urllib.request

import pytest
from rig import BIN, REPO, wait_until
from rig.support import closed_port

PACKAGED = REPO / "packaging" / "prometheus"
READS = ("health", "sensors", "storage")
PROMPT = "rackhands-demo$ "


@pytest.fixture
def metrics(rack, tmp_path):
    """The files that the packaged script writes, before and after the rack's one fault is acknowledged."""
    shell = rack.terminal("--shell", program=REPO / "mockups" / "demo.sh",
                          env={"RACKHANDS_BIN": str(BIN), "TMPDIR": str(tmp_path)}).expect(PROMPT)
    for stage, config in (("open", "targets.yaml"), ("acknowledged", "acknowledged.yaml")):
        (tmp_path / stage).mkdir()
        script = shlex.join(map(str, [PACKAGED / "rackhands-metrics.sh", tmp_path / stage, *READS]))
        shell.type(f"RACKHANDS_CONFIG={config} {script}; echo exit=$?").expect("exit=0").expect(PROMPT)
    shell.type("exit").wait()
    return tmp_path


class QuietFiles(http.server.SimpleHTTPRequestHandler):
    def guess_type(self, _):
        return "text/plain; version=0.0.4"

    def log_message(self, *_):
        pass


@pytest.fixture
def prometheus(metrics):
    """Gives a function from a stage and a query to its values."""
    files = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietFiles, directory=metrics))
    threading.Thread(target=files.serve_forever, args=(0.05,), daemon=True).start()
    jobs = [{"job_name": f"{stage}-{read}", "metrics_path": f"/{stage}/rackhands-{read}.prom",
             "static_configs": [{"targets": [f"127.0.0.1:{files.server_port}"], "labels": {"stage": stage}}]}
            for stage in ("open", "acknowledged") for read in READS]
    (metrics / "prometheus.yaml").write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": jobs}))
    with closed_port() as port:
        address = f"127.0.0.1:{port}"
    server = subprocess.Popen(["prometheus", f"--config.file={metrics}/prometheus.yaml",
                               f"--web.listen-address={address}", f"--storage.tsdb.path={metrics}/data"],
                              stderr=subprocess.DEVNULL)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(query, stage="open"):
        query = query.replace('target=~"$target"', f'stage="{stage}"')
        with direct.open(f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': query})}") as answer:
            return [float(sample["value"][1]) for sample in json.load(answer)["data"]["result"]]

    def has_scraped():
        try:
            return ask("sum(up)") == [len(jobs)]
        except OSError:
            return False

    try:
        wait_until(has_scraped, "Prometheus")
        yield ask
    finally:
        server.kill()
        server.wait()
        files.shutdown()


def test_each_panel_shows_the_demo_rack(prometheus):
    panels = json.loads((PACKAGED / "grafana-dashboard.json").read_text())["panels"]

    def shown(stage):
        return {panel["title"]: [sorted(prometheus(query["expr"], stage)) for query in panel["targets"]]
                for panel in panels}

    before, after = shown("open"), shown("acknowledged")
    assert [title for title in before if not all(before[title])] == ["Acknowledged until"]
    assert [title for title in after if not all(after[title])] == ["Problems"]
    assert (before["Fleet health"], after["Fleet health"]) == ([[0, 0, 1, 6], [0]], [[0, 0, 0, 7], [0]])
    (watts,), (inlets,), (lives,) = (before[title] for title in (
        "Watts", "Inlet temperature", "Life left in the most worn drives"))
    assert before["Power in all"] == [[sum(watts)]] and before["Machines missing from that sum"] == [[7 - len(watts)]]
    assert 15 < inlets[0] <= inlets[-1] < 35 and 0 < lives[0] <= lives[-1] <= 1
