"""A program on a pseudo-terminal."""

import errno
import fcntl
import os
import select
import struct
import subprocess
import termios
import time

from .paths import PATIENCE


class Terminal:
    def __init__(self, command, env, cwd, columns=120):
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 40, columns, 0, 0))
        # setsid makes it the controlling terminal, so that /dev/tty and Ctrl-C work.
        self.process = subprocess.Popen(["setsid", "--ctty", *command], stdin=slave, stdout=slave, stderr=slave,
                                        env=env, cwd=cwd)
        os.close(slave)
        self._shown = b""
        self._matched = 0

    @property
    def output(self):
        return self._shown.decode(errors="replace").replace("\r\n", "\n")

    def _read(self, deadline):
        """Reads some more. False once the program has closed the terminal."""
        ready, _, _ = select.select([self._master], [], [], max(0, deadline - time.monotonic()))
        assert ready, f"the program hangs after:\n{self.output}"
        try:
            data = os.read(self._master, 65536)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            data = b""
        self._shown += data
        return bool(data)

    def expect(self, text):
        """Waits for text to appear after what was last expected."""
        deadline = time.monotonic() + PATIENCE
        while (at := self.output.find(text, self._matched)) < 0:
            assert self._read(deadline), f"the program ended without showing {text!r}:\n{self.output}"
        self._matched = at + len(text)
        return self

    def send(self, keys):
        os.write(self._master, keys.encode())
        return self

    def type(self, line):
        return self.send(line + "\n")

    def interrupt(self):
        return self.send("\x03")

    def wait(self):
        """Reads to the end, and returns the exit code."""
        deadline = time.monotonic() + PATIENCE
        while self._read(deadline):
            pass
        return self.process.wait(PATIENCE)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
