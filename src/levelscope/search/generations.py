"""Runs a search generation by generation, with a checkpoint after each.

A search draws all its chance from the seed and the generation's number, so neither the workers nor a stop and resume
can change a result.
"""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from levelscope.formats.settings.toml import validated
from levelscope.formats.text import read_versioned
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import package_digest, write_atomically
from levelscope.runtime.progress import Advance, notify, task

CHECKPOINT = "checkpoint.json"  # Its name in an output folder.
FORMAT, VERSION = "levelscope checkpoint", 1

Genome: TypeAlias = dict[str, int | float]
Score: TypeAlias = tuple[float, ...]  # Higher is better.


@dataclass(frozen=True)
class Member:
    genome: Genome
    score: Score


Kind = TypeVar("Kind", bound=Member)


@dataclass(frozen=True)
class Summary:
    """One generation's best score, and the mean of each part over its population."""

    best: Score
    mean: Score


@dataclass(frozen=True)
class Generation(Generic[Kind]):
    """All that an evolution needs to go on."""

    ranked: list[Kind] = field(default_factory=list)  # The best of all generations so far, best first.
    history: list[Summary] = field(default_factory=list)

    @property
    def number(self) -> int:
        return len(self.history)

    @property
    def best(self) -> Kind:
        return self.ranked[0]

    def followed_by(self, ranked: list[Kind], population: list[Kind]) -> "Generation[Kind]":
        parts = zip(*(member.score for member in population), strict=True)
        summary = Summary(ranked[0].score, tuple(sum(part) / len(part) for part in parts))
        return Generation(ranked, [*self.history, summary])


OnGeneration: TypeAlias = Callable[[Generation[Any]], bool | None]


class Search(Protocol[Kind]):
    """Each call of a method advances by 1 in all."""

    @property
    def stored_as(self) -> type[Generation[Kind]]: ...

    def next_generation(self, state: Generation[Kind], advance: Advance) -> Generation[Kind]: ...

    def scored_again(self, members: list[Kind], advance: Advance) -> list[Kind]: ...

    def ranked(self, members: list[Kind]) -> list[Kind]: ...

    def could_make(self, member: Kind) -> bool: ...


def run_search(
    search: Search[Kind],
    generations: int,
    settings: Mapping[str, Any],
    *,
    checkpoint: Path | None = None,
    on_generation: OnGeneration | None = None,
    trusts_scores: bool = True,
    label: str = "Evolving",
) -> Generation[Kind]:
    """Each generation is saved to `checkpoint`, and a run goes on from one that is there.

    `settings` are all that decides the result, as JSON values; a checkpoint with others is refused. Its members are
    scored again if other code of ours scored them, or without `trusts_scores`. `on_generation` returns True to stop.
    """
    settings, state = json.loads(json.dumps(settings)), Generation[Kind]()
    if checkpoint and checkpoint.exists():
        state, release = _resumed(checkpoint, search, settings, generations)
        if release != package_digest() or not trusts_scores:
            state = _with_true_scores(state, search)
            _save(checkpoint, settings, state)
    with task(label, generations - state.number) as advance:
        while state.number < generations:
            state = search.next_generation(state, advance)
            if checkpoint:
                _save(checkpoint, settings, state)
            if on_generation and on_generation(state):
                break
    return state


def stored_settings(checkpoint: Path) -> dict[str, Any]:
    return _settings_in(checkpoint, read_versioned(checkpoint, FORMAT, VERSION))


def _settings_in(checkpoint: Path, content: dict[str, Any]) -> dict[str, Any]:
    with naming(checkpoint):
        return validated(content.pop("settings", None), dict[str, Any])


def _with_true_scores(state: Generation[Kind], search: Search[Kind]) -> Generation[Kind]:
    with task("Scoring the checkpoint again", 1) as advance:
        members = search.scored_again(state.ranked, advance)
    pairs = zip(members, state.ranked, strict=True)
    if all(
        math.isclose(*parts, abs_tol=1e-12) for new, old in pairs for parts in zip(new.score, old.score, strict=False)
    ):
        return state
    notify("Its scores have changed, so the history starts from the new ones.")
    fresh = Generation[Kind]().followed_by(search.ranked(members), members)
    return Generation(fresh.ranked, fresh.history * state.number)


def _save(checkpoint: Path, settings: Mapping[str, Any], state: Generation[Kind]) -> None:
    content = {"format": FORMAT, "format_version": VERSION, "levelscope": package_digest(), "settings": settings}
    content |= {"ranked": state.ranked, "history": state.history}
    write_atomically(checkpoint, json.dumps(content, default=vars) + "\n")


def _resumed(
    checkpoint: Path, search: Search[Kind], settings: Mapping[str, Any], generations: int
) -> tuple[Generation[Kind], object]:
    """The generation, and the digest of the code that scored it."""
    content = read_versioned(checkpoint, FORMAT, VERSION)
    release, saved = content.pop("levelscope", None), _settings_in(checkpoint, content)
    with naming(checkpoint):
        if changed := [key for key in {**settings, **saved} if settings.get(key) != saved.get(key)]:
            remedy = "give the same ones to go on with it, or choose another folder"
            raise InputError(f"it is from an evolution with other settings ({', '.join(changed)}); {remedy}")
        state = validated(content, search.stored_as)
        scores = [member.score for member in state.ranked] + [part for past in state.history for part in astuple(past)]
        whole = state.ranked and state.history and len(set(map(len, scores))) == 1
        if not whole or not all(map(search.could_make, state.ranked)):
            raise InputError("it is damaged: its genomes or scores do not fit its settings")
        if state.number > generations:
            raise InputError(f"it is already at generation {state.number}; ask for at least that many")
    notify(f"Going on from generation {state.number} of {checkpoint}.")
    return state, release
