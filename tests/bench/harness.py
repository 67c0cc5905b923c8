"""What the benchmarks share: mock fleets, measured runs and the lines of the report.

Programs come from $RACKHANDS_BIN or build/bin, and captures from $RACKHANDS_SHARED or ../shared.
"""

import http.client
import json
import os
import resource
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPO = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("RACKHANDS_BIN") or REPO / "build" / "bin")
CAPTURES = Path(os.environ.get("RACKHANDS_SHARED") or REPO.parent / "shared") / "captures" / "trees"
MOCKUPS = sorted((REPO / "mockups" / "trees").glob("*.json"))
USER, PASSWORD = "rackhands-ro", "mock-read-7Hq2"


@dataclass
class Run:
    seconds: float
    cpu_seconds: float  # with its children
    megabytes: float  # the peaks of it and its children, added up
    output: str

    def entries(self, failures: int = 0) -> list[Any]:
        """Of a --json read. A figure counts only if the read did its work."""
        printed = json.loads(self.output)
        entries: list[Any] = printed if isinstance(printed, list) else [printed]
        failed = [entry for entry in entries if "error" in entry]
        assert len(failed) == failures, failed[:3]
        return entries

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.2f} s of CPU, {self.megabytes:.0f} MB"


def note_peaks(pid: str, peaks: dict[str, int]) -> None:
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmHWM"):
                peaks[pid] = int(line.split()[1])
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            note_peaks(child, peaks)


def measure(command: Sequence[object], environment: dict[str, str]) -> Run:
    peaks: dict[str, int] = {}
    ended = threading.Event()
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], env=environment, stdin=subprocess.DEVNULL,
                                   stdout=output, stderr=subprocess.DEVNULL)

        def watch() -> None:
            while not ended.wait(0.01):
                note_peaks(str(process.pid), peaks)

        watcher = threading.Thread(target=watch)
        watcher.start()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        ended.set()
        watcher.join()
        output.seek(0)
        return Run(seconds, usage.ru_utime + usage.ru_stime, sum(peaks.values()) / 1024, output.read())


def median_run(run: Callable[[], Run], times: int = 3) -> Run:
    runs = [run() for _ in range(times)]
    middle = statistics.median_low(one.seconds for one in runs)
    return next(one for one in runs if one.seconds == middle)


class Fleet:
    """One rh-mock, and a targets.yaml that names its BMCs n0, n1 and so on."""

    def __init__(self, process: "subprocess.Popen[str]", home: Path) -> None:
        assert process.stdout
        self._ready = json.loads(process.stdout.readline())
        self._pid = process.pid
        self.home = home
        self.ports: list[int] = self._ready["ports"]
        self.environment = {"HOME": str(home), "PATH": "/usr/bin:/bin", "BMC_PASSWORD": PASSWORD}
        self.config = home / "targets.yaml"
        self.name_targets(len(self.ports))

    def name_targets(self, count: int, timeout: str = "20s") -> None:
        defaults = {"username": USER, "password_env": "BMC_PASSWORD", "timeout": timeout,
                    "tls_fingerprint": self._ready["fingerprint"]}
        targets = [f"  - {{name: n{i}, redfish: '127.0.0.1:{port}'}}\n" for i, port in enumerate(self.ports[:count])]
        self.config.write_text(f"defaults: {json.dumps(defaults)}\ntargets:\n{''.join(targets)}")
        self.config.chmod(0o600)

    def control(self, verb: str, **arguments: object) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self._ready["control"])
        connection.request("POST", f"/{verb}", json.dumps(arguments).encode())
        response = connection.getresponse()
        answer = json.loads(response.read())
        connection.close()
        assert response.status == 200, answer
        return answer

    def requests(self) -> int:
        return sum(bmc["requests"] for bmc in self.control("stats"))

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self._pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def rackhands(self, *words: object, running_reader: bool = False) -> Run:
        self.control("forget")
        mode = ["--socket-dir", self.home] if running_reader else ["--config", self.config]
        return measure([BIN / "rackhands", *mode, "--json", *words], self.environment)

    @contextmanager
    def reader(self) -> Iterator[None]:
        with subprocess.Popen([BIN / "rh-read", "--config", self.config, "--socket-dir", self.home],
                              env=self.environment) as process:
            while not (self.home / "read.sock").exists():
                assert process.poll() is None, "rh-read did not start"
                time.sleep(0.05)
            try:
                yield
            finally:
                process.terminate()


@contextmanager
def mock_fleet(trees: Sequence[Path], count: int = 0, **settings: object) -> Iterator[Fleet]:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    command = [str(BIN / "rh-mock"), "--count", str(count or len(trees))]
    command += [word for tree in trees for word in ("--tree", str(tree))]
    command += [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    with tempfile.TemporaryDirectory() as home, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Fleet(process, Path(home))
        finally:
            process.terminate()


def heading(text: str) -> None:
    print(f"\n{text} (load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores)", flush=True)


def detail(name: str, text: object) -> None:
    print(f"  {name:30}{text}", flush=True)


def verdict(name: str, figure: float, unit: str, most: float | None = None, least: float | None = None) -> None:
    met = (most is None or figure <= most) and (least is None or figure >= least)
    target = f"at most {most:g}" if most is not None else f"at least {least:g}"
    print(f"  {'met   ' if met else 'MISSED'} {name}: {figure:.1f}{unit} (target: {target})", flush=True)
