"""A level in the making, the small changes that can be made to it, and the things that could be taken out of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from random import Random

import numpy as np

from levelscope.lenses.puzzle.game import Game
from levelscope.lenses.puzzle.proposing.style import Style
from levelscope.lenses.puzzle.proposing.symmetry import Symmetry
from levelscope.model.puzzles import DIRECTIONS, Cell, Grid
from levelscope.runtime.arrays import Array

_STEPS = tuple(DIRECTIONS.values())
_LEAST_SIDE = 3


@dataclass(frozen=True, eq=False)
class Draft:
    """Arrays are [y, x], and lose and gain rows and columns with the level."""

    level: Grid
    original: Array  # The codes of the author's level that it began as.
    locked: Array
    source: int  # Which of the author's levels that was.
    outside: str | None = None  # The tile that lay outside its wall, which is wall while it is a draft.
    keeps_size: bool = False
    symmetry: Symmetry | None = None

    def with_tiles(self, cells: Sequence[Cell], tiles: str) -> "Draft":
        level = self.level
        for cell, tile in zip(cells, tiles, strict=True):
            level = level.with_tile(cell, tile)
        return replace(self, level=level)

    def free_cells(self, among: Array | bool = True) -> list[Cell]:
        """Those of a mask that are not locked, and hold no body."""
        is_free = ~self.locked & among
        for x, y in chain.from_iterable(self.level.bodies().values()):
            is_free[y, x] = False
        return _cells_in(is_free)

    def with_copies(self, axis: int, line: int, copies: int, style: Style) -> "Draft | None":
        """With a column (axis 0) or a row taken out, or doubled. None if that would cut a body or a locked piece."""
        level, size = self.level, (self.level.width, self.level.height)[axis]
        tiles = [row[line] for row in level.rows] if axis == 0 else level.rows[line]
        locks = np.take(self.locked, line, 1 - axis).tolist()
        has_piece = any(tile not in style.terrain and (copies or lock) for tile, lock in zip(tiles, locks, strict=True))
        has_body = any(cell[axis] == line for cells in level.bodies().values() for cell in cells)
        if self.keeps_size or has_piece or has_body or not 0 < line < size - 1 or size + copies <= _LEAST_SIDE:
            return None
        kept = [*range(line), *[line] * copies, *range(line + 1, size)]
        picked = level.picked(kept, range(level.height)) if axis == 0 else level.picked(range(level.width), kept)
        original, locked = (np.take(one, kept, 1 - axis) for one in (self.original, self.locked))
        return replace(self, level=picked, original=original, locked=locked)

    def asymmetry(self, style: Style) -> tuple[int, int]:
        """In its terrain, and in its pieces."""
        return self.symmetry.breaks(self.level, style) if self.symmetry else (0, 0)

    def with_symmetry(self, symmetry: Symmetry, style: Style) -> "Draft":
        """The terrain that differs from its image becomes floor, which is the least likely to shut a way."""
        level = self.level
        cells = self.free_cells(~style.pieces_in(level.codes()) & (level.codes() != ord(style.floor)))
        cells = [cell for cell in cells if level[symmetry.image(level, style, cell)] not in (level[cell], "")]
        return replace(self.with_tiles(cells, style.floor * len(cells)), symmetry=symmetry)

    def mirrored(self, before: "Draft", style: Style) -> "Draft":
        """With what has changed since then done on the other side too, as far as its symmetry goes."""
        if self.symmetry is None or self.locked.shape != before.locked.shape:
            return self
        cells = _cells_in(self.level.codes() != before.level.codes())
        many = {tile for tile, (_, most) in style.counts.items() if most > 1 and self.symmetry.odd_pieces is not None}
        draft, free, tiles = self, set(self.free_cells()).difference(cells), style.terrain | many
        for cell in cells:
            image = self.symmetry.image(before.level, style, cell)
            if image in free and self.level[image] in tiles:
                draft = draft.with_tiles([image], self.level[cell] if self.level[cell] in tiles else style.floor)
        return draft

    def likeness(self, style: Style) -> float:
        """The share of its pieces that lie where the author put them."""
        codes = self.level.codes()
        is_piece = ~self.locked & style.pieces_in(codes)
        return float((is_piece & (codes == self.original)).sum() / max(is_piece.sum(), 1))

    def wall_likeness(self, style: Style) -> float:
        """The share of the sides of its inner walls that lie where the author put them."""
        now, was = (one[1:-1, 1:-1] == ord(style.wall) for one in (self.level.codes(), self.original))
        sides = [(np.diff(now, axis=axis), np.diff(was, axis=axis)) for axis in range(2)]
        return float(sum((new & old).sum() for new, old in sides) / max(sum(new.sum() for new, _ in sides), 1))

    def finished(self, style: Style) -> Grid:
        """With the author's outside, wherever the wall touches nothing but wall."""
        if self.outside is None or self.outside in style.counts:  # A piece out there is only an ornament.
            return self.level
        from scipy import ndimage

        is_buried = ~ndimage.binary_dilation(self.level.codes() != ord(style.wall), np.ones((3, 3), bool))
        is_outside = ndimage.binary_propagation(is_buried & self.locked, mask=is_buried)
        cells = _cells_in(is_outside)
        return self.with_tiles(cells, self.outside * len(cells)).level


def _cells_in(mask: Array) -> list[Cell]:
    rows, columns = np.nonzero(mask)
    return list(zip(columns.tolist(), rows.tolist(), strict=True))


def changed(draft: Draft, game: Game, style: Style, palette: Sequence[str], chance: Random) -> Draft | None:
    """After one random change, or None if the one that was drawn cannot be made. `palette` is the pieces to add."""
    level, free = draft.level, draft.free_cells()
    if not free:
        return None
    kinds = ("terrain", "shift", "jump", "remove", "add", "resize", "relocate", "body")
    (kind,) = chance.choices(kinds, (34, 18, 14, 6, 6, 10, 5, 8 if level.bodies() else 0))
    if kind == "terrain":
        return _reshaped(draft, style, free, chance)
    if kind == "resize":
        axis, copies = chance.randrange(2), chance.choice((0, 0, 2))
        size, (least, most) = (level.width, level.height)[axis], style.sizes[axis]
        is_allowed = size < most if copies else size > least
        return _resized(draft, style, axis, chance.randrange(size), copies) if is_allowed else None
    if kind == "body":
        return _with_body_moved(draft, game, style, chance)
    pieces, floors = (
        draft.free_cells(style.pieces_in(level.codes())),
        draft.free_cells(level.codes() == ord(style.floor)),
    )
    if kind == "remove" and pieces:
        return draft.with_tiles(
            cells := chance.sample(pieces, min(chance.randint(1, 2), len(pieces))), style.floor * len(cells)
        )
    if kind == "add" and palette and len(floors) > 1:
        count = chance.randint(1, 2)
        return draft.with_tiles(chance.sample(floors, count), "".join(chance.choices(palette, k=count)))
    if (
        kind == "relocate"
        and pieces
        and (movable := [one for one in game.brushes if one.relocates and game.cells_of(level, one)])
    ):
        moved = game.edited(level, chance.choice(pieces + floors), chance.choice(movable).name)
        return replace(draft, level=moved) if (moved.codes() == level.codes())[draft.locked].all() else None
    if kind in ("shift", "jump") and pieces and floors:
        (x, y), (across, down) = chance.choice(pieces), chance.choice(_STEPS)
        run = [(x, y)]
        while chance.random() < 0.5 and (behind := (run[-1][0] - across, run[-1][1] - down)) in pieces:
            run.append(behind)
        cells = [(x + across, y + down) if kind == "shift" else chance.choice(floors), *run]
        if cells[0] in free:
            cells = cells if kind == "shift" else cells[:2]
            return draft.with_tiles(cells, "".join(level[cell] for cell in (*cells[1:], cells[0])))
    return None


def _resized(draft: Draft, style: Style, axis: int, line: int, copies: int) -> Draft | None:
    """In a symmetric draft, the line's image goes or doubles with it."""
    image = draft.symmetry.image(draft.level, style, (line, line))[axis] if draft.symmetry else line
    size = (draft.level.width, draft.level.height)[axis]
    if not 0 <= image < size or (image != line and size + 2 * (copies - 1) > style.sizes[axis][1]):
        return None
    resized = draft.with_copies(axis, max(line, image), copies, style)
    return resized if resized is None or image == line else resized.with_copies(axis, min(line, image), copies, style)


def _reshaped(draft: Draft, style: Style, free: Sequence[Cell], chance: Random) -> Draft | None:
    """A short run of terrain becomes like what lies beside it, or now and then starts a wall of its own."""
    level, (x, y) = draft.level, chance.choice(free)
    others = [level[x + across, y + down] for across, down in _STEPS]
    others = [tile for tile in others if tile in style.spreading and tile != level[x, y]]
    if not others and (level[x, y] == style.wall or chance.random() < 0.5):
        return None
    tile, (across, down) = chance.choice(others or [style.wall]), chance.choice(_STEPS)
    run = [(x + step * across, y + step * down) for step in range(chance.choice((1, 1, 1, 2, 2, 3)))]
    run = [cell for cell in run if cell in free and level[cell] in style.terrain]
    return draft.with_tiles(run, tile * len(run)) if run else None


def _with_body_moved(draft: Draft, game: Game, style: Style, chance: Random) -> Draft | None:
    label, cells = chance.choice(sorted(draft.level.bodies().items()))
    level = _without_cells(draft.level, game, cells)
    room = {cell for cell in replace(draft, level=level).free_cells() if level[cell] == style.floor}
    across, down = chance.randint(-3, 3), chance.randint(-3, 1)
    while style.bodies_rest and all((x + across, y + down + 1) in room for x, y in cells):
        down += 1
    if any(draft.locked[y, x] or (x + across, y + down) not in room for x, y in cells):
        return None
    for x, y in cells:
        level = game.paint(level, (x + across, y + down), label)
    return replace(draft, level=level)


def _without_cells(level: Grid, game: Game, cells: Sequence[Cell]) -> Grid:
    for cell in cells:
        level = game.paint(level, cell, game.brushes[0].name)
    return level


def simpler(draft: Draft, game: Game, style: Style, is_closed: bool) -> Iterator[Draft]:
    """The draft without each of its pieces, islands of terrain, pockets of floor, and empty rows and columns.

    A thing goes with its image, if it has one. A piece may then also go alone, but symmetric terrain stays so.
    """
    asymmetry = draft.asymmetry(style)[0]
    for other in _with_less(draft, game, style, is_closed):
        both = other.mirrored(draft, style)
        for one in (both, other) if both.level != other.level else (other,):
            if one.asymmetry(style)[0] <= asymmetry:
                yield one


def _with_less(draft: Draft, game: Game, style: Style, is_closed: bool) -> Iterator[Draft]:
    from scipy import ndimage

    level, free, codes = draft.level, draft.free_cells(), draft.level.codes()
    for cell in free:
        if level[cell] not in style.terrain:
            yield draft.with_tiles([cell], style.floor)
    for cells in level.bodies().values():
        if not any(draft.locked[y, x] for x, y in cells):
            yield replace(draft, level=_without_cells(level, game, cells))
    for tile in sorted(style.terrain - {style.floor}):
        for rows, columns in ndimage.value_indices(ndimage.label(codes == ord(tile))[0], ignore_value=0).values():
            if not draft.locked[rows, columns].any():
                yield draft.with_tiles(list(zip(columns.tolist(), rows.tolist(), strict=True)), style.floor * len(rows))
    if is_closed:
        for rows, columns in ndimage.value_indices(ndimage.label(codes != ord(style.wall))[0], ignore_value=0).values():
            if not draft.locked[rows, columns].any() and (codes[rows, columns] == ord(style.floor)).all():
                yield draft.with_tiles(list(zip(columns.tolist(), rows.tolist(), strict=True)), style.wall * len(rows))
        for x, y in free:
            if (
                level[x, y] == style.floor
                and sum(level[x + across, y + down] == style.wall for across, down in _STEPS) > 2
            ):
                yield draft.with_tiles([(x, y)], style.wall)
    for axis, lines in enumerate((list(zip(*level.rows, strict=True)), level.rows)):
        for line, tiles in enumerate(lines):
            is_spare = len(lines) > style.sizes[axis][0] or set(tiles) == {style.wall}
            if set(tiles) <= style.terrain and is_spare:
                yield from filter(None, [_resized(draft, style, axis, line, 0)])
