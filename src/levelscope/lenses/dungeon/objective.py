"""What an evolution of dungeons is for: its goals and its limits."""

from dataclasses import dataclass

from levelscope.formats.settings.goals import Limits
from levelscope.lenses.dungeon.generator import generate
from levelscope.lenses.dungeon.rooms import Rooms, find_rooms
from levelscope.lenses.dungeon.scoring import QUICK_RATERS, Scorer
from levelscope.model.dungeon import Dungeon
from levelscope.search.generations import Genome, Score

LIMITS, FITNESS, GAIN = range(3)  # The parts of a score. The first is negative outside the limits.
SENSIBLE_SECONDS = 20, 120


@dataclass(frozen=True, eq=False)
class Objective:
    scorer: Scorer
    limits: Limits
    seed: int
    start_from: Dungeon | None = None  # The designer's own map, whose walls stay.

    def shortfall(self, seconds: float, wins: float, rooms: Rooms) -> float:
        """The sum of the shares by which each limit is missed."""
        limits = self.limits
        measured = [(seconds, limits.min_seconds, limits.max_seconds), (wins, limits.min_wins, None)]
        if limits.min_rooms or limits.max_rooms:
            measured.append((rooms.kinds().count("room"), limits.min_rooms, limits.max_rooms))
        return sum(
            (max(1 - value / least, 0) if least else 0) + (max(value / most - 1, 0) if most else 0)
            for value, least, most in measured
        )


def winnable(limits: Limits, personas: int, has_own_walls: bool) -> Limits:
    """Fills in the limits that are not stated: most personas win, in a sensible time.

    A time is left out where it would squeeze a stated one, and where the designer's walls settle it.
    """
    usual: dict[str, float] = {"min_wins": personas // 2 + 1}
    shortest, longest = SENSIBLE_SECONDS
    if not has_own_walls:
        usual["min_seconds"] = min(shortest, (limits.max_seconds or longest) / 2)
        usual["max_seconds"] = max(longest, 2 * (limits.min_seconds or shortest))
    return limits.model_copy(update=usual | limits.stated)


def paper_score(objective: Objective, genome: Genome) -> Score:
    """From the plays of one seed. Limits come first, then the paper's fitness, and the gain breaks ties."""
    dungeon = generate(genome)
    rooms = find_rooms(dungeon)
    (figures,) = objective.scorer.figures([objective.scorer.trial(dungeon, rooms, objective.seed)], QUICK_RATERS)
    return -objective.shortfall(figures.seconds, figures.wins, rooms), figures.fitness, figures.gain
