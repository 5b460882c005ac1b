"""Levelscope measures a game level before anyone plays it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that importing the package, and `levelscope --help`, stay quick.
_HOMES = {
    "Body": "model.body",
    "Dungeon": "model.dungeon",
    "Field": "model.field",
    "InputError": "runtime.errors",
    "Level": "model.level",
    "Pattern": "exprex.pattern",
    "Prop": "model.props",
    "Rules": "lenses.explore.rules",
    "Scene": "formats.scene",
    "Session": "lenses.dungeon.session",
    "Trace": "model.trace",
    "access": "api.exploring",
    "agreement": "api.studies",
    "breed": "api.breeding",
    "check": "api.checks",
    "cluster": "api.clusters",
    "compare": "api.studies",
    "correlate": "api.correlations",
    "diff": "api.diffs",
    "evolve": "api.dungeons",
    "experiment": "api.studies",
    "explore": "api.exploring",
    "export": "api.puzzles",
    "generate": "api.dungeons",
    "generate_pairs": "api.studies",
    "gradient": "api.puzzles",
    "info": "api.levels",
    "isovist": "api.isovists",
    "load": "api.levels",
    "load_dungeon": "api.dungeons",
    "load_puzzle": "api.puzzles",
    "match": "api.matching",
    "mechanics": "api.puzzles",
    "pacing": "api.pacing",
    "place": "api.placing",
    "playtest": "api.dungeons",
    "prepare": "api.exploring",
    "read_pathos": "formats.traces",
    "snapshot": "api.levels",
    "solve": "api.puzzles",
    "stream_gradient": "api.puzzles",
    "studio": "api.studios",
    "train": "api.training",
    "trim": "api.puzzles",
    "tune": "api.puzzles",
    "update_side_file": "formats.side_file",
    "view": "api.isovists",
    "write_recording": "formats.recording",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from levelscope.api.breeding import breed as breed
    from levelscope.api.checks import check as check
    from levelscope.api.clusters import cluster as cluster
    from levelscope.api.correlations import correlate as correlate
    from levelscope.api.diffs import diff as diff
    from levelscope.api.dungeons import evolve as evolve
    from levelscope.api.dungeons import generate as generate
    from levelscope.api.dungeons import load_dungeon as load_dungeon
    from levelscope.api.dungeons import playtest as playtest
    from levelscope.api.exploring import access as access
    from levelscope.api.exploring import explore as explore
    from levelscope.api.exploring import prepare as prepare
    from levelscope.api.isovists import isovist as isovist
    from levelscope.api.isovists import view as view
    from levelscope.api.levels import info as info
    from levelscope.api.levels import load as load
    from levelscope.api.levels import snapshot as snapshot
    from levelscope.api.matching import match as match
    from levelscope.api.pacing import pacing as pacing
    from levelscope.api.placing import place as place
    from levelscope.api.puzzles import export as export
    from levelscope.api.puzzles import gradient as gradient
    from levelscope.api.puzzles import load_puzzle as load_puzzle
    from levelscope.api.puzzles import mechanics as mechanics
    from levelscope.api.puzzles import solve as solve
    from levelscope.api.puzzles import stream_gradient as stream_gradient
    from levelscope.api.puzzles import trim as trim
    from levelscope.api.puzzles import tune as tune
    from levelscope.api.studies import agreement as agreement
    from levelscope.api.studies import compare as compare
    from levelscope.api.studies import experiment as experiment
    from levelscope.api.studies import generate_pairs as generate_pairs
    from levelscope.api.studios import studio as studio
    from levelscope.api.training import train as train
    from levelscope.exprex.pattern import Pattern as Pattern
    from levelscope.formats.recording import write_recording as write_recording
    from levelscope.formats.scene import Scene as Scene
    from levelscope.formats.side_file import update_side_file as update_side_file
    from levelscope.formats.traces import read_pathos as read_pathos
    from levelscope.lenses.dungeon.session import Session as Session
    from levelscope.lenses.explore.rules import Rules as Rules
    from levelscope.model.body import Body as Body
    from levelscope.model.dungeon import Dungeon as Dungeon
    from levelscope.model.field import Field as Field
    from levelscope.model.level import Level as Level
    from levelscope.model.props import Prop as Prop
    from levelscope.model.trace import Trace as Trace
    from levelscope.runtime.errors import InputError as InputError


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'levelscope' has no attribute {name!r}")
    return getattr(import_module(f"levelscope.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
