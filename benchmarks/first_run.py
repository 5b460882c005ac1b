"""What a newcomer waits for: each command with an empty cache of kernels, and then again.

python dev.py bench first_run
"""

import os
import tempfile

from benchmarks.timing import print_header, print_machine, print_row, run_levelscope

COMMANDS = (
    ("review", "example:keep"),
    ("isovist", "example:village", "--sample", 0.001),
    ("explore", "example:valley"),
    ("pacing", "example:valley"),
    ("solve", "example:crate"),
    ("gradient", "example:crate", "--place", "ground"),
    ("playtest", "example:cellar", "--goal", "arousal rises for 3s"),
)


def main():
    print_machine()
    print_header("Command", "First run", "Second run")
    for command in COMMANDS:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["LEVELSCOPE_CACHE"] = cache
            print_row(command[0], *(f"{run_levelscope(*command).wall:.1f} s" for _ in range(2)))


if __name__ == "__main__":
    main()
