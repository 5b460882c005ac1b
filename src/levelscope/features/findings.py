"""What the lenses' answers come to, in a designer's words. Many findings of a kind are gathered into a few."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from levelscope.model.axes import LevelAxes
from levelscope.model.finding import FACT, FAULT, UNKNOWN, WARNING, Finding
from levelscope.model.level import Level
from levelscope.model.objects import LANDMARK, PATH, Point, type_of
from levelscope.runtime.wording import counted, listed, place, readable, tallied

if TYPE_CHECKING:  # A review loads only the lenses for its kind of level.
    from levelscope.features.layout import Layout
    from levelscope.features.pack import Pack
    from levelscope.features.viewshed import Viewshed
    from levelscope.lenses.dungeon.scoring import Playtest
    from levelscope.lenses.explore.access import Access, Place
    from levelscope.lenses.puzzle.design import Mechanics, Trimming

_MOST_OF_A_KIND = 3
_SMALLEST_ROOM, _LARGEST_PICKUP = 1.5, 1.1  # body heights
_SMALLEST_SHARE_BEYOND = 0.05


def _few(severity: str, kind: str, told: Iterable[tuple[str, Point]], rest: str) -> Iterator[Finding]:
    """Of some messages and their places, the first few, and the others as one. `rest` has a {} for their number."""
    each = [Finding(severity, kind, *one) for one in told]
    if len(each) <= _MOST_OF_A_KIND:
        yield from each
        return
    yield from each[: _MOST_OF_A_KIND - 1]
    others = each[_MOST_OF_A_KIND - 1 :]
    places = "; ".join(place(one.at or ()) for one in others[:3]) + ("; and elsewhere" if len(others) > 3 else "")
    yield Finding(severity, kind, f"{rest.format(f'{len(others):,} more')}, at {places}.", others[0].at)


def access_findings(found: Access) -> Iterator[Finding]:
    space, level = found.space, found.space.level
    if level.doubt:
        yield Finding(UNKNOWN, "ground", f"Where a player can go is unknown, as {level.doubt}.", found.start)
        return
    yield from _finishing(found)
    if (lost := _count_of_lost(found)) and space.end is None and _may_jump_farther(level):
        body, first = level.body, (found.doors or found.objects or found.floors)[0]
        jump = f"jumps {body.jump_height:g} up and {body.jump_distance:g} across" if body.jumps else "does not jump"
        words = f"A body that {jump} cannot reach {lost}, such as the {_named(found, first)}."
        yield Finding(WARNING, "jump", f"{words} Give your player's --jump-height and --jump-distance.", first.at)
        return
    yield from _soft_locks(found)
    if space.end is None or found.end_is_reachable:
        yield from _out_of_reach(found, found.doors, _pickups(found), _rooms(found))
    elif lost and not space.why_unknown:
        yield Finding(FACT, "out of reach", f"Out of reach, perhaps for the same reason: {lost}.")
        yield from _out_of_reach(found, found.doors, [], [])


def _may_jump_farther(level: Level) -> bool:
    """A platformer keeps its jump in a script, which is never run."""
    return not level.knows_jump and (level.has_box_body or level.axes is LevelAxes.SIDE)


def _named(found: Access, one: Place) -> str:
    level = found.space.level
    name = f"floor {one.name}".removesuffix(" in the open") if one.area else one.name
    return f"{name} at {place(level.shown(level.axes.taken(one.at)))}"


def _finishing(found: Access) -> Iterator[Finding]:
    space = found.space
    if space.end is None:
        yield Finding(FACT, "end", "The level states no end, so there is no verdict on finishing it. See --end.")
    elif found.end_is_reachable:
        things = [step.name for step in found.route if step.action == "take"]
        by_way = f", by way of the {listed(things, 4)}" if things else ""
        yield Finding(FACT, "end", f"It can be finished{by_way}.", found.route[-1].at)
    else:
        end, jump = space.level.shown(space.position(space.end)), found.jump_needed
        words = f"The end at {place(end)} cannot be reached."
        if space.why_unknown:
            words = f"Whether the end at {place(end)} can be reached is unknown, as {space.why_unknown}."
        words = " ".join(filter(None, (words, found.obstacle, jump.advice(found.space.body) if jump else "")))
        at = space.gap.near_side if space.gap else end
        yield Finding(UNKNOWN if space.why_unknown else FAULT, "end", words, at)


def _soft_locks(found: Access) -> Iterator[Finding]:
    if found.end_is_reachable is None and found.space.end is not None:
        return
    locks = [(f"Soft lock: {lock.words}", lock.at) for lock in found.soft_locks if not lock.is_pit]
    pits = [(f"A player can get stuck. {lock.words}", lock.at) for lock in found.soft_locks if lock.is_pit]
    if not found.end_is_reachable:
        pits = [(f"A player can get stuck in the pit at {place(pit.at)}.", pit.at) for pit in found.pits]
    yield from _few(FAULT, "soft lock", locks, "There are {} soft locks")
    if pits and found.space.level.is_blocks:
        words = f"A player must dig or build a way out of {counted(len(pits), 'pit')}, such as the one at"
        yield Finding(WARNING, "pit", f"{words} {place(pits[0][1])}.", pits[0][1])
    else:
        yield from _few(FAULT, "pit", pits, "There are {} pits")


def _pickups(found: Access) -> list[Place]:
    """Large things, landmarks and paths are there to be looked at."""
    level = found.space.level
    small = {
        thing.name
        for thing in level.objects
        if max(thing.size) <= _LARGEST_PICKUP * level.body.height and not thing.tags & {LANDMARK, PATH}
    }
    return [thing for thing in found.objects if thing.name in small]


def _rooms(found: Access) -> list[Place]:
    """The floors that seem meant for a player. Games with a body of their own keep scenery and monsters on others."""
    level = found.space.level
    if level.has_box_body or level.axes is LevelAxes.SIDE:
        return []
    least = (_SMALLEST_ROOM * level.body.height) ** 2
    return [floor for floor in found.floors if (floor.area or 0) >= least and not _is_scenery(found, floor)]


def _is_scenery(found: Access, floor: Place) -> bool:
    """A roof, a hilltop of blocks, or the ground around the level's walls."""
    grid, at = found.grid, found.grid.level.axes.taken(floor.at)
    node = grid.nearest(at)
    if np.isfinite(grid.headroom(np.array([node]))[0]):
        return False
    is_top = floor.name == "in the open" and at[1] > found.space.bounds[1, 1] + grid.body.height
    if is_top or (grid.level.is_blocks and at[1] > grid.surface.y[grid.nearest(at, found.space.reached)] + 0.5):
        return True
    bounds = grid.bounds_of(np.arange(len(grid.areas)) == grid.surface.patch[node])
    return bool(np.count_nonzero((bounds - found.space.bounds)[:, ::2] * [[-1], [1]] > grid.frame.cell) >= 3)


def _count_of_lost(found: Access) -> str:
    counts = {"door": len(found.doors), "object": len(found.objects), "floor": len(found.floors)}
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count)


def _out_of_reach(found: Access, doors: list[Place], objects: list[Place], rooms: list[Place]) -> Iterator[Finding]:
    def told(one: Place) -> tuple[str, Point]:
        area = f" Its area is {readable(one.area)}." if one.area else ""
        return f"The {_named(found, one)} cannot be reached.{area}", one.at

    yield from _few(FAULT, "door", map(told, doors), "{} doors cannot be reached")
    if len(objects) > _MOST_OF_A_KIND:
        names = tallied((type_of(thing.name) for thing in objects), 4)
        words = f"{len(objects):,} objects cannot be reached: {names}. The first is at {place(objects[0].at)}."
        yield Finding(WARNING, "object", words, objects[0].at)
    else:
        yield from (Finding(WARNING, "object", *told(thing)) for thing in objects)
    yield from _few(WARNING, "floor", map(told, rooms), "{} floors cannot be reached")
    if (others := len(found.floors) - len(rooms)) and found.end_is_reachable is not False:
        words = f"{counted(others, 'floor')} out of reach"
        yield Finding(FACT, "floor", f"Taken as scenery: {words}. `access` lists them.")


def sight_findings(end: Viewshed | None, landmarks: Sequence[Viewshed]) -> Iterator[Finding]:
    from levelscope.features.viewshed import summary_of

    def told(found: Viewshed) -> tuple[str, Point]:
        return summary_of(found), found.subject.level.shown(found.target.feet[0])

    hidden = [one for one in landmarks if not (one.stretches if one.route_length else one.seen.any())]
    yield from _few(WARNING, "landmark", map(told, hidden), "{} landmarks are hidden")
    seen = sorted((one for one in landmarks if one not in hidden), key=lambda one: -one.visible_share)
    yield from (Finding(FACT, "sight", *told(one)) for one in [*filter(None, [end]), *seen[:1]])


def layout_findings(found: Layout) -> Iterator[Finding]:
    from levelscope.features.layout import words_for

    if why := found.ways.why_unknown:
        yield Finding(FACT, "layout", f"Chokepoints, dead ends and loops are unknown, as {why}.")
    if main := [one for one in found.chokepoints if one.beyond >= _SMALLEST_SHARE_BEYOND]:
        narrowest = min(main, key=lambda one: one.width)
        yield Finding(FACT, "chokepoint", f"A chokepoint is {words_for(narrowest)}.", narrowest.at)
    for kind, some, most in (("dead end", found.dead_ends, "deepest"), ("loop", found.loops, "longest")):
        if some:
            lead = f"It has {len(some):,} {kind}s. The {most} is" if len(some) > 1 else f"It has one {kind},"
            yield Finding(FACT, kind, f"{lead} {words_for(some[0])}.", some[0].at)
    for line in found.sightlines[:1]:
        yield Finding(FACT, "sightline", f"The longest sightline is {words_for(line)}.", line.at)
    for hub in found.hubs[:1]:
        yield Finding(FACT, "hub", f"The main hub is {words_for(hub)}.", hub.at)
    for corner in [one for one in found.hidden_corners if one.sees][:1]:
        yield Finding(FACT, "hidden corner", f"The most hidden corner is {words_for(corner)}.", corner.at)


def playtest_findings(found: Playtest) -> Iterator[Finding]:
    deaths = [one for one in found.plays if one.play.outcome == "died"]
    words = f"{found.wins} of the {len(found.plays)} personas win it"
    if 2 * found.wins > len(found.plays) or not deaths:
        yield Finding(
            FACT if found.wins else WARNING, "play", f"{words}. A play takes {found.seconds:.0f} s on average."
        )
    else:
        x, z = deaths[0].play.centres[-1].round(1).tolist()
        words += f". {len(deaths)} die, the {deaths[0].persona.name} at {place((x, 0, z))}."
        yield Finding(WARNING, "play", words, (x, 0.0, z))


def puzzle_findings(found: Mechanics, trimming: Trimming | None) -> Iterator[Finding]:
    solution = found.solution
    if not solution.is_solvable:
        if solution.status == "unsolvable":
            yield Finding(FAULT, "solution", f"It cannot be solved. All {solution.states:,} of its states were tried.")
        else:
            yield Finding(UNKNOWN, "solution", f"Whether it can be solved is unknown: {solution.summary()}.")
        return
    if solution.length == 0:
        yield Finding(WARNING, "solution", "It is solved before the first move.")
    else:
        yield Finding(FACT, "solution", f"It is {solution.summary()}: {solution.notation}")
    yield from _mechanics(found)
    if trimming and trimming.together:
        words = f"{counted(len(trimming.together), 'tile')} can go without changing the solution's length"
        yield Finding(
            FACT, "idle tiles", f"{words}, such as the one at {place(trimming.together[0])}.", trimming.together[0]
        )


def _mechanics(found: Mechanics) -> Iterator[Finding]:
    length, idle, bypassed = found.solution.length, [], []
    for name, without in found.without.items():
        if without.length is not None and without.length == length:
            idle.append(name)
        elif without.is_solvable and length is not None:
            bypassed.append(name)
    each = bypassed if len(bypassed) <= _MOST_OF_A_KIND else bypassed[: _MOST_OF_A_KIND - 1]
    for name in each:
        way = ", ".join(filter(None, (found.without[name].summary(), found.without[name].notation)))
        words = f"Its shortest solution uses {_mechanics_named(found, [name])}, but a player can do without"
        yield Finding(WARNING, "mechanic", f"{words}: {way}")
    if others := bypassed[len(each) :]:
        yield Finding(
            WARNING, "mechanic", f"A player can also do without any one of {_mechanics_named(found, others)}."
        )
    if idle:
        yield Finding(FACT, "mechanic", f"It is as short without {_mechanics_named(found, idle)}.")
    if needed := [name for name, is_needed in found.needed.items() if is_needed]:
        yield Finding(FACT, "mechanic", f"It cannot be solved without {_mechanics_named(found, needed)}.")
    if undecided := [name for name, is_needed in found.needed.items() if is_needed is None]:
        words = f"Whether it can be solved without {_mechanics_named(found, undecided)} is unknown"
        yield Finding(FACT, "mechanic", f"{words}, as the search reached its limit.")
    if unused := [name for name, is_proved in found.unused.items() if is_proved]:
        yield Finding(WARNING, "rule", f"No level of the game can use {_mechanics_named(found, unused)}.")


def _mechanics_named(found: Mechanics, names: list[str]) -> str:
    lead = f"the rule{'s' * (len(names) > 1)} at " if found.text_of(names[0]) else ""
    return lead + listed([name.replace("-", " ") for name in names], 6)


def pack_findings(found: Pack) -> Iterator[Finding]:
    broken = [level for level in found.levels if level.status == "error"]
    if broken:
        others = f" {listed([one.name for one in broken[1:]])} cannot either." if len(broken) > 1 else ""
        yield Finding(FAULT, "level", f"{broken[0].name} cannot be played: {broken[0].summary}.{others}")
    if found.unsolvable:
        yield Finding(FAULT, "solution", f"{listed(found.unsolvable)} cannot be solved.")
    if undecided := [one.name for one in found.levels if one.status == "limit" and one.upper_bound is None]:
        yield Finding(UNKNOWN, "solution", f"The search reached its limit, and no solution, on {listed(undecided)}.")
    if found.duplicates:
        yield Finding(WARNING, "duplicate", f"{listed(list(map(str, found.duplicates)), 4)}.")
    if found.spikes:
        yield Finding(WARNING, "spike", f"The difficulty spikes at {listed(found.spikes)}.")
    if lengths := [level.length for level in found.levels if level.length is not None]:
        words = f"The shortest solution is known for {len(lengths):,} of its {len(found.levels):,} levels"
        yield Finding(FACT, "solution", f"{words}, and takes from {min(lengths):,} to {max(lengths):,} moves.")
