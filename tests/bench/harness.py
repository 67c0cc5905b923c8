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
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPO = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("RACKHANDS_BIN") or REPO / "build" / "bin")
CAPTURES = Path(os.environ.get("RACKHANDS_SHARED") or REPO.parent / "shared") / "captures" / "trees"
MOCKUPS = sorted((REPO / "mockups" / "trees").glob("*.json"))
# The captures' answers have real sizes. Two of them are of whole racks, and would be most of a fleet's work.
FLEET_TREES = [tree for tree in sorted(CAPTURES.glob("*.json"))
               if tree.stem not in ("cray-ex425", "nvidia-gb200")] or MOCKUPS
USER, PASSWORD = "rackhands-ro", "mock-read-7Hq2"
CONTROL_USER, CONTROL_PASSWORD = "rackhands-ctl", "mock-control-9Zk4"


@dataclass
class Run:
    seconds: float
    cpu_seconds: float  # with its children
    megabytes: float  # the peaks of it and its children, added up
    output: str
    largest_megabytes: float  # the peak of the largest of them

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
        return Run(seconds, usage.ru_utime + usage.ru_stime, sum(peaks.values()) / 1024, output.read(),
                   max(peaks.values(), default=0) / 1024)


def median_run(run: Callable[[], Run], times: int = 3) -> Run:
    runs = [run() for _ in range(times)]
    middle = statistics.median_low(one.seconds for one in runs)
    return next(one for one in runs if one.seconds == middle)


class Fleet:
    """One rh-mock, and a targets.yaml that names its BMCs n0, n1 and so on."""

    def __init__(self, process: "subprocess.Popen[str]", home: Path, trees: int) -> None:
        assert process.stdout
        self._trees = trees
        self._ready = json.loads(process.stdout.readline())
        self._pid = process.pid
        self.home = home
        self.ports: list[int] = self._ready["ports"]
        self.environment = {"HOME": str(home), "PATH": "/usr/bin:/bin", "BMC_PASSWORD": PASSWORD,
                            "CONTROL_PASSWORD": CONTROL_PASSWORD}
        self.config = home / "targets.yaml"
        self.name_targets(len(self.ports))

    def name_targets(self, count: int, timeout: str = "20s") -> None:
        defaults = {"username": USER, "password_env": "BMC_PASSWORD", "timeout": timeout,
                    "tls_fingerprint": self._ready["fingerprint"], "allow": "power",
                    "control": {"username": CONTROL_USER, "password_env": "CONTROL_PASSWORD"}}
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
        return self.beside_others(*words) if running_reader else measure(self.local_command(*words), self.environment)

    def local_command(self, *words: object) -> list[object]:
        return [BIN / "rackhands", "--config", self.config, "--json", *words]

    def beside_others(self, *words: object) -> Run:
        """Through the running daemons. It leaves the BMCs' counts as they are."""
        return measure([BIN / "rackhands", "--socket-dir", self.home, "--json", *words], self.environment)

    @contextmanager
    def daemon(self, name: str, *flags: object) -> Iterator[int]:
        """Gives its process id."""
        command = [BIN / f"rh-{name}", "--config", self.config, "--socket-dir", self.home, *flags]
        with subprocess.Popen([str(word) for word in command], env=self.environment,
                              stderr=subprocess.DEVNULL) as process:
            while not (self.home / f"{name}.sock").exists():
                assert process.poll() is None, f"rh-{name} did not start"
                time.sleep(0.05)
            try:
                yield process.pid
            finally:
                process.terminate()

    def reader(self) -> AbstractContextManager[int]:
        return self.daemon("read")

    @contextmanager
    def bastion(self) -> Iterator[int]:
        """All three daemons as this user, who may power any machine. Gives the reader's process id."""
        key, policy = self.home / "plan.key", self.home / "policy.yaml"
        key.write_text(os.urandom(20).hex())
        key.chmod(0o600)
        policy.write_text(json.dumps({"version": 1, "grants": [
            {"name": "me", "who": [f"user:{os.getuid()}"], "may": ["power"], "targets": ["all"]}]}))
        with (self.reader() as reader, self.daemon("act", "--plan-key", key, "--gate-user", os.getuid()),
              self.daemon("gate", "--plan-key", key, "--policy", policy, "--audit-log", self.home / "audit.jsonl")):
            yield reader

    def write(self, name: str, action: str = "force-restart") -> Run:
        run = self.beside_others("--allow", "power", "power", name, action, "--yes", name)
        assert json.loads(run.output)["outcome"] == "accepted", run.output
        return run

    def verdicts_alone(self) -> list[str]:
        """For each target, what `health` says of the first one with its tree, read with nothing else going on."""
        trees = min(self._trees, len(self.ports))
        found = [self.rackhands("health", f"n{index}").entries()[0]["data"]["overall"] for index in range(trees)]
        return [found[index % trees] for index in range(len(self.ports))]


@contextmanager
def mock_fleet(trees: Sequence[Path], count: int = 0, **settings: object) -> Iterator[Fleet]:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    command = [str(BIN / "rh-mock"), "--count", str(count or len(trees))]
    command += [word for tree in trees for word in ("--tree", str(tree))]
    command += [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    with tempfile.TemporaryDirectory() as home, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Fleet(process, Path(home), len(trees))
        finally:
            process.terminate()


def status_of(pid: int, key: str) -> float:
    """A size from /proc, in MB."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key)) / 1024


def heading(text: str) -> None:
    print(f"\n{text} (load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores)", flush=True)


def detail(name: str, text: object) -> None:
    print(f"  {name:30}{text}", flush=True)


def verdict(name: str, figure: float, unit: str, most: float | None = None, least: float | None = None) -> None:
    met = (most is None or figure <= most) and (least is None or figure >= least)
    target = f"at most {most:g}" if most is not None else f"at least {least:g}"
    shown = f"{figure:.{2 if figure < 3 else 1}f}{unit}"
    print(f"  {'met   ' if met else 'MISSED'} {name}: {shown} (target: {target})", flush=True)
