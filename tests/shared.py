"""Where the shared data lies, for tests that are parametrised by it."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"


def expected_files(folder):
    """The entries of a folder's expected.json, or one blank, which the `data` fixture then skips."""
    path = DATA / folder / "expected.json"
    return json.loads(path.read_text(encoding="utf-8"))["files"] if path.exists() else {"absent": {}}
