"""Tells a Godot project's levels from its menus, and from the scenes that are only parts of levels."""

import re
from pathlib import Path

from levelscope.formats.readers.godot.player import find_player
from levelscope.formats.readers.godot.project import Project, SceneNode, reading_godot
from levelscope.formats.understand.vocabulary import LEVELS, MENUS, TEMPLATES, has_word
from levelscope.runtime.errors import InputError

_NO_LEVELS = (MENUS | TEMPLATES) - {"main", "hub", "lobby"}


def levels_in(folder: Path) -> list[Path]:
    """The scenes with ground, and a player or a level's name. One that is so named and cannot be read counts too."""
    project, levels, parts = Project(folder), [], set[Path]()
    for path in project.listed(".tscn", ".scn"):
        place = path.relative_to(project.root)
        is_named = has_word(path.stem, LEVELS) and not has_word(path.stem, MENUS | TEMPLATES)
        if "addons" in place.parts:
            continue
        try:
            with project.trying(), reading_godot():
                root = project.tree(path)
                player = find_player(root.walk(), project)
                others = project.scenes_in(path)
        except InputError:
            levels += [path] if is_named else []
            continue
        is_part = player is root or root.type.startswith(("TileMap", "GridMap")) or has_word(path.stem, _NO_LEVELS)
        if (player or is_named) and not is_part and any(map(_is_ground, root.walk())):
            levels.append(path)
            parts.update(one for one, is_inherited in others if is_inherited or not re.search(r"\d", one.stem))
    return [folder / path.relative_to(project.root) for path in levels if path not in parts]


def _is_ground(node: SceneNode) -> bool:
    has_tiles = any(name.endswith(("tile_data", "tile_map_data")) for name in node.properties)
    return has_tiles or node.type.startswith(("GridMap", "StaticBody", "CSG", "Unread"))
