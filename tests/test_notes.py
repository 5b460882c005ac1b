"""Each front words a setting its own way."""

import pickle

import pytest

import levelscope
from levelscope.runtime.notes import as_flags, joined, setting, worded
from levelscope.server.controls import as_controls


def test_a_note_keeps_its_settings_through_joining_and_pickling():
    note = joined(" ", ["Too far.", "", "Give " + setting(jump_height=1.5, jump_distance=3) + "."])
    note = pickle.loads(pickle.dumps(note))
    assert note == "Too far. Give jump_height=1.5, jump_distance=3."
    assert worded({"notes": [note]}, as_flags) == {"notes": ["Too far. Give --jump-height 1.5 --jump-distance 3."]}
    assert worded(note, as_controls) == "Too far. Give “Jump up” 1.5 and “Jump across” 3."


def test_python_sees_keywords_and_the_command_line_flags(cli, tmp_path):
    path = levelscope.Scene(20, 20).save(tmp_path / "a.scene")
    (note,) = levelscope.access(path).notes
    assert note.endswith("Set it with start=.") and note.settings == {"start": None}
    assert (
        "Set it with --start." in cli("access", path).err
        and "Set it with --start." in cli("access", path, "--json").json["notes"][0]
    )
    assert "Set it with --end." in cli("review", path).out


def test_an_error_is_worded_for_its_front(cli, tmp_path):
    path = levelscope.Scene(10**5, 10**5).save(tmp_path / "a.scene")
    with pytest.raises(levelscope.InputError, match=r"use scale=0\.01"):
        levelscope.access(path)
    assert cli("access", path).refused("use --scale 0.01")


def test_check_words_a_remembered_note_as_it_did_at_first(cli, tmp_path):
    levelscope.Scene(20, 20).save(tmp_path / "a.scene")
    (tmp_path / "levelscope.toml").write_text('[[check]]\nlevels = "a.scene"\npits = 0\n')
    first = levelscope.check(tmp_path).notes[0]
    assert "Set it with --start." in cli("check", tmp_path).err
    again = levelscope.check(tmp_path).notes[0]
    assert first.kind == "start" and (again.kind, again.at, again.settings) == (first.kind, first.at, first.settings)


@pytest.mark.parametrize("call", ["access", "explore", "isovist", "layout", "pacing", "review"])
def test_each_note_has_a_kind(call):
    notes = getattr(levelscope, call)(levelscope.Scene(12, 12)).notes
    assert notes and all(note.kind for note in notes)
