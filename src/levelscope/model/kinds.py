"""Cell kinds, and the palette that numbers them."""

import copy
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

TRANSPARENT, PASSABLE, STANDABLE, NATURAL = 1, 2, 4, 8
MAX_KINDS = 65536


class Shape(NamedTuple):
    """How a block meets a walker in its middle. Heights are shares of its cell, and a fence is higher than its cell.

    Sides are sets of bits: east, south, west and north, from the lowest.
    """

    bottom: float = 0.0
    top: float = 1.0  # It is 0 for a block that can be walked through.
    half_steps: int = 0  # The sides from which stairs are half as high.
    panels: int = 0  # The sides that something thin and upright closes, as an open trapdoor does.
    hatch: bool = False  # It opens for someone who climbs up to it.
    needs_switch: bool = False  # It is a door that does not open by hand.
    climbable: bool = False


class Optics(NamedTuple):
    """What a block does to block light, which has levels from 0 to 15.

    `cover` has a bit for each eighth of the cell that shuts light out at the cell's faces: bit 4x + 2y + z, where each
    of x, y and z is 0 or 1. Light cannot cross a face that the cells on its two sides cover between them.
    """

    emission: int = 0
    opacity: int = 15  # The levels that light loses as it enters. It always loses one.
    cover: int = 0
    has_base: bool = False  # Its bottom face is shut, though it may be too thin to cover any eighth.


@dataclass(frozen=True)
class Kind:
    """What fills a cell. By default it is solid: opaque, and good to stand on."""

    name: str
    state: tuple[tuple[str, str], ...] = ()
    transparent: bool = False
    passable: bool = False
    standable: bool = True
    natural: bool = False  # Terrain: what lies under it is a cave.
    known: bool = True  # False where the properties are a guess.
    colour: tuple[int, int, int] = (150, 150, 150)
    shape: Shape | None = None  # Without one, it fills its cell unless it is passable.
    optics: Optics | None = None  # Without them, it gives no light, and stops light unless it is transparent.

    def __hash__(self) -> int:
        return hash((self.name, self.state))

    @property
    def flags(self) -> int:
        return (
            TRANSPARENT * self.transparent
            | PASSABLE * self.passable
            | STANDABLE * self.standable
            | NATURAL * self.natural
        )


AIR = Kind("minecraft:air", transparent=True, passable=True, standable=False, colour=(255, 255, 255))


class Palette:
    """Numbers kinds as a reader meets them. Air is always 0.

    `adjust` changes each new kind, for a user's own block properties.
    """

    def __init__(self, adjust: Callable[[Kind], Kind] = replace) -> None:
        self.kinds = [AIR]
        self._flags = bytearray([AIR.flags])
        self._adjust = adjust
        self._numbers = {AIR: 0}
        self._lock = threading.Lock()

    def number(self, kind: Kind) -> int:
        if (known := self._numbers.get(kind)) is not None:
            return known
        with self._lock:
            if kind not in self._numbers:
                if len(self.kinds) == MAX_KINDS:
                    raise InputError(f"it has more than {MAX_KINDS:,} kinds of block, which is the limit")
                self.kinds.append(self._adjust(kind))
                self._flags.append(self.kinds[-1].flags)
                self._numbers[kind] = len(self.kinds) - 1
            return self._numbers[kind]

    def numbers(self, kinds: Iterable[Kind]) -> Array:
        return np.array([self.number(kind) for kind in kinds], np.uint16)

    def flags(self) -> Array:
        """Each kind's TRANSPARENT, PASSABLE, STANDABLE and NATURAL bits, as uint8."""
        return np.frombuffer(self._flags[:], np.uint8)

    def name_numbers(self) -> Array:
        """A number for each kind that is the same for all states of one block."""
        return np.unique([kind.name for kind in self.kinds], return_inverse=True)[1]

    def unknown_names(self) -> list[str]:
        """The blocks met so far whose properties are a guess."""
        return sorted({kind.name for kind in self.kinds if not kind.known})

    def with_unknown_as_air(self) -> "Palette":
        opened = copy.copy(self)
        opened.kinds = [kind if kind.known else AIR for kind in self.kinds]
        opened._flags = bytearray(kind.flags for kind in opened.kinds)
        return opened

    def colours(self) -> Array:
        return np.array([kind.colour for kind in self.kinds], np.uint8)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.Lock())
