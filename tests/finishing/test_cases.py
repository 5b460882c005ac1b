"""Levels that were made from engines' specs and bug reports, each with the answers that are right for it."""

import json

import pytest

import levelscope
from tests.shared import DATA

FOLDER = DATA.parent / "cases" / "verdicts"
pytestmark = pytest.mark.usefixtures("data")
CASES = json.loads((FOLDER / "cases.json").read_text()) if FOLDER.is_dir() else [{"level": "absent"}]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["level"])
def test_a_case(cli, case):
    arguments = (FOLDER / case["level"], *case["options"], "--json")
    found, findings = cli("access", *arguments).json, cli("review", *arguments).json["findings"]
    if "end_is_reachable" in case:
        assert found["end_is_reachable"] in case["end_is_reachable"], findings
    if case.get("soft_lock"):
        assert found["soft_locks"]
    if case.get("no_fault"):
        assert [one for one in findings if one["severity"] == "fault"] == []
    if "review_names" in case:
        assert any(case["review_names"] in one["message"] for one in findings)


def test_a_coin_is_taken_in_mid_jump_and_an_end_stays_in_the_air():
    level, jump = FOLDER / "mid-air-coin" / "coin48.tscn", {"jump_height": 64, "jump_distance": 90}
    assert levelscope.access(level, **jump).objects == []
    assert [one.name for one in levelscope.access(level, jump_height=8, jump_distance=20).objects] == ["Coin"]
    assert levelscope.access(level, end=(380, 300, 0), **jump).end_is_reachable is False
    assert levelscope.access(level, end=(380, -50), **jump).end_is_reachable is True


@pytest.mark.parametrize("command", ["review", "access", "info"])
def test_a_name_stays_on_its_own_line(cli, command):
    lines = cli(command, FOLDER / "newline-in-name" / "nl.scene").out.splitlines()
    assert lines and not any(line.lstrip().startswith(("::", "nl: no fault")) for line in lines)


@pytest.mark.parametrize("name", ["bom", "cr"])
def test_a_text_map_is_read_however_it_was_saved(name):
    assert levelscope.access(FOLDER / "udmf-bom" / f"{name}.wad").end_is_reachable is True
