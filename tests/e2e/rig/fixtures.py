"""The fixtures and hooks that a conftest.py imports."""

import os
import signal

import pytest

from .bmc import Fleet
from .rack import Rack

# A background job inherits SIGINT as ignored, and would pass that on to the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Mocks:
    def __init__(self, folder):
        self._folder = folder
        self._started = []

    def __call__(self, tree="dell-r750", **options):
        """Starts one BMC from a mockup's name, a capture's name, a Path or a dict."""
        return self.fleet([tree], **options)[0]

    def fleet(self, trees=("dell-r750",), count=None, **options):
        """Starts `count` BMCs in one process, taking the trees in turn."""
        fleet = Fleet(self._folder / str(len(self._started)), trees, count, **options)
        self._started.append(fleet)
        return fleet

    def stop(self):
        for fleet in self._started:
            fleet.stop()
        assert all(fleet.process.returncode == 0 for fleet in self._started), "rh-mock crashed"


@pytest.fixture
def mock(tmp_path_factory):
    mocks = Mocks(tmp_path_factory.mktemp("mock"))
    yield mocks
    mocks.stop()


@pytest.fixture
def rack(tmp_path):
    made = Rack(tmp_path / "home")
    yield made
    made.close()


def _fail_skip_in_ci(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"nothing may be skipped when CI=true. {report.longrepr[2]}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    _fail_skip_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    _fail_skip_in_ci((yield).get_result())
