"""Set Levelscope up in .venv, then run one task. Needs only Python.

python dev.py demo          measure the shipped village and write a report
python dev.py test [ARGS]   run the tests
python dev.py lint          run ruff and mypy
python dev.py bench NAME    run benchmarks/NAME.py
python dev.py run ARGS      run the levelscope command
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def python(*arguments: str, cwd: Path | None = ROOT) -> None:
    status = subprocess.call([PYTHON, *arguments], cwd=cwd)
    if status:
        sys.exit(status)


def install() -> None:
    """Install the project, unless it was already installed from this pyproject.toml."""
    wanted = (ROOT / "pyproject.toml").read_bytes()
    stamp = VENV / "installed.toml"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing Levelscope into .venv (once) ...", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    python("-m", "pip", "install", "--quiet", "--editable", ".[dev]")
    stamp.write_bytes(wanted)


def main() -> None:
    match sys.argv[1:]:
        case ["demo"]:
            commands = [["levelscope", "isovist", "example:village", "--out", "out/village"]]
        case ["test", *arguments]:
            commands = [["pytest", *(arguments or ["--numprocesses", "auto", "--maxprocesses", "4"])]]
        case ["lint"]:
            commands = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]]
        case ["bench", name, *arguments]:
            commands = [[f"benchmarks.{name}", *arguments]]
        case ["run", *arguments]:
            commands = [["levelscope", *arguments]]
        case _:
            sys.exit(__doc__)
    install()
    for command in commands:
        # The user's own paths are relative to where they stand.
        python("-m", *command, cwd=None if command[0] == "levelscope" else ROOT)


if __name__ == "__main__":
    main()
