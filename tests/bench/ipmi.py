"""IPMI `sensors` with 100 sensors at a 10 ms round trip: rackhands, ipmitool and FreeIPMI against one rh-mock.

"Warm" is a running reader, here that of `rackhands mcp`. A one-shot command keeps nothing, so it is always cold.
"""

import json
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from harness import BIN, PASSWORD, REPO, USER, verdict

LATENCY_MS, RUNS = 10, 5
LAST_SENSOR = "DIMM91 Temp"  # of 100
BMCS = {"records in 32-byte pieces": 32, "whole records": 255}


@dataclass
class Figure:
    seconds: float  # the median
    requests: int
    trips: int


class Mock:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdout
        ready = json.loads(process.stdout.readline())
        self.port = str(ready["ipmi_ports"][0])
        self._control = f"http://127.0.0.1:{ready['control']}"

    def _post(self, verb: str) -> str:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self._control}/{verb}", b"{}") as response:
            return str(response.read().decode())

    def measure(self, read: Callable[[], str]) -> Figure:
        times = []
        for _ in range(RUNS):
            self._post("forget")
            start = time.perf_counter()
            output = read()
            times.append(time.perf_counter() - start)
            assert LAST_SENSOR in output, output[:1000]
        trips = [int(request["headers"]["trip"]) for request in json.loads(self._post("requests"))[0]]
        return Figure(statistics.median(times), len(trips), max(trips) - min(trips) + 1)


@contextmanager
def running(command: list[str], environment: dict[str, str]) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          env=environment) as process:
        try:
            yield process
        finally:
            process.terminate()


def mcp_call(server: "subprocess.Popen[str]", method: str, params: object) -> str:
    assert server.stdin and server.stdout
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=server.stdin, flush=True)
    return server.stdout.readline()


def measure_all(longest_read: int, home: str) -> dict[str, Figure]:
    environment = {"HOME": home, "PATH": "/usr/sbin:/usr/bin", "RACKHANDS_PASSWORD": PASSWORD}
    setting = json.dumps({"extra_sensors": 92, "dcmi": "off", "longest_read": longest_read})

    def one_shot(*command: str) -> Callable[[], str]:
        return lambda: subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout

    with running([str(BIN / "rh-mock"), "--tree", str(REPO / "mockups/trees/generic.json"), "--http", "--ipmi",
                  "--set", f"latency_ms={LATENCY_MS}", "--set", f"ipmi={setting}"], environment) as process:
        mock = Mock(process)
        rackhands = [str(BIN / "rackhands"), "--ipmi", f"127.0.0.1:{mock.port}", "--user", USER]
        ipmitool = ["ipmitool", "-I", "lanplus", "-C", "17", "-L", "USER", "-H", "127.0.0.1", "-p", mock.port,
                    "-U", USER, "-P", PASSWORD]
        freeipmi = ["ipmi-sensors", "-D", "LAN_2_0", "-I", "17", "-l", "USER", "-h", f"127.0.0.1:{mock.port}",
                    "-u", USER, "-p", PASSWORD, "--quiet-cache", "--sdr-cache-directory"]
        one_shot(*ipmitool, "sdr", "dump", f"{home}/sdr")()
        one_shot(*freeipmi, home)()
        figures = {
            "ipmitool, cold": mock.measure(one_shot(*ipmitool, "sdr", "elist")),
            "ipmitool, cached": mock.measure(one_shot(*ipmitool, "-S", f"{home}/sdr", "sdr", "elist")),
            "FreeIPMI, cold": mock.measure(lambda: one_shot(*freeipmi, tempfile.mkdtemp(dir=home))()),
            "FreeIPMI, cached": mock.measure(one_shot(*freeipmi, home)),
            "rackhands, one-shot": mock.measure(one_shot(*rackhands, "sensors"))}
        with running([*rackhands, "mcp"], environment) as server:
            mcp_call(server, "initialize", {"protocolVersion": "2025-11-25", "capabilities": {},
                                            "clientInfo": {"name": "bench", "version": "1"}})
            call = {"name": "get_sensors", "arguments": {"target": "127.0.0.1", "max_chars": 100_000}}
            mcp_call(server, "tools/call", call)
            figures["rackhands, running reader"] = mock.measure(lambda: mcp_call(server, "tools/call", call))
    return figures


def main() -> None:
    for bmc, longest_read in BMCS.items():
        with tempfile.TemporaryDirectory() as home:
            figures = measure_all(longest_read, home)
        cold, cached = figures["ipmitool, cold"].seconds, figures["ipmitool, cached"].seconds
        print(f"\nIPMI sensors, 100 sensors, {LATENCY_MS} ms, {bmc}; median of {RUNS}")
        print(f"{'':26}{'seconds':>8}{'requests':>10}{'trips':>7}{'of ipmitool cold':>18}{'of cached':>11}")
        for name, figure in figures.items():
            print(f"{name:26}{figure.seconds:8.2f}{figure.requests:10}{figure.trips:7}"
                  f"{figure.seconds / cold:18.2f}{figure.seconds / cached:11.2f}")
        verdict("one-shot, of ipmitool cold", 100 * figures["rackhands, one-shot"].seconds / cold, "%", most=50)
        warm = figures["rackhands, running reader"].seconds
        verdict("running reader, of ipmitool cached", 100 * warm / cached, "%", most=40)


if __name__ == "__main__":
    main()
