"""A game opens on its table, and its levels show what was learned, and take corrections."""

import re
import shutil
import tomllib

import numpy as np
import pytest
from playwright.sync_api import expect

import levelscope
from levelscope.examples import example_path
from levelscope.server import app
from levelscope.server.replay import replay_of
from tests.studio.worlds import pin_at, reviewed


@pytest.fixture
def game(tab, request):
    return shutil.copytree(example_path("example:lighthouse"), tab.studio.folder / request.node.name)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_example_game_opens_on_a_table_that_follows_its_copy_on_disk(tab):
    tab.page.goto(f"{tab.studio.address}#find=example:lighthouse")
    tab.sees(".card:visible", "A project of 3 levels")
    tab.page.locator(".card:visible").click()
    tab.push("Copy to my folder")
    expect(tab.page.locator("#title")).to_have_text("lighthouse")
    game, rows = tab.studio.folder / "lighthouse", tab.page.locator("#levels a:not(.stale)")
    expect(rows).to_contain_text([one.name + one.verdict.capitalize() for one in levelscope.review(game).levels])
    tab.sees(".gallery", "jumps 48.5 px (player.gd:20)")

    (game / "levels/level_2.tscn").unlink()
    (game / "levels/level_3.tscn").rename(game / "levels/level_4.tscn")
    edit(game / "scripts/player.gd", "JUMP_SPEED := 300.0", "JUMP_SPEED := 600.0")
    expect(rows).to_contain_text(["level_1.tscnYes", "level_4.tscnYes"])
    tab.sees("h1", "2 of 2 levels can be finished")
    (game / "levelscope.toml").write_text("[levels.level_4]\nbody = { jump_height = 1, jump_distance = 1 }\n")
    expect(rows).to_contain_text(["level_1.tscnYes", "level_4.tscnNo"])

    rows.first.click()
    expect(tab.page.get_by_label("Speed")).to_have_value("120")
    edit(game / "scripts/player.gd", "const SPEED := 120.0", "const SPEED := 150.0")
    expect(tab.page.get_by_label("Speed")).to_have_value("150")
    tab.page.get_by_text("All levels of lighthouse").click()
    tab.sees("h1", "of 2 levels")


def test_a_jump_is_typed_through_a_new_reading_and_then_given_to_the_whole_project(tab, game):
    level, across = game / "levels/level_1.tscn", tab.page.get_by_label("Jump across")
    tab.open(f"{game.name}/levels/level_1.tscn").sees("#player", "By trial: player.gd:20")
    tab.page.get_by_label("Jump up").click(click_count=3)
    tab.press(*"250", "Tab", *"43")
    tab.sees("#stated", "jump height is 250")
    reviewed(tab)
    tab.press("0", "Enter")
    tab.sees("#stated", "jump distance is 430")
    body = levelscope.load(level).body
    assert (body.jump_height, body.jump_distance, body.air_jumps) == (250, 430, 1)
    tab.press("Shift+Tab", "Tab")
    expect(across).to_be_focused()

    tab.page.locator("#player").get_by_label("Holds for").first.select_option("project")
    tab.sees("#toasts", f"{game.name}/levelscope.toml")
    assert tomllib.loads(level.with_suffix(".levelscope.toml").read_text())["body"] == {"jump_distance": 430}
    other = levelscope.load(game / "levels/level_3.tscn").body
    assert (other.jump_height, other.air_jumps) == (250, 1)
    tab.push("Undo")
    tab.sees("#toasts", "Undone")
    assert not (game / "levelscope.toml").exists()

    across.fill("far")
    across.press("Enter")
    tab.sees("#toasts", "“Jump across” must be a number, not far.")
    expect(across).to_have_value("430")
    across.fill("")
    across.press("Enter")
    expect(across).to_have_value("86")


def test_the_route_plays_and_a_learned_thing_is_corrected_for_the_project(tab, game):
    tab.open(f"{game.name}/levels/level_2.tscn")
    tab.push("▶ Play the route")
    tab.sees("#step", re.compile(r"^\d\. "))
    tab.page.get_by_label("How far along the route").press("End")
    tab.sees("#step", "Reach the Lamp")
    assert pin_at(tab, "Player")[0] == pytest.approx(pin_at(tab, "End")[0], abs=25)
    tab.page.get_by_label("How far along the route").press("Home")
    assert pin_at(tab, "Player")[0] == pytest.approx(pin_at(tab, "Start")[0], abs=3)

    tab.page.get_by_role("button", name=re.compile("Geyser: spring.*trial of its scripts: geyser.gd")).click()
    tab.page.get_by_label("Throws up").fill("-1")
    tab.push("Save for the whole project")
    tab.sees("#toasts", "The spring height must be more than 0, not -1.")
    tab.page.get_by_label("Throws up").fill("20")
    tab.push("Save for the whole project")
    tab.sees("#learned", "Geyser: springStated by the project's settings")
    tab.sees("#review", "Fault. The end at")
    assert levelscope.access(game / "levels/level_2.tscn").end_is_reachable is False
    tab.page.locator("#stated").get_by_label("Remove").click()
    tab.sees("#review", "No fault")


def test_a_replay_flies_each_jump_and_no_higher_than_the_body_can():
    found = levelscope.access("example:lighthouse/levels/level_1.tscn")
    replay, body = replay_of(found.play, found.space.body), found.space.body
    assert (np.diff(replay.times) >= 0).all()
    jumps = [(step, time) for step, time in zip(found.route, replay.step_times, strict=True) if step.action == "jump"]
    assert jumps
    for step, time in jumps:
        first = np.searchsorted(replay.times, time, "right") - 1
        assert replay.positions[first] == pytest.approx(step.at, abs=1)
        heights = replay.positions[first : first + 13, 1] - step.at[1]
        assert max(heights[-1], 0) < heights.max() <= body.highest_jump


def test_a_games_scene_is_opened_with_its_whole_project(monkeypatch):
    game, served = example_path("example:lighthouse"), []
    monkeypatch.setattr(app, "serve", lambda root, opens, *_, **__: served.append((root, opens)))
    levelscope.studio(game / "levels/level_1.tscn")
    assert served == [(game.parent, "lighthouse/levels/level_1.tscn")]
