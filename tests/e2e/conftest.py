"""Fixtures for every end-to-end test. docs/mock.md describes them."""

from rig.fixtures import mock, pytest_make_collect_report, pytest_runtest_makereport, rack  # noqa: F401
