"""Starts mock BMCs and runs the built programs against them."""

from . import captures
from .bmc import CONTROL, MOCKUPS, READER, Account, Bmc, Fleet, Request, mockup
from .paths import BIN, REPO, SHARED
from .rack import Rack, Result
from .support import closed_port, make_certificate, needs_root, wait_until
from .terminal import Terminal

__all__ = [
    "BIN", "CONTROL", "MOCKUPS", "READER", "REPO", "SHARED",
    "Account", "Bmc", "Fleet", "Rack", "Request", "Result", "Terminal",
    "captures", "closed_port", "make_certificate", "mockup", "needs_root", "wait_until",
]
