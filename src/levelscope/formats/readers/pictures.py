"""The pictures and the colours that level files name. A picture that cannot be had never stops a level from opening."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

from levelscope.formats.references import referenced
from levelscope.model.appearance import Picture, Rgba
from levelscope.runtime.errors import InputError

MAX_PICTURE_BYTES = 64 * 2**20


class Pictures:
    """Reads each picture once."""

    def __init__(self) -> None:
        self._read: dict[tuple[Path, str, Rgba | None], Picture] = {}

    def named(self, source: Path, reference: str, colour_key: Rgba | None = None) -> Picture:
        """The picture that `source` means by `reference`, or else one of that name beside it, as a drop leaves it."""
        key = source.parent, reference, colour_key
        if key not in self._read:
            name = PureWindowsPath(reference).name
            self._read[key] = Picture(name, path=source.parent / name)
            for candidate in (reference, name):
                with suppress(InputError, OSError):
                    path = referenced(source, candidate, "picture")
                    if path.stat().st_size <= MAX_PICTURE_BYTES:
                        self._read[key] = Picture(name, path.read_bytes(), path, colour_key)
                        break
        return self._read[key]


def hex_colour(text: str, opacity: float = 1.0) -> Rgba:
    """From `#RRGGBB`, or from Tiled's `#AARRGGBB`."""
    *alpha, red, green, blue = (part / 255 for part in bytes.fromhex(text.removeprefix("#")))
    return red, green, blue, opacity * (alpha[0] if alpha else 1)


@contextmanager
def ignoring_damage() -> Iterator[None]:
    """What cannot be drawn as the file says is left to be drawn plainly, as the level can still be measured."""
    with suppress(InputError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        yield
