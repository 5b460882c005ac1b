"""Where the shared data lies and what the docs' examples are, for tests that are parametrised by them."""

import json
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"


def expected_files(folder):
    """The entries of a folder's expected.json, or one blank, which the `data` fixture then skips."""
    path = DATA / folder / "expected.json"
    return json.loads(path.read_text(encoding="utf-8"))["files"] if path.exists() else {"absent": {}}


BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks_of(page):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, file, text) for language, file, text in found if file or language in ("python", "console")]
