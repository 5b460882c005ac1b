"""What a reader of a playtest should know before trusting it."""

from levelscope.exprex.words import Vocabulary
from levelscope.lenses.dungeon.agent import MAX_SECONDS
from levelscope.lenses.dungeon.generator import GENES
from levelscope.lenses.dungeon.judge import PREDICTED, Playtest
from levelscope.model.dungeon import COIN, GHOST, HEART

_COUNTED = {"enemies": (GHOST, "ghosts"), "coins": (COIN, "coins"), "healths": (HEART, "hearts")}


def cautions(playtest: Playtest) -> list[str]:
    notes = []
    for gene in GENES:
        if gene.name in _COUNTED:
            letter, things = _COUNTED[gene.name]
            if not gene.low <= (count := len(playtest.dungeon.places(letter))) <= gene.high:
                known = f"the study's levels had {gene.low} to {gene.high}"
                notes.append(f"The level has {count} {things}; {known}, so the predictions are an extrapolation.")
    if unfinished := [play.persona.name for play in playtest.plays if play.play.outcome == "unfinished"]:
        notes.append(f"Still playing after {MAX_SECONDS} s, and stopped there: {', '.join(unfinished)}.")
    here = Vocabulary(PREDICTED.signals, {str(number): number for number in range(1, len(playtest.rooms) + 1)})
    for pattern in dict.fromkeys(goal.pattern for goal in playtest.goals):
        if reason := pattern.why_never(here):
            notes.append(f"{pattern.text!r} cannot match in this level: {reason}.")
    return notes
