"""New levels, asked for in the editor."""

from playwright.sync_api import expect

import levelscope
from levelscope.server import proposals
from levelscope.server.calls import Options, Tab
from levelscope.server.workspace import Workspace
from tests.levels import FLAT

ROOM = "; Mine\n#######\n#     #\n# $ . #\n#@    #\n#######\n"


def test_variations_keep_the_locked_cells_and_one_is_kept(tab):
    tab.open("varied.xsb", ROOM).sees("#verdict", "Solvable in 3")
    tab.push("Propose")
    tab.stroke((3, 1), (5, 2))
    tab.stroke((3, 1), (3, 2))
    tab.page.reload()
    tab.sees("aside", "Unlock 4 cells")
    tab.type("Moves", "ten")
    tab.push("Make levels")
    tab.sees("#proposing", "must be a range")
    tab.type("Moves", "7,900")  # The second is never met, so the search goes on.
    tab.page.get_by_role("button", name="Make levels").dblclick()
    tab.sees("#proposing", "2 of 2 so far")
    card = tab.page.locator(".candidate").last
    card.hover()
    promised = card.locator("b").inner_text()
    tab.sees("#hint", f"Candidate {promised}")
    card.get_by_role("button", name="Keep").click()
    tab.push("Stop")
    tab.sees("#verdict", f"Solvable in {promised.split()[1]}")
    title, *rows = tab.saved("varied.xsb").splitlines()
    assert (title, rows[1][4:6], rows[2][4:6]) == ("; Mine", "  ", ". ")
    tab.press("Control+z")
    tab.sees("#verdict", "Solvable in 3")


def test_a_pack_is_made_from_the_pack_page_and_saved_whole(tab):
    tab.open("model.xsb", f"{ROOM}\n{ROOM.replace('$ .', '$. ')}")
    tab.page.get_by_text("Propose more like these").click()
    tab.sees("#verdict", "Solvable in 3")
    tab.type("Moves", "3,4")
    tab.push("Make levels")
    tab.sees("#proposing", "Done, with")
    lengths = [int(words.split()[1]) for words in tab.page.locator(".candidate b").all_inner_texts() if "move" in words]
    tab.push("Save them all…")
    tab.page.keyboard.type("model\n")
    expect(tab.page.get_by_role("link", name="Open model-2.xsb")).to_be_visible()
    assert [level.length for level in levelscope.pack(tab.studio.folder / "model-2.xsb").levels] == lengths


def test_a_pack_may_need_the_mechanics_of_the_levels_beside_it(tmp_path):
    state = Tab(Workspace(tmp_path), Options())
    (tmp_path / "flat.snake").write_text(FLAT)
    (tmp_path / "wormhole.snake").write_text(levelscope.export("example:wormhole").text)
    (tmp_path / "other.xsb").write_text(ROOM)
    assert proposals.mechanics(state, "flat.snake", "snakebird", FLAT, as_pack=False) == []
    assert "teleporters" in proposals.mechanics(state, "flat.snake", "snakebird", FLAT, as_pack=True)
