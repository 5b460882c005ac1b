"""Scenes: levels of simple shapes, built in Python or written by hand as TOML in a `.scene` file."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from levelscope.formats.building import build_level
from levelscope.formats.nodes import Node
from levelscope.formats.reading import ReadOptions
from levelscope.formats.registry import Format, first_bytes
from levelscope.formats.settings.markup import Markup, marked_up
from levelscope.model.level import Level
from levelscope.model.objects import point
from levelscope.model.props import MAX_COORDINATE, Prop
from levelscope.model.shapes import placed_shape
from levelscope.model.understanding import Fact, Source
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.files import PathLike, write_atomically
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import place

ENDING = ".scene"


@dataclass
class Scene(Brief):
    """A level of simple shapes that is built in Python: flat ground at height 0, and props on it.

    Attributes:
        width: The ground runs from x = 0 to here. With no width there is no ground.
        depth: The ground runs from z = 0 to here.
        start: Where the player starts, as x, y, z or as x, z on the ground.
        end: Where the level ends, in the same way.
        name: What reports call it.
        props: Its objects. `add` makes one.

    Example:
        >>> yard = levelscope.Scene(20, 20, start=(2, 2), end=(18, 18))
        >>> wall = yard.add("Wall", at=(10, 10), size=(20, 3, 1))
        >>> levelscope.access(yard).end_is_reachable
        False
    """

    width: float = 0
    depth: float = 0
    start: Sequence[float] | None = None
    end: Sequence[float] | None = None
    name: str = "scene"
    props: list[Prop] = field(default_factory=list)

    def add(self, name: str, at: Sequence[float], size: Sequence[float] = (1, 1, 1), **more: Any) -> Prop:
        """Add a prop. `more` may be `shape`, `tags`, `turn`, `passable` and `see_through`."""
        self.props.append(Prop(name, at, size, **more))
        return self.props[-1]

    def level(self) -> Level:
        """The scene as a Level, which every lens takes."""
        from levelscope.space.voxels import with_cells  # Reading a file's format needs no Numba.

        return with_cells(self.built(Markup()))

    def built(self, markup: Markup) -> Level:
        """The Level, with what a side file says of it."""

        def ground_under(at: Sequence[float]) -> float:
            return markup.terrain.height_at(at[0], at[-1]) if markup.terrain else 0.0

        require_range("the scene's width and depth", min(self.width, self.depth), 0, MAX_COORDINATE)
        roots = []
        for prop in self.props:
            traits = {trait for trait in ("passable", "see_through") if getattr(prop, trait)}
            roots.append(Node(prop.name, prop.triangles(ground_under(prop.at)), tags=list(prop.tags), traits=traits))
            roots[-1].is_whole = True
        if self.width and self.depth:
            slab = placed_shape("box", (self.width / 2, -1, self.depth / 2), (self.width, 1, self.depth))
            roots.append(Node("Ground", slab, traits={"ground"}))
        level = replace(build_level(SCENE, roots, markup), name=self.name)
        for which, at in (("start", self.start), ("end", self.end)):
            if at is not None:
                foot = Prop(which, at).foot(ground_under(at))
                setattr(level, which, point(part * (markup.scale or 1) for part in foot))
                level.understanding = level.understanding.with_facts(
                    Fact(f"the {which}", f"at {place(foot)}", Source.FILE)
                )
        if self.end is not None and not any(trigger.ends and trigger.needs for trigger in level.workings.triggers):
            level.workings = level.workings.without_exits()
        return level

    def text(self) -> str:
        """The scene as the TOML of a `.scene` file."""
        import tomlkit

        from levelscope.formats.settings.side_file import FORMAT_VERSION

        def written(value: Any) -> str:
            if isinstance(value, str | bool):
                return tomlkit.item(value).as_string()
            return f"[{', '.join(map(written, value))}]" if hasattr(value, "__len__") else f"{value:.15g}"

        head = {
            "format_version": FORMAT_VERSION,
            "size": (self.width, self.depth),
            "start": self.start,
            "end": self.end,
        }
        lines = [f"{key} = {written(value)}" for key, value in head.items() if value is not None]
        defaults = {entry.name: entry.default for entry in fields(Prop)}
        for prop in self.props:
            given = (f"{key} = {written(value)}" for key, value in asdict(prop).items() if value != defaults[key])
            lines += ["", "[[objects]]", *given]
        return "\n".join(lines) + "\n"

    @public
    def save(self, path: PathLike) -> Path:
        """Write a `.scene` file, and give its path."""
        if Path(path).suffix.lower() != ENDING:
            raise InputError(f"{path}: a scene's name must end in {ENDING}")
        write_atomically(Path(path), self.text())
        return Path(path)


def read(path: Path, options: ReadOptions) -> Level:
    """A scene file may also hold all that a side file can."""
    from levelscope.formats.readers.scene_file import SceneFile
    from levelscope.formats.settings.toml import read_toml

    content = read_toml(path, SceneFile)
    if not (content.objects or content.terrain or all(content.size)):
        raise InputError("it is empty: a scene needs a size, terrain or objects")
    own = content.markup(path)
    scene = Scene(*content.size, content.start, content.end, props=list(own.props))
    level = marked_up(scene.built(own.overlaid(options.markup)), replace(own, start=None, end=None, props=()))
    if options.markup.files:
        return level
    facts = (
        one._replace(source=Source.FILE) if one.source is Source.SIDE_FILE else one for one in level.understanding.facts
    )
    return replace(level, understanding=replace(level.understanding, facts=tuple(facts)))


def _is_scene(path: Path) -> bool:
    return bool(re.search(rb"^\[\[objects]]|^size *= *\[", first_bytes(path), re.MULTILINE))


SCENE = Format("scene", (ENDING,), read, _is_scene)
FORMATS = [SCENE]
