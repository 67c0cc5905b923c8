"""Small things that many tests need."""

import contextlib
import os
import socket
import subprocess
import time

import pytest

from .paths import PATIENCE

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to run programs under other uids")


def wait_until(condition, what="the condition", timeout=PATIENCE):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def open_once_read(fifo):
    """Opens a named pipe to write, as soon as a program has opened it to read."""
    def opened():
        with contextlib.suppress(OSError):
            return open(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK), "wb")
    return wait_until(opened, f"a reader of {fifo}")


@contextlib.contextmanager
def closed_port():
    """A loopback port that refuses connections, and that nothing else can take meanwhile."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def make_certificate(folder, name, san="IP:127.0.0.1", ca=None, days=2):
    """Returns the paths (certificate, key), signed by the pair `ca` or by itself. Negative days: expired."""
    cert, key, request, extensions = (folder / f"{name}.{ending}" for ending in ("pem", "key", "csr", "ext"))
    role = "CA:FALSE" if ca else "critical,CA:TRUE\nkeyUsage=keyCertSign,digitalSignature"
    extensions.write_text(f"subjectAltName={san}\nbasicConstraints={role}\n")
    signer = ["-CA", ca[0], "-CAkey", ca[1]] if ca else ["-key", key]
    dates = ["-days", str(days)]
    if days < 0 and "-not_after" in subprocess.run(["openssl", "x509", "-help"], capture_output=True, text=True).stderr:
        dates = ["-not_before", "20200101000000Z", "-not_after", "20200102000000Z"]  # it takes no negative days
    for arguments in (
        ["req", "-new", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={name}",
         "-keyout", key, "-out", request],
        ["x509", "-req", "-in", request, *signer, *dates, "-extfile", extensions, "-out", cert],
    ):
        subprocess.run(["openssl", *arguments], check=True, capture_output=True)
    return cert, key
