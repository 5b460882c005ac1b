"""Studies of many levels: comparing groups, generating pairs, the paper's experiment, and a survey's agreement."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from levelscope.api.levels import as_level
from levelscope.api.reports import open_report
from levelscope.examples import example_path
from levelscope.formats.levels import is_level
from levelscope.formats.scene import ENDING, Scene
from levelscope.lenses.explore.generator import generate_pair
from levelscope.lenses.explore.rules import Rules
from levelscope.model.body import Body
from levelscope.model.level import Level
from levelscope.runtime.errors import InputError, naming, require_range
from levelscope.runtime.files import PathLike, name_of, require_outside_worlds
from levelscope.runtime.pool import Jobs

if TYPE_CHECKING:
    from levelscope.workflows.compare import Comparison
    from levelscope.workflows.compare_experiment import Experiment
    from levelscope.workflows.compare_survey import Agreement

Group: TypeAlias = Level | PathLike | Sequence[Level | PathLike]
MAX_PAIRS = 1000


def compare(
    groups: Mapping[str, Group] | Sequence[Group],
    *,
    agent: str | Sequence[str] = ("utility", "naive", "random"),
    runs: int = 1,
    body: Body | Mapping[str, float | None] | None = None,
    partial: bool = False,
    rules: Rules | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    jobs: Jobs = None,
) -> "Comparison":
    """Explore groups of levels, rank the levels, and test whether the groups differ.

    A group is a folder of levels, a list of them, or one level. `body` replaces each level's, or names the
    fields to change in it. The other options are those of `explore`.
    """
    from levelscope.lenses.explore.runs import planned_runs
    from levelscope.workflows.compare import compare_groups

    rules = rules or Rules()
    plans = planned_runs(agent, runs, seed, rules.profile)
    given = [groups] if isinstance(groups, str | Path | Level) else groups
    members = list(given.values() if isinstance(given, Mapping) else given)
    require_range("the number of groups", len(members), 1)
    names = list(given) if isinstance(given, Mapping) else _unique([_group_name(group) for group in members])
    loaded = {name: _levels_in(group, body) for name, group in zip(names, members, strict=True)}
    report = open_report(out, [file for levels in loaded.values() for level in levels.values() for file in level.files])
    result = compare_groups(loaded, plans, rules, partial, jobs)
    if report is None:
        return result

    from levelscope.report.comparing import write_comparison

    return replace(result, report=write_comparison(report, result))


def _group_name(group: Group) -> str:
    if isinstance(group, Level):
        return group.name
    return name_of(example_path(group)) if isinstance(group, str | Path) else "group"


def _unique(names: list[str]) -> list[str]:
    """Names that are shared get numbers, skipping any that another has already."""
    uses, taken, unique = Counter(names), set(names), list[str]()
    for name in names:
        numbered = (f"{name} {number}" for number in count(1))
        unique.append(name if uses[name] == 1 else next(new for new in numbered if new not in taken))
        taken.add(unique[-1])
    return unique


def _levels_in(group: Any, body: Body | Mapping[str, float | None] | None) -> dict[str, Level]:
    sources: list[Any] = list(group) if isinstance(group, list | tuple) else [group]
    if isinstance(group, str | Path) and Path(group).is_dir() and not is_level(Path(group)):
        with naming(group):
            sources = sorted(filter(is_level, Path(group).iterdir()), key=lambda path: path.name.casefold())
    if not sources:
        raise InputError(f"{group}: it holds no levels")
    levels = [
        replace(level, body=body if isinstance(body, Body) else level.body.changed(**body or {}))
        for level in map(as_level, sources)
    ]
    return dict(zip(_unique([level.name for level in levels]), levels, strict=True))


@dataclass(frozen=True, eq=False)
class Pairs:
    laid_out: list[Scene]
    bunched: list[Scene]
    files: list[Path]

    def to_json(self) -> dict[str, Any]:
        return {"pairs": len(self.laid_out), "files": list(map(str, self.files))}


def generate_pairs(pairs: int = 1, *, objects: int = 300, seed: int = 0, out: PathLike | None = None) -> Pairs:
    """Make pairs of 350 x 350 scenes: one laid out to invite exploring, and one with the same objects bunched aside.

    `out` gets the folders `laid-out` and `bunched`. A file that is there already and differs is never replaced.
    """
    require_range("pairs", pairs, 1, MAX_PAIRS)
    made = [generate_pair(seed, number, objects) for number in range(1, pairs + 1)]
    files = {}
    if out is not None:
        require_outside_worlds(Path(out))
        files = {Path(out, s.name.rpartition("-")[0], s.name + ENDING): s for pair in made for s in pair}
    for path, scene in files.items():
        if path.is_file() and path.read_bytes() != scene.text().encode():
            raise InputError(f"{path} exists already and differs; choose another folder")
    return Pairs([pair[0] for pair in made], [pair[1] for pair in made], [s.save(path) for path, s in files.items()])


def experiment(
    *, pairs: int = 25, held_out: int = 5, seed: int = 0, out: PathLike | None = None, jobs: Jobs = None
) -> "Experiment":
    """Repeat the exploratory agents paper's experiment on generated levels. `held_out` counts pairs."""
    from levelscope.workflows.compare_experiment import AGENTS, GROUPS, hold_out

    require_range("pairs", pairs, 3, MAX_PAIRS)
    require_range("the pairs held out", held_out, 1, pairs - 2)
    report, made = open_report(out), generate_pairs(pairs, seed=seed)
    levels = [[scene.level() for scene in scenes] for scenes in (made.laid_out, made.bunched)]
    result = hold_out(compare(dict(zip(GROUPS, levels, strict=True)), agent=AGENTS, seed=seed, jobs=jobs), held_out)
    if report is None:
        return result

    from levelscope.api.exploring import explore
    from levelscope.report.comparing import write_experiment

    examples = [explore(group[0], agent=AGENTS, seed=seed, jobs=jobs) for group in levels]
    return replace(result, report=write_experiment(report, result, examples))


def agreement(survey: PathLike, *, intended: str | None = None, categories: int | None = None) -> "Agreement":
    """How far the people in a survey agree.

    The table has the columns rater, item and answer, or a row for each rater and a column for each item. `intended` is
    the answer that you hoped for, and `categories` the number of answers on offer, if some were never chosen.
    """
    from levelscope.workflows.compare_survey import survey_agreement

    return survey_agreement(Path(survey), intended, categories)
