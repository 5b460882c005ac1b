"""A curious agent in the manner of PathOS: motives weigh remembered objects against unknown ground."""

import math

import numpy as np

from levelscope.lenses.explore.memory import Memory
from levelscope.lenses.explore.motives import ENTITY_KINDS, FINAL, HAZARDS, MANDATORY, draw_motives, entity_kinds
from levelscope.lenses.explore.scanning import NO_GOAL
from levelscope.lenses.explore.setup import ExploreSetup
from levelscope.lenses.explore.trail import HEADING, Trail, headings_of, trail_rows
from levelscope.runtime.arrays import Array
from levelscope.space.jumps import patches_from
from levelscope.space.routes import EFFORT, LENGTH, NODE, X, Z, find_route, walk_straight
from levelscope.space.sight import place_beside
from levelscope.space.surface import NOWHERE

TIME_LIMIT = 7200
PATIENCE = 1200  # Seconds on a level of the paper's size, after which it makes for the end.
_REASONS = (*ENTITY_KINDS, "unknown ground")
_BONUS, _BAND = 0.5, 0.4
_IN_VIEW, _OUT_OF_VIEW = np.radians(np.arange(-45, 46, 5)), np.radians(np.arange(60, 301, 30))
_TURNS = np.concatenate([_IN_VIEW, _OUT_OF_VIEW])
_LOOK_AROUND = np.interp(np.arange(1, 26), [0, 6, 19, 25], [0, -60, 60, 0])  # degrees, every tenth of a second
_HEADING = -2  # in place of an entity's number


def run_curious(setup: ExploreSetup, random: np.random.Generator) -> Trail:
    return _Curious(setup, random).run()


class _Curious:
    """Entities are the level's objects, and last the final goal."""

    def __init__(self, setup: ExploreSetup, random: np.random.Generator) -> None:
        self.setup, self.random, self.motives = setup, random, draw_motives(setup.rules.profile, random)
        self.kinds = np.append(entity_kinds(setup.level.objects), FINAL)
        self.appeal = self.motives.appeal()[self.kinds]
        boxes = setup.perception.senses.objects.boxes
        self.final, self.unit = len(boxes), setup.level.body.height / 2
        self.places = np.vstack([(boxes[:, :3] + boxes[:, 3:])[:, ::2] / 2, setup.shortest_by_stage[0][-1, [X, Z]]])
        self.memory = Memory(setup, self.kinds[:-1], self.motives.experience)
        self.router, self.here, self.now = setup.grid.router(), setup.shortest[0], 0.0
        self.stage, *self.later = setup.space.stages
        self.router = self.router._replace(jumps=self.stage.jumps)
        self.heading = math.radians(headings_of(setup.shortest[:, X : Z + 1])[0])
        self.done = np.zeros(len(self.kinds), np.bool_)  # visited, or found to have no path
        self.parts, self.dropped = [trail_rows(setup.shortest[:1])], list[tuple[int, float, int, float]]()
        self.target, self.value, self.route = _HEADING, 0.0, setup.shortest[:0]
        self.changes, self.others, self.allowed = 0, math.inf, dict[int, Array]()
        self.knows_end = False
        self.good_places = np.empty((0, 3))  # the value, x and z of the best past headings

    def run(self) -> Trail:
        limit, looked = self.setup.rules.time_limit or TIME_LIMIT, 0.0
        self._do(np.concatenate([self._standing(), self._standing()]))
        while self.now < limit and not self.done[self.final]:
            known = self.memory.remembered(self.now, self.target)
            if self.now > PATIENCE * self.setup.rules.distance_scale / self.setup.level.unit:
                if self.target != self.final:
                    self._aim_at(self.final, 0)
            elif not len(self.route) or self.random.random() >= 0.2 * self.changes:
                self._reconsider(known)
            self._walk(0.5 + 0.03 * len(known))
            hazards = self.places[known[np.isin(self.kinds[known], HAZARDS)]]
            is_wary = (np.linalg.norm(hazards - self.here[[X, Z]], axis=1) < 8 * self.unit).any()
            pause = (10 + 20 * self.motives.curiosity) * (1 - 0.5 * self.motives.caution * is_wary)
            if self.now - looked > pause and not self.done[self.final]:
                self._do(self._standing(_LOOK_AROUND))
                looked = self.now
        seen_at, dropped = self.memory.first_seen, tuple(self.dropped)
        return Trail(np.concatenate(self.parts), bool(self.done[self.final]), _REASONS, seen_at, dropped)

    def _standing(self, turns: Array | None = None) -> Array:
        turns = np.zeros(1) if turns is None else turns
        rows = self._rows(np.tile(self.here, (len(turns), 1)))
        rows[:, LENGTH], rows[:, EFFORT] = 0, 0.1 * self.setup.level.body.speed
        rows[:, HEADING] = math.degrees(self.heading) + turns
        return rows

    def _rows(self, route: Array) -> Array:
        if self.target == _HEADING:
            return trail_rows(route, NO_GOAL, len(ENTITY_KINDS), self.value)
        goal = NO_GOAL if self.target == self.final else self.target
        return trail_rows(route, goal, self.kinds[self.target], self.value)

    def _do(self, rows: Array) -> None:
        points = np.vstack([self.here[X : Z + 1], rows[:, X : Z + 1]])
        is_standing = not np.isnan(rows[0, HEADING]) or (points[:, ::2] == points[0, ::2]).all()
        if not is_standing:
            rows[:, HEADING] = headings_of(points)[1:]
            self.heading = math.radians(rows[-1, HEADING])
        rows[np.isnan(rows[:, HEADING]), HEADING] = math.degrees(self.heading)
        times = self.now + np.append(0, np.cumsum(rows[:, EFFORT])) / self.setup.level.body.speed
        self.memory.take_in(times, points, np.radians(rows[:, HEADING]), rows[:, NODE])
        self.parts.append(rows)
        self.here, self.now = rows[-1, : EFFORT + 1], float(times[-1])

    def _walk(self, seconds: float) -> None:
        count = int(np.searchsorted(np.cumsum(self.route[:, EFFORT]), seconds * self.setup.level.body.speed)) + 1
        stretch, self.route = self.route[:count], self.route[count:]
        self._do(self._rows(stretch) if stretch[:, EFFORT].sum() > 1e-6 else self._standing(np.zeros(5)))
        if not len(self.route):
            if self.target != _HEADING:
                self.done[self.target] = True
            self.target, self.changes = _HEADING, 0
            if self.done[self.final] and self.later:
                self._begin_next_stage()

    def _begin_next_stage(self) -> None:
        """It has a key, or has pressed a switch. What had no path may have one now."""
        self.stage = self.later.pop(0)
        self.router, self.allowed, self.knows_end = self.router._replace(jumps=self.stage.jumps), {}, False
        self.done[[self.final, *(entity for entity, *_ in self.dropped)]] = False
        self.places[self.final], self.dropped = self._goal[::2], []

    @property
    def _goal(self) -> Array:
        return self.setup.grid.surface.positions(self.stage.goal)

    def _reconsider(self, known: Array) -> None:
        motives, at, random = self.motives, self.here[[X, Z]], self.random
        entities = known[~self.done[known]]
        self.knows_end = self.knows_end or self.memory.sees_end(self.here, self.heading, self._goal)
        if self.knows_end and math.isfinite(self.others) and not (~self.done & (self.kinds == MANDATORY)).any():
            entities = np.append(entities, self.final)
        # What is out of sight is recalled to within two units.
        turn, far = random.uniform(0, 2 * np.pi, len(entities)), 2 * self.unit * np.sqrt(random.random(len(entities)))
        blur = np.stack([np.cos(turn), np.sin(turn)], axis=1) * (far * ~self.memory.is_in_sight(entities))[:, None]
        goals = np.vstack([self.places[entities] + blur, self.good_places[:, 1:], self.route[-1:, [X, Z]]]) - at
        angles = np.concatenate([self.heading + _TURNS, np.arctan2(goals[:, 0], -goals[:, 1])])
        self.router.route[0] = self.here
        discoveries, ends = self.memory.discover(self.router, angles, len(_IN_VIEW))
        values, own = motives.curiosity * discoveries, slice(len(_TURNS), len(_TURNS) + len(entities))

        pull = self.appeal[entities] * np.minimum(
            1, 4 * self.unit**2 / ((goals[: len(entities)] ** 2).sum(axis=1) + 1e-9)
        )
        values[own] += pull
        values[own] += np.where((pull > 0) & (values[own] > 0), _BONUS, 0)
        others = float(values[own][entities != self.final].clip(0).sum())
        values[own] += np.where(entities == self.target, _BONUS, 0)
        values[own] += np.where(entities == self.final, 1 + 4 * motives.efficiency - min(self.others, 1e9), 0)
        self.others = others
        usable = np.linalg.norm(ends - at, axis=1) > self.unit
        usable[own] = True
        if len(self.route):  # The last candidate is the present heading, unless the target is an entity.
            values[-1], usable[-1] = values[-1] + _BONUS, self.target == _HEADING
        if not usable.any():
            return None if len(self.route) else self._aim_at(self.final, 0)
        best = int(np.argmax(values[: len(_TURNS)]))
        remembered = np.vstack([self.good_places, [values[best], *ends[best]]])
        remembered = remembered[np.linalg.norm(remembered[:, 1:] - at, axis=1) > 2 * self.unit]
        self.good_places = remembered[np.argsort(-remembered[:, 0], kind="stable")[: self.memory.capacity]]
        chances = np.where(usable, (values - values[usable].max() + _BAND).clip(0), 0)
        chosen = int(np.searchsorted(np.cumsum(chances), random.random() * chances.sum(), side="right"))
        if own.start <= chosen < own.stop:
            if entities[chosen - own.start] != self.target:
                self._aim_at(int(entities[chosen - own.start]), float(values[chosen]))
        elif not (len(self.route) and chosen == len(values) - 1):
            count, _ = walk_straight(self.router, 1, ends[chosen, 0], ends[chosen, 1], False)
            self._take(_HEADING, float(values[chosen]), self.router.route[1:count].copy())

    def _take(self, target: int, value: float, route: Array) -> None:
        self.target, self.value, self.route, self.changes = target, value, route, self.changes + 1

    def _aim_at(self, entity: int, value: float) -> None:
        grid, senses = self.setup.grid, self.setup.perception.senses
        node, patch = self.stage.goal, int(grid.surface.patch[int(self.here[NODE])])
        if patch not in self.allowed:
            self.allowed = {patch: patches_from(self.stage.jumps.onward, patch) & self.stage.leads_on}
        allowed = self.allowed[patch]
        if entity != self.final:
            boxes = senses.objects.pieces[senses.objects.first[entity] : senses.objects.first[entity + 1]]
            reach, (x, z) = max(self.unit, grid.body.radius + 1.5 * grid.frame.cell), self.here[[X, Z]]
            node = place_beside(grid.surface, senses.occluders, allowed, boxes, reach, senses.eye_height, x, z)
            if node == NOWHERE:
                self.done[entity] = True
                self.dropped.append((entity, self.now, int(self.kinds[entity]), value))
                return
            self.memory.impress(entity)
        by_memory = self.random.random() < (self.motives.caution + 1 - self.motives.curiosity) / 2
        stops = self.memory.stops_toward(int(self.here[NODE]), node, self.places) if by_memory else []
        legs: list[Array] = []
        for stop in [*(stop for stop in stops if grid.surface.patch[stop] == patch), node]:
            self.router.route[0] = legs[-1][-1] if legs else self.here
            legs.append(self.router.route[1 : find_route(self.router, allowed, stop)].copy())
            legs = [leg for leg in legs if len(leg)]
        self._take(entity, value, np.concatenate([self.route[:0], *legs]))
