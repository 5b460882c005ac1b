from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import levelscope
from levelscope.features.subject import is_level
from levelscope.formats.readers.dungeon import parse_dungeon
from levelscope.lenses.dungeon.agent import Arena
from levelscope.lenses.dungeon.generator import GENES, generate
from levelscope.lenses.dungeon.models import load_models
from levelscope.lenses.dungeon.rooms import find_rooms
from levelscope.lenses.dungeon.walkable import UNREACHED, steps_from_start, why_unplayable
from levelscope.model.dungeon import GHOST, OUTSIDE, START, WALL
from tests.dungeon.maps import ARENA, TWO_ROOMS


def separated(separator):
    return "\n".join(separator.join(row) for row in TWO_ROOMS.split())


@pytest.mark.parametrize(
    "text",
    [
        separated(";"),
        separated("\t"),
        separated(","),
        separated(";").replace("_", ""),
        "My first level;;;\n;;;\n" + separated(";") + ";;\n;;;",
        "My first level\n\n" + TWO_ROOMS.upper().replace("\n", "  \r\n\r\n"),
        TWO_ROOMS.replace("_", " "),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_map_reads_the_same_however_it_is_saved(text, encoding, tmp_path):
    (tmp_path / "map.csv").write_bytes(text.encode(encoding))
    assert levelscope.load_dungeon(tmp_path / "map.csv").text == TWO_ROOMS


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TWO_ROOMS.replace("r", "?"), ["line 8, column 22", "'?'"]),
        (TWO_ROOMS.replace("p", "."), ["no start"]),
        (TWO_ROOMS.replace("r", "0"), ["2 goals", "row 8, column 22"]),
        (TWO_ROOMS.replace("x.p.", "x.px"), ["does not fit", "row 5, column 3"]),
        (TWO_ROOMS.replace("x" + "." * 24, "x" + "." * 11 + "x" + "." * 12), ["cannot be reached", "column 12"]),
        ("x" * 1001, ["limit of 1,000"]),
        ("", ["no tiles"]),
    ],
)
def test_a_bad_map_is_refused_with_its_place_and_cause(text, words, cli, tmp_path):
    (tmp_path / "map.txt").write_text(text)
    assert cli("playtest", tmp_path / "map.txt").refused("map.txt", *words)


@settings(max_examples=150)
@given(
    st.integers(0, len(ARENA)), st.lists(st.tuples(st.integers(0, 999), st.sampled_from("xx._p0f;\n q")), max_size=6)
)
def test_a_corrupt_map_is_played_or_refused(cut, changes):
    letters = list(ARENA[: len(ARENA) - cut % 30])
    for at, letter in changes:
        letters[at % len(letters)] = letter
    with suppress(levelscope.InputError):
        dungeon = parse_dungeon("".join(letters))
        if why_unplayable(dungeon) is None:
            assert len(find_rooms(dungeon)) >= 1
            assert Arena(dungeon).play(load_models().personas[0], 0).outcome in ("won", "died")


def test_rooms_are_numbered_along_the_way():
    dungeon = parse_dungeon(TWO_ROOMS)
    rooms = find_rooms(dungeon)
    assert [(room.kind, room.tiles) for room in rooms.listed()] == [("room", 64), ("corridor", 16), ("room", 64)]
    mirrored = parse_dungeon("\n".join(row[::-1] for row in TWO_ROOMS.split()))
    assert np.array_equal(find_rooms(mirrored).numbers, rooms.numbers[:, ::-1])


def test_a_corridor_is_cut_where_it_forks():
    rows = [
        "x" * 30,
        "xp" + "." * 27 + "x",
        *["x" + "." * 28 + "x"] * 2,
        *["x" * 12 + "...xx"] * 12,
        "x" * 12 + ".0.xx",
    ]
    assert find_rooms(parse_dungeon("\n".join(row.ljust(30, "x") for row in [*rows, "x"]))).kinds() == ["corridor"] * 2


def values_of(gene):
    within = (st.integers if isinstance(gene.low, int) else st.floats)(gene.low, gene.high)
    return within | st.sampled_from([gene.low, gene.high])


@settings(max_examples=200)
@given(st.fixed_dictionaries({gene.name: values_of(gene) for gene in GENES}))
def test_every_generated_level_can_be_walked(genome):
    dungeon = generate(genome)
    assert why_unplayable(dungeon) is None
    assert np.array_equal(steps_from_start(dungeon) != UNREACHED, ~np.isin(dungeon.tiles, (WALL, OUTSIDE)))
    assert max(dungeon.tiles.shape) <= genome["canvas_size"]
    assert find_rooms(dungeon).kinds().count("room") <= genome["max_rooms"]
    assert (np.linalg.norm(dungeon.places(GHOST) - dungeon.places(START), axis=1) > 10).all()
    assert generate(genome).text == dungeon.text


def test_generate_keeps_given_genes_and_never_overwrites(cli, tmp_path):
    answer = cli("generate", tmp_path / "a.txt", "--gene", "enemies=7", "--seed", 3, "--json").json
    assert (tmp_path / "a.txt").read_text().count("f") == answer["genome"]["enemies"] == 7
    assert cli("generate", tmp_path / "a.txt").refused("exists already")
    assert cli("generate", "--gene", "enemys=7").refused("did you mean 'enemies'")
    assert cli("generate", "--gene", "enemies=99").refused("from 1 to 32")


def test_a_dungeon_is_a_level(tmp_path, cli):
    (tmp_path / "map.txt").write_text(TWO_ROOMS)
    (tmp_path / "scores.csv").write_text("generator,score\na,1\n")
    assert [path.name for path in tmp_path.iterdir() if is_level(path)] == ["map.txt"]
    level = levelscope.load(tmp_path / "map.txt")
    assert (level.format, level.start, level.end) == ("dungeon", (2.5, 0, 4.5), (22.5, 0, 4.5))
    assert sorted(thing.type for thing in level.objects) == ["coin", "coin", "ghost", "heart"]


def test_isovist_takes_a_dungeon():
    result = levelscope.isovist("example:crypt", sample=0.05)
    assert result.viewpoints > 50
    assert result.mean["area"] > 20
