"""The `levelscope` command. Command modules import the library only when they run, so that help is quick."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from levelscope import __version__
from levelscope.cli import dungeons, exploring, isovists, levels, puzzles, studies, studios, workbench
from levelscope.cli.clusters import with_cluster_option
from levelscope.cli.terminal import Terminal, complain
from levelscope.runtime.errors import InputError
from levelscope.runtime.progress import listening

BAD_INPUT, INTERRUPTED = 2, 130
_ONE_MACHINE_ONLY = ("solve", "mechanics", "train")  # Their threads share memory.

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in (studios, levels, isovists, puzzles, exploring, studies, dungeons, workbench):
    app.add_typer(module.commands)
    for command in module.commands.registered_commands:
        run = command.callback
        if run and "jobs" in run.__annotations__ and run.__name__ not in _ONE_MACHINE_ONLY:
            command.callback = with_cluster_option(run)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def levelscope(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Measure a game level before anyone plays it."""


def main(arguments: list[str] | None = None) -> None:
    atexit.register(gc.freeze)  # Python would spend 0.1 s on its way out, collecting what Numba imported.
    try:
        with listening(Terminal()):
            app(arguments, prog_name="levelscope")
    except InputError as error:
        complain(f"error: {error}")
        sys.exit(BAD_INPUT)
    except MemoryError:
        complain("error: it does not fit in this machine's memory; try a smaller level, or a part of it")
        sys.exit(BAD_INPUT)
    except SystemExit as leaving:
        if leaving.code == INTERRUPTED:
            complain("Stopped.")
            os._exit(INTERRUPTED)  # A normal exit would wait for the threads that are still compiling or computing.
        raise
