"""Write docs/commands.md and docs/python.md from the commands and the public calls themselves.

python tools/make_reference.py
"""

import inspect
from collections import defaultdict
from pathlib import Path

import click
import docstring_parser

import levelscope
from levelscope.cli.main import SUMMARIES, app

DOCS = Path(__file__).parents[1] / "docs"

COMMANDS_INTRO = """# Commands

`levelscope COMMAND --help` describes each option. Each command has a [Python call](python.md) of the same name.

| Shared option | Does |
|---|---|
| `--json` | Prints one JSON object, and nothing else, on standard output. Progress and notes go to standard error |
| `--out DIR` | Writes data, pictures, a self-contained `report.html`, and `run.json` with settings and input hashes |
| `--seed N` | The same seed gives the same result, on any number of workers |
| `--jobs N`, `--cluster ADDRESS` | The threads to use, or a [Dask cluster](workbench.md#clusters) |

The exit status is 0 when done (an unsolvable puzzle or a failed match is an answer), 1 when a `check` fails, 2 for bad
input, and 130 after Ctrl-C or SIGTERM.
Positions are in the level's own units, with y up, or z in Doom and Quake. `example:NAME` is a shipped file, and
`FILE#ENTRY` is one of the levels in a file, by its name or by its number from 1.

Every command that takes a level takes the options of [ReadingOptions](python.md#readingoptions). Those that walk in it
or look around it also take those of [BodyOptions](python.md#bodyoptions), and `--area` and `--cell`. They are not
listed again below.
"""

PYTHON_INTRO = """# Python

All of these are in `levelscope`. Results are typed, and their `to_json()` is what the command prints with `--json`. Bad
input raises `InputError`. The library prints nothing. `jobs` is a number of threads, or any executor.

A `Scene` will do for any level, and a DataFrame for any table. Lists, arrays, Series and NumPy's numbers are taken, and
`~` in a path is the home folder. A match, a pacing and a check are true only if they passed. In a notebook, a
result shows its table and its first picture.
"""


def commands_page() -> str:
    shared = (f"--{name.replace('_', '-')}" for name in levelscope.BodyOptions.__annotations__)
    lines, shown = [COMMANDS_INTRO], {"--help", "--json", *shared}
    for name, summary in SUMMARIES.items():
        command = app.get_command(click.Context(app), name)
        arguments = [one.metavar for one in command.params if one.param_type_name == "argument"]
        options = [one.opts[0] for one in command.params if one.param_type_name == "option"]
        listed = " ".join(f"`{option}`" for option in options if option not in shown)
        lines += [f"## {' '.join([name, *arguments])}", "", f"{summary} {listed}".strip(), ""]
    return "\n".join(lines)


def markdown_of(documented) -> str:
    """A docstring, with its sections as a list and short paragraphs."""
    parsed = docstring_parser.parse(inspect.getdoc(documented), docstring_parser.Style.GOOGLE)
    listed = "\n".join(f"- `{one.arg_name}`: {' '.join(one.description.split())}" for one in parsed.params)
    paragraphs = [parsed.short_description, parsed.long_description, listed]
    for section in parsed.meta:
        if section.args[0] in ("returns", "yields", "raises"):
            lead = f"Raises `{section.args[1]}`" if section.args[0] == "raises" else section.args[0].capitalize()
            paragraphs.append(f"**{lead}:** {' '.join(section.description.split())}")
    paragraphs += [f"```pycon\n{example.description}\n```" for example in parsed.examples]
    return "\n\n".join(filter(None, paragraphs))


def python_page() -> str:
    groups = defaultdict(list)
    for name in sorted(levelscope.__all__):
        thing = getattr(levelscope, name)
        if inspect.isclass(thing):
            groups["Classes"].append(f"### {name}\n\n{markdown_of(thing)}\n")
        else:
            parameters = [one.replace(annotation=one.empty) for one in inspect.signature(thing).parameters.values()]
            signature = str(inspect.Signature(parameters)).replace("<built-in function print>", "print")
            groups["Calls"].append(f"### {name}\n\n`{name}{signature}`\n\n{markdown_of(thing)}\n")
    return "\n".join([PYTHON_INTRO, "## Calls\n", *groups["Calls"], "## Classes\n", *groups["Classes"]])


PAGES = {"commands.md": commands_page, "python.md": python_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        (DOCS / file).write_text(page(), encoding="utf-8")
