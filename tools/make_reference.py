"""Write docs/commands.md and docs/python.md from the commands and the public calls themselves.

python tools/make_reference.py
"""

import inspect
from collections import defaultdict
from pathlib import Path

import typer.main

import levelscope
from levelscope.cli.main import app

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
input, and 130 after Ctrl-C. Positions are in the level's own units, with y up. `example:NAME` is a shipped file.
"""

PYTHON_INTRO = """# Python

All of these are in `levelscope`. Results are typed, and their `to_json()` is what the command prints with `--json`. Bad
input raises `InputError`. The library prints nothing. `jobs` is a number of threads, or any executor.
"""


def commands_page() -> str:
    lines, shown = [COMMANDS_INTRO], {"--help", "--json"}
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [(one.metavar or one.name).upper() for one in command.params if one.param_type_name == "argument"]
        options = [one.opts[0] for one in command.params if one.param_type_name == "option"]
        listed = " ".join(f"`{option}`" for option in options if option not in shown)
        lines += [f"## {' '.join([name, *arguments])}", "", f"{command.help} {listed}".strip(), ""]
    return "\n".join(lines)


def python_page() -> str:
    groups = defaultdict(list)
    for name in sorted(levelscope.__all__):
        thing = getattr(levelscope, name)
        if inspect.isclass(thing):
            groups["Classes"].append(f"- **`{name}`**: {inspect.getdoc(thing).splitlines()[0]}")
        else:
            parameters = [one.replace(annotation=one.empty) for one in inspect.signature(thing).parameters.values()]
            signature = str(inspect.Signature(parameters)).replace("<built-in function print>", "print")
            groups["Calls"].append(f"### {name}\n\n`{name}{signature}`\n\n{inspect.getdoc(thing)}\n")
    return "\n".join([PYTHON_INTRO, "## Classes\n", *groups["Classes"], "\n## Calls\n", *groups["Calls"]])


PAGES = {"commands.md": commands_page, "python.md": python_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        (DOCS / file).write_text(page(), encoding="utf-8")
