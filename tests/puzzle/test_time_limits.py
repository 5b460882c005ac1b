"""One time limit for many searches. Time is simulated, so that the tests need no quiet machine."""

from types import SimpleNamespace

import pytest
from numba.core.compiler_lock import global_compiler_lock

import levelscope
from levelscope.lenses.puzzle import clock
from levelscope.lenses.puzzle.engine.search import Search
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.lenses.puzzle.sharing import answers_within
from tests.puzzle.sources import game
from tests.puzzle.test_pack import HARD

CLEARED = ("Crate Target", "Crate", "Ball", "Wall")
RULES = "\n".join(f"[ > Player | {name} ] -> [ > Player | ]" for name in CLEARED)
FOUR_MECHANICS = game(RULES, "PDCBWG\n......", win="all Player on Glow")


@pytest.fixture
def watch(monkeypatch):
    """Time stands still, but for what is added to `seconds`."""
    watch = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: watch.seconds))
    return watch


@pytest.fixture
def slow_searches(watch, monkeypatch):
    """Each search takes a second."""
    solve = Search.solve

    def slow(search):
        outcome = solve(search)
        watch.seconds += 1
        return outcome

    monkeypatch.setattr(Search, "solve", slow)
    return watch


def test_easy_questions_leave_their_time_to_a_hard_one_and_an_endless_one_starves_none(watch):
    def answer(limits, seconds):
        is_in_time = seconds <= limits.seconds_left()
        watch.seconds += min(seconds, limits.seconds_left())
        return is_in_time

    answers = answers_within(Limits(seconds=10), answer, [1000, *[0.01] * 20, 4], 1, "Questions")
    assert answers == [False, *[True] * 21] and watch.seconds <= 10


def test_compiling_takes_none_of_the_time(watch):
    limits = Limits(seconds=10).started()
    watch.seconds += 1
    with global_compiler_lock, global_compiler_lock:
        watch.seconds += 60
    assert limits.seconds_left() == pytest.approx(9)


def test_mechanics_share_the_limit_and_those_left_over_are_unknown(slow_searches):
    needed = levelscope.mechanics(FOUR_MECHANICS, time_limit=2.5).needed
    assert list(needed.values()) == [False, False, None, None] and slow_searches.seconds == 3


def test_a_review_says_what_its_limit_left_unknown(slow_searches):
    facts = [fact.message for fact in levelscope.review(FOUR_MECHANICS, time_limit=2.5, jobs=1).facts]
    assert sum("is unknown" in fact for fact in facts) >= 1 and slow_searches.seconds <= 4
    slow_searches.seconds = 0
    found = levelscope.review("example:orchard", time_limit=10, jobs=1)
    assert any("can go is unknown" in fact.message for fact in found.facts) and slow_searches.seconds < 10


def test_the_levels_of_a_pack_share_a_reviews_limit(slow_searches, tmp_path):
    (path := tmp_path / "set.xsb").write_text("\n".join([HARD] * 9))
    unknown, _duplicates = levelscope.review(path, time_limit=2.5, jobs=1).findings
    assert (unknown.severity, slow_searches.seconds) == ("unknown", 3) and "set 4" in unknown.message


def test_a_search_need_not_look_past_a_length():
    puzzle = levelscope.load_puzzle(HARD)
    length = levelscope.solve(puzzle).length
    within, short = (puzzle.game.search(puzzle.level, Limits(moves=moves)) for moves in (length, 1))
    assert (within.status, within.moves, short.status) == ("solved", length, "unsolvable")
