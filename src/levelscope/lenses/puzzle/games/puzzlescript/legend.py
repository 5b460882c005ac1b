"""A game's legend: the brushes that its characters make, how its objects look, and the text of its maps."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from levelscope.lenses.puzzle.game import Brush, Sprite
from levelscope.lenses.puzzle.games.puzzlescript.objects import SPRITE_SIDE, Object, numbers_in
from levelscope.lenses.puzzle.games.puzzlescript.palettes import CLEAR
from levelscope.lenses.puzzle.games.puzzlescript.sections import Line, at_line, refuse_extension
from levelscope.lenses.puzzle.games.puzzlescript.source import Program
from levelscope.model.puzzles import Grid, fault, require_size
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError, naming

MAX_SIDE = 512
BACKDROP = "(backdrop)"


@lru_cache(maxsize=8)
def legend_of(program: Program) -> "Legend":
    return Legend(program)


class Legend:
    """Letter case is free, and two characters may mean the same. A level holds only the first, in lower case."""

    def __init__(self, program: Program) -> None:
        self._program, self._objects = program, program.objects
        meanings = self._objects.meanings
        usable = [name for name, meaning in meanings.items() if len(name) == 1 and meaning.kind != "property"]
        firsts = {self._objects.masks[glyph]: glyph for glyph in reversed(usable)}
        self._as_first = {ord(glyph): firsts[self._objects.masks[glyph]] for glyph in usable}
        self.masks = {glyph: self._objects.masks[glyph] for glyph in sorted(firsts.values(), key=usable.index)}

    # Maps

    def read(self, rows: Sequence[Line]) -> Grid:
        """As in PuzzleScript, the first row sets the width, and a short row is filled with its last character."""
        if slip := self.slip(rows):
            raise slip
        width = len(rows[0].text)
        with naming(f"line {rows[0].number}"):
            require_size(width, len(rows), MAX_SIDE)
        return Grid(tuple(self._plain(row.text[:width].ljust(width, row.text[-1])) for row in rows))

    def slip(self, rows: Sequence[Line]) -> InputError | None:
        for row in rows:
            if set(self._plain(row.text)) <= self.masks.keys():
                continue
            refuse_extension("levels", row.number, row.text.split()[0])
            column, glyph = next(one for one in enumerate(row.text) if self._plain(one[1]) not in self.masks)
            is_property = glyph.lower() in self._objects.meanings
            reason = "is defined with `or`, so a map cannot use it" if is_property else "is not in the legend"
            return fault((row.number, row.column + column + 1), f"{glyph!r} {reason}")
        return None

    def ragged_note(self, rows: Sequence[Line]) -> tuple[str, ...]:
        ragged = [row.number for row in rows if len(row.text) != len(rows[0].text)]
        return (at_line(ragged[0], "this row is not as long as the map's first, and is made so"),) if ragged else ()

    def spelt(self, row: str, as_before: str = "") -> str:
        """A row for the file. A cell that has not changed keeps the character that it had."""
        old = as_before.ljust(len(row))
        return "".join(
            kept if self._plain(kept) == glyph else self._objects.spellings[glyph]
            for glyph, kept in zip(row, old, strict=False)
        )

    def rewrite(self, text: str, old: Sequence[Line], level: Grid) -> str:
        """The text, with the level in place of these rows. Comments in and around them stay where they are."""
        lines = text.split("\n")
        added = [" " * old[-1].column + self.spelt(row) for row in level.rows[len(old) :]]
        lines[old[-1].number : old[-1].number] = added
        for y, (number, column, before, _) in reversed(list(enumerate(old))):
            line, row = lines[number - 1], self.spelt(level.rows[y], before) if y < level.height else ""
            line = line[:column] + row + line[column + len(before) :]
            lines[number - 1 : number] = [line] if line.strip() else []
        return "\n".join(lines)

    def _plain(self, text: str) -> str:
        return text.lower().translate(self._as_first)

    def objects(self, level: Grid) -> Array:
        """As [layer, x, y]. A cell with no background gets the level's first, or else the game's."""
        codes, stacks = self._stacks
        slots: Array = np.ascontiguousarray(stacks[:, np.searchsorted(codes, level.codes().T)])
        layer = self._objects.layer_of[self._objects.background]
        is_bare = slots[layer] == self._objects.empty[layer]
        slots[layer][is_bare] = next(iter(slots[layer][~is_bare]), self._objects.background)
        return slots

    @cached_property
    def _stacks(self) -> tuple[Array, Array]:
        """The characters' code points in order, and their objects as [layer, character]."""
        stacks = np.repeat(np.array(self._objects.empty, np.int16)[:, None], len(self.masks), axis=1)
        for index, glyph in enumerate(sorted(self.masks)):
            for number in numbers_in(self.masks[glyph]):
                stacks[self._objects.layer_of[number], index] = number
        return np.array(sorted(map(ord, self.masks))), stacks

    # Brushes and sprites

    def brushes(self, maps: Sequence[Sequence[Line]]) -> tuple[Brush, ...]:
        """The eraser is first: of the characters that stand for least, the one that the maps use most."""
        uses = Counter(self._plain("".join(row.text for rows in maps for row in rows)))
        ground = self._objects.layers[self._objects.layer_of[self._objects.background]]
        eraser = min(self.masks, key=lambda glyph: ((self.masks[glyph] & ~ground).bit_count(), -uses[glyph]))
        return tuple(sorted(self._brushes, key=lambda brush: brush.glyph != eraser))

    @cached_property
    def _brushes(self) -> list[Brush]:
        brushes: dict[str, Brush] = {}
        for glyph, mask in self.masks.items():
            named = self._drawn(mask & ~(1 << self._objects.background) or mask)
            name = " and ".join(one.name for one in reversed(named))
            name += f" ({glyph})" if name.lower() in brushes else ""
            is_player = self.has_player(glyph)
            look = self._look(name, self._drawn(mask))
            brushes[name.lower()] = Brush(name, glyph, look.colour, "fill", not is_player, 0, look.sprite, is_player)
        return list(brushes.values())

    def has_player(self, glyph: str) -> bool:
        return bool(self.masks[glyph] & self._program.player.mask)

    @cached_property
    def looks(self) -> tuple[Brush, ...]:
        objects = (self._look(one.name, [one]) for one in self._objects.by_number if one)
        return Brush(BACKDROP, "", self._program.backdrop), *objects

    def _drawn(self, mask: int) -> list[Object]:
        return [one for number in numbers_in(mask) if (one := self._objects.by_number[number])]

    def _look(self, name: str, stack: Sequence[Object]) -> Brush:
        """The objects drawn over one another, from the lowest."""
        pixels = [[CLEAR] * SPRITE_SIDE for _ in range(SPRITE_SIDE)]
        for one in stack:
            for row, digits in zip(pixels, one.rows or ["0" * SPRITE_SIDE] * SPRITE_SIDE, strict=False):
                for x, digit in enumerate(digits[:SPRITE_SIDE]):
                    if digit != "." and one.colours[int(digit)] != CLEAR:
                        row[x] = one.colours[int(digit)]
        colours = [colour for colour, _ in Counter(pixel for row in pixels for pixel in row).most_common()]
        colours = [colour for colour in colours if colour != CLEAR]
        digits_of = {colour: np.base_repr(number, 36) for number, colour in enumerate(colours)} | {CLEAR: "."}
        sprite = Sprite(tuple(colours), tuple("".join(map(digits_of.__getitem__, row)) for row in pixels))
        return Brush(name, "", colours[0] if colours else self._program.backdrop, sprite=sprite)
