from .exprex.pattern import Pattern as Pattern
from .features.access import access as access
from .features.agreement import agreement as agreement
from .features.breed import breed as breed
from .features.check import check as check
from .features.compare import compare as compare
from .features.correlate import correlate as correlate
from .features.diff import diff as diff
from .features.evolve import evolve as evolve, generate as generate
from .features.experiment import experiment as experiment, generate_pairs as generate_pairs
from .features.explore import explore as explore, prepare as prepare
from .features.gradient import gradient as gradient, stream_gradient as stream_gradient, trim as trim, tune as tune
from .features.info import info as info, load as load, snapshot as snapshot, update_side_file as update_side_file
from .features.isovist import isovist as isovist, view as view
from .features.layout import layout as layout
from .features.match import match as match
from .features.mechanics import mechanics as mechanics
from .features.pacing import pacing as pacing
from .features.pack import pack as pack
from .features.place import place as place
from .features.playtest import load_dungeon as load_dungeon, playtest as playtest
from .features.propose import propose as propose
from .features.puzzles import export as export, load_puzzle as load_puzzle
from .features.review import review as review
from .features.solve import solve as solve
from .features.subject import BodyOptions as BodyOptions, LevelOptions as LevelOptions, ReadingOptions as ReadingOptions
from .features.train import train as train
from .features.viewshed import viewshed as viewshed
from .formats.readers.scene import Scene as Scene
from .formats.tables.recording import write_recording as write_recording
from .formats.tables.traces import read_pathos as read_pathos
from .lenses.dungeon.session import Session as Session
from .lenses.explore.rules import Rules as Rules
from .model.body import Body as Body
from .model.dungeon import Dungeon as Dungeon
from .model.field import Field as Field
from .model.level import Level as Level
from .model.props import Prop as Prop
from .model.trace import Trace as Trace
from .runtime.errors import InputError as InputError
from .runtime.pool import cluster as cluster
from .server.app import studio as studio

__version__: str
