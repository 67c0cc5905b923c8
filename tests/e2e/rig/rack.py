"""A user's home with a targets.yaml, and rackhands run in it."""

import json
import os
import subprocess
from dataclasses import dataclass

from .bmc import CONTROL, READER
from .paths import BIN, PATIENCE
from .terminal import Terminal

INHERITED = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS", "LSAN_OPTIONS", "GCOV_PREFIX")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, f"no output (exit {self.code}): {self.err}"
        return json.loads(self.out)

    @property
    def entry(self):
        """The only target's entry of a --json read, whether or not it came in a list."""
        (only,) = self.json if isinstance(self.json, list) else [self.json]
        return only

    @property
    def data(self):
        assert "data" in self.entry, self.entry
        return self.entry["data"]


def _present(mapping):
    return {key: value for key, value in mapping.items() if value is not None}


def _yaml_lines(mapping):
    return [f"{key}: {json.dumps(value, default=str, ensure_ascii=False)}" for key, value in mapping.items()]


class Rack:
    def __init__(self, home):
        self.home = home
        self.config = home / ".config" / "rackhands" / "targets.yaml"
        self.state = home / ".local" / "state" / "rackhands"
        self.audit_log = self.state / "audit.jsonl"
        self.config.parent.mkdir(parents=True)
        self.targets = []
        self.top = {}  # other top-level keys of targets.yaml
        self.env = {"HOME": str(home), "PATH": f"{BIN}:/usr/bin:/bin", "LANG": "C.UTF-8", "TERM": "xterm",
                    "RACKHANDS_CONFIG": str(self.config),
                    **{name: os.environ[name] for name in INHERITED if name in os.environ}}
        self._saved = True
        self._processes = []
        self._terminals = []

    def file(self, name, content, mode=0o600):
        """Writes a file into the home, and returns its path."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(mode)
        return path

    def account(self, user, password):
        """The keys that name an account in targets.yaml."""
        path = self.home / "secrets" / f"{user}.pass"
        while path.exists() and path.read_text() != password + "\n":
            path = path.with_stem(path.stem + "-other")
        return {"username": user, "password_file": str(self.file(path, password + "\n"))}

    def add(self, name, bmc=None, **keys):
        """Adds a target: pinned, with both accounts. Any key can be given, and None leaves one out."""
        target = {"name": name}
        if bmc:
            target |= {"redfish": bmc.url, "tls_fingerprint": bmc.fingerprint}
        target |= {**self.account(*READER), "control": self.account(*CONTROL), **keys}
        self.targets.append(_present(target))
        self._saved = False
        if len(self.targets) <= 20:  # a large fleet is saved once, before the first run
            self.save()
        return bmc

    def save(self):
        """Writes targets.yaml again; call it after changing `targets` or `top`."""
        lines = [*_yaml_lines(self.top), "targets:"]
        lines += ["  - " + "\n    ".join(_yaml_lines(target)) for target in self.targets]
        self.write_config("\n".join(lines) + "\n")

    def write_config(self, content):
        """Replaces targets.yaml with this text or these bytes."""
        self.file(self.config, content)
        self._saved = True

    def environment(self, changes=None):
        if not self._saved:
            self.save()
        return _present({**self.env, **(changes or {})})

    def start(self, *args, program="rackhands", env=None, **options):
        """Starts a program with pipes and no terminal, and returns its Popen."""
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                   "cwd": self.home, "encoding": "utf-8", "start_new_session": True, **options}
        process = subprocess.Popen([BIN / program, *map(str, args)], env=self.environment(env), **options)
        self._processes.append(process)
        return process

    def run(self, *args, stdin="", timeout=PATIENCE, **options):
        process = self.start(*args, **options)
        out, err = process.communicate(stdin, timeout)
        return Result(process.returncode, out, err)

    def terminal(self, *args, program="rackhands", env=None, columns=120):
        terminal = Terminal([BIN / program, *map(str, args)], self.environment(env), self.home, columns)
        self._terminals.append(terminal)
        return terminal

    def audit(self, path=None):
        """The audit log's records; none if there is no log."""
        path = path or self.audit_log
        return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []

    def phases(self, path=None):
        return [record["phase"] for record in self.audit(path)]

    def close(self):
        for terminal in self._terminals:
            terminal.close()
        for process in self._processes:
            process.kill()
            process.wait()
