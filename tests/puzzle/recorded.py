"""Replays the reference engine's recorded plays: with undo, restart and ticks, from level to level, on its dice."""

from itertools import islice

import numpy as np

from levelscope.lenses.puzzle.engine.appendix import appended
from levelscope.lenses.puzzle.games.puzzlescript.board import Board
from levelscope.lenses.puzzle.games.puzzlescript.layout import AGAIN, CHANGED, DICE, RESTART, WON
from levelscope.lenses.puzzle.games.puzzlescript.legend import legend_of
from levelscope.lenses.puzzle.games.puzzlescript.rules import ACTION, DOWN, LEFT, RIGHT, UP
from levelscope.lenses.puzzle.games.puzzlescript.sections import split_sections
from levelscope.lenses.puzzle.games.puzzlescript.slots import restore
from levelscope.lenses.puzzle.games.puzzlescript.source import read_source
from levelscope.lenses.puzzle.games.puzzlescript.turns import NO_INPUT, START, turn
from levelscope.runtime.compiling.kernels import hot_kernel

MOTIONS = dict(enumerate((UP, LEFT, DOWN, RIGHT, ACTION))) | {"tick": NO_INPUT, "restart": START}


def rc4_dice(seed):
    """Seven bytes of the RC4 cipher's stream make each number."""
    key, box, j = str(seed).encode(), list(range(256)), 0
    for i in range(256):
        j = (j + box[i] + key[i % len(key)]) % 256
        box[i], box[j] = box[j], box[i]
    i = j = 0
    while True:
        number = 0
        for _ in range(7):
            i = (i + 1) % 256
            j = (j + box[i]) % 256
            box[i], box[j] = box[j], box[i]
            number = 256 * number + box[(box[i] + box[j]) % 256]
        yield number / 2**56


def screens(text):
    """Each level's rows, with None for each message between them."""
    firsts = {rows[0].number: rows for rows in read_source(text).maps}
    lines = split_sections(text)["levels"]
    return [firsts.get(one.number) for one in lines if one.number in firsts or one.text.lower().startswith("message")]


@hot_kernel
def one_turn(record, motion):
    return turn(record, motion)


class Replay:
    def __init__(self, text, screen, seed=None):
        self.program, self.screens, self.dice = read_source(text).program, screens(text), rc4_dice(seed)
        self.used_dice, self.board = False, None
        self.can_restart = any("restart" in rule.commands for rule in self.program.written)
        self.enter(screen)

    def enter(self, screen):
        """On a message, and after the last level, the last grid stays, and it can no longer be won."""
        self.screen, self.is_shown = screen, screen < len(self.screens) and self.screens[screen] is not None
        if self.is_shown:
            legend = legend_of(self.program)
            self.board = Board(self.program, legend.objects(legend.read(self.screens[screen])), True, True)
            self.key, self.past = self.board.as_drawn, []
            self.refill(DICE)
            self.play(START)

    def refill(self, used):
        if self.board.record["has_dice"]:
            dice = appended(self.board.record, "dice", float, DICE)
            dice[:] = [*dice[used:], *islice(self.dice, min(used, DICE))]
            self.board.record["rolled"] = 0

    def play(self, motion):
        self.past += self.before_restart(motion)
        self.board.record["rolled"] = 0
        first, *rest = self.board.play(self.key, motion)
        self.key = (first & ~WON, *rest)
        if rolled := self.board.record["rolled"]:
            self.used_dice = True
            self.refill(rolled)
        if first & WON and self.is_shown:
            self.enter(self.screen + 1)

    def before_restart(self, motion):
        """A rule's restart can be undone, to the start of that turn, though `again` began it."""
        record = self.board.record
        key = appended(record, "key", np.int64, record["half"])
        restore(record, np.array(self.key), 0)
        for _ in range(1000 if motion != START and self.can_restart else 0):
            before, record["work_left"] = tuple(key.tolist()), 10**8
            commands, motion = one_turn(record, motion), NO_INPUT
            if commands & RESTART:
                return [before]
            if not (commands & AGAIN and commands & CHANGED):
                break
        return []

    def press(self, pressed):
        half = self.board.record["half"]
        if pressed == "undo":
            while self.past and self.past[-1] == self.key[:half]:
                self.past.pop()
            if self.past and "noundo" not in self.program.prelude:
                self.key = self.past.pop() + self.key[half:]
        elif pressed != "restart" or "norestart" not in self.program.prelude:
            self.past += [self.key[:half]] if pressed != "tick" else []
            self.play(MOTIONS[pressed])

    def grid(self):
        """As the recordings write it. Their cells run down each column, in lines as long as a row."""
        objects, named = self.board.objects(self.key), self.program.objects.by_number
        kinds, cells = {}, []
        for stack in objects.reshape(len(objects), -1).T.tolist():
            names = " ".join(sorted(named[number].name.lower() for number in stack if named[number]))
            cells.append(f"{kinds[names]}," if names in kinds else f"{names}:{kinds.setdefault(names, len(kinds))},")
        return "".join("".join(line) + "\n" for line in np.reshape(cells, (-1, objects.shape[1])))


def replayed(play):
    replay = Replay(play["source"], play["level_index"], play["seed"])
    for pressed in play["inputs"]:
        replay.press(pressed)
    return replay
