"""The folders in tests/released/, one for each release. released_writer.py makes them."""

import json

from .bastion import grant
from .paths import REPO

FOLDER = REPO / "tests" / "released"
RELEASES = sorted((path for path in FOLDER.iterdir() if path.is_dir()),
                  key=lambda path: [int(part) for part in path.name.split(".")])

# In mixed case, as the state folder keeps both names in lower case.
LOGGED_TARGET = "DB-01"
USED_UP_GRANT = grant("Twice-A-Day", may=["power.force-restart"], limit={"count": 2, "per": "24h"})


def records_in(*logs):
    """Without any line that a crash tore."""
    return [json.loads(line) for log in logs for line in log.read_bytes().splitlines() if line.endswith(b'"}')]
