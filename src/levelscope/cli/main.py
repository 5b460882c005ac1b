"""The `levelscope` command. A feature is imported only when its command is used, so that help is quick."""

import atexit
import gc
import os
import signal
import sys

import click

import levelscope
from levelscope.cli.terminal import Terminal, complain
from levelscope.runtime.errors import InputError
from levelscope.runtime.progress import listening

BAD_INPUT, INTERRUPTED = 2, 130

# Each has a Python call of the same name, whose module lists it in COMMANDS.
QUESTIONS = {
    "Start here": {
        "review": "Say what is wrong with a world, a puzzle, a pack or a dungeon, and where.",
        "studio": "Edit, play and measure levels in the browser.",
        "info": "Say what a level holds.",
    },
    "Can it be finished, and how is it laid out?": {
        "access": "Say whether a level can be finished and how, where players get stuck, and what is out of reach.",
        "layout": "Find chokepoints, dead ends, loops, hubs and long sightlines, and measure the visibility graph.",
    },
    "What do players see?": {
        "viewshed": "Show from where an object, a point or the end can be seen.",
        "isovist": "Measure what players see, from everywhere or from given points.",
        "pacing": "Match experience patterns on what a walk through a level sees.",
    },
    "Where will players go?": {
        "explore": "Walk curious agents through a level, and say where they go, what they miss and why.",
        "compare": "Rank levels by how they invite exploring, and test whether groups of them differ.",
        "place": "Try a thing everywhere, and say where it would help a measure most.",
    },
    "How hard is the puzzle?": {
        "solve": "Find a puzzle's shortest solution, or prove that it has none.",
        "pack": "Rate every level of some puzzle files, and find spikes, unsolvable levels and near duplicates.",
        "mechanics": "Find out whether a puzzle can be solved without each of its mechanics.",
        "gradient": "Show what placing a tile in each cell does to a puzzle's solution.",
        "tune": "Make a puzzle harder or easier with the best single edits.",
        "trim": "List the tiles that can go without changing a puzzle's solution length.",
        "propose": "Make new puzzle levels in the style of a game's own, at the lengths that you ask for.",
        "export": "Print a puzzle as a text picture that can be saved and edited.",
    },
    "What will players feel?": {
        "playtest": "Have five personas play a dungeon, and predict what they feel.",
        "match": "Match an experience pattern against one play.",
        "evolve": "Evolve dungeons that give an experience.",
        "generate": "Make a dungeon with the corridor walker.",
        "train": "Build personas and emotion models from people's plays and ratings.",
    },
    "Did my change break anything?": {
        "diff": "Say what broke between two versions of a level, and which measures changed.",
        "check": "Hold levels to the rules in a levelscope.toml. Exits with 1 if any fails.",
        "snapshot": "Save a running game's build area, to measure or compare later.",
    },
    "Is my generator any good?": {
        "breed": "Evolve your own generator's parameters for any measure or pattern.",
        "correlate": "Correlate generators' isovist metrics with judges' scores.",
    },
    "Does the research hold?": {
        "experiment": "Repeat the exploratory agents paper's experiment on generated levels.",
        "generate-pairs": "Make pairs of levels: one laid out to invite exploring, and one with its objects bunched.",
        "agreement": "Say how far the people in your own survey agree: raw agreement, PABAK and ICC.",
    },
}
SUMMARIES = {name: summary for commands in QUESTIONS.values() for name, summary in commands.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUMMARIES:
            return None
        from levelscope.cli.commands import build_command
        from levelscope.runtime.compiling.ahead import expect_command

        expect_command(cmd_name)
        call = getattr(levelscope, cmd_name.replace("-", "_"))
        (command,) = (one for one in sys.modules[call.__module__].COMMANDS if one.call is call)
        return build_command(cmd_name, SUMMARIES[cmd_name], command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, SUMMARIES))
        for question, commands in QUESTIONS.items():
            formatter.write(f"\n{question}\n")
            with formatter.indentation():
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])

    def invoke(self, ctx: click.Context) -> object:
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            complain("Stopped.")
            os._exit(INTERRUPTED)  # A normal exit would wait for the threads that are still compiling or computing.
        finally:
            signal.signal(signal.SIGTERM, usual)


# Listed by name alone, so that a misspelt one gets a suggestion.
@click.group(cls=_Commands, commands=[click.Command(name) for name in SUMMARIES])
@click.version_option(levelscope.__version__, message="%(version)s")
def app() -> None:
    """Measure a game level before anyone plays it."""


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(200_000)  # Importing and compiling make many objects and little garbage.
    atexit.register(gc.freeze)  # Python would spend 0.1 s on its way out, collecting what Numba imported.
    try:
        with listening(Terminal()):
            app(arguments, prog_name="levelscope")
    except InputError as error:
        complain("error: " + str(error))
        sys.exit(BAD_INPUT)
    except MemoryError:
        complain("error: it does not fit in this machine's memory; try a smaller level, or a part of it")
        sys.exit(BAD_INPUT)
