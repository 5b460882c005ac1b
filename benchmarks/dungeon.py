"""Times the Feel lens, and sets its evolutions beside random search.

python dev.py bench dungeon [speed] [workers] [paper] [search] [--against SRC] [--goals NAME...] [--longer]

`--against` names the `src` folder of an earlier Levelscope, whose default evolution then joins the comparison.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from statistics import mean

import numpy as np

import levelscope
from benchmarks.timing import DATA, print_header, print_machine, print_row, run_levelscope, run_program, timed
from levelscope.exprex.words import parse_sentence
from levelscope.features.playtest import scorer_for
from levelscope.lenses.dungeon.agent import Arena
from levelscope.lenses.dungeon.generator import GENES, generate
from levelscope.lenses.dungeon.objective import FITNESS
from levelscope.search.evolve import Breeding, evolve

AUTHORS_GAME_SECONDS = 28  # For each CPU second, by their released agent at its best settings.
AUTHORS_EVOLUTION_SECONDS = 7 * 3600  # Their 15,000 plays at that rate.
SEEDS = range(5)
FIRST_SEARCH_SEED, JUDGING_SEEDS = 101, range(5000, 5010)


def run(arousal, pleasure, seconds, room="[0-9]*"):
    return f"(R{room}A{arousal}P{pleasure}){{{seconds}}}"


def anywhere(*parts):
    return ".*" + ".*".join(parts) + ".*"


ARC = anywhere(run("i", ".", 3), run(".", "i", 3), run("d", ".", 3))
RELIEF, GLOOM = anywhere(run(".", "d", 3) + run(".", "i", 3)), anywhere(run("d", "d", 5))
FIGURE_6 = {
    "6a": [
        anywhere(run("i", ".", 3)),
        anywhere(run("d", ".", 10), run("i", ".", 3), run("d", ".", 10)),
        anywhere(run("i", ".", 10)),
    ],
    "6b": [ARC, RELIEF, GLOOM],
    "6c": [anywhere(run("i", ".", seconds)) for seconds in (15, 5, 10)],
}
FIGURE_7 = [GLOOM, anywhere(run(".", "i", 5)), RELIEF, ARC, anywhere(run("i", ".", 3, room="1*"))]


def goal_sets():
    names = [persona.name for persona in scorer_for().player_models.personas]
    turned = {f"7{letter}": FIGURE_7[turn:] + FIGURE_7[:turn] for turn, letter in enumerate("abc")}
    return FIGURE_6 | {name: dict(zip(names, goals, strict=True)) for name, goals in turned.items()}


def search_goals():
    """Each is a list for `--goal`, in words that every release knows."""
    sets = goal_sets()
    return {f"Fig. {name}": sets[name] for name in FIGURE_6} | {
        "Fig. 7": [f"{persona}: {goal}" for persona, goal in sets["7a"].items()],
        "two peaks": ["arousal rises for 2s, later arousal falls, later arousal rises for 2s"],
        "rise and fall": ["arousal rises for 5s, later arousal falls for 3s"],
        "setback": ["pleasure falls for 3s, then rises for 3s"],
        "reward": ["arousal rises for 3s, later pleasure rises for 3s"],
        "surprise": ["arousal is steady for 15s, then rises for 3s"],
        "delight": ["pleasure rises for 5s"],
    }


def time_plays():
    scorer = scorer_for(FIGURE_6["6b"])
    sets = {"100 generated levels": [levelscope.generate(seed=5000 + seed).dungeon for seed in range(100)]}
    if (maps := DATA / "plays" / "maps").is_dir():
        sets["the study's 3 maps, 30 seeds"] = [levelscope.load_dungeon(maps / f"level{n}.txt") for n in "123"] * 30
    print_header("Levels", "Work", "Game seconds a CPU second", "Against the authors' agent")
    for name, dungeons in sets.items():

        def playing(dungeons=dungeons):
            arenas = enumerate(map(Arena, dungeons))
            return sum(arena.play_all(scorer.player_models.personas, seed).ticks.sum() for seed, arena in arenas) / 20

        def scoring(dungeons=dungeons):
            return sum(one.play.seconds for seed, it in enumerate(dungeons) for one in scorer.playtest(it, seed).plays)

        for work, call in (("playing", playing), ("playing, predicting and scoring", scoring)):
            call()
            best = timed(call, 2)
            print_row(
                name, work, f"{best.result / best.cpu:,.0f}", f"{best.result / best.cpu / AUTHORS_GAME_SECONDS:,.0f}x"
            )


def time_commands():
    goals = [part for goal in FIGURE_6["6b"] for part in ("--goal", goal)]
    print_header("Command", "Wall s", "CPU s", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        commands = {
            "match": ("match", ARC, "--sentence", "R1AiPi" * 60),
            "playtest": ("playtest", "example:crypt"),
            "playtest, 3 goals": ("playtest", "example:crypt", *goals),
            "playtest, 3 goals, report": ("playtest", "example:crypt", *goals, "--out", f"{folder}/playtest"),
            "evolve, Fig. 6b, by fitness, report": ("evolve", *goals, "--rank", "fitness", "--out", f"{folder}/evolve"),
        }
        for name, command in commands.items():
            done = run_levelscope(*command, "--json")
            print_row(name, f"{done.wall:.2f}", f"{done.cpu:.2f}", f"{done.peak_mb:.0f}")
    assert json.loads(done.output)["generations"] == 30
    print(f"\nThe evolution takes {AUTHORS_EVOLUTION_SECONDS / done.cpu:,.0f}x less CPU time than the authors' would.")


def time_matching():
    pattern = levelscope.Pattern.of(ARC)
    print_header("Worst-case words", "Levelscope ms, with its explanation", "Python's re ms")
    for words in (100, 300, 10_000):
        sentence = parse_sentence("R1AiPi" * words)
        ours = timed(lambda sentence=sentence: pattern.match(sentence), 3).wall
        theirs = words <= 300 and timed(lambda sentence=sentence: re.fullmatch(ARC, str(sentence)), 3).wall
        print_row(f"{words:,}", f"{1000 * ours:.2f}", f"{1000 * theirs:,.0f}" if theirs else "not run")


def evolved(goals, most, seed):
    """The best fitness never falls, so a run can stop at the maximum."""
    result = levelscope.evolve(
        goals,
        rank="fitness",
        levels=1,
        seed=seed,
        on_generation=lambda generation: generation.best.score[FITNESS] == most,
        jobs=1,
    )
    return result.best.fitness, result.generation.number, result.levels[0].fresh.fitness


def drawn(seed):
    """Each goal set's best fitness in a random search by fitness. Its levels are the same for any goals."""
    judges, best, plain = {name: scorer_for(goals) for name, goals in goal_sets().items()}, Counter(), scorer_for()

    def score(_, genome):
        told = {one.persona.name: one.sentence for one in plain.playtest(generate(genome), seed).plays}
        for name, scorer in judges.items():
            met = [
                goal.pattern.matches(sentence)
                for goal in scorer.goals
                for persona, sentence in told.items()
                if goal.persona in (None, persona)
            ]
            best[name] = max(best[name], sum(met))
        return 0

    evolve(GENES, score, None, Breeding(seed=seed, breed=False), jobs=1)
    return best


def repeat_the_paper():
    baselines = [drawn(seed) for seed in SEEDS]
    print_header("Goals", "Maximum", "Evolution", "Random search", "Generations", "Evolved, on other seeds")
    for name, goals in goal_sets().items():
        most = 15 if name in FIGURE_6 else 5
        fitness, generations, fresh = zip(*(evolved(goals, most, seed) for seed in SEEDS), strict=True)
        both = (f"{mean(five):.1f} ({' '.join(map(str, five))})" for five in (fitness, [it[name] for it in baselines]))
        print_row(name, most, *both, f"{mean(generations):.1f}", f"{mean(fresh):.1f}")


def evolution(goals, *options, source=None):
    """The whole command on one thread, and its best level's playtests with seeds that no search has met."""
    program = ["env", *([f"PYTHONPATH={source}"] if source else []), sys.executable, "-m", "levelscope", "evolve"]
    with tempfile.TemporaryDirectory() as folder:
        arguments = [part for goal in goals for part in ("--goal", goal)]
        done = run_program(*program, *arguments, "--jobs", 1, *options, "--out", folder, "--json")
        tests = [levelscope.playtest(json.loads(done.output)["level"], goals, seed=seed) for seed in JUDGING_SEEDS]
    return 100 * mean(test.gain for test in tests), mean(test.wins for test in tests), done.cpu


def compare_searches(names, earlier, is_longer):
    searches = {"Default": ([], None), "Random search": (["--random-search"], None)}
    searches |= {"Five times the search": (["--generations", 150], None)} if is_longer else {}
    searches |= {"Earlier release": ([], earlier)} if earlier else {}
    for source in {None, earlier}:  # So that no kernel is compiled on the clock.
        evolution(["arousal rises"], "--population", 3, "--generations", 1, source=source)
    print_header("Goals", *(f"{name}: gain, wins, CPU s" for name in searches))
    rows = []
    for seed, (name, goals) in enumerate(search_goals().items(), FIRST_SEARCH_SEED):
        if not names or name in names:
            rows.append(
                [evolution(goals, "--seed", seed, *options, source=source) for options, source in searches.values()]
            )
            print_row(name, *("{:.2f}, {:.1f}, {:.1f}".format(*figures) for figures in rows[-1]))
    print_row("Mean", *("{:.2f}, {:.1f}, {:.1f}".format(*figures) for figures in np.mean(rows, axis=0)))


def time_workers():
    goals = search_goals()["reward"]
    print_header("Default evolution", "1 worker, wall s", "2 workers", "Ratio")
    levelscope.evolve(goals, population=3, generations=2)
    with tempfile.TemporaryDirectory() as folder:
        ways = {
            "A Python program": lambda jobs: run_program(
                sys.executable, "-c", f"import levelscope; levelscope.evolve({goals!r}, seed=103, jobs={jobs})"
            ),
            "The whole command, with its report": lambda jobs: run_levelscope(
                "evolve", "--goal", *goals, "--seed", 103, "--jobs", jobs, "--out", f"{folder}/{jobs}"
            ),
        }
        for name, way in ways.items():
            two, one = way(2).wall, way(1).wall
            print_row(name, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}x")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["speed", "workers", "paper", "search"])
    parser.add_argument("--against")
    parser.add_argument("--goals", nargs="+", choices=search_goals())
    parser.add_argument("--longer", action="store_true")
    given = parser.parse_args()
    print_machine()
    if "speed" in given.parts:
        time_plays()
        time_matching()
        time_commands()
    if "workers" in given.parts:
        time_workers()
    if "paper" in given.parts:
        repeat_the_paper()
    if "search" in given.parts:
        compare_searches(given.goals, given.against, given.longer)


if __name__ == "__main__":
    main()
