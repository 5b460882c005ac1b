"""Set Levelscope up in .venv, then run one task. Needs only Python.

python dev.py demo          review the shipped keep and write a report
python dev.py studio        open the studio on this folder
python dev.py test [ARGS]   run the tests
python dev.py lint          run ruff and mypy
python dev.py bench NAME    run benchmarks/NAME.py
python dev.py run ARGS      run the levelscope command
"""

import os
import shutil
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
    """Install the project, unless it was already installed with these dependencies."""
    wanted = b"".join(path.read_bytes() for path in [ROOT / "pyproject.toml", *sorted(ROOT.glob("web/*.js*"))])
    stamp = VENV / "installed-from"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing Levelscope into .venv (once) ...", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    python("-m", "pip", "install", "--quiet", "--editable", ".[dev]")
    stamp.write_bytes(wanted)


def install_browser() -> None:
    """The studio's tests need Chromium: the system's, or else Playwright's own."""
    if any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        return
    if shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.call(["apt-get", "update", "-qq"])
        if not subprocess.call(["apt-get", "install", "-qq", "--yes", "--no-install-recommends", "chromium"]):
            return
    python("-m", "playwright", "install", "chromium")


def main() -> None:
    match sys.argv[1:]:
        case ["demo"]:
            commands = [["levelscope", "review", "example:keep", "--out", "out/keep"]]
        case ["studio", *arguments]:
            commands = [["levelscope", "studio", *arguments]]
        case ["test", *arguments]:
            commands = [
                ["pytest", *(arguments or ["--numprocesses", "auto", "--maxprocesses", "4", "--dist", "loadfile"])]
            ]
        case ["lint"]:
            commands = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]]
        case ["bench", name, *arguments]:
            commands = [[f"benchmarks.{name}", *arguments]]
        case ["run", *arguments]:
            commands = [["levelscope", *arguments]]
        case _:
            sys.exit(__doc__)
    install()
    if sys.argv[1] in ("test", "bench"):
        install_browser()
    for command in commands:
        # The user's own paths are relative to where they stand.
        python("-m", *command, cwd=None if command[0] == "levelscope" else ROOT)


if __name__ == "__main__":
    main()
