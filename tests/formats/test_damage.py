"""Cut and corrupted files, and files past a limit, for the formats that have no such test beside their reader's."""

import io
import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from PIL import Image

import levelscope
from levelscope import InputError
from levelscope.features import correlate
from levelscope.formats import reading
from levelscope.formats.readers import heightmap
from levelscope.formats.settings import goals
from levelscope.formats.tables import pagan, study, traces
from tests.finishing.corridors import WRITERS, as_bytes, corridor
from tests.formats.builders import chunk, region

MAP = {"orientation": "orthogonal", "width": 2, "height": 1, "tilewidth": 8, "tileheight": 8}
LAYER = {"type": "tilelayer", "name": "Ground", "width": 2, "height": 1, "data": [1, 1]}


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("world/region/r.0.0.mca"), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def png():
    buffer = io.BytesIO()
    Image.fromarray(np.arange(16, dtype=np.uint16).reshape(4, 4) * 999).save(buffer, "PNG")
    return buffer.getvalue()


def read_study(path):
    return study.read_tables(path.parent)


def read_pagan(path):
    return pagan.read_rated_tables(path.parent)


CORRIDOR = corridor("switch", "start", "gate", "blue key", "blue door", "end")
SAMPLES = {
    **{name: (levelscope.info, as_bytes(write(CORRIDOR))) for name, write in WRITERS.items() if "scene" not in name},
    "r.0.0.mca": (levelscope.info, region([chunk()], compression=3, pad=False)),
    "world.zip": (levelscope.info, zipped(region([chunk()]))),
    "map.tmj": (levelscope.info, json.dumps(MAP | {"layers": [LAYER]}).encode()),
    "hills.png": (heightmap.read_heights, png()),
    "goals.toml": (goals.read_goals, b'goals = ["R1.*"]\n[personas]\nrunner = ".*"\n[limits]\nmin_seconds = 30\n'),
    "blocks.toml": (reading.read_overrides, b'["mod:*"]\ntransparent = true\n'),
    "levelscope.toml": (
        levelscope.check,
        b'[[check]]\nlevels = ["maps/*.txt"]\nruns = 2\nwins = [1, 5]\nrooms = {min = 1}\n',
    ),
    "walk.csv": (traces.read_walk, b"time,x,y,z,room\n0,4,0,12,Hall\n1.5,6,0,12,Yard\n3,9,0,1,Yard\n"),
    "survey.csv": (levelscope.agreement, b"rater,item,answer\n1,a,1\n1,b,3\n2,a,1\n2,b,4\n"),
    "scores.csv": (correlate.read_scores, b"generator,looks\na,1.5\nb,3\n"),
    "features.csv": (read_pagan, b"video,second,danger\nrun,0,0.5\nrun,1,1.5\n"),
    "arousal.csv": (read_pagan, b"OriginalName,Participant,VideoTime,Value\nrun,Ann,0,0\nrun,Ann,1500,2\n"),
    "traces.csv": (read_study, b"trace,player,dimension,level\nt,Ann,arousal,hall\n"),
    "ticks.csv": (read_study, b"trace,tick,keys\nt,0,R+\nt,1,\nt,2,R- hit\n"),
    "samples.csv": (read_study, b"trace,sample,annotation\nt,0,0\nt,1,1.5\n"),
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps/hall.txt").write_text("xxxxxx\nxp..0x\nx....x\nxxxxxx\n")
    for name, (_, content) in SAMPLES.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


@pytest.mark.parametrize("name", SAMPLES)
def test_the_samples_are_sound(folder, name):
    assert SAMPLES[name][0](folder / name) is not None


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=40)
@given(
    data=st.data(),
    length=st.sampled_from([0, 1, 4, 10**6]),
    junk=st.sampled_from([b"", b"9", b"-", b"*", b'"', b"\n", b"\xff", b"\xff\x7f\0\0", b"e99", b"[]", b"nan"]),
)
def test_a_damaged_file_is_read_or_refused(folder, name, data, length, junk):
    read, content = SAMPLES[name]
    start = data.draw(st.integers(8192 * name.endswith(".mca"), len(content)))
    (folder / name).write_bytes(content[:start] + junk + content[start + length :])
    with suppress(InputError):
        assert read(folder / name) is not None


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("goals.toml", "goals = " + "[" * 5000, "not valid TOML"),
        ("map.tmj", "[" * 100_000, "not a valid Tiled map"),
        ("map.tmj", json.dumps(MAP | {"width": 10**9, "layers": [LAYER]}), "past the limit"),
        ("walk.csv", "time,x,y,z\n0,0,0,0\n1,1e300,0,0\n", "past the limit"),
        ("levelscope.toml", '[[check]]\nlevels = "**.txt"\nwins = 5', "whole folders"),
        ("ticks.csv", "trace,tick,keys\nt,1e12,R+\n", "ticks must be"),
    ],
    ids=["nested toml", "nested json", "wide map", "far walk", "stars", "long play"],
)
def test_quick_refusals(folder, name, content, cause):
    (folder / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        SAMPLES[name][0](folder / name)
