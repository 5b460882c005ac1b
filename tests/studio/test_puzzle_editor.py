import json
import re

import pytest
from playwright.sync_api import expect
from pytest import approx

import levelscope
from benchmarks.browser import Studio, cell_on_screen
from tests.levels import FLAT, GAME
from tests.puzzle.sources import PUSH, game


def marks(tab):
    return dict(mark.split(":") for mark in tab.page.locator("#board").get_attribute("data-marks").split())


def test_a_level_is_painted_from_nothing_and_saved(tab):
    tab.open().push("New snakebird")
    tab.sees("#verdict", "Not playable yet")
    tab.sees("#hint", "Pick the red brush, and draw a snake in one stroke")
    strokes = {
        "2": [(1, 8), (12, 8)],
        "8": [(3, 7), (2, 7)],
        "5": [(8, 7)],
        "4": [(5, 7)],
        "3": [(14, 2)],
    }
    for key, cells in strokes.items():
        tab.press(key)
        tab.stroke(*cells)
    tab.sees("#verdict", "Solvable in 5")
    tab.push("block 0")
    tab.stroke((11, 7), (12, 7))
    tab.push("teleporter")
    tab.stroke((0, 0))
    tab.sees("aside.right", "no partner")
    tab.stroke((15, 0))
    tab.push("Grow right")
    tab.sees("aside.right", "17 × 12")  # noqa: RUF001
    tab.press("Control+s")
    tab.page.get_by_label("Save as").fill("made/first.snake")
    tab.press("Enter")
    tab.sees("#toasts", "Saved made/first.snake")
    level = levelscope.load_puzzle(tab.studio.folder / "made/first.snake").level
    assert (level.width, level.count("O"), level.count("X"), level.blocks) == (17, 2, 1, {"0": ((11, 7), (12, 7))})
    assert level.snakes == {"R": ((3, 7), (2, 7))}


def test_clicks_clear_their_own_kind_and_a_stroke_is_one_undo(tab):
    tab.open("undo.snake", FLAT).sees("#verdict", "Solvable in 4")
    tab.stroke((3, 4), (5, 4), button="right")
    tab.sees("#verdict", "Unsolvable")
    tab.press("Control+z")
    tab.sees("#verdict", "Solvable in 4")
    tab.press("Control+y")
    tab.sees("#verdict", "Unsolvable")
    tab.press("Control+z")
    tab.stroke((8, 4))
    expect(tab.page.locator("#title")).to_have_class("unsaved")
    assert tab.saved("undo.snake") == FLAT.replace(".########.", ".#######..")


def test_a_line_a_rectangle_and_a_fill_are_each_one_stroke(tab):
    tab.open("tools.snake", FLAT).sees("#verdict", "Solvable in 4")
    tab.press("u")
    tab.stroke((8, 0), (5, 2), (9, 1))
    tab.press("l")
    tab.stroke((2, 0), (5, 2), (0, 2))
    tab.press("4", "k")
    tab.sees("#verdict", "Solvable")
    tab.stroke((0, 0))
    tab.stroke((0, 0), button="right")
    tab.press("Control+z")
    assert tab.saved("tools.snake").splitlines()[2:5] == ["F##.....##", "##......##", "#........."]
    tab.press("8")
    tab.sees("#hint", "Draw a snake")


def test_playing_undoing_and_watching(tab):
    tab.open("play.snake", FLAT).sees("#verdict", "Solvable in 4")
    tab.press("ArrowRight", "ArrowRight", "ArrowDown")
    tab.sees("#play-status", "2 moves. That move is blocked")
    tab.stroke((0, 0))
    tab.sees("#toasts", "Press P to edit")
    expect(tab.page.get_by_role("button", name="Undo", exact=True)).to_be_disabled()
    tab.press("z")
    tab.sees("#play-status", "1 move")
    tab.press("r")
    tab.sees("#play-status", "0 moves")
    tab.press(".", ".", ".", ",")
    tab.sees("#play-status", "2 moves")
    tab.press("n")
    tab.sees("#play-status", "Won in 4 moves.")
    tab.push("Back a step")
    tab.sees("#play-status", "3 moves")
    tab.press("p")
    tab.sees("#play-status", "Press an arrow key")

    tab.stroke((0, 0))
    expect(tab.page.locator("#title")).to_have_class("unsaved")
    tab.sees("#verdict", "Solvable in 4")
    tab.press(*["ArrowRight"] * 4)
    tab.sees("#outcome", "Won in 4 moves")
    tab.press("Control+z")
    tab.sees("#play-status", "3 moves")
    for edit in ("Undo", "Grow left"):
        tab.push(edit)
    tab.press("z")
    tab.sees("#play-status", "2 moves")
    assert tab.saved("play.snake") == FLAT.replace("..........", "#.........", 1)


def test_switching_snakes(tab):
    solution = levelscope.solve("example:leg-up")
    tab.open("example:leg-up").sees("#verdict", f"Solvable in {solution.length}")
    tab.press("p")
    tab.sees("#play-status", "0 moves")
    picker = tab.page.locator("#play").get_by_role("button", name="red").element_handle()
    tab.press(".")
    tab.sees("#play-status", "1 move")
    picker.click()  # It is still the same button.
    tab.press("r")
    for made, move in enumerate(solution.moves):
        tab.sees("#play-status", f"{made} move")
        if tab.page.locator("#play").get_by_role("button", name=move.piece, pressed=False).count():
            tab.press("Tab")
        tab.press(f"Arrow{move.action.title()}")
    tab.sees("#play-status", f"Won in {solution.length} moves.")


def test_gradients_are_asked_for_previewed_and_never_stale(tab):
    tab.open("gradient.snake", FLAT).sees("#verdict", "Solvable in 4")
    tab.hover(0, 0)
    assert marks(tab) == {}
    tab.press("4", "g")
    tab.sees("#gradient-status", "Tried fruit in every cell")
    cells = levelscope.gradient(FLAT, "fruit").cells
    longer = {
        f"{x},{y}": n - 4 for y, row in enumerate(cells) for x, n in enumerate(row) if isinstance(n, int) and n > 4
    }
    tab.hover(0, 1)
    assert {cell: int(label) for cell, label in marks(tab).items() if "+" in label} == longer

    tab.hover(4, 2)
    tab.sees(".readout", f"With fruit at 4, 2: {cells[2][4]} moves")
    tab.page.get_by_label("Of at least").fill("3")
    tab.hover(0, 0)
    assert {cell for cell, label in marks(tab).items() if "+" in label} == {
        cell for cell, n in longer.items() if n >= 3
    }

    tab.hover(4, 3)
    tab.page.mouse.down()
    tab.hover(4, 3)
    assert marks(tab) == {}
    tab.sees("#verdict", "Solving")
    tab.page.mouse.up()
    tab.sees("#gradient-status", "Tried fruit in every cell")


@pytest.mark.parametrize(
    ("name", "text", "brush", "cell", "after"),
    [
        ("goal.xsb", "#######\n#@$ . #\n#######\n", "goal", (5, 1), "#@$  .#"),
        ("player.txt", game(PUSH, "..PC.T"), "Player", (0, 0), "P..C.T"),
    ],
    ids=["goal", "player"],
)
def test_a_click_on_a_gradients_number_makes_the_edit_that_it_scored(tab, name, text, brush, cell, after):
    tab.open(name, text, brush=brush, gradients=1).sees("#gradient-status", f"moving the nearest {brush}")
    tab.hover(*cell)
    tab.sees(".readout", "moved to")
    promised = re.search(r"(\d+) moves", tab.page.inner_text(".readout"))[1]
    tab.stroke(cell)
    tab.sees("#verdict", f"Solvable in {promised}")
    assert after in tab.saved(name).splitlines()


def test_sharing_and_importing_an_anhinga_string(tab):
    tab.open("shared.snake", FLAT).sees("#verdict", "Solvable in 4")
    tab.push("Anhinga string")
    assert levelscope.solve(tab.page.get_by_role("textbox", name="Anhinga string").input_value()).length == 4
    tab.push("Cancel")
    other = levelscope.export("example:first-bite", as_anhinga=True).text
    for pasted, where, words in [
        ("nonsense", "#toasts", "Snakebird"),
        (other, "#verdict", f"Solvable in {levelscope.solve(other).length}"),
    ]:
        tab.push("Import…")
        tab.page.get_by_label("Level to import").fill(pasted)
        tab.push("Import")
        tab.sees(where, words)


def test_panning_zooming_and_the_keys_list(tab):
    tab.open("example:crate").sees("#verdict", "Solvable")
    before = cell_on_screen(tab.page, 0, 0)
    tab.page.keyboard.down("Space")
    tab.stroke((3, 3), (5, 3))
    tab.page.keyboard.up("Space")
    tab.page.mouse.wheel(0, -200)
    expect(tab.page).to_have_url(re.compile(r"camera=1\.49"))
    moved = cell_on_screen(tab.page, 0, 0)
    tab.page.reload()
    tab.sees("#verdict", "Solvable")
    assert moved != before
    assert abs(cell_on_screen(tab.page, 0, 0)[0] - moved[0]) < 15
    expect(tab.page.locator("#title")).not_to_have_class("unsaved")
    tab.press("?")
    tab.sees("dialog", "Flip between edit and play")


def test_sokoban_gets_the_same_editor(tab):
    collection = "#####\n#@$.#\n#####\n\n#######\n#     #\n#@ $ .#\n#######\n"
    tab.open("set.xsb#1", collection).sees("#verdict", "Solvable in 1")
    tab.page.get_by_label("Level", exact=True).select_option("2")
    tab.sees("#verdict", "Solvable in 3")
    tab.press("g")
    tab.sees("#gradient-status", "Tried wall in every cell")
    tab.stroke((1, 1))
    tab.press("Control+s")
    expect(tab.page.get_by_label("Save as")).not_to_have_value("set.xsb")
    assert (tab.studio.folder / "set.xsb").read_text() == collection


def colour_at(tab, x, y):
    tab.drawn("layout")
    return tab.page.evaluate(
        """([x, y]) => {
            const board = document.querySelector("#board");
            const [scale, left, top] = JSON.parse(`[${board.dataset.layout}]`);
            return [...board.getContext("2d").getImageData(left + x * scale, top + y * scale, 1, 1).data];
        }""",
        [x, y],
    )


def test_a_goal_shows_under_a_box(tab):
    tab.open("placed.xsb", "######\n#@$.*#\n######\n").sees("#verdict", "Solvable in 1")
    assert colour_at(tab, 4.5, 1.08) == [0x9B, 0x4D, 0xCA, 255] != colour_at(tab, 2.5, 1.08)


def test_fruit_shows_beside_its_gradient_in_a_narrow_window_too(tab):
    tab.page.set_viewport_size({"width": 700, "height": 700})
    tab.open("example:orchard", gradients=1).sees("#gradient-status", "Tried ground")
    assert "2,3:" in tab.drawn("marks")
    assert colour_at(tab, 2.45, 3.65) == approx([0xF0, 0x7F, 0x24, 255], abs=10)
    for part in ("#board", "#verdict", "#play", "#actions", "#help"):
        expect(tab.page.locator(part)).to_be_in_viewport(ratio=1)


def test_a_plugged_in_game_with_locked_gradients_and_a_log(new_tab, tmp_path):
    (tmp_path / "stroll.py").write_text(GAME)
    with Studio(tmp_path, "--game", tmp_path / "stroll.py", "--gradients", "on", "--log") as studio:
        tab = new_tab(studio).open("a.stroll", "@..*\n....\n")
        tab.sees("#gradient-status", "Tried hedge in every cell")
        tab.sees("#verdict", "Solvable in 3")
        tab.hover(0, 1)
        assert marks(tab) == {"1,0": "+2", "2,0": "+2"}
        expect(tab.page.get_by_label("Show them")).to_be_disabled()
        tab.stroke((1, 0))
        tab.sees("#verdict", "Solvable in 5")
        tab.press("n")
        tab.sees("#play-status", "Won in 5")
        tab.press("z", "r")
        tab.sees("#play-status", "0 moves")
        tab.press("p", "Control+z")
        tab.sees("#verdict", "Solvable in 3")
        tab.press("Control+y")
        tab.sees("#verdict", "Solvable in 5")
        tab.saved("a.stroll")
        tab.open().sees("h1", "Measure")  # Its drafts are listed after the log is written.
        tab.page.close()
    entries = [json.loads(line) for log in tmp_path.glob(".levelscope/log-*") for line in log.read_text().splitlines()]
    assert [entry["action"] for entry in entries] == [
        *("open", "solver", "paint", "solver", "watch solution", "undo move", "reset"),
        *("undo", "solver", "redo", "solver", "save"),
    ]
    assert all(entry["time"] and entry["format_version"] == 1 for entry in entries)


def test_a_puzzlescript_level_is_painted_with_its_legend_and_saved_in_place(tab):
    text = game(PUSH, "PCT\n\n(second)\n.PC.T\n.....\n\nmessage The end").replace("\n", "\r\n")
    (path := tab.studio.folder / "game.txt").write_bytes(text.encode())
    tab.open("game.txt#2").sees("#verdict", "Solvable in 2")
    tab.push("Wall")
    tab.press("g")
    tab.sees("#gradient-status", "Tried Wall in every cell")
    tab.hover(0, 0)
    assert marks(tab) == {"2,0": "×", "3,0": "×", "4,0": "−1"}  # noqa: RUF001
    tab.push("Crate and Target")
    tab.stroke((0, 1))
    expect(tab.page.locator("#title")).to_have_class("unsaved")
    tab.press("Control+s")
    tab.sees("#toasts", "Saved game.txt#2")
    assert path.read_bytes() == text.replace(".....\r\n\r\nmessage", "D....\r\n\r\nmessage").encode()
    tab.press("ArrowRight", "x", "ArrowRight")
    tab.sees("#play-status", "Won in 3 moves; 2 would do")


def test_a_change_to_a_games_rules_and_legend_shows_at_once(tab):
    tab.open("live.txt", game(PUSH, "PC.T")).sees("#verdict", "Solvable in 2")
    path = tab.studio.folder / "live.txt"
    path.write_text(
        game("[ stationary Crate ] -> [ randomdir Crate ]", "PC.T").replace("D =", "Q = Ball and Glow\nD =")
    )
    tab.sees("#verdict", "Cannot be solved here")
    tab.sees("aside.right", "randomness")
    tab.push("Ball and Glow")
    path.write_text(game(PUSH, "PC.T"))
    tab.sees("#verdict", "Solvable in 2")
    tab.push("Import…")
    tab.page.get_by_label("Level to import").fill("p.c.t")
    tab.push("Import")
    tab.sees("#verdict", "Solvable in 3")


def test_the_rules_follow_the_file_under_an_unsaved_level(tab):
    path = tab.studio.folder / "ruled.txt"
    tab.open(path.name, game("[ Krate ] -> [ ]", "PC.T")).sees(".failure", "line")
    path.write_text(game(PUSH, "PC.T"))
    tab.sees("#verdict", "Solvable in 2")
    tab.push("Grow left")
    tab.sees("aside.right", "5 × 1")  # noqa: RUF001
    path.write_text(game("", "PC.T"))
    tab.sees("#verdict", "Unsolvable")
    tab.press("Control+z")
    expect(tab.page.locator("#title")).not_to_have_class("unsaved")
    tab.press("Control+y")
    tab.sees("aside.right", "5 × 1")  # noqa: RUF001
    path.write_text(game(PUSH, "PC.T"))
    tab.sees("#verdict", "Solvable in 2")
    assert tab.saved(path.name) == game(PUSH, ".PC.T")


def test_a_legend_that_loses_a_painted_tile_is_no_dead_end(tab):
    text = game(PUSH, "PC.T.").replace("D =", "Q = Ball and Glow\nD =")
    tab.open("legend.txt", text).push("Ball and Glow")
    tab.stroke((4, 0))
    expect(tab.page.locator("#title")).to_have_class("unsaved")
    (tab.studio.folder / "legend.txt").write_text(game(PUSH, "PC.T."))
    tab.sees("#verdict", "Cannot be read")
    tab.sees("aside.right", "'Q' is not in the legend")
    tab.press("Control+z")
    tab.sees("#verdict", "Solvable in 2")


def test_a_puzzle_opens_on_its_review_and_a_click_goes_there(tab):
    idle = levelscope.trim("example:crate").together
    tab.open("example:crate").sees("#mechanics", "pushingneeded")
    tab.page.locator("#review button", has_text="tiles can go").click()
    assert tab.drawn("found").split() == [f"{x},{y}" for x, y in idle]
    tab.push("teleporter")
    tab.stroke((3, 1))
    assert tab.drawn("found") == ""
    tab.page.locator("#review button", has_text="no partner").click()
    assert tab.drawn("found") == "3,1"


def test_a_click_on_a_way_around_a_mechanic_plays_it(tab):
    tab.open("around.txt", game(PUSH, "PC.T.\n.....", win="all Target on Player"))
    tab.page.locator("#review button", has_text="a player can do without").click()
    tab.sees("#play-status", "Won in 5 moves; 3 would do")
    tab.press("p")
    tab.page.locator("#mechanics button", has_text="player-pushes-crate5 moves without").click()
    tab.sees("#play-status", "Won in 5 moves")
    tab.page.locator("#ways button", has_text="1. 3 moves").click()
    tab.sees("#play-status", "Won in 3 moves")


def test_a_rule_that_another_level_uses_is_not_called_unused(tab):
    rules = f"{PUSH}\n[ Ball | Ball ] -> [ | ]"
    tab.open("used.txt#1", game(rules, "PC.T")).sees("#review", "No level of the game can use two-ball-vanish")
    (tab.studio.folder / "used.txt").write_text(game(rules, "PC.T\n\nPCTBB"))
    tab.sees("#review", "No fault was found")


def test_a_move_is_a_step_and_then_a_fall_and_the_url_keeps_the_step(tab):
    def middle_after(milliseconds):
        """The middle of the red that the board shows, in cells."""
        tab.page.evaluate("(time) => void (window.now = time)", milliseconds)
        tab.drawn("layout")
        return tab.page.evaluate("""() => {
            const board = document.querySelector("#board"), red = [];
            const [scale, left, top] = JSON.parse(`[${board.dataset.layout}]`);
            const { data } = board.getContext("2d").getImageData(0, 0, board.width, board.height);
            for (let at = 0; at < data.length; at += 4) if (data[at] === 229 && data[at + 1] === 72) red.push(at / 4);
            const mean = (part) => red.reduce((sum, at) => sum + part(at), 0) / red.length;
            return [(mean((at) => at % board.width) - left) / scale, (mean((at) => at / board.width) - top) / scale];
        }""")

    ledge = "snakebird format 1\n>R....\n.#....\n......\n......\n.....E\n######\n"
    tab.open("ledge.snake", ledge, step=1).sees("#play-status", "1 move")
    tab.page.evaluate("() => { window.now = 1e6; performance.now = () => window.now; }")
    tab.press(".")
    tab.sees("#play-status", "2 moves")
    middles = [middle_after(1e6 + time) for time in (0, 55, 110, 220, 1000)]
    assert middles == [approx(one, abs=0.2) for one in ([2, 0.5], [2.5, 0.5], [3, 0.5], [3, 1.5], [3, 4.5])]
    expect(tab.page).to_have_url(re.compile("step=2"))
    tab.page.get_by_label("Step of the solution").press("End")
    tab.sees("#play-status", "Won in 4 moves")
