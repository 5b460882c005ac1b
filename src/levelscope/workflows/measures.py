"""Every measure by name, for any kind of level. `check`, `diff`, `place` and `breed` all ask for them here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from levelscope.formats.dungeon_level import dungeon_level
from levelscope.lenses.dungeon.models import load_models
from levelscope.lenses.dungeon.scoring import Playtest, Scorer
from levelscope.lenses.explore.access import find_access
from levelscope.lenses.explore.rules import Rules
from levelscope.lenses.explore.runs import Run, planned_runs, run_agent
from levelscope.lenses.explore.setup import ExploreSetup, checked_ground, perception_of, set_up
from levelscope.lenses.isovist.fitting import default_sight, focus_area
from levelscope.lenses.isovist.measure import measure
from levelscope.lenses.isovist.sampling import sample_by_height
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.lenses.puzzle.solving import Solution, solve_puzzle
from levelscope.model.dungeon import Dungeon
from levelscope.model.field import Field
from levelscope.model.level import Level
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError
from levelscope.runtime.pool import Jobs
from levelscope.space.headspaces import survey
from levelscope.space.navgrid import NavGrid
from levelscope.space.playable import choose_start
from levelscope.workflows.catalogue import GROUPS, AskedError, How, Value, groups_for
from levelscope.workflows.pacing import Telling, pace, walk_of

Subject: TypeAlias = Level | Dungeon | Puzzle


def kind_name(subject: Subject) -> str:
    return "puzzle" if isinstance(subject, Puzzle) else "dungeon" if isinstance(subject, Dungeon) else "world"


def scorer_of(pattern: str | None) -> Scorer:
    try:
        return Scorer.of(load_models(), [(pattern, None)] if pattern else [])
    except InputError as error:
        raise AskedError(str(error)) from error


@dataclass(eq=False)
class Measurer:
    """Measures one subject, doing each piece of work at most once. A `prepared` stage or judge is used as it is."""

    subject: Any
    how: How
    jobs: Jobs = 1
    prepared: ExploreSetup | Scorer | None = None

    def values(self, names: Iterable[str]) -> dict[str, Value]:
        found: dict[str, Value] = {}
        for group in groups_for(kind_name(self.subject), names := list(names), self.how):
            work: Callable[[], list[Value]] = getattr(self, f"_{group}")
            found |= zip(GROUPS[group], work(), strict=True)
        return {name: found[name] for name in names}

    def reseeded(self, seed: int) -> "Measurer":
        """The same subject with another seed. What does not depend on the seed is shared."""
        other = replace(self, how=replace(self.how, seed=seed))
        vars(other).update({name: vars(self)[name] for name in ("level", "ground", "stage") if name in vars(self)})
        return other

    @cached_property
    def level(self) -> Level:
        level: Level = dungeon_level(self.subject) if isinstance(self.subject, Dungeon) else self.subject
        return level

    @cached_property
    def ground(self) -> NavGrid:
        return self.prepared.ground if isinstance(self.prepared, ExploreSetup) else checked_ground(self.level)

    @cached_property
    def stage(self) -> ExploreSetup:
        if isinstance(self.prepared, ExploreSetup):
            return self.prepared
        return set_up(perception_of(self.ground, Rules()), None, None, partial=True)

    @cached_property
    def runs(self) -> list[Run]:
        plans = planned_runs(self.how.agent, self.how.runs, self.how.seed, self.stage.rules.profile)
        return [run_agent(self._stage_for(plan[1]), plan, self.how.watching) for plan in plans]

    @cached_property
    def solution(self) -> Solution:
        if flaw := self.subject.game.flaw(self.subject.level):
            raise InputError(str(flaw))
        return solve_puzzle(self.subject, Limits(self.how.max_states), count=True)

    @cached_property
    def playtest(self) -> Playtest:
        scorer = self.prepared if isinstance(self.prepared, Scorer) else scorer_of(self.how.pattern)
        return scorer.playtest(self.subject, self.how.seed, self.how.raters)

    def _stage_for(self, run: int) -> ExploreSetup:
        """The utility agent's seed only breaks ties. Another start and stride show how much of a result is luck."""
        stage, rules, surface = self.stage, self.stage.rules, self.stage.ground.surface
        if not self.how.vary:
            return stage
        x, z, stride = np.random.default_rng([self.how.seed, run]).uniform(-1, 1, 3)
        aim = surface.positions(stage.start) + rules.step_size * np.array([x, 0, z])
        start = stage.ground.nearest(aim, np.arange(len(stage.reached)) == surface.patch[stage.start])
        scenery = replace(stage.scenery, rules=replace(rules, step_size=rules.step_size * (1 + stride / 4)))
        vars(scenery)["senses"] = stage.scenery.senses
        varied = replace(stage, start=start, scenery=scenery)
        vars(varied).update({name: getattr(stage, name) for name in ("reached", "leads_to_end", "reachable_cells")})
        return varied

    def _sight(self) -> list[Value]:
        level, sight = default_sight(self.level, self.how.radius)
        heads = survey(level, sight.body.height, focus_area(level)).headspaces
        eyes = heads[sample_by_height(heads[:, 1], self.how.sample, self.how.seed)]
        columns = measure(level, eyes, sight, self.jobs)
        return [Field(key, eyes, columns[key].astype(float)).mean() for key in GROUPS["sight"]]

    def _walks(self) -> list[Value]:
        columns = ([getattr(run, name) for run in self.runs] for name in GROUPS["walks"])
        return [None if None in column else float(np.mean(column)) for column in columns]

    def _access(self) -> list[Value]:
        found = find_access(self.ground, *choose_start(self.ground))
        counts = map(len, (found.doors, found.floors, found.objects, found.pits))
        return [not found.doors, found.end_is_reachable, *counts, found.reachable_area]

    def _pacing(self) -> list[Value]:
        telling = Telling([self.how.pattern or ""], radius=self.how.radius)
        matches = [pace(self.stage.scenery, walk_of(run), telling, self.jobs).matches[0][1] for run in self.runs]
        progress = [1.0 if match.matched else match.steps_met / (match.steps + 1) for match in matches]
        return [sum(match.matched for match in matches), float(np.mean(progress))]

    def _plays(self) -> list[Value]:
        return [self.playtest.wins, self.playtest.seconds, self.playtest.rooms.kinds().count("room")]

    def _feelings(self) -> list[Value]:
        return [self.playtest.fitness, self.playtest.expected_share, self.playtest.gain]

    def _solution(self) -> list[Value]:
        found = self.solution
        return [None if found.status == "limit" else found.status == "solved", found.length, found.density, found.count]
