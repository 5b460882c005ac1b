"""Personas from people: cluster them by their action strings, and evolve an agent to fit each cluster."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import squareform

from levelscope.lenses.dungeon.agent import TRAITS, Arena, Persona
from levelscope.lenses.dungeon.play import Play
from levelscope.runtime.arrays import Array
from levelscope.runtime.pool import Jobs, map_batches
from levelscope.search.evolve import Breeding, evolve
from levelscope.search.generations import Genome

_FITTING_SEEDS, _CHOOSING_SEEDS, _FRESH_SEEDS = range(6), range(100, 140), range(1000, 1040)
# What a miss costs beside the distance: in the share of wins, and in the logs of time, swings, coins and kills.
_HABIT_WEIGHTS = np.array([0.15, 0.1, 0.03, 0.05, 0.05])
_RIVAL_WEIGHT, _RIVAL_MARGIN = 4, 0.03
# Each name goes to the cluster that stands out most in that habit of `_style`.
_NAMES = ("runner", "wanderer", "fighter", "ponderer", "daredevil")


class Person(NamedTuple):
    name: str
    plays: list[Play]


class _Level(NamedTuple):
    """One cluster's plays of one level."""

    arena: Arena
    actions: list[str]
    habits: Array


class _Target(NamedTuple):
    name: str
    levels: list[_Level]
    rival: float
    seeds: range


@dataclass(frozen=True)
class Fitted:
    personas: list[Persona]
    clusters: list[list[Person]]
    distances: Array  # [cluster, persona] on seeds that the fit did not use


def action_distances(ones: Sequence[str], others: Sequence[str]) -> Array:
    """Levenshtein distances over the longer string's length, from 0 to 1."""
    return np.asarray(cdist(ones, others, scorer=Levenshtein.normalized_distance), float)


def cluster_people(people: list[Person], count: int) -> list[list[Person]]:
    """Ward's clustering, largest first. Two people are as far apart as their plays of the same levels are, on average.

    Clustering single plays would mostly sort them by level.
    """
    if count == 1:
        return [people]
    total, pairs = np.zeros((2, len(people), len(people)))
    owner = {id(play): number for number, person in enumerate(people) for play in person.plays}
    for plays in by_level(people):
        owners, actions = [owner[id(play)] for play in plays], [play.actions for play in plays]
        np.add.at(total, np.ix_(owners, owners), action_distances(actions, actions))
        np.add.at(pairs, np.ix_(owners, owners), 1)
    distances = np.where(pairs > 0, total / np.maximum(pairs, 1), 1)
    labels = cut_tree(linkage(squareform(distances, checks=False), "ward"), [count]).ravel()
    clusters = [[person for person, its in zip(people, labels, strict=True) if its == label] for label in range(count)]
    return sorted(clusters, key=len, reverse=True)


def by_level(people: list[Person]) -> list[list[Play]]:
    plays = defaultdict(list)
    for person in people:
        for play in person.plays:
            plays[play.dungeon.tiles.tobytes()].append(play)
    return list(plays.values())


def fit_personas(people: list[Person], count: int, breeding: Breeding, jobs: Jobs) -> Fitted:
    clusters = cluster_people(people, count)
    personas: list[Persona] = []
    for name, cluster in zip(_names(clusters), clusters, strict=True):
        target = _Target(name, _levels_of(cluster), min(distances_to(cluster, personas), default=1.0), _FITTING_SEEDS)
        ranked = evolve(TRAITS, _likeness, target, breeding, label=f"Fitting the {name}", jobs=jobs).ranked
        # The very best may only suit the few seeds of the search, so the leaders play again on more.
        leaders = [member.genome for member in ranked[: breeding.population // 2]]
        best = leaders[
            int(np.argmax(list(map_batches(_likeness, target._replace(seeds=_CHOOSING_SEEDS), leaders, jobs))))
        ]
        personas.append(Persona(name, {trait: round(value, 3) for trait, value in best.items()}, len(cluster)))
    return Fitted(personas, clusters, np.array([distances_to(cluster, personas) for cluster in clusters]))


def distances_to(cluster: list[Person], personas: Sequence[Persona]) -> list[float]:
    """From a cluster's plays to each persona's plays of the same levels, on average."""
    levels = _levels_of(cluster)
    return [fmean(_distance(level, fresh_plays(level.arena, persona)) for level in levels) for persona in personas]


def fresh_plays(arena: Arena, persona: Persona) -> list[Play]:
    return [arena.play(persona, seed) for seed in _FRESH_SEEDS]


def habits(plays: list[Play]) -> tuple[float, float, float]:
    """The share of wins, the median seconds, and the mean swings a second."""
    wins = sum(play.outcome == "won" for play in plays) / len(plays)
    swings = sum(play.total("swings") / play.seconds for play in plays) / len(plays)
    return wins, median(play.seconds for play in plays), swings


def _scaled_habits(plays: list[Play]) -> Array:
    wins, seconds, swings = habits(plays)
    coins, kills = (fmean(play.total(name) for play in plays) for name in ("coins", "kills"))
    return np.array([wins, *np.log([seconds, swings + 0.3, coins + 1, kills + 1])])


def _levels_of(cluster: list[Person]) -> list[_Level]:
    return [
        _Level(Arena(plays[0].dungeon), [play.actions for play in plays], _scaled_habits(plays))
        for plays in by_level(cluster)
    ]


def _distance(level: _Level, plays: list[Play]) -> float:
    return float(action_distances([play.actions for play in plays], level.actions).mean())


def _likeness(target: _Target, traits: Genome) -> float:
    """Distance alone is blind to the few ticks that decide a fight, so habits count too.

    They must not cost so much distance that the `rival`, the nearest persona of a larger cluster, is nearer.
    """
    name, levels, rival, seeds = target
    persona, distance, habit_miss = Persona(name, traits), 0.0, 0.0
    for level in levels:
        plays = [level.arena.play(persona, seed) for seed in seeds]
        distance += _distance(level, plays[::2]) / len(levels)
        habit_miss += float(_HABIT_WEIGHTS @ abs(_scaled_habits(plays) - level.habits)) / len(levels)
    return -distance - habit_miss - _RIVAL_WEIGHT * max(distance + _RIVAL_MARGIN - rival, 0)


def _style(cluster: list[Person]) -> list[float]:
    """Quick wins, ground covered, kills, standing still, and deaths."""
    plays = [play for person in cluster for play in person.plays]
    won = [play for play in plays if play.outcome == "won"]
    return [
        -median(play.seconds for play in won or plays),
        fmean(play.total("ticks_moved") for play in plays),
        fmean(play.total("kills") for play in plays),
        fmean(1 - play.total("ticks_moved") / play.ticks for play in plays),
        1 - len(won) / len(plays),
    ]


def _names(clusters: list[list[Person]]) -> list[str]:
    styles = np.array([_style(cluster) for cluster in clusters])
    standing = (styles - styles.mean(axis=0)) / (styles.std(axis=0) + 1e-9)
    named = dict(np.transpose(linear_sum_assignment(standing, maximize=True)).tolist())
    return [_NAMES[named[at]] if at in named else f"persona_{at + 1}" for at in range(len(clusters))]
