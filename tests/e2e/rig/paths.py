"""Where things are."""

import os
from pathlib import Path

REPO = Path(__file__).resolve().parents[3]
BIN = Path(os.environ.get("RACKHANDS_BIN") or REPO / "build" / "bin").resolve()
SHARED = Path(os.environ.get("RACKHANDS_SHARED") or REPO.parent / "shared")

# Bounds a hang. No test should come near it, even on a loaded machine.
PATIENCE = 120
