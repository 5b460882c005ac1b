"""Set Levelscope up in .venv, then run one task. Needs only Python.

python dev.py demo          review the shipped game and write a report
python dev.py studio        open the studio on this folder
python dev.py test [ARGS]   run the tests
python dev.py lint          run ruff and mypy, and ESLint and a type check on the page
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


def install_from_debian(package: str) -> bool:
    if not shutil.which("apt-get") or os.geteuid() != 0:
        return False
    subprocess.call(["apt-get", "update", "-qq"])
    return not subprocess.call(["apt-get", "install", "-qq", "--yes", "--no-install-recommends", package])


def install_browsers() -> None:
    """The studio's tests need Chromium: the system's, or else Playwright's own. Some also run in Firefox, if any."""
    has_chromium = any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not has_chromium and not install_from_debian("chromium"):
        python("-m", "playwright", "install", "chromium")
    if not any(map(shutil.which, ("firefox-esr", "firefox"))):
        install_from_debian("firefox-esr")


def main() -> None:
    match sys.argv[1:]:
        case ["demo"]:
            commands = [["levelscope", "review", "example:lighthouse", "--out", "out/lighthouse"]]
        case ["studio", *arguments]:
            commands = [["levelscope", "studio", *arguments]]
        case ["test", *arguments]:
            commands = [
                ["pytest", *(arguments or ["--numprocesses", "auto", "--maxprocesses", "4", "--dist", "loadfile"])]
            ]
        case ["lint"]:
            commands = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["tools.check_page"]]
        case ["bench", name, *arguments]:
            commands = [[f"benchmarks.{name}", *arguments]]
        case ["run", *arguments]:
            commands = [["levelscope", *arguments]]
        case _:
            sys.exit(__doc__)
    install()
    if sys.argv[1] in ("test", "bench"):
        install_browsers()
    for command in commands:
        # The user's own paths are relative to where they stand.
        python("-m", *command, cwd=None if command[0] == "levelscope" else ROOT)


if __name__ == "__main__":
    main()
