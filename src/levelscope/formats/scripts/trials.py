"""Runs the trials on a level of any engine, and words what they learned of the player."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from levelscope.formats.scripts.body_trials import BodyTrials, Movement, wait_for_control
from levelscope.formats.scripts.game import Game
from levelscope.formats.scripts.touch_trials import Lessons, TouchTrials
from levelscope.formats.scripts.values import BudgetError, Instance
from levelscope.formats.understand.ledger import Ledger
from levelscope.model.body import PARTS_OF_A_JUMP, Body
from levelscope.model.understanding import Doubt, Source
from levelscope.runtime.errors import InputError
from levelscope.runtime.notes import setting
from levelscope.runtime.wording import readable

_MOST_KEPT = 64
_JUMP_ERROR = 0.1  # For frame timing, rounded feet, and the width of a cell.
_movements: dict[Hashable, Movement] = {}  # So that a project's player is tried once for all its levels.


@dataclass
class Learned:
    movement: Movement | None = None
    lessons: Lessons = field(default_factory=Lessons)
    why_unfinished: str = ""


def run_trials(game: Game, height: float, project: Hashable) -> Learned:
    """On a game that has started. `height` is the player's, and `project` has all that its levels have in common."""
    learned = Learned()
    try:
        if wait_for_control(game):
            if (key := (project, *_set_up_of(game))) not in _movements:
                if len(_movements) > _MOST_KEPT:
                    _movements.clear()
                _movements[key] = BodyTrials(game).movement()
            learned.movement = _movements[key]
        trials = TouchTrials(game, learned.movement.other_actions if learned.movement else [], height)
        learned.lessons = trials.lessons
        trials.run()
    except BudgetError as error:
        learned.why_unfinished = str(error)
    return learned


def remarks_on(game: Game, why_unfinished: str) -> list[str]:
    cut = f"The trials of its scripts were cut short, as {why_unfinished}. The rest is guessed or unknown."
    unread = [f"The script {name} is not followed, as {why}." for name, why in game.unread.why.items()]
    return [cut, *unread] if why_unfinished else unread


def _set_up_of(game: Game) -> list[Hashable]:
    """All the plain values that a level may have changed in the player, in what it holds, or in the game's state."""
    assert game.player is not None
    holders = [one for one in game.managers() if game.actor_of(one) or game.is_global(one)]
    holders += [one for holder in holders for one in holder.fields.values() if type(one) is Instance and one.script]
    return [
        (holder.script.source, *((name, one) for name, one in holder.fields.items() if isinstance(one, int | float)))
        for holder in holders
    ]


def learned_body(body: Body, movement: Movement | None, ledger: Ledger, unit: str) -> Body:
    """The body with the moves that were learned. A jump that the user states stands for all that make it up."""
    if movement is None:
        return body
    stated, scale = ledger.markup.body, ledger.markup.scale or 1
    sizes = {name: size if name == "air_jumps" else round(size * scale, 3) for name, size in movement.sizes.items()}
    if "jump_distance" in sizes:
        sizes["jump_distance"] += 2 * body.radius
    left_out = {*stated, *(part for name in stated for part in PARTS_OF_A_JUMP.get(name, ()))}
    sizes = {name: size for name, size in sizes.items() if name not in left_out}
    is_measured = {"jump_height", "jump_distance"} <= sizes.keys()
    try:
        body = replace(body, physics=replace(body.physics, jump_error=_JUMP_ERROR if is_measured else 0)).changed(
            **sizes
        )
    except InputError:  # Such as a speed that grows without end.
        return body
    for name, size in sizes.items():
        says = (
            ("once more" if size == 1 else f"{size:g} more times") if name == "air_jumps" else f"{readable(size)}{unit}"
        )
        ledger.state(
            f"the body's {name.replace('_', ' ')}", says, Source.TRIAL, movement.place if "jump" in name else ""
        )
    if not stated.keys() & {"jump_height", "jump_distance"}:
        remedy = "Give " + setting(jump_height=None, jump_distance=None)
        ledger.doubts += [Doubt(what, remedy=remedy, carries="air") for what in movement.unmeasured]
    return body
