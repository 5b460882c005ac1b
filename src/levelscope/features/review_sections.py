"""The sections of a review. Each examines one thing that a subject offers, and shows what it found in a report.

The lenses take long to import, so each is imported only by the section that uses it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

from levelscope.features import findings
from levelscope.features.pack import Pack, show_pack
from levelscope.features.puzzles import OwnMoves, own_moves_in, playable
from levelscope.features.subject import Offer, Subject
from levelscope.lenses.puzzle.design import (
    Mechanics,
    Trimming,
    brief_limits,
    trim_puzzle,
    try_mechanics,
    with_other_ways,
)
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.locks import locked_cells
from levelscope.lenses.puzzle.outcome import MAX_STATES_PER_EDIT, Limits
from levelscope.lenses.puzzle.solving import solve_puzzle
from levelscope.model.finding import FACT, FAULT, UNKNOWN, WARNING, Finding
from levelscope.model.objects import END, LANDMARK
from levelscope.report.folder import Report
from levelscope.report.puzzle_marks import Mark
from levelscope.report.puzzle_report import show_solution, show_ways
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.notes import about
from levelscope.runtime.pool import Jobs, worker_count
from levelscope.runtime.wording import counted, listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from levelscope.features.viewshed import Viewshed
    from levelscope.space.storeys import Storey

_WAYS = 4
Labelled: TypeAlias = Sequence[tuple[str, Finding]]

_MOST_LANDMARKS = 12
_LEAST_BYPASS_STATES = 1_000_000
_MOST_STATES_TRIMMED = 100_000
_TRIMMING_SHARE = 0.2  # Of the time limit. It takes a search for each tile, and gives only a fact.
_COLOURS = {FAULT: "#d6293e", UNKNOWN: "#7b2cbf", WARNING: "#d97a00", FACT: "#5a6377"}


class Section:
    def __init__(self, found: Sequence[Finding], notes: Sequence[str] = (), **settings: Any) -> None:
        self.found, self.notes, self.settings = found, notes, settings

    def to_json(self) -> dict[str, Any]:
        """The keys that it adds to the review's."""
        return {}

    def lines(self) -> Iterable[str]:
        """The text that follows the findings."""
        return ()

    def show_map(self, report: Report, labelled: Labelled, name: str) -> None:
        """Add the picture that stands under the table of findings, as the file `name`."""

    def show_detail(self, report: Report) -> None:
        """Add what follows the facts and the notes."""


class PackSection(Section):
    def __init__(self, pack: Pack, seconds: float | None) -> None:
        super().__init__(list(findings.pack_findings(pack)), pack.notes, time_limit=seconds)
        self._pack = pack

    def show_map(self, report: Report, labelled: Labelled, name: str) -> None:
        show_pack(report, self._pack)


class _WalkingSection(Section):
    def __init__(self, subject: Subject, seconds: float | None, jobs: Jobs) -> None:
        from levelscope.features.access import access_of
        from levelscope.features.layout import survey_layout
        from levelscope.features.settlement import outside_buildings, settlement_of
        from levelscope.features.viewshed import viewshed_of
        from levelscope.lenses.layout.viewshed import target_named

        with naming(subject.level.path or subject.name):
            self._subject, self._access, self._layout, self._end = subject, subject.once(access_of), None, None
            settlement = subject.once(settlement_of)
            rest = outside_buildings(self._access, settlement) if settlement else self._access
            found, space, level = list(findings.access_findings(rest)), subject.space, subject.level
            if not level.why_groundless:
                self._layout = subject.once(survey_layout, worker_count(jobs))
                self._end = None if space.end is None else viewshed_of(subject, target_named(space, END))
                found += findings.sight_findings(self._end, _landmarks(subject))
                found += findings.layout_findings(self._layout)
                if (left := sum(LANDMARK in thing.tags for thing in level.objects) - _MOST_LANDMARKS) > 0:
                    words = f"Whether {counted(left, 'landmark')} can be seen is unknown, as only the {_MOST_LANDMARKS}"
                    found.append(
                        Finding(UNKNOWN, "landmark", f"{words} tallest are checked. `viewshed` checks any one.")
                    )
        said = {finding.message for finding in found}
        super().__init__(found, [note for note in space.notes if note not in said], body=level.body.to_json())

    def show_map(self, report: Report, labelled: Labelled, name: str) -> None:
        from levelscope.report import maps
        from levelscope.report.figures import png, styled
        from levelscope.space.storeys import framed, storeys_of

        subject, access = self._subject, self._access
        space, taken = subject.space, subject.level.axes.taken
        badges = [(text, taken(one.at), _COLOURS[one.severity]) for text, one in labelled if one.at]
        steps = [(str(number), taken(step.at)) for number, step in enumerate(access.route[:-1], 1)]
        end = space.position(space.walk_end) if space.is_finished else space.level.end
        storeys = storeys_of(space, access.states >= 0 if subject.level.axes.tile or not space.is_finished else None)
        places = [*space.bounds, *(at for _, at, _ in badges), *([end] if end else [])]
        blamed = {path for _, one in labelled for path in one.paths}
        is_open = subject.level.axes.is_side and not space.is_finished  # The way on may lie anywhere.
        places += [
            thing.high
            for thing in subject.level.objects
            if thing.path in blamed or (is_open and thing.use != "scenery")
        ]
        storeys = framed(storeys, places, 2 * space.body.height + space.body.jump_height)

        def draw(axes: "Axes", storey: "Storey") -> None:
            if access.play:
                maps.draw_route(axes, storey, access.play.walk, access.play.flights)
            maps.draw_labels(axes, storey, steps, 7)
            maps.draw_badges(axes, storey, [badge for badge in badges if badge[0].isalpha()])
            maps.draw_ends(axes, storey, space.position(space.start), end)
            maps.draw_badges(axes, storey, [badge for badge in badges if badge[0].isdigit()])
            maps.add_colour_keys(axes, storey)
            for severity in dict.fromkeys(one.severity for _, one in reversed(labelled) if one.at):
                maps.add_key(axes, severity.capitalize(), _COLOURS[severity])

        caption = "Discs are findings and facts, and small numbers are the route's steps. S is the start and E the end."
        with styled():
            report.picture(name, png(maps.drawn_maps(storeys, draw)), caption)

    def show_detail(self, report: Report) -> None:
        from levelscope.features.access import show_route
        from levelscope.features.layout import show_layout
        from levelscope.features.viewshed import show_viewshed

        show_route(report, self._access)
        if self._end and self._access.play:
            report.heading("Sight of the end")
            show_viewshed(report, self._end)
        if self._layout and not self._layout.ways.why_unknown:
            report.heading("The layout")
            show_layout(report, self._layout, [])
        if facts := self._subject.level.understanding.facts:
            report.heading("What was understood, and from where")
            report.table([(one.subject, one.says, one.origin) for one in facts], ["Thing", "Taken as", "Source"])


class _SettlementSection(Section):
    def __init__(self, subject: Subject, seconds: float | None, jobs: Jobs) -> None:
        from levelscope.features.settlement import settlement_findings, settlement_of

        settlement = subject.once(settlement_of)
        assert settlement is not None
        self._settlement, self._space = settlement, subject.space
        super().__init__(list(settlement_findings(settlement)))

    def to_json(self) -> dict[str, Any]:
        return self._settlement.to_json()

    def lines(self) -> Iterable[str]:
        from levelscope.features.settlement import building_lines

        return building_lines(self._settlement)

    def show_map(self, report: Report, labelled: Labelled, name: str) -> None:
        from levelscope.features.settlement import show_settlement

        show_settlement(report, self._settlement, self._space)


def _landmarks(subject: Subject) -> list["Viewshed"]:
    """The viewsheds of the tallest."""
    from levelscope.features.viewshed import viewshed_of
    from levelscope.lenses.layout.viewshed import target_of

    things, space = subject.level.objects, subject.space
    numbers = [number for number, thing in enumerate(things) if LANDMARK in thing.tags]
    numbers = sorted(numbers, key=lambda number: -things[number].size[1])[:_MOST_LANDMARKS]
    return [viewshed_of(subject, target_of(space, [one], f"the landmark {things[one].name}")) for one in numbers]


def _dungeon_section(subject: Subject, seconds: float | None, jobs: Jobs) -> Section:
    from levelscope.features.access import access_of
    from levelscope.features.playtest import playtest
    from levelscope.lenses.dungeon.walkable import why_unplayable

    assert subject.dungeon is not None
    if not (access := subject.once(access_of)).end_is_reachable:
        return Section([])
    if why := why_unplayable(subject.dungeon):
        return Section([Finding(FAULT, "play", f"It cannot be played: {why}.", access.start)])
    return Section(list(findings.playtest_findings(playtest(subject.dungeon))))


def examine_puzzle(
    puzzle: Puzzle, limits: Limits, jobs: Jobs = None, moves: OwnMoves = None
) -> tuple[Mechanics, Trimming | None]:
    """The searches behind a puzzle's review, which share the time limit. Only a level with few states is trimmed."""
    own, threads, limits = own_moves_in(puzzle, moves), worker_count(jobs), limits.started()
    trimming_limits = replace(limits.share(_TRIMMING_SHARE), states=MAX_STATES_PER_EDIT)
    solution = solve_puzzle(puzzle, limits, threads, own_moves=own, ways=_WAYS)
    if not solution.is_solvable:  # Then nothing else is said of it.
        return Mechanics(solution, {}, {}), None
    found = try_mechanics(solution, brief_limits(solution, limits, _LEAST_BYPASS_STATES), threads, only_proofs=True)
    found = replace(found, solution=with_other_ways(solution, found.without.items(), _WAYS, own))
    if not solution.length or solution.states > _MOST_STATES_TRIMMED:
        return found, None
    try:
        locked = locked_cells(puzzle, (), keeps_border=True)
        return found, trim_puzzle(puzzle, trimming_limits.started().share(0.5), threads, locked)
    except InputError:  # It could not be solved again in the time.
        return found, None


class PuzzleSection(Section):
    def __init__(self, subject: Subject, seconds: float | None, jobs: Jobs, moves: OwnMoves = None) -> None:
        assert subject.puzzle is not None
        self._puzzle = playable(subject.puzzle)
        mechanics, self._trimming = examine_puzzle(self._puzzle, Limits(seconds=seconds), jobs, moves)
        self._solution, notes = mechanics.solution, list(mechanics.notes)
        if self._solution.length and self._trimming is None:
            notes.append(about("limit", "Which of its tiles can go is unknown, as it takes too long to solve."))
        if unseen := [name for name, is_proved in mechanics.unused.items() if not is_proved]:
            words = f"Whether any level can use {listed(unseen)} is unknown. `mechanics` searches further."
            notes.append(about("limit", words))
        super().__init__(list(findings.puzzle_findings(mechanics, self._trimming)), notes, time_limit=seconds)

    def show_map(self, report: Report, labelled: Labelled, name: str) -> None:
        from levelscope.report.puzzle_pictures import level_png

        marks = dict.fromkeys(self._trimming.together if self._trimming else (), Mark("-", "plain"))
        marks |= {(int(one.at[0]), int(one.at[1])): Mark(text, "longer") for text, one in labelled if one.at}
        key = [(Mark("-", "plain"), "can go")] if marks else []
        picture = level_png(self._puzzle, self._solution.summary(), marks, key)
        report.picture(name, picture, "The level as it begins.")

    def show_detail(self, report: Report) -> None:
        if self._solution.is_solvable:
            report.heading("A solution")
            show_solution(report, self._solution, "solution")
            show_ways(report, self._solution)


# Each takes a subject that offers this, the seconds for its searches, and the workers.
SECTIONS: dict[Offer, Callable[[Subject, float | None, Jobs], Section]] = {
    "level": _WalkingSection,
    "blocks": _SettlementSection,
    "dungeon": _dungeon_section,
    "puzzle": PuzzleSection,
}
