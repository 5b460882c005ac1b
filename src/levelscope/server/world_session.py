"""The part of a level that a tab shows. The page works in that window's cells."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import distance_transform_cdt, maximum_filter
from scipy.spatial import KDTree

from levelscope.examples import PREFIX
from levelscope.features.isovist import sight_of
from levelscope.features.projects import game_holding
from levelscope.features.subject import WALKABLE, Subject, entries_of, open_subject
from levelscope.formats.references import marked_project_of
from levelscope.formats.settings.markup import PROJECT_FILE, side_file_of
from levelscope.lenses.isovist.measure import Sight, window_around
from levelscope.lenses.isovist.packing import PackedWindow
from levelscope.lenses.isovist.viewpoints import IsovistSetup
from levelscope.model.chunks import CHUNK
from levelscope.model.level import Area, Level, Window
from levelscope.model.mesh import Part
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import confined_to
from levelscope.server.calls import Tab
from levelscope.server.sources import Sources
from levelscope.space.headspaces import Survey, nowhere_to_stand
from levelscope.space.overhead import main_area
from levelscope.space.voxels import focus_area

MAX_BLOCKS_ACROSS, MAX_CELLS_ACROSS = 512, 1024  # For a world of blocks, and for a mesh.


class Drawn(NamedTuple):
    """The triangles that the page draws, for picking."""

    triangles: Array  # [n, corner, xyz] float32, in the page's cells
    part_of: Array  # [n] places among the `parts`
    is_one_sided: Array  # [n]
    parts: list[Part]


@dataclass(eq=False)
class WorldSession:
    name: str
    options: dict[str, Any]
    setup: IsovistSetup
    area: Area
    is_whole: bool
    window: Window
    places: Survey
    lacks_side_file: bool = False  # The side file is faulty, so the level is shown without it.
    drawn: Drawn | None = None  # The triangles that the page has, unless it draws cells.
    marked: tuple[dict[str, str | None], Subject] | None = None  # For agents, with the versions of its settings.
    marking: threading.Lock = field(default_factory=threading.Lock)
    _scene: PackedWindow | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def level(self) -> Level:
        """In the cells that isovists use."""
        return self.setup.level

    @property
    def is_cut(self) -> bool:
        """Whether only what is shown is walked in. A mesh is prepared whole anyway, so its review is the table's."""
        return self.level.is_blocks and not self.is_whole

    @property
    def sight(self) -> Sight:
        return self.setup.sight

    @property
    def scene(self) -> PackedWindow:
        with self._lock:
            self._scene = self._scene or window_around(self.level, self.places.headspaces, self.sight)
            return self._scene

    @cached_property
    def tree(self) -> KDTree:
        """Of the middles of the floors."""
        return KDTree(self.floors(self.places.headspaces) + np.array([0.5, 0, 0.5]), balanced_tree=False)

    @cached_property
    def cutaway(self) -> Array:
        """[x, z] uint16 heights, over which all is roof: a body's height over the top floor of the nearest column."""
        floors, tops = self.floors(self.places.headspaces), np.zeros(self.window.cells.shape[::2], np.uint16)
        x, z = floors[:, ::2].clip(0, np.subtract(tops.shape, 1)).T
        np.maximum.at(tops, (x, z), (floors[:, 1] + self.sight.body.height).astype(np.uint16))
        tops = maximum_filter(tops, 3)  # A floor reaches to its walls, which is further than a body can stand.
        return np.asarray(tops[*distance_transform_cdt(tops == 0, return_distances=False, return_indices=True)])

    def new_notes(self, notes: Iterable[str]) -> list[str]:
        """Without those that the page has shown since the level was opened."""
        return [note for note in notes if note not in self.setup.notes]

    def to_page(self, positions: ArrayLike) -> Array:
        return np.asarray(
            (np.asarray(positions, float) - self.level.origin) / self.level.cell_size - self.window.corner
        )

    def spot_of(self, shown: Iterable[float]) -> list[float]:
        """In the page's cells, a position as the level's editor shows it."""
        return [float(part) for part in self.to_page(self.level.axes.taken(shown))]

    def tiles_at(self, positions: Array, side: float) -> Array:
        """The least corners of the page's tiles around these places on the ground."""
        corners = (self.to_page(positions) - (side / 2, 0, side / 2)).astype(np.float32)
        if not self.level.is_blocks:  # On a slope, a tile at the ground's own height would be half buried.
            corners[:, 1] = np.ceil(corners[:, 1] - 0.01)
        return corners

    def from_page(self, places: ArrayLike) -> Array:
        return np.asarray((np.asarray(places, float) + self.window.corner) * self.level.cell_size + self.level.origin)

    def page_cells(self, cells: Array) -> Array:
        return np.subtract(cells, self.window.corner).astype(np.int16)

    def floors(self, headspaces: Array) -> Array:
        """The least corners of the floors under these heads."""
        return self.page_cells(headspaces - (0, self.sight.body.height - 1, 0))


def root_for(tab: Tab, name: str) -> Path:
    """The folder outside which nothing is read for a level: the studio's, or a shipped example's."""
    return tab.workspace.readable(name.partition("/")[0]).parent if name.startswith(PREFIX) else tab.workspace.root


def game_of(tab: Tab, name: str) -> Path | None:
    """The folder of the engine's project that a level is in, if the studio can read it."""
    game = game_holding(tab.workspace.readable(name))
    return game if game and game.is_relative_to(root_for(tab, name)) else None


def sources_of(tab: Tab, name: str) -> Sources:
    """What any level rests on. Loading it adds the rest."""
    path = tab.workspace.readable(name)
    return Sources(path, side_file_of(path), game_of(tab, name))


def load_within(
    tab: Tab, name: str, options: dict[str, Any], appearance: bool = False, sources: Sources | None = None
) -> Subject:
    """The files that it reads or looks for are noted in `sources`, even if it fails."""
    path, entry = tab.workspace.readable(name), tab.workspace.part_of(name)
    with confined_to(root_for(tab, name), sources.note if sources else None):
        subject = open_subject(path, options, kinds=WALKABLE, entry=entry, appearance=appearance)
    if sources:
        for file in subject.files:
            sources.note(file)
    return subject


def name_now(tab: Tab, name: str, entry: str) -> str:
    """The name that opens the map called `entry`, whose number changes as maps are added to its file or removed."""
    if not entry:
        return name
    with naming(tab.workspace.file_of(name)):
        entries, number = entries_of(tab.workspace.readable(name)), tab.workspace.part_of(name) or 1
        if entries[number - 1 : number] == [entry]:
            return name
        if entries.count(entry) != 1:
            raise InputError(f"it no longer has just one level named {entry}; pick a level from the list")
    return f"{tab.workspace.file_of(name)}#{entries.index(entry) + 1}"


def side_file_name(tab: Tab, name: str) -> str | None:
    """None for a shipped example."""
    return None if name.startswith(PREFIX) else tab.workspace.name_of(side_file_of(tab.workspace.readable(name)))


def project_file_name(tab: Tab, name: str) -> str | None:
    """Where its project's settings are, or would go. A level in no project has the studio's folder for one."""
    path, root = tab.workspace.readable(name), tab.workspace.root
    project = marked_project_of(path if path.is_dir() else path.parent) or root
    is_ours = (
        (project / PROJECT_FILE).resolve().is_relative_to(root)
        and project.is_relative_to(root)
        and not name.startswith(PREFIX)
    )
    return tab.workspace.name_of(project / PROJECT_FILE) if is_ours else None


def settings_versions(tab: Tab, name: str) -> dict[str, str | None]:
    files = filter(None, (side_file_name(tab, name), project_file_name(tab, name)))
    return {file: tab.workspace.version(file) for file in files}


def show(
    tab: Tab,
    name: str,
    options: dict[str, Any],
    centre: tuple[float, float] | None,
    appearance: bool = False,
    sources: Sources | None = None,
) -> WorldSession:
    versions = settings_versions(tab, name)
    subject = load_within(tab, name, options, appearance, sources)
    setup = sight_of(subject)
    level = setup.level
    keys = np.array(level.chunk_keys())
    if not len(keys):
        raise nowhere_to_stand(level)
    corners = np.insert(keys * CHUNK, 1, 0, axis=1)
    focus = focus_area(level)
    whole = focus or Area.around(np.array(level.frame or [*corners, *(corners + CHUNK - 1)]))
    half = (MAX_BLOCKS_ACROSS if level.is_blocks else MAX_CELLS_ACROSS) // 2
    area = whole
    if max(whole.x1 - whole.x0, whole.z1 - whole.z0) >= 2 * half:
        busiest = (focus or main_area(corners)).holds(corners)
        middle = np.median(corners[busiest], axis=0)
        if centre:
            middle = level.to_cells(np.insert(level.axes.area(centre * 2)[:2], 1, 0))
        x, z = int(middle[0]), int(middle[2])
        area = Area(x - half, z - half, x + half - 1, z + half - 1).clipped(whole)
    session = WorldSession(name, options, setup, area, area == whole, level.window(area), setup.places(area))
    if not session.is_cut and "side_file" not in options:
        session.marked = versions, subject
    return session


def session_in(tab: Tab) -> WorldSession:
    if "world" not in tab.state:
        raise InputError("no level is open in this tab; reload the page")
    session: WorldSession = tab.state["world"]
    return session


def subject_in(tab: Tab) -> Subject:
    """The level as its side file now has it. It is prepared once for all the calls."""
    session = session_in(tab)
    with session.marking:
        versions = settings_versions(tab, session.name)
        if session.marked is None or session.marked[0] != versions:
            name = name_now(tab, session.name, session.level.entry)
            subject = load_within(tab, name, session.options, appearance=bool(session.level.tile_layers))
            if session.is_cut:
                (x0, _, z0), (x1, _, z1) = session.from_page(np.outer((0, 1), session.window.cells.shape)).tolist()
                subject = open_subject(subject.level, {"area": session.level.axes.area((x0, z0, x1, z1))})
            session.marked = versions, subject
        return session.marked[1]


def level_in(tab: Tab) -> Level:
    """That subject's level, or the level alone while its side file is faulty."""
    session = session_in(tab)
    return session.level if session.lacks_side_file else subject_in(tab).level
