"""Calls that overlap. The second is made from inside the first, so that their order is certain."""

import pytest

import levelscope
from levelscope.server import files, walks, world, world_session
from levelscope.server.calls import Options, Tab
from levelscope.server.workspace import Workspace
from levelscope.server.world_session import session_in


@pytest.fixture
def state(tmp_path):
    for name in ("Slow", "Quick"):
        scene = levelscope.Scene(10, 10)
        scene.add(name, (5, 5), (1, 1, 1))
        scene.save(tmp_path / f"{name}.scene")
    return Tab(Workspace(tmp_path), Options())


def before_next_call(monkeypatch, owner, name, interruption):
    def interrupted(*arguments, **options):
        monkeypatch.undo()
        interruption()
        return getattr(owner, name)(*arguments, **options)

    monkeypatch.setattr(owner, name, interrupted)


def test_a_slow_opening_does_not_replace_the_next_level(state, monkeypatch):
    before_next_call(monkeypatch, world, "show", lambda: world.open(state, "Quick.scene"))
    world.open(state, "Slow.scene")
    assert session_in(state).name == "Quick.scene"


def test_agents_never_get_the_level_that_was_open_before(state, monkeypatch, tmp_path):
    world.open(state, "Slow.scene")
    (tmp_path / "Slow.levelscope.toml").write_text("# So it must be read again.")
    before_next_call(monkeypatch, world_session, "load_within", lambda: world.open(state, "Quick.scene"))
    walks.marks(state)
    assert [thing["name"] for thing in walks.marks(state)["objects"]] == ["Quick"]


def test_watching_outlasts_a_file_that_is_locked_for_a_moment(state, monkeypatch, tmp_path):
    def refuse():
        raise levelscope.InputError("permission denied")

    versions = files.watch(state, "Slow.scene")
    first = next(versions)
    (tmp_path / "Slow.scene").write_text("changed")
    before_next_call(monkeypatch, state.workspace, "version", refuse)
    assert next(versions) != first
