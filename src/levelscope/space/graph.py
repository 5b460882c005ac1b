"""The small graph of patches and what each move between them needs, and the spread of a player over it.

A World is where the movers are, what the player holds, and which triggers are spent. An exact spread keeps to one
world, and stops at each move that would change it. A hopeful one takes every change as opening things and closing none,
so what it cannot reach, nobody can.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from levelscope.model.workings import MAX_STOPS, Mover, Trigger
from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import hot_kernel
from levelscope.space.fittings import first_stops
from levelscope.space.jumps import CARRY, FALL, LEAP, LINK, STEP, TELEPORT, USE, Moves
from levelscope.space.marks import KINDS, STOOD_ON, TOUCHED, MarkSets
from levelscope.space.raster import truth, whole
from levelscope.space.routes import push, remove_least
from levelscope.space.surface import NOWHERE, Surface

EXACT, HOPEFUL, FORCING = range(3)  # A forcing spread also breaks through what is shut, when nothing else is left.
SOURCE = -2  # In place of an edge: the spread began here.
UNJUDGED, SAFE = -1, -2  # A stuck patch has instead the first patch of its trap.
# Easier kinds of move are tried first, so that a route takes a lift rather than a stunt.
_RANKS = {CARRY: 1, LINK: 2, TELEPORT: 2, FALL: 3, LEAP: 4}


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


class Graph(NamedTuple):
    """Edges are sorted by source. `terms` and `patch_terms` are numbers of Terms, which the arrays after them hold."""

    first: Array
    source: Array
    target: Array
    rank: Array
    first_inward: Array
    inward: Array  # The edges, by their targets.
    terms: Array
    patch_terms: Array  # What it takes to stand there.
    first_stop: Array
    stop_mover: Array
    stop_bits: Array
    first_trigger: Array
    trigger: Array
    gate: Array


class World(NamedTuple):
    stops: Array  # For each mover, the bit of its stop, or of all that it runs through.
    items: Array
    spent: Array

    def copy(self) -> "World":
        return World(self.stops.copy(), self.items.copy(), self.spent.copy())

    def key(self) -> bytes:
        return b"".join(part.tobytes() for part in self)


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


def rules_of(triggers: Sequence[Trigger]) -> Rules:
    items = {item: number for number, item in enumerate(items_of(triggers))}
    needs, gives = np.zeros((2, len(triggers), len(items)), np.int32)
    for number, trigger in enumerate(triggers):
        for counts, names in ((needs, trigger.needs), (gives, trigger.gives)):
            for name in names:
                counts[number, items[name]] += 1
    effects = [effect for trigger in triggers for effect in trigger.effects]
    passes, leaves = np.zeros((2, len(effects), MAX_STOPS), np.int64)
    for number, effect in enumerate(effects):
        between = [(2 << max(here, there)) - (1 << min(here, there)) for here, there in enumerate(effect.to)]
        afterward = {
            "stays": [1 << there for there in effect.to],
            "returns": [1 << here for here in range(len(between))],
            "keeps moving": [(1 << len(between)) - 1] * len(between),
        }[effect.afterward]
        leaves[number, : len(between)] = afterward
        passes[number, : len(between)] = np.bitwise_or(between, afterward)
    return Rules(
        needs=needs,
        gives=gives,
        uses_up=np.array([one.uses_up for one in triggers], np.bool_),
        once=np.array([one.once or one.is_script for one in triggers], np.bool_),
        ends=np.array([one.ends for one in triggers], np.bool_),
        automatic=np.flatnonzero([one.is_automatic for one in triggers]),
        first_effect=_firsts([len(one.effects) for one in triggers]),
        mover=np.array([effect.mover for effect in effects], np.int64),
        passes=passes,
        leaves=leaves,
        returns=np.array([effect.afterward == "returns" for effect in effects], np.bool_),
    )


def _firsts(counts: Sequence[int] | Array) -> Array:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def terms_of(
    sets: MarkSets, movers: Sequence[Mover], marks: Array, kinds: Array, means: Array
) -> tuple[list[Terms], Array]:
    """The distinct terms of some moves, and the number of each move's."""
    firsts, numbers = first_stops(movers), dict[Terms, int]()
    own = np.where((kinds == USE) | (kinds == TELEPORT), 2 * means + (kinds == TELEPORT) + 1, 0)
    keys, key_of = np.unique(marks.astype(np.int64) << 32 | own, return_inverse=True)
    found = []
    for key in keys.tolist():
        stops, triggers, (trigger, is_gate) = dict[int, int](), set[int](), divmod(key % 2**32 - 1, 2)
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


def build_graph(
    surface: Surface, sets: MarkSets, movers: Sequence[Mover], moves: Moves, costs: Array
) -> tuple[Graph, list[Terms], Array, Array]:
    """The graph, its terms, the number of each move's terms, and the easiest move of each edge."""
    count = int(surface.patch.max()) + 1
    patch_marks = np.zeros(count + 1, np.int32)
    if sets.used[0] > 1:
        patch_marks[surface.patch] = surface.marks
    standing = np.full(count, STEP, np.int8)
    kinds, means = np.append(moves.kinds, standing), np.append(moves.means, standing)
    terms, numbers = terms_of(sets, movers, np.append(moves.marks, patch_marks[:-1]), kinds, means)
    move_terms, patch_terms = numbers[: len(costs)], numbers[len(costs) :]
    ranks = np.array([_RANKS.get(kind, 0) for kind in range(USE + 1)])[moves.kinds]
    ranks = ranks + (ranks > 0) * costs / (costs.max(initial=0) + 1)
    source, target = (surface.patch[nodes].astype(np.int64) for nodes in (moves.sources, moves.targets))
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
        first_inward=_firsts(np.bincount(target[chosen], minlength=count)),
        inward=np.argsort(target[chosen], kind="stable"),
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
        counts=np.zeros(3, np.int64),
        order=np.empty(patches, np.int64),
        came=np.full(patches, NOWHERE),
        changes=np.empty(edges, np.int64),
        met=np.empty(triggers, np.int64),
        fired=np.empty(triggers, np.int64),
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
def moved(table: Array, effect: int, stops: int) -> int:
    """The bits that `passes` or `leaves` gives for any of these stops."""
    bits, stop = stops * 0, 0
    while stops >> stop:
        bits |= table[effect, stop] * (stops >> stop & 1)
        stop += 1
    return bits


@hot_kernel
def fire(rules: Rules, world: World, trigger: int, for_real: bool) -> bool:
    """Whether a trigger changes the world for good. It does so only `for_real`."""
    if not can_fire(rules, world, trigger):
        return False
    changes, is_new = False, not world.spent[trigger]
    for effect in range(rules.first_effect[trigger], rules.first_effect[trigger + 1]):
        stops = moved(rules.leaves, effect, world.stops[rules.mover[effect]])
        changes |= stops != world.stops[rules.mover[effect]]
        if for_real:
            world.stops[rules.mover[effect]] = stops
    for item in range(len(world.items)):
        changes |= is_new and rules.gives[trigger, item] > 0
    if for_real and changes:
        world.spent[trigger] = True
        for item in range(len(world.items)):
            world.items[item] += (
                is_new * rules.gives[trigger, item] - rules.uses_up[trigger] * rules.needs[trigger, item]
            )
    return changes


@hot_kernel
def _open_up(rules: Rules, before: World, is_hopeful: bool, found: Spread) -> bool:
    """Set off the triggers that were met, as far as they only open things. Gives whether anything opened."""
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
            for item in range(len(world.items) if is_hopeful and not world.spent[trigger] else 0):
                world.items[item] += rules.gives[trigger, item]
                opened |= rules.gives[trigger, item] > 0
        for effect in range(rules.first_effect[trigger], rules.first_effect[trigger + 1]):
            mover = rules.mover[effect]
            if is_hopeful or rules.returns[effect]:
                new = moved(rules.passes, effect, (world if is_hopeful else before).stops[mover]) & ~world.stops[mover]
                world.stops[mover] |= new
                opened |= new != 0
                for stop in range(MAX_STOPS if new else 0):
                    found.opener[mover, stop] = trigger if new >> stop & 1 else found.opener[mover, stop]
    return opened


@hot_kernel
def _begin(rules: Rules, world: World, stops: Array, source: int, found: Spread) -> None:
    for place in range(found.counts[0]):
        found.came[found.order[place]] = NOWHERE
    for mover in range(len(stops)):
        found.world.stops[mover] = stops[mover]
    for item in range(len(world.items)):
        found.world.items[item] = world.items[item]
    for trigger in range(len(world.spent)):
        found.world.spent[trigger], found.met[trigger], found.fired[trigger] = world.spent[trigger], NOWHERE, 0
    for trigger in rules.automatic:
        found.met[trigger] = SOURCE
    found.counts[0], found.counts[1], found.counts[2], found.order[0], found.came[source] = (
        1,
        0,
        NOWHERE,
        source,
        SOURCE,
    )


@hot_kernel
def spread(
    graph: Graph, rules: Rules, world: World, stops: Array, source: int, mode: int, verdicts: Array, found: Spread
) -> bool:
    """Spread from a patch, with the movers at any of `stops`. Gives whether an exit was set off.

    With `verdicts` for the patches, it ends as soon as it gets to an exit or to one that is SAFE.
    """
    _begin(rules, world, stops, source, found)
    counts, came = found.counts, found.came
    done = next_edge = last_edge = shut = retried = to_retry = forced = waiting = source * 0
    has_news = True
    while True:
        is_due = is_forced = False
        if retried < to_retry:
            edge, retried = found.shut[retried], retried + 1
        elif next_edge < last_edge:
            edge, next_edge = next_edge, next_edge + 1
        elif done < counts[0]:
            patch, done = found.order[done], done + 1
            if len(verdicts) and verdicts[patch] == SAFE:
                return True
            next_edge, last_edge = graph.first[patch], graph.first[patch + 1]
            continue
        elif has_news:
            has_news = _open_up(rules, world, mode != EXACT, found)
            if len(verdicts) and counts[2] != NOWHERE:
                return True
            if has_news:
                retried, to_retry, shut, forced = 0, shut, 0, 0
            continue
        elif waiting:
            edge, waiting, is_due = whole(found.heap_edges[0]), waiting - 1, True
            remove_least(found.heap_keys, found.heap_edges, waiting)
        elif mode == FORCING and forced < shut:
            edge, forced, is_forced = found.shut[forced], forced + 1, True
        else:
            return bool(counts[2] != NOWHERE)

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
            ends |= rules.ends[trigger] and can_fire(rules, found.world, trigger)
            changes |= mode == EXACT and fire(rules, world, trigger, truth(False))
        if changes and not ends:
            found.changes[counts[1]] = edge
            counts[1] += 1
        elif not ends and came[target] == NOWHERE:
            came[target], found.order[counts[0]] = edge, target
            counts[0] += 1


@hot_kernel
def judge_patches(
    graph: Graph, rules: Rules, world: World, patches: Array, verdicts: Array, waiting: Array, found: Spread
) -> None:
    """For each of some patches that can be stood on in this world, find whether there is any hope from there."""
    for patch in patches:
        if verdicts[patch] != UNJUDGED or not is_open(graph, rules, world, graph.patch_terms[patch]):
            continue
        if not spread(graph, rules, world, world.stops, patch, whole(HOPEFUL), verdicts, found):
            trap = patch
            for place in range(found.counts[0]):
                trap = verdicts[found.order[place]] if verdicts[found.order[place]] >= 0 else trap
            for place in range(found.counts[0]):
                verdicts[found.order[place]] = trap
            continue
        verdicts[patch], waiting[0], count = SAFE, patch, 1
        while count:
            count -= 1
            here = waiting[count]
            for inward in range(graph.first_inward[here], graph.first_inward[here + 1]):
                edge = graph.inward[inward]
                if verdicts[graph.source[edge]] == UNJUDGED and is_open(graph, rules, world, graph.terms[edge]):
                    verdicts[graph.source[edge]], waiting[count] = SAFE, graph.source[edge]
                    count += 1
