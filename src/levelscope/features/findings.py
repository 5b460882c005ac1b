"""What the lenses' answers come to, in a designer's words. Many findings of a kind are gathered into a few."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from levelscope.model.finding import FACT, FAULT, UNKNOWN, WARNING, Finding
from levelscope.model.level import Level
from levelscope.model.objects import END, LANDMARK, PATH, Point, type_of, with_path
from levelscope.model.understanding import Source
from levelscope.runtime.notes import joined, setting
from levelscope.runtime.wording import counted, listed, place, readable, tallied

if TYPE_CHECKING:  # A review loads only the lenses for its kind of level.
    from levelscope.features.layout import Layout
    from levelscope.features.pack import Pack
    from levelscope.features.viewshed import Viewshed
    from levelscope.lenses.dungeon.scoring import Playtest
    from levelscope.lenses.explore.access import Access, Place
    from levelscope.lenses.puzzle.design import Mechanics, Trimming
    from levelscope.lenses.puzzle.solving import Solution

_MOVES = {"speed": "runs {} a second", "jump height": "jumps {} ({})", "air jumps": "jumps {} in the air"}
_MOVES |= {"wall jump": "jumps {} off walls", "dash": "dashes {}", "sprint": "sprints {} a second"}
_MOST_OF_A_KIND, _MOST_BYPASSES = 3, 12
_SMALLEST_ROOM, _LARGEST_PICKUP = 1.5, 1.1  # body heights
_MOST_LOOPS = 8  # More are only the ways round trees and posts.
_SMALLEST_SHARE_BEYOND = 0.05


def _few(each: Iterable[Finding], rest: str) -> Iterator[Finding]:
    """Of some findings of a kind, the first few, and the others as one. `rest` has a {} for their number."""
    each = list(each)
    if len(each) <= _MOST_OF_A_KIND:
        yield from each
        return
    yield from each[: _MOST_OF_A_KIND - 1]
    others = each[_MOST_OF_A_KIND - 1 :]
    places = [place(one.at) for one in others if one.at]
    where = f", at {'; '.join(places[:3])}{'; and elsewhere' if len(places) > 3 else ''}" if places else ""
    paths = tuple(dict.fromkeys(path for one in others for path in one.paths))
    yield others[0]._replace(message=f"{rest.format(f'{len(others):,} more')}{where}.", paths=paths, why="")


def access_findings(found: Access) -> Iterator[Finding]:
    space, level = found.space, found.space.level
    lost = (Finding(WARNING, "reference", words, at and level.shown(at)) for words, at in level.understanding.dangling)
    yield from _few(lost, "{} references name nothing")
    if level.why_groundless:
        yield Finding(
            UNKNOWN, "ground", "Where a player can go is unknown, as " + level.why_groundless + ".", found.start
        )
        return
    yield from _finishing(found)
    yield from _learned(level)
    if (count := _count_of_lost(found)) and space.end is None and level.body.physics.jump == "unknown":
        first = (found.doors or found.objects or found.floors)[0]
        jump = setting(jump_height=None, jump_distance=None)
        words = f"A body that does not jump cannot reach {count}, such as the {_named(found, first)}."
        yield Finding(WARNING, "jump", f"{words} Give your player's " + jump + ".", first.at)
        return
    yield from _soft_locks(found)
    if space.end is None or found.end_is_reachable:
        yield from _out_of_reach(found, found.doors, _pickups(found), _rooms(found))
    elif count and not space.why_unknown:
        yield Finding(FACT, "out of reach", f"Out of reach, perhaps for the same reason: {count}.")
        yield from _out_of_reach(found, found.doors, [], [])


def _learned(level: Level) -> Iterator[Finding]:
    """What trials of the scripts showed of the player and of the end."""
    facts = [fact for fact in level.understanding.facts if fact.source is Source.TRIAL]
    body = {fact.subject.removeprefix("the body's "): fact for fact in facts}
    if moves := [words.format(body[name].says, body[name].evidence) for name, words in _MOVES.items() if name in body]:
        yield Finding(FACT, "player", f"The player {listed(moves, len(moves))}.")
    if ends := [fact for fact in facts if fact.says.startswith(END)]:
        needs, subject = ends[0].says.removeprefix(END), listed([one.subject for one in ends], 3)
        where = "It ends by itself" if subject == "the level" else f"It ends at {subject}"
        yield Finding(FACT, "learned", f"{where}{needs}: {ends[0].evidence}.")


def _named(found: Access, one: Place) -> str:
    level = found.space.level
    name = f"floor {one.name}".removesuffix(" in the open") if one.area else with_path(one.name, one.path or "")
    return f"{name} at {level.place(level.axes.taken(one.at))}"


def _grounds(level: Level, paths: Sequence[str] = ()) -> str:
    """What a finding rests on: how its things were understood, or else how the body moves."""
    if facts := [fact for fact in level.understanding.facts if fact.subject in paths]:
        return " ".join(f"{fact.subject}: {fact.says}, {fact.origin}." for fact in facts)
    if paths and level.body.physics.jump == "fixed":
        return "The map itself states how these work, and every order of play was tried."
    body = level.body
    sizes = [f"is {readable(2.0 * body.radius)} wide"]
    if level.axes.has_heights:
        jump = f"jumps {readable(body.jump_height)} up and {readable(body.jump_distance)} across"
        sizes += [f"is {readable(body.height)} high", f"steps up {readable(body.step)}"]
        sizes.append(f"and {jump if body.jumps else 'does not jump'}")
    sources = sorted({fact.source for fact in level.understanding.facts if fact.subject.startswith("the body")})
    origin = (
        f"going by {' and '.join(one.words for one in sources)}" if sources else "which is the usual for its format"
    )
    return f"The body {', '.join(sizes)}, {origin}."


def _finishing(found: Access) -> Iterator[Finding]:
    space, level = found.space, found.space.level
    if space.end is None:
        words = "The level states no end, so there is no verdict on finishing it. Set it with "
        yield Finding(FACT, "end", words + setting(end=None) + ".")
    elif found.end_is_reachable:
        things = [step.name for step in found.route if step.action == "take"]
        by_way = f", by way of the {listed(things, 4)}" if things else ""
        view = next((fact for fact in level.understanding.facts if fact.subject == "the view"), None)
        is_guessed = view and view.source is Source.GUESS and not level.axes.has_heights
        premise = f" That is if it is seen {view.says}, as was {view.origin}." if view and is_guessed else ""
        yield Finding(FACT, "end", f"It can be finished{by_way}.{premise}", found.route[-1].at)
    else:
        end, jump, paths = level.shown(level.end or space.position(space.end)), found.jump_needed, found.reason.paths
        words = (
            f"The end at {place(end)} cannot be reached{' without a jump' if jump and not level.body.jumps else ''}."
        )
        if space.why_unknown:
            words = f"Whether the end at {place(end)} can be reached is unknown, as " + space.why_unknown + "."
        words = joined(" ", (words, found.obstacle, jump.advice(level) if jump else ""))
        at = space.gap.near_side if space.gap else end
        yield Finding(UNKNOWN if space.why_unknown else FAULT, "end", words, at, paths, _grounds(level, paths))


def _soft_locks(found: Access) -> Iterator[Finding]:
    level = found.space.level
    if found.end_is_reachable is None and found.space.end is not None:
        return
    locks = (one for one in found.soft_locks if not one.is_pit)
    yield from _few(
        (
            Finding(FAULT, "soft lock", f"Soft lock: {one.words}", one.at, one.paths, _grounds(level, one.paths))
            for one in locks
        ),
        "There are {} soft locks",
    )
    pits = [(f"A player can get stuck. {lock.words}", lock.at) for lock in found.soft_locks if lock.is_pit]
    if not found.end_is_reachable:
        pits = [
            (f"A player can get stuck in the pit at {place(one.at)}.", one.at)
            for one in found.pits
            if not one.why_unknown
        ]
    if pits and level.is_blocks:
        words = f"A player must dig or build a way out of {counted(len(pits), 'pit')}, such as the one at"
        yield Finding(WARNING, "pit", f"{words} {place(pits[0][1])}.", pits[0][1])
    else:
        yield from _few((Finding(FAULT, "pit", *pit, why=_grounds(level)) for pit in pits), "There are {} pits")
    if possible := found.possible_soft_locks:
        first, more = possible[0], f" There are {len(possible) - 1:,} more such places." if len(possible) > 1 else ""
        words = "Whether a player can get stuck is unknown, as it hangs on " + str(first.why_unknown) + "."
        words += f" Without that: {first.words}"
        yield Finding(UNKNOWN, "soft lock", words + more, first.at, first.paths)
    elif found.why_soft_locks_unknown:
        yield Finding(UNKNOWN, "soft lock", "Its soft locks are unknown, as " + found.why_soft_locks_unknown + ".")


def _pickups(found: Access) -> list[Place]:
    """Other large things, landmarks and paths are there to be looked at. A secret may need a trick."""
    level = found.space.level
    wanted = {
        thing.name
        for thing in level.objects
        if thing.use == "pickup"
        or (
            not thing.use
            and max(thing.size) <= _LARGEST_PICKUP * level.body.height
            and not thing.tags & {LANDMARK, PATH}
        )
    }
    return [thing for thing in found.objects if thing.name in wanted]


def _rooms(found: Access) -> list[Place]:
    """The floors that seem meant for a player. Games with a body of their own keep scenery and monsters on others."""
    level = found.space.level
    if level.body.is_box:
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
    level = found.space.level

    def missed(severity: str, kind: str, places: list[Place]) -> Iterator[Finding]:
        for one in (one for one in places if not one.why_unknown):
            area, paths = f" Its area is {readable(one.area)}." if one.area else "", (one.path,) if one.path else ()
            yield Finding(
                severity, kind, f"The {_named(found, one)} cannot be reached.{area}", one.at, paths, _grounds(level)
            )

    yield from _few(missed(FAULT, "door", doors), "{} doors cannot be reached")
    if len(each := list(missed(WARNING, "object", objects))) > _MOST_OF_A_KIND:
        names = tallied((type_of(thing.name) for thing in objects if not thing.why_unknown), 4)
        words = f"{len(each):,} objects cannot be reached: {names}. The first is at {place(each[0].at or ())}."
        each = [each[0]._replace(message=words, paths=tuple(path for one in each for path in one.paths))]
    yield from each
    yield from _few(missed(WARNING, "floor", rooms), "{} floors cannot be reached")
    if unsure := [one for one in (*doors, *objects, *rooms) if one.why_unknown]:
        first, more = unsure[0], f" and {len(unsure) - 1:,} more" if len(unsure) > 1 else ""
        words = (
            f"Whether the {_named(found, first)}{more} can be reached is unknown, as it hangs on "
            + str(first.why_unknown)
            + "."
        )
        yield Finding(UNKNOWN, "out of reach", words, first.at, tuple(one.path for one in unsure if one.path))
    secrets = {thing.name for thing in level.objects if thing.use == "secret"}
    if (hidden := [one for one in found.objects if one.name in secrets]) and found.end_is_reachable is not False:
        words = f"No plain way was found to {counted(len(hidden), 'secret')}, such as the {_named(found, hidden[0])}."
        yield Finding(FACT, "secret", words, hidden[0].at)
    if (others := len(found.floors) - len(rooms)) and found.end_is_reachable is not False and not level.body.is_box:
        words = f"{counted(others, 'floor')} out of reach"
        yield Finding(FACT, "floor", f"Taken as scenery: {words}. `access` lists them.")


def sight_findings(end: Viewshed | None, landmarks: Sequence[Viewshed]) -> Iterator[Finding]:
    from levelscope.features.viewshed import summary_of

    def in_words(found: Viewshed) -> tuple[str, Point]:
        return summary_of(found), found.subject.level.shown(found.target.feet[0])

    hidden = [one for one in landmarks if not (one.stretches if one.route_length else one.seen.any())]
    yield from _few((Finding(WARNING, "landmark", *in_words(one)) for one in hidden), "{} landmarks are hidden")
    seen = sorted((one for one in landmarks if one not in hidden), key=lambda one: -one.visible_share)
    yield from (Finding(FACT, "sight", *in_words(one)) for one in [*filter(None, [end]), *seen[:1]])


def layout_findings(found: Layout) -> Iterator[Finding]:
    from levelscope.features.layout import words_for

    if why := found.ways.why_unknown:
        yield Finding(FACT, "layout", "Chokepoints, dead ends and loops are unknown, as " + why + ".")
    if main := [one for one in found.chokepoints if one.beyond >= _SMALLEST_SHARE_BEYOND]:
        narrowest = min(main, key=lambda one: one.width)
        yield Finding(FACT, "chokepoint", f"A chokepoint is {words_for(narrowest)}.", narrowest.at)
    is_a_plane = (
        not found.level.axes.is_side
    )  # From the side, a player sees the whole screen, and every ledge is a loop.
    loops = found.loops if is_a_plane and len(found.loops) <= _MOST_LOOPS else []
    for kind, some, most in (("dead end", found.dead_ends, "deepest"), ("loop", loops, "longest")):
        if some:
            lead = f"It has {len(some):,} {kind}s. The {most} is" if len(some) > 1 else f"It has one {kind},"
            yield Finding(FACT, kind, f"{lead} {words_for(some[0])}.", some[0].at)
    for line in found.sightlines[:1] if is_a_plane else ():
        yield Finding(FACT, "sightline", f"The longest sightline is {words_for(line)}.", line.at)
    for hub in found.hubs[:1] if is_a_plane and len(main) > 1 else ():  # Only rooms have a hub between them.
        yield Finding(FACT, "hub", f"The main hub is {words_for(hub)}.", hub.at)
    for corner in [one for one in found.hidden_corners if one.sees and is_a_plane][:1]:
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
        words += f". {len(deaths)} die, the {deaths[0].persona.name} at {place((int(x), int(z)))}."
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
        yield Finding(FACT, "solution", f"It is {solution.summary()}: {solution.written()}")
    yield from _ways(solution)
    yield from _mechanics(found)
    if trimming and trimming.together:
        words = f"{counted(len(trimming.together), 'tile')} can go without changing the solution's length"
        yield Finding(
            FACT, "idle tiles", f"{words}, such as the one at {place(trimming.together[0])}.", trimming.together[0]
        )
    if trimming and trimming.undecided:
        tiles = counted(trimming.undecided, "other tile" if trimming.together else "tile")
        yield Finding(FACT, "limit", f"Whether {tiles} can go is unknown. `trim` has no time limit.")


def _ways(solution: Solution) -> Iterator[Finding]:
    from levelscope.report.puzzle_report import way_words, ways_summary

    check = solution.check
    if check and not check.wins:
        yield Finding(WARNING, "solution", f"Your moves do not win it: play ends after {check.length} of them.")
    elif check and check.shorter_by and solution.ways and solution.own_way != 1:
        words = f"The shortest solution does something else to the board than yours, and is {check.shorter_by} shorter."
        yield Finding(WARNING, "ways", words)
    if solution.ways and (check or solution.shortest_ways != 1):
        yield Finding(FACT, "ways", ways_summary(solution))
        for number, way in enumerate(solution.ways[1:], 2):
            yield Finding(FACT, "ways", f"Way {number} takes {way_words(solution, way)}")


def _mechanics(found: Mechanics) -> Iterator[Finding]:
    length, idle, bypassed = found.solution.length, [], []
    for name, without in found.without.items():
        if without.length is not None and without.length == length:
            idle.append(name)
        elif without.is_solvable and length is not None:
            bypassed.append(name)
    each = bypassed if len(bypassed) <= _MOST_OF_A_KIND else bypassed[: _MOST_OF_A_KIND - 1]
    for name in each:
        way = ", ".join(filter(None, (found.without[name].summary(), found.without[name].written())))
        words = f"Its shortest solution uses {_mechanics_named(found, [name])}, but a player can do without"
        yield Finding(WARNING, "mechanic", f"{words}: {way}", paths=(name,))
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
    """A game's own rules go by the names that can be typed, and those that are built in by plain words."""
    return listed([found.label(name) if found.text_of(name) else name.replace("-", " ") for name in names], 12)


def pack_findings(found: Pack) -> Iterator[Finding]:
    broken = [level for level in found.levels if level.status == "error"]
    if broken:
        others = f" {listed([one.name for one in broken[1:]])} cannot either." if len(broken) > 1 else ""
        yield Finding(FAULT, "level", f"{broken[0].name} cannot be played: {broken[0].summary}.{others}")
    if found.unsolvable:
        yield Finding(FAULT, "solution", f"{listed(found.unsolvable)} cannot be solved.")
    if undecided := [one.name for one in found.levels if one.status == "limit" and one.upper_bound is None]:
        words = f"The search reached its limit, and no solution, on {listed(undecided)}."
        yield Finding(UNKNOWN, "solution", f"{words} `solve` searches one level for longer.")
    bypasses = [(one.name, names) for one in found.levels if (names := one.mechanics_with("bypass"))]
    for name, names in bypasses[:_MOST_BYPASSES]:
        words = f"The shortest solution of {name} uses {listed(names, 6)}, but a player can do without"
        yield Finding(WARNING, "mechanic", words + (" any one of them." if len(names) > 1 else "."))
    if rest := [name for name, _ in bypasses[_MOST_BYPASSES:]]:
        yield Finding(WARNING, "mechanic", f"A player can also do without a mechanic in {listed(rest, 40)}.")
    if open_ones := [one.name for one in found.levels if one.mechanics_with("unknown")]:
        yield Finding(
            FACT, "mechanic", f"Whether a player can do without a mechanic is unknown in {listed(open_ones)}."
        )
    if unrated := [one.name for one in found.levels if one.length is not None and one.difficulty is None]:
        yield Finding(FACT, "spike", f"The difficulty of {listed(unrated)} is unknown, as the time ran out.")
    if found.duplicates:
        yield Finding(WARNING, "duplicate", f"{listed(list(map(str, found.duplicates)), 4)}.")
    if found.spikes:
        yield Finding(WARNING, "spike", f"The difficulty spikes at {listed(found.spikes)}.")
    if lengths := [level.length for level in found.levels if level.length is not None]:
        words = f"The shortest solution is known for {len(lengths):,} of its {len(found.levels):,} levels"
        yield Finding(FACT, "solution", f"{words}, and takes from {min(lengths):,} to {max(lengths):,} moves.")
