"""The small graph of patches and what each move between them needs, and the spread of a player over it.

A World is where the movers can be, what the player holds, and which triggers are spent. An exact spread keeps to one
world, and stops at each move that would change it. An optimistic one takes every change as opening things and closing
none, so what it cannot reach, nobody can.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from levelscope.model.body import Body
from levelscope.model.mesh import bounds_of
from levelscope.model.workings import MAX_STOPS, Mover, Trigger
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.fittings import first_stops
from levelscope.space.jumps import STEP, TELEPORT, USE, Moves, costs_of, traits_of
from levelscope.space.marks import KINDS, STOOD_ON, TOUCHED, MarkSets
from levelscope.space.raster import whole
from levelscope.space.routes import push, remove_least
from levelscope.space.surface import NOWHERE, Surface

EXACT, OPTIMISTIC, FORCING = range(3)  # A forcing spread also breaks through what is shut, when nothing else is left.
SOURCE = -2  # In place of an edge: the spread began here.
_BOARDING_SECONDS = 2  # A player this near to a mover that they set off can step on as it starts.


class Terms(NamedTuple):
    """What a move needs, and what it sets off."""

    stops: tuple[tuple[int, int], ...] = ()  # For each of some movers, the bits of the stops that it may be at.
    triggers: tuple[int, ...] = ()
    gate: int = NOWHERE  # A teleporter, whose own needs must be met.


class Rules(NamedTuple):
    """The triggers, as arrays."""

    needs: Array  # [trigger, item]
    gives: Array
    uses_up: Array
    once: Array
    ends: Array
    automatic: Array  # the numbers of those that go off by themselves
    first_effect: Array
    mover: Array  # [effect]
    passes: Array  # [effect, stop] the bits of the stops that its mover goes through from there
    leaves: Array  # [effect, stop] those that it may be at afterward
    returns: Array
    first_when: Array  # [effect] where its conditions begin
    when_mover: Array
    when_bits: Array


class Passages(NamedTuple):
    """Moves, as they lead from patch to patch."""

    sources: Array
    targets: Array
    marks: Array
    kinds: Array
    means: Array
    costs: Array


class Graph(NamedTuple):
    """Edges are sorted by source. `terms` and `patch_terms` are numbers of Terms, which the arrays after them hold."""

    first: Array
    source: Array
    target: Array
    rank: Array
    terms: Array
    patch_terms: Array  # What it takes to stand there.
    first_stop: Array
    stop_mover: Array
    stop_bits: Array
    first_trigger: Array
    trigger: Array
    gate: Array


class World(NamedTuple):
    stops: Array  # For each mover, the bits of its rest and of the stops that it has been called to.
    items: Array
    spent: Array

    def copy(self) -> "World":
        return World(self.stops.copy(), self.items.copy(), self.spent.copy())


class Spread(NamedTuple):
    """What a spread found. It is also the room that one works in."""

    counts: Array  # of the patches reached, of the changes, and then the exit that was set off or NOWHERE
    order: Array  # The patches, as they were reached.
    came: Array  # [patch] the edge, SOURCE or NOWHERE
    changes: Array  # The edges that would change the world.
    met: Array  # [trigger] the first edge that touched it, SOURCE or NOWHERE
    fired: Array  # [trigger] when it first went off, from 1
    opener: Array  # [mover, stop] the trigger that first brought it there
    world: World  # With all that was opened and taken.
    shut: Array  # Edges that wait for something to open.
    heap_keys: Array
    heap_edges: Array

    @property
    def exit(self) -> int:
        return int(self.counts[2])


def items_of(triggers: Sequence[Trigger]) -> list[str]:
    return sorted({item for trigger in triggers for item in (*trigger.needs, *trigger.gives)})


def rules_of(triggers: Sequence[Trigger], movers: Sequence[Mover], body: Body) -> Rules:
    items = {item: number for number, item in enumerate(items_of(triggers))}
    needs, gives = np.zeros((2, len(triggers), len(items)), np.int32)
    for number, trigger in enumerate(triggers):
        for counts, names in ((needs, trigger.needs), (gives, trigger.gives)):
            for name in names:
                counts[number, items[name]] += 1
    effects = [effect for trigger in triggers for effect in trigger.effects]
    passes, leaves = np.zeros((2, len(effects), MAX_STOPS), np.int64)
    for number, (trigger, effect) in enumerate((one, effect) for one in triggers for effect in one.effects):
        mover = movers[effect.mover]
        can_board = mover.standable and distance_between(trigger, mover) <= _BOARDING_SECONDS * body.speed
        for here, there in enumerate(effect.to):
            between = (2 << max(here, there)) - (1 << min(here, there))
            if effect.afterward == "stays" and not (can_board and _rises(mover, here, there)):
                between &= ~(1 << here)
            afterward = {"stays": 1 << there, "returns": 1 << here, "keeps moving": (1 << len(effect.to)) - 1}
            leaves[number, here] = afterward[effect.afterward]
            passes[number, here] = between | afterward[effect.afterward]
    conditions = np.array([one for effect in effects for one in effect.when], np.int64).reshape(-1, 2)
    return Rules(
        needs=needs,
        gives=gives,
        uses_up=np.array([one.uses_up for one in triggers], np.bool_),
        once=np.array([one.once or one.uses_up for one in triggers], np.bool_),
        ends=np.array([one.ends for one in triggers], np.bool_),
        automatic=np.flatnonzero([one.is_automatic for one in triggers]),
        first_effect=_firsts([len(one.effects) for one in triggers]),
        mover=np.array([effect.mover for effect in effects], np.int64),
        passes=passes,
        leaves=leaves,
        returns=np.array([effect.afterward == "returns" for effect in effects], np.bool_),
        first_when=_firsts([len(effect.when) for effect in effects]),
        when_mover=conditions[:, 0].copy(),
        when_bits=conditions[:, 1].copy(),
    )


def distance_between(trigger: Trigger, mover: Mover) -> float:
    """As seen from above, with the mover at rest."""
    low, high = bounds_of(mover.triangles) + (mover.stops[mover.rest] or 0)
    return float(np.linalg.norm((np.clip(trigger.at, low, high) - trigger.at)[::2]))


def _rises(mover: Mover, here: int, there: int) -> bool:
    """Whether it goes up or along, so that boarding it as it starts could be of use."""
    start, stop = mover.stops[here], mover.stops[there]
    return start is not None and stop is not None and stop[1] >= start[1]


def _firsts(counts: Sequence[int] | Array) -> Array:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def terms_of(
    sets: MarkSets, movers: Sequence[Mover], marks: Array, kinds: Array, means: Array
) -> tuple[list[Terms], Array]:
    """The distinct terms of some moves, and the number of each move's."""
    firsts, numbers = first_stops(movers), dict[Terms, int]()
    own = np.where((kinds == USE) | (kinds == TELEPORT), means, NOWHERE)
    keys, key_of = np.unique(marks.astype(np.int64) << 32 | (own + 1) << 1 | (kinds == TELEPORT), return_inverse=True)
    found = []
    for key in keys.tolist():  # One number sorts far faster than a row of three.
        stops, triggers, trigger, is_gate = dict[int, int](), set[int](), (key % 2**32 >> 1) - 1, key & 1
        for mark in sets.members(key >> 32):
            number, kind = divmod(mark, KINDS)
            if kind == TOUCHED:
                triggers.add(number)
            if kind >= TOUCHED:
                continue
            mover = bisect_right(firsts, number) - 1
            bit, every = 1 << number - firsts[mover], (1 << len(movers[mover].stops)) - 1
            stops[mover] = stops.get(mover, every) & (bit if kind == STOOD_ON else ~bit)
        triggers |= {trigger} - {NOWHERE}
        terms = Terms(tuple(sorted(stops.items())), tuple(sorted(triggers)), trigger if is_gate else NOWHERE)
        found.append(numbers.setdefault(terms, len(numbers)))
    return list(numbers), np.array(found, np.int64)[key_of]


def passages_of(surface: Surface, moves: Moves, height: float) -> tuple[Passages, Array]:
    """The moves between patches, and the marks that a body meets on each patch."""
    patch_marks = np.zeros(int(surface.patch.max()) + 2, np.int32)
    if surface.marks.any():
        patch_marks[surface.patch] = surface.marks
    sources, targets = (surface.patch[nodes].astype(np.int64) for nodes in (moves.sources, moves.targets))
    costs = costs_of(surface, moves, height)
    return Passages(sources, targets, moves.marks, moves.kinds, moves.means, costs), patch_marks[:-1]


def build_graph(
    passages: Passages, patch_marks: Array, sets: MarkSets, movers: Sequence[Mover]
) -> tuple[Graph, list[Terms], Array, Array]:
    """The graph, its terms, the number of each passage's terms, and the easiest passage of each edge."""
    count, (source, target, marks, kinds, means, costs) = len(patch_marks), passages
    standing = np.full(count, STEP, np.int8)
    with_standing = np.append(marks, patch_marks), np.append(kinds, standing), np.append(means, standing)
    terms, numbers = terms_of(sets, movers, *with_standing)
    move_terms, patch_terms = numbers[: len(costs)], numbers[len(costs) :]
    ranks, tie_break = traits_of(kinds).rank, costs / (costs.max(initial=0) + 1)
    ranks = np.where(ranks > 0, ranks + tie_break, 0)
    is_possible = np.array([all(bits for _, bits in one.stops) for one in terms])[move_terms]
    is_of_use = (source != target) | np.array([bool(one.triggers) for one in terms])[move_terms]
    useful = np.flatnonzero(is_possible & is_of_use)
    keys = (source * count + target)[useful], move_terms[useful]
    order = np.lexsort((ranks[useful], keys[1], keys[0]))
    is_first = (np.diff(keys[0][order], prepend=-1) != 0) | (np.diff(keys[1][order], prepend=-1) != 0)
    chosen = useful[order[is_first]]
    stops = np.array([stop for one in terms for stop in one.stops], np.int64).reshape(-1, 2)
    graph = Graph(
        first=_firsts(np.bincount(source[chosen], minlength=count)),
        source=source[chosen],
        target=target[chosen],
        rank=ranks[chosen],
        terms=move_terms[chosen],
        patch_terms=patch_terms,
        first_stop=_firsts([len(one.stops) for one in terms]),
        stop_mover=stops[:, 0].copy(),
        stop_bits=stops[:, 1].copy(),
        first_trigger=_firsts([len(one.triggers) for one in terms]),
        trigger=np.array([trigger for one in terms for trigger in one.triggers], np.int64),
        gate=np.array([one.gate for one in terms], np.int64),
    )
    return graph, terms, move_terms, chosen


def new_spread(graph: Graph, world: World) -> Spread:
    patches, edges, triggers = len(graph.patch_terms), len(graph.source), len(world.spent)
    return Spread(
        counts=np.array([0, 0, NOWHERE]),
        order=np.empty(patches, np.int64),
        came=np.full(patches, NOWHERE),
        changes=np.empty(edges, np.int64),
        met=np.full(triggers, NOWHERE),
        fired=np.zeros(triggers, np.int64),
        opener=np.empty((len(world.stops), MAX_STOPS), np.int32),
        world=world.copy(),
        shut=np.empty(edges, np.int64),
        heap_keys=np.empty(edges + 1, np.float32),
        heap_edges=np.empty(edges + 1, np.int32),
    )


@hot_kernel
def can_fire(rules: Rules, world: World, trigger: int) -> bool:
    for item in range(len(world.items)):
        if world.items[item] < rules.needs[trigger, item]:
            return False
    return not (world.spent[trigger] and rules.once[trigger])


@hot_kernel
def is_open(graph: Graph, rules: Rules, world: World, terms: int) -> bool:
    for stop in range(graph.first_stop[terms], graph.first_stop[terms + 1]):
        if not world.stops[graph.stop_mover[stop]] & graph.stop_bits[stop]:
            return False
    return bool(graph.gate[terms] == NOWHERE or can_fire(rules, world, graph.gate[terms]))


@hot_kernel
def mark_open_terms(graph: Graph, rules: Rules, world: World, found: Array) -> None:
    for terms in range(len(found)):
        found[terms] = is_open(graph, rules, world, terms)


@hot_kernel
def moved(table: Array, effect: int, stops: int) -> int:
    """The bits that `passes` or `leaves` gives for any of these stops."""
    bits, stop = whole(0), 0
    while stops >> stop:
        if stops >> stop & 1:
            bits |= table[effect, stop]
        stop += 1
    return bits


@hot_kernel
def _may_fit(rules: Rules, world: World, effect: int) -> bool:
    for condition in range(rules.first_when[effect], rules.first_when[effect + 1]):
        if not world.stops[rules.when_mover[condition]] & rules.when_bits[condition]:
            return False
    return True


@hot_kernel
def _open_up(rules: Rules, is_optimistic: bool, found: Spread) -> bool:
    """Set off the triggers that were met, as far as they only open things. Gives whether anything opened.

    Unless it is optimistic, that is only what a trigger that goes off by itself holds open.
    """
    world, opened, fired = found.world, False, 0
    for trigger in range(len(found.met)):
        fired = max(fired, found.fired[trigger])
    for trigger in range(len(found.met)):
        if found.met[trigger] == NOWHERE or not can_fire(rules, world, trigger):
            continue
        if not found.fired[trigger]:
            fired += 1
            found.fired[trigger] = fired
            if rules.ends[trigger] and found.counts[2] == NOWHERE:
                found.counts[2] = trigger
            for item in range(len(world.items) if is_optimistic and not world.spent[trigger] else 0):
                world.items[item] += rules.gives[trigger, item]
                opened |= rules.gives[trigger, item] > 0
        for effect in range(rules.first_effect[trigger], rules.first_effect[trigger + 1]):
            is_held = rules.returns[effect] and found.met[trigger] == SOURCE
            if (is_optimistic or is_held) and _may_fit(rules, world, effect):
                mover = rules.mover[effect]
                new = moved(rules.passes, effect, world.stops[mover]) & ~world.stops[mover]
                world.stops[mover] |= new
                opened |= new != 0
                for stop in range(MAX_STOPS if new else 0):
                    if new >> stop & 1:
                        found.opener[mover, stop] = trigger
    return opened


@hot_kernel
def spread(graph: Graph, rules: Rules, source: int, mode: int, halts: Array, to_an_exit: bool, found: Spread) -> None:
    """Spread from a patch into a new Spread. It goes no farther than the moves that touch a trigger which `halts`."""
    counts, came = found.counts, found.came
    counts[0], found.order[0], came[source] = 1, source, SOURCE
    for trigger in rules.automatic:
        found.met[trigger] = SOURCE
    done = next_edge = last_edge = shut = retried = to_retry = forced = waiting = whole(0)
    has_news = True
    while True:
        is_due = is_forced = False
        if retried < to_retry:
            edge, retried = found.shut[retried], retried + 1
        elif next_edge < last_edge:
            edge, next_edge = next_edge, next_edge + 1
        elif done < counts[0]:
            patch, done = found.order[done], done + 1
            next_edge, last_edge = graph.first[patch], graph.first[patch + 1]
            continue
        elif has_news:
            has_news = _open_up(rules, mode != EXACT, found)
            if to_an_exit and counts[2] != NOWHERE:
                return
            if has_news:
                retried, to_retry, shut, forced = 0, shut, 0, 0
            continue
        elif waiting:
            edge, waiting, is_due = whole(found.heap_edges[0]), waiting - 1, True
            remove_least(found.heap_keys, found.heap_edges, waiting)
        elif mode == FORCING and forced < shut:
            edge, forced, is_forced = found.shut[forced], forced + 1, True
        else:
            return

        terms, target = graph.terms[edge], graph.target[edge]
        if came[target] != NOWHERE and graph.first_trigger[terms] == graph.first_trigger[terms + 1]:
            continue
        if not (is_due or is_forced):
            if not is_open(graph, rules, found.world, terms):
                found.shut[shut], shut = edge, shut + 1
                continue
            if graph.rank[edge] > 0:
                push(found.heap_keys, found.heap_edges, waiting, graph.rank[edge], edge)
                waiting += 1
                continue
        ends = changes = False
        for touched in range(graph.first_trigger[terms], graph.first_trigger[terms + 1]):
            trigger = graph.trigger[touched]
            if found.met[trigger] == NOWHERE:
                found.met[trigger], has_news = edge, True
            ends |= rules.ends[trigger] and mode == EXACT and can_fire(rules, found.world, trigger)
            changes |= halts[trigger]
        if changes and not ends:
            found.changes[counts[1]] = edge
            counts[1] += 1
        elif not ends and came[target] == NOWHERE:
            came[target], found.order[counts[0]] = edge, target
            counts[0] += 1
