"""A game in hand, one tick at a time: for live play, and for showing a replay."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from levelscope.lenses.dungeon import game
from levelscope.lenses.dungeon.walkable import require_playable
from levelscope.model.dungeon import Dungeon
from levelscope.model.recording import KEYS, MAX_TICKS, Recording, event_array, key_number
from levelscope.runtime.errors import InputError


class Session:
    """One live play of a dungeon, for a program that draws the game itself. It calls `step` 20 times a second.

    Args:
        dungeon: The map to play.
        faces_right: Whether the player starts facing right, as in live play, or up.

    Raises:
        InputError: The dungeon cannot be played.

    Example:
        >>> levelscope.Session(levelscope.load_dungeon("example:cellar")).over
        False
    """

    def __init__(self, dungeon: Dungeon, *, faces_right: bool = True) -> None:
        require_playable(dungeon)
        self.dungeon, self._faces_right, self._game = dungeon, faces_right, game.new_game(dungeon, faces_right)
        self._events: list[tuple[int, int]] = []
        self._swings: list[list[int]] = []

    @property
    def tick(self) -> int:
        """How many steps have been played."""
        return int(self._game.player["tick"][0])

    @property
    def over(self) -> bool:
        """Whether the play has ended."""
        return bool(self._game.player["outcome"][0] != game.PLAYING) or self.tick == MAX_TICKS

    def step(self, keys: Iterable[str] = ()) -> dict[str, Any]:
        """Take the key events since the last step, such as `R+`, `R-` and `hit`, play a tick, and give the `frame`."""
        numbers = [key_number(key) for key in keys]
        if not self.over:
            for key in numbers:
                self._events.append((self.tick, key))
                game.press(self._game, key)
            self._swings = [game.SWING_BOXES[y + 1, x + 1].tolist() for count, x, y in self._game.swings if count]
            game.advance(self._game)
        return self.frame()

    def frame(self) -> dict[str, Any]:
        """All that moves, as JSON values. A box is x, y, width and height in the map's pixels."""
        player = dict(zip(self._game.player.dtype.names or (), self._game.player[0].item(), strict=True))
        x, y = player["x"], player["y"]
        ghosts = self._game.ghosts[["x", "y", "width", "height", "hp", "awake"]].tolist()
        items = self._game.items[["kind", "x", "y", "width", "height", "present"]].tolist()
        return {
            **{name: player[name] for name in ("tick", "hp", "coins", "kills")},
            "outcome": game.OUTCOMES[player["outcome"]] if self.over else None,
            "player": [x, y, game.PLAYER_SIZE, game.PLAYER_SIZE],
            "facing": [player["facing_x"], player["facing_y"]],
            "swings": [[x + right, y + down, *size] for right, down, *size in self._swings],
            "ghosts": [
                {"box": [left - game.CENTRE + x, top - game.CENTRE + y, width, height], "hp": hp, "awake": bool(awake)}
                for left, top, width, height, hp, awake in ghosts
                if hp > 0
            ],
            "items": [
                {"kind": "coin" if kind == game.COINS else "heart", "box": box} for kind, *box, there in items if there
            ],
        }

    def recording(self, player: str = "player", ratings: Mapping[str, Sequence[float]] | None = None) -> Recording:
        """The play so far. A feeling's ratings are one value for the start and one for each tick."""
        if not self.tick:
            raise InputError("nothing has been played yet")
        rated = {feeling: np.asarray(values, float) for feeling, values in (ratings or {}).items()}
        return Recording(self.dungeon, self.tick, event_array(self._events), rated, player, self._faces_right)


def frames(recording: Recording) -> Iterator[dict[str, Any]]:
    """The frame of a recording's start, and of each tick."""
    session, keys = Session(recording.dungeon, faces_right=recording.faces_right), defaultdict(list)
    for tick, key in recording.events.tolist():
        keys[tick].append(KEYS[key])
    yield session.frame()
    while session.tick < recording.ticks and not session.over:
        yield session.step(keys[session.tick])
