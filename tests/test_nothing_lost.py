"""No file of the user's is replaced, no result outlives what it came from, and no worker outlives its command."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import levelscope
from levelscope.features import check

SOKOBAN = "#######\n#@ $ .#\n#######\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.xsb").write_text(SOKOBAN)
    Path("levelscope.toml").write_text('format_version = "1"\n[[check]]\nlevels = "a.xsb"\nmoves = 3\n')


def test_out_keeps_the_users_files_and_replaces_its_own(cli):
    theirs = ["summary.md", "report.html", "run.json"]
    for name in theirs:
        Path(name).write_text("mine")
    assert "summary-2.md" in cli("check", "--out", ".").err
    names = sorted(Path().iterdir())
    Path("a.xsb").write_text(SOKOBAN.replace("@ $", " @$"))
    assert "report-2.html" in cli("check", "--out", ".").out
    assert sorted(Path().iterdir()) == names and "1 failed" in Path("summary-2.md").read_text()
    assert [Path(name).read_text() for name in theirs] == ["mine"] * 3


def test_output_that_was_edited_is_the_users():
    levelscope.check(out="out")
    Path("out/summary.md").write_text("edited")
    levelscope.check(out="out")
    assert Path("out/summary.md").read_text() == "edited" and Path("out/summary-2.md").exists()


def test_a_folder_whose_record_lists_no_outputs_is_still_ours():
    levelscope.check(out="out")
    record, names = json.loads(Path("out/run.json").read_text()), sorted(Path("out").iterdir())
    del record["outputs"]
    Path("out/run.json").write_text(json.dumps(record))
    Path("a.xsb").write_text(SOKOBAN.replace("@ $", " @$"))
    levelscope.check(out="out")
    assert sorted(Path("out").iterdir()) == names


@pytest.mark.skipif(not Path("/proc/self").is_dir(), reason="needs a folder that even root cannot write to")
def test_a_folder_that_cannot_be_written_is_refused_before_the_work(monkeypatch):
    monkeypatch.setattr(check, "_measure_all", None)
    with pytest.raises(levelscope.InputError, match="cannot write"):
        levelscope.check(out="/proc/self")


def test_check_measures_again_after_levelscope_changes(monkeypatch):
    assert [levelscope.check().computed for _ in range(2)] == [1, 0]
    monkeypatch.setattr(check, "package_digest", lambda: "other")
    assert levelscope.check().computed == 1


def test_check_follows_a_link_to_its_new_target():
    Path("a.xsb").rename("first")
    Path("second").write_text(SOKOBAN.replace("@ $", " @$"))
    for target, passes in (("first", True), ("second", False)):
        Path("a.xsb").unlink(missing_ok=True)
        Path("a.xsb").symlink_to(target)
        assert levelscope.check().passed is passes


GAME = """from stride_rules import STRIDE
class Walk:
    tiles = {".": "floor", "@": "walker"}
    def start(self, level): return 0
    def step(self, level, state, move): return state + STRIDE if state < 6 else None
    def won(self, level, state): return state == 6
"""


def test_check_sees_a_change_in_what_a_game_imports():
    Path("walk.py").write_text(GAME)
    Path("a.txt").write_text("@.\n")
    Path("levelscope.toml").write_text('[[check]]\nlevels = "a.txt"\ngame = "walk.py"\nmoves = 3\n')
    for stride, passes in (("2", True), ("1 + 2", False)):
        time.sleep(0.02)  # The file system's clock is coarse.
        Path("stride_rules.py").write_text(f"STRIDE = {stride}\n")
        assert levelscope.check().passed is passes


def test_breed_scores_its_checkpoint_again():
    def generate(x):
        return np.full((2, 2, 2), x)

    def goal(cells):
        return -abs(cells[0, 0, 0] - wanted["x"])

    wanted = {}
    for wanted["x"] in (10, 90):
        bred = levelscope.breed(generate, goal, genes={"x": (1, 100)}, population=20, generations=5, out="b", jobs=1)
        assert bred.score == bred.fresh_score == bred.history[-1] == -abs(bred.genome["x"] - wanted["x"]) > -10


def test_breed_sees_a_change_in_what_its_generator_imports():
    Path("gen.py").write_text(
        "import levelscope\nfrom bred_level import TEXT\nGENES = {'x': (0.0, 1.0)}\n"
        "def generate(x): return levelscope.load_puzzle(TEXT)\n"
    )
    for text, moves in ((SOKOBAN, 3), (SOKOBAN.replace("@ $", " @$") + "\n", 2)):
        time.sleep(0.02)
        Path("bred_level.py").write_text(f"TEXT = {text!r}\n")
        assert levelscope.breed("gen.py", "moves", population=3, generations=1, out="b", jobs=1).score == moves


@pytest.mark.skipif(os.name != "posix", reason="needs SIGTERM")
def test_sigterm_keeps_the_checkpoint_and_leaves_no_worker():
    Path("slow.py").write_text(
        f"import levelscope\nGENES = {{'x': (0.0, 1.0)}}\ndef generate(x): return levelscope.load_puzzle({SOKOBAN!r})\n"
    )
    command = "breed slow.py --goal moves --population 20 --generations 99999 --jobs 2 --out b"
    process = subprocess.Popen([sys.executable, "-m", "levelscope", *command.split()])
    while not Path("b/checkpoint.json").exists() and process.poll() is None:
        time.sleep(0.1)
    workers = psutil.Process(process.pid).children()
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 130 and len(workers) >= 2
    _, left = psutil.wait_procs(workers, timeout=10)
    assert [worker for worker in left if worker.status() != psutil.STATUS_ZOMBIE] == []
    assert json.loads(Path("b/checkpoint.json").read_text())["ranked"]
