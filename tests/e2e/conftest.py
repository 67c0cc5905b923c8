"""Fixtures for every end-to-end test. docs/mock.md describes them."""

from rig.approval import chat, guarded  # noqa: F401
from rig.bastion import bastion, programs_for_all  # noqa: F401
from rig.cluster import cluster  # noqa: F401
from rig.fixtures import mock, pytest_make_collect_report, pytest_runtest_makereport, rack  # noqa: F401
from rig.mcp import serve, serve_as  # noqa: F401
