"""What a designer should know beside a playtest's figures."""

from dataclasses import replace

from levelscope.lenses.dungeon.agent import MAX_SECONDS
from levelscope.lenses.dungeon.chance import UNTARGETED_LEVELS, untargeted_matches
from levelscope.lenses.dungeon.generator import THING_GENES
from levelscope.lenses.dungeon.scoring import VOCABULARY, Playtest, Scorer
from levelscope.model.dungeon import TILES
from levelscope.model.recording import FEELINGS
from levelscope.runtime.notes import about
from levelscope.runtime.wording import counted

RARE_SHARE = 0.01
_RARE_UNTARGETED = 0.0005  # From a rarer start, evolution seldom brings a goal up to RARE_SHARE.


def playtest_notes(playtest: Playtest, scorer: Scorer) -> list[str]:
    notes = []
    for tile in TILES:
        gene = THING_GENES.get(ord(tile.letter))
        if gene and not gene.low <= (count := len(playtest.dungeon.places(ord(tile.letter)))) <= gene.high:
            known = f"the study's levels had {gene.low} to {gene.high}"
            notes.append(
                about(
                    "model",
                    f"The level has {counted(count, tile.name)}; {known}, so the predictions are an extrapolation.",
                )
            )
    if unfinished := [play.persona.name for play in playtest.plays if play.play.outcome == "unfinished"]:
        notes.append(
            about("limit", f"Still playing after {MAX_SECONDS} s, and stopped there: {', '.join(unfinished)}.")
        )
    here = replace(VOCABULARY, rooms={str(number): number for number in range(1, len(playtest.rooms) + 1)})
    for score in playtest.goal_scores:
        pattern = score.goal.pattern
        if reason := pattern.why_never(here):
            notes.append(about("pattern", f"{pattern.text!r} cannot match in this level: {reason}."))
        elif score.expected_share < RARE_SHARE and (rarity := rare_goals(scorer).get(pattern.text)):
            notes.append(rarity)
    return list(dict.fromkeys(notes))


def rare_goals(scorer: Scorer) -> dict[str, str]:
    """A note for each pattern that next to no player of any untargeted level matches."""
    (counts, raters), notes = untargeted_matches(scorer.patterns, scorer.player_models), {}
    for pattern, count in zip(scorer.patterns, counts, strict=True):
        if count < _RARE_UNTARGETED * raters:
            # A level only sways the feelings, but it can force the game's own signals.
            is_felt = {*pattern.sources} <= {*FEELINGS}
            verdict = "no level is likely to give it" if is_felt else "only a level made for it could give it"
            notes[pattern.text] = about(
                "chance",
                f"{pattern.text!r} is so rare that {verdict}: {count or 'none'} of {raters:,} simulated players of"
                f" {UNTARGETED_LEVELS} random levels matched. Ask for fewer steps or seconds, or for 'over' in place"
                " of 'for'.",
            )
    return notes
