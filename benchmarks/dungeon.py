"""Times the Feel lens, and sets evolution beside random search on the goals of the paper's Figs. 6 and 7.

python dev.py bench dungeon [speed] [search]
"""

import json
import re
import sys
import tempfile
from collections import Counter
from statistics import mean

import levelscope
from benchmarks.timing import DATA, print_header, print_machine, print_row, run_levelscope, timed
from levelscope.exprex.pattern import count_matches
from levelscope.exprex.words import parse_sentence
from levelscope.features.playtest import scorer_for
from levelscope.lenses.dungeon.agent import Arena
from levelscope.lenses.dungeon.breeder import FITNESS
from levelscope.lenses.dungeon.generator import GENES, generate
from levelscope.search.evolve import Breeding, evolve

AUTHORS_GAME_SECONDS = 28  # For each CPU second, by their released agent at its best settings.
AUTHORS_EVOLUTION_SECONDS = 7 * 3600  # Their 15,000 plays at that rate.
SEEDS = range(5)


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


def time_plays():
    scorer = scorer_for(FIGURE_6["6b"])
    sets = {"100 generated levels": [levelscope.generate(seed=5000 + seed).dungeon for seed in range(100)]}
    if (maps := DATA / "plays" / "maps").is_dir():
        sets["the study's 3 maps, 30 seeds"] = [levelscope.load_dungeon(maps / f"level{n}.txt") for n in "123"] * 30
    print_header("Levels", "Work", "Game seconds a CPU second", "Against the authors' agent")
    for name, dungeons in sets.items():

        def playing(dungeons=dungeons):
            arenas = enumerate(map(Arena, dungeons))
            return sum(arena.play(one, seed).seconds for seed, arena in arenas for one in scorer.player_models.personas)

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
            "evolve, Fig. 6b, 100 x 30, report": ("evolve", *goals, "--out", f"{folder}/evolve"),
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
        theirs = words <= 300 and timed(lambda sentence=sentence: re.fullmatch(ARC, str(sentence))).wall
        print_row(f"{words:,}", f"{1000 * ours:.2f}", f"{1000 * theirs:,.0f}" if theirs else "not run")


def evolved(goals, most, seed):
    """The best fitness never falls, so a run can stop at the maximum."""
    result = levelscope.evolve(
        goals, levels=1, seed=seed, on_generation=lambda generation: generation.best.score[FITNESS] == most, jobs=1
    )
    return result.best.fitness, result.generation.number, result.levels[0].fresh_fitness


def drawn(seed):
    """Each goal set's best fitness under `evolve --random-search`. Its levels are the same for any goals."""
    judges, best, plain = {name: scorer_for(goals) for name, goals in goal_sets().items()}, Counter(), scorer_for()

    def score(_, genome):
        texts = {one.persona.name: str(one.sentence).encode() for one in plain.playtest(generate(genome), seed).plays}
        for name, scorer in judges.items():
            met = [
                count_matches([pattern], [texts[persona]] if persona else texts.values())[0]
                for pattern, persona in scorer.goals
            ]
            best[name] = max(best[name], sum(met))
        return 0

    evolve(GENES, score, None, Breeding(seed=seed, breed=False), jobs=1)
    return best


def compare_searches():
    baselines = [drawn(seed) for seed in SEEDS]
    print_header("Goals", "Maximum", "Evolution", "Random search", "Generations", "Evolved, on other seeds")
    for name, goals in goal_sets().items():
        most = 15 if name in FIGURE_6 else 5
        fitness, generations, fresh = zip(*(evolved(goals, most, seed) for seed in SEEDS), strict=True)
        both = (f"{mean(five):.1f} ({' '.join(map(str, five))})" for five in (fitness, [it[name] for it in baselines]))
        print_row(name, most, *both, f"{mean(generations):.1f}", f"{mean(fresh):.1f}")


def main(parts):
    print_machine()
    if not parts or "speed" in parts:
        time_plays()
        time_matching()
        time_commands()
    if not parts or "search" in parts:
        compare_searches()


if __name__ == "__main__":
    main(sys.argv[1:])
