"""Every game keeps the contract that an editor and the pictures rely on."""

import io
import json
import pickle
import random
import re
from typing import ClassVar

import pytest
from PIL import Image

import levelscope
from levelscope.lenses.puzzle.plugin import load_game
from levelscope.lenses.puzzle.registry import GAMES
from levelscope.report.puzzle_pictures import gradient_pngs, level_png, solution_gif
from tests.puzzle import twin
from tests.puzzle.levels import drawn
from tests.shared import ROOT

GUIDE = dict(re.findall(r"```\w+ file=(\S+)\n(.*?)```", (ROOT / "docs" / "own-game.md").read_text(), re.DOTALL))


@pytest.fixture
def ice(tmp_path):
    for name, text in GUIDE.items():
        (tmp_path / name).write_text(text)
    return tmp_path / "ice.py", tmp_path / "pond.txt"


@pytest.fixture(params=["snakebird", "sokoban", "plugged in"])
def puzzle(request, ice):
    if request.param == "plugged in":
        return levelscope.load_puzzle(ice[1], game=ice[0])
    return levelscope.load_puzzle("example:airmail" if request.param == "snakebird" else "example:warehouse")


def test_a_level_can_be_painted_from_blank(puzzle):
    game, scene = puzzle.game, puzzle.game.scene(puzzle.level)
    level = game.blank(puzzle.level.width, puzzle.level.height)
    assert str(game.flaw(level)).startswith("the level has no")
    for y, row in enumerate(scene.tiles):
        for x, brush in enumerate(row):
            level = game.paint(level, (x, y), brush)
    for brush, cells in scene.pieces:
        for cell in cells:
            level = game.paint(level, cell, brush)
            assert game.brush_at(level, cell) == brush
    assert level == puzzle.level


def test_any_half_drawn_level_can_be_saved_and_drawn(puzzle):
    game, level, chance = puzzle.game, puzzle.level, random.Random(1)
    names = {brush["name"] for brush in game.describe()["brushes"]}
    for stroke in range(600):
        if stroke % 40 == 39:
            level = game.resize(level, chance.randint(3, 7), chance.randint(3, 7), chance.randint(-1, 1), 1)
        cell = chance.randrange(level.width), chance.randrange(level.height)
        level = game.paint(level, cell, chance.choice(game.brushes[:13]).name)
        assert game.read(game.write(level), draft=True) == level
        scene = json.loads(json.dumps(game.scene(level).to_json()))
        assert {name for row in scene["tiles"] for name in row} | {one["brush"] for one in scene["pieces"]} <= names


def test_playing_a_solution_wins_and_can_be_pictured(puzzle):
    game, level, solution = puzzle.game, puzzle.level, levelscope.solve(pickle.loads(pickle.dumps(puzzle)))
    state = game.start(level)
    assert sorted(game.scene(level, state).pieces) == sorted(game.scene(level).pieces)
    for move in solution.moves:
        assert move in game.moves(level)
        assert not game.won(level, state)
        state = game.step(level, state, move)
    assert game.won(level, state)
    assert solution_gif(solution).startswith(b"GIF")
    assert all(picture.startswith(b"\x89PNG") for picture in gradient_pngs(levelscope.gradient(puzzle)))


def test_painting_snakes():
    game, level = GAMES.get("snakebird"), drawn(".>>R.E\n######").level
    assert game.paint(level, (0, 0), "red").snakes["R"] == ((3, 0), (2, 0), (1, 0), (0, 0))
    assert game.paint(level, (4, 0), "red").snakes["R"][:2] == ((4, 0), (3, 0))
    assert game.paint(level, (2, 0), "ground").snakes["R"] == ((3, 0),)
    assert game.paint(level, (0, 0), "exit").find("E") == [(0, 0)]
    assert str(game.flaw(game.paint(level, (4, 0), "teleporter"))) == "this teleporter has no partner (at 4,0)"


class PlainSokoban:
    def __init__(self):
        names = ["floor", "wall", "goal", "box", "placed box", "player", "player on goal"]
        self.tiles = dict(zip(" #.$*@+", names, strict=True))

    def start(self, level):
        return twin.Sokoban(level).start

    def step(self, level, state, move):
        return twin.Sokoban(level).step(state, ("player", move))

    def won(self, level, state):
        return twin.Sokoban(level).won(state)


def test_a_plugged_in_sokoban_gives_what_the_built_in_one_does():
    text = "######\n# @  #\n# $# #\n#  . #\n######\n"
    plugged, built_in = levelscope.load_puzzle(text, game=PlainSokoban), levelscope.load_puzzle(text)
    ours, theirs = (levelscope.solve(one, count=True, moves="L") for one in (plugged, built_in))
    assert ours.length == 4
    assert (ours.moves, ours.count, ours.density, ours.check) == (
        theirs.moves,
        theirs.count,
        theirs.density,
        theirs.check,
    )
    assert levelscope.gradient(plugged).tools == levelscope.gradient(built_in).tools
    assert levelscope.solve(plugged, max_states=3).status == "limit"


def test_the_command_runs_a_game_in_processes(cli, ice):
    expected = levelscope.gradient(ice[1], game=load_game(f"{ice[0]}:Ice")).tools
    assert cli("gradient", ice[1], "--game", ice[0], "--jobs", 2, "--json").json["tools"] == expected


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("def won", "def wins", "lacks won"),
        ("class Ice:", "class Ice", "SyntaxError"),
        ("return x, y", "return [x, y]", "hashable"),
        ("return x, y", "return x / 0", "Ice.step raised ZeroDivisionError"),
        ('("ice", "rock")', '("ice", "roc")', "did you mean 'rock'"),
    ],
)
def test_a_slip_in_a_game_gets_a_message(old, new, words, cli, ice):
    ice[0].write_text(GUIDE["ice.py"].replace(old, new))
    assert cli("solve", ice[1], "--game", ice[0]).refused(words)


class Marsh:
    tiles: ClassVar = {".": "grass", "#": "rock", "*": "flag", "@": "walker"}
    layers = (("flag",), ("walker",))
    legend: ClassVar = {"+": ("flag", "walker")}
    sprites: ClassVar = {"flag": (("#ff00ff",), ("00", "0."))}

    def start(self, level):
        return level.find("@+")[0]

    def step(self, level, state, move):
        return state

    def won(self, level, state):
        return level[state] in "*+"


def test_a_cell_holds_a_tile_of_each_layer():
    puzzle = levelscope.load_puzzle("@.*\n", game=Marsh)
    game = puzzle.game
    both = game.paint(game.paint(puzzle.level, (0, 0), "grass"), (2, 0), "walker")
    assert game.write(both) == "..+\n" and game.brush_at(both, (2, 0)) == "walker"
    drawing = game.scene(both)
    assert [layer[0][2] for layer in drawing.layers] == ["grass", "flag"] and drawing.pieces[0].brush == "walker"
    assert levelscope.solve(game.write(both), game=Marsh).length == 0


def test_a_sprite_is_drawn():
    picture = Image.open(io.BytesIO(level_png(levelscope.load_puzzle("@.*\n", game=Marsh), "", {})))
    assert (255, 0, 255) in [colour for _, colour in picture.convert("RGB").getcolors(2**20)]


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"legend": {"+": ("rock", "grass")}}, "different layers"),
        ({"layers": (("flags",),)}, "tile in layers"),
        ({"sprites": {"flag": (("red",), ("01",))}}, "the sprite of flag"),
    ],
)
def test_a_slip_in_the_layers_gets_a_message(members, words):
    with pytest.raises(levelscope.InputError, match=words):
        levelscope.load_puzzle("@.*\n", game=type("Slip", (Marsh,), members))
