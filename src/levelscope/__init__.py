"""Levelscope measures a game level before anyone plays it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

# Names load on first use, so that importing the package, and `levelscope --help`, stay quick.
_HOMES = {
    "Body": "model.body",
    "BodyOptions": "features.subject",
    "Dungeon": "model.dungeon",
    "Field": "model.field",
    "InputError": "runtime.errors",
    "Level": "model.level",
    "LevelOptions": "features.subject",
    "Pattern": "exprex.pattern",
    "Prop": "model.props",
    "ReadingOptions": "features.subject",
    "Rules": "lenses.explore.rules",
    "Scene": "formats.readers.scene",
    "Session": "lenses.dungeon.session",
    "Trace": "model.trace",
    "access": "features.access",
    "agreement": "features.agreement",
    "breed": "features.breed",
    "check": "features.check",
    "cluster": "runtime.pool",
    "compare": "features.compare",
    "correlate": "features.correlate",
    "diff": "features.diff",
    "evolve": "features.evolve",
    "experiment": "features.experiment",
    "explore": "features.explore",
    "export": "features.puzzles",
    "generate": "features.evolve",
    "generate_pairs": "features.experiment",
    "gradient": "features.gradient",
    "info": "features.info",
    "isovist": "features.isovist",
    "layout": "features.layout",
    "load": "features.info",
    "load_dungeon": "features.playtest",
    "load_puzzle": "features.puzzles",
    "match": "features.match",
    "mechanics": "features.mechanics",
    "pack": "features.pack",
    "pacing": "features.pacing",
    "place": "features.place",
    "playtest": "features.playtest",
    "prepare": "features.explore",
    "read_pathos": "formats.tables.traces",
    "review": "features.review",
    "snapshot": "features.info",
    "solve": "features.solve",
    "stream_gradient": "features.gradient",
    "studio": "server.app",
    "train": "features.train",
    "trim": "features.gradient",
    "tune": "features.gradient",
    "update_side_file": "features.info",
    "view": "features.isovist",
    "viewshed": "features.viewshed",
    "write_recording": "formats.tables.recording",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from levelscope.exprex.pattern import Pattern as Pattern
    from levelscope.features.access import access as access
    from levelscope.features.agreement import agreement as agreement
    from levelscope.features.breed import breed as breed
    from levelscope.features.check import check as check
    from levelscope.features.compare import compare as compare
    from levelscope.features.correlate import correlate as correlate
    from levelscope.features.diff import diff as diff
    from levelscope.features.evolve import evolve as evolve
    from levelscope.features.evolve import generate as generate
    from levelscope.features.experiment import experiment as experiment
    from levelscope.features.experiment import generate_pairs as generate_pairs
    from levelscope.features.explore import explore as explore
    from levelscope.features.explore import prepare as prepare
    from levelscope.features.gradient import gradient as gradient
    from levelscope.features.gradient import stream_gradient as stream_gradient
    from levelscope.features.gradient import trim as trim
    from levelscope.features.gradient import tune as tune
    from levelscope.features.info import info as info
    from levelscope.features.info import load as load
    from levelscope.features.info import snapshot as snapshot
    from levelscope.features.info import update_side_file as update_side_file
    from levelscope.features.isovist import isovist as isovist
    from levelscope.features.isovist import view as view
    from levelscope.features.layout import layout as layout
    from levelscope.features.match import match as match
    from levelscope.features.mechanics import mechanics as mechanics
    from levelscope.features.pacing import pacing as pacing
    from levelscope.features.pack import pack as pack
    from levelscope.features.place import place as place
    from levelscope.features.playtest import load_dungeon as load_dungeon
    from levelscope.features.playtest import playtest as playtest
    from levelscope.features.puzzles import export as export
    from levelscope.features.puzzles import load_puzzle as load_puzzle
    from levelscope.features.review import review as review
    from levelscope.features.solve import solve as solve
    from levelscope.features.subject import BodyOptions as BodyOptions
    from levelscope.features.subject import LevelOptions as LevelOptions
    from levelscope.features.subject import ReadingOptions as ReadingOptions
    from levelscope.features.train import train as train
    from levelscope.features.viewshed import viewshed as viewshed
    from levelscope.formats.readers.scene import Scene as Scene
    from levelscope.formats.tables.recording import write_recording as write_recording
    from levelscope.formats.tables.traces import read_pathos as read_pathos
    from levelscope.lenses.dungeon.session import Session as Session
    from levelscope.lenses.explore.rules import Rules as Rules
    from levelscope.model.body import Body as Body
    from levelscope.model.dungeon import Dungeon as Dungeon
    from levelscope.model.field import Field as Field
    from levelscope.model.level import Level as Level
    from levelscope.model.props import Prop as Prop
    from levelscope.model.trace import Trace as Trace
    from levelscope.runtime.errors import InputError as InputError
    from levelscope.runtime.pool import cluster as cluster
    from levelscope.server.app import studio as studio


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'levelscope' has no attribute {name!r}")
    return getattr(import_module(f"levelscope.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
