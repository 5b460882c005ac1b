import threading
from concurrent.futures import CancelledError, ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from PIL import Image

import levelscope
from levelscope.runtime.progress import task
from levelscope.search.gradient import OneByOne, try_edits
from tests.puzzle.levels import drawn


def test_the_search_over_edits_takes_any_subject_and_score():
    tried = try_edits(OneByOne(lambda text, letter: text.count(letter) / 2), "banana", "abnz", batch_size=3)
    assert list(tried) == [("abn", [1.5, 0.5, 1.0]), ("z", [0.0])]


def test_closing_the_search_stops_edits_that_are_running():
    started, stopped = threading.Event(), threading.Event()

    def score(_subject, edit):
        with task("endless") as advance:
            while edit:
                started.set()
                try:
                    advance(1)
                except CancelledError:
                    stopped.set()
                    raise

    tried = try_edits(OneByOne(score), None, [0, 1], jobs=2)
    next(tried)
    assert started.wait(30)
    tried.close()
    assert stopped.wait(30)


def test_cells_stream_outward_from_the_snake_and_each_comes_once():
    chunks = list(levelscope.stream_gradient("example:thorn-bridge", "ground", jobs=2))
    edits = [edit for chunk in chunks for edit in chunk]
    assert len(chunks) > 1
    assert list(dict.fromkeys(edit.y for edit in edits)) == [4, 3, 5, 2, 6, 1, 7, 0, 8]
    cells = levelscope.gradient("example:thorn-bridge", "ground", jobs=1).cells
    assert len(edits) == 15 * 9
    assert all(cells[edit.y][edit.x] == edit.score for edit in edits)


def test_searches_that_outgrow_the_kernels_room_agree_with_solve():
    puzzle = drawn(".......\n" * 5 + "E......\n>R...>G\n>>B....\n#######")
    gradient = levelscope.gradient(puzzle, "fruit")
    solutions = [gradient.solution("fruit", x, 0) for x in range(7)]
    assert [solution.length or "unsolvable" for solution in solutions] == gradient.cells[0]
    assert max(solution.states for solution in solutions if solution.length) > 30_000


def test_edits_at_their_limit_are_marked_apart():
    exact, limited = (levelscope.gradient("example:crate", "fruit", max_states=most).cells for most in (10**6, 100))
    pairs = {(one, other) for rows in zip(exact, limited, strict=True) for one, other in zip(*rows, strict=True)}
    assert {other for one, other in pairs if one != other} == {"limit"}


def test_other_processes_give_the_same():
    with ProcessPoolExecutor(1, get_context("spawn")) as processes:
        assert levelscope.gradient("example:crate", jobs=processes).tools == levelscope.gradient("example:crate").tools


def test_the_command(cli, tmp_path):
    answer = cli("gradient", "example:thorn-bridge", "--place", "Ground", "--json", "--out", tmp_path).json
    assert (answer["length"], answer["cells"][4][:8]) == (15, [15, *["illegal"] * 3, 15, 15, 12, 12])
    assert answer["cells"][5][1] == "same"
    assert Image.open(tmp_path / "gradient-ground.png").width == 15 * 44
    assert "ground,6,4,12" in (tmp_path / "gradient.csv").read_text()
    assert "  4  .  o  o  R  .  . -3 -3 -3  !  #" in cli("gradient", "example:thorn-bridge", "--place", "ground").out
    assert cli("gradient", "example:crate", "--place", "exit").refused("tile to place", "sky, ground, spike, fruit")


def test_a_gradient_is_a_field():
    field = levelscope.gradient("example:thorn-bridge", "ground").field("ground")
    assert field.from_above((0, 0), 1, (15, 9))[6, 4] == -3
    assert np.isnan(field.values).any()


@pytest.mark.parametrize("easier", [False, True])
def test_tuning_takes_the_best_edit_each_time(easier, tmp_path):
    result = levelscope.tune("example:thorn-bridge", 2, easier=easier, out=tmp_path)
    lengths = levelscope.gradient("example:thorn-bridge").scores
    assert result.edits[0].score == (min if easier else max)(lengths[lengths >= 0])
    assert (result.after < result.before) == easier
    assert levelscope.solve(tmp_path / "tuned.snake").length == result.after


def test_tuning_mends_an_unsolvable_level():
    result = levelscope.tune(drawn(">R#E\n####"), 3, easier=True)
    assert (result.before, result.edits) == (None, (("sky", 2, 0, 2),))
    assert result.notes == ("no further single edit makes it easier",)


def test_tiles_that_can_each_go_may_not_all_go(cli, tmp_path):
    result = levelscope.trim(drawn(">R...E\n######"), out=tmp_path)
    assert set(result.together) < set(result.tiles)
    assert levelscope.solve(tmp_path / "trimmed.snake").length == result.length == 4
    assert cli("trim", "4b3EajGabaeagahKFSadL").refused("unsolvable")


def test_a_tuned_level_that_was_edited_since_is_kept(tmp_path):
    (tmp_path / "tuned.snake").write_text("edited")
    result = levelscope.tune("example:first-bite", out=tmp_path)
    assert (tmp_path / "tuned.snake").read_text() == "edited"
    assert (tmp_path / "tuned-2.snake").read_text() == result.puzzle.text()
