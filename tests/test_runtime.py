import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import levelscope
from levelscope import InputError
from levelscope.runtime.caching import cached_property
from levelscope.runtime.compiling import ahead, internals
from levelscope.runtime.files import write_atomically
from levelscope.runtime.pool import map_batches


@pytest.mark.parametrize("jobs", [1, 3, None, ThreadPoolExecutor(2)])
def test_batches_come_back_in_order(jobs):
    assert list(map_batches(pow, 2, range(40), jobs)) == [2**power for power in range(40)]


def test_closing_drops_the_waiting_batches():
    started, others = [], set(threading.enumerate())
    results = map_batches(list.append, started, range(10_000), jobs=2)
    next(results)
    results.close()
    for thread in set(threading.enumerate()) - others:
        thread.join()
    assert len(started) <= 8


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full_disk(_file):
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "a.txt", "old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="no space left"):
        write_atomically(tmp_path / "a.txt", "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]


def test_a_kernels_cache_follows_the_files_that_it_imports(tmp_path, monkeypatch):
    def stamp():
        internals._source.cache_clear()
        internals._source_stamp.cache_clear()
        return internals._source_stamp(tmp_path / "caller.py")

    monkeypatch.setattr(internals, "_PACKAGE", tmp_path)
    (tmp_path / "caller.py").write_text("from levelscope.middle import f\n")
    (tmp_path / "middle.py").write_text("from levelscope.folder import (\n    first,\n    callee,\n)\n")
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/callee.py").write_text("g = 1\n")
    before = stamp()
    (tmp_path / "folder/callee.py").write_text("g = 2\n")
    assert stamp() != before


def test_kernels_run_with_no_writable_cache(tmp_path):
    (tmp_path / "file").touch()
    script = "import levelscope, numpy; print(levelscope.isovist(numpy.ones((3, 1, 3), int), sample=1).viewpoints)"
    environment = os.environ | {"LEVELSCOPE_CACHE": str(tmp_path / "file")}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).strip() == b"9"


def test_the_record_of_signatures_is_current():
    tool = Path(__file__).parents[1] / "tools/record_signatures.py"
    checked = subprocess.run([sys.executable, tool, "--check"], capture_output=True, text=True)
    assert checked.returncode == 0, f"run {tool.name}, as these have changed: {checked.stderr}"


def test_a_first_run_compiles_in_two_processes_and_gives_the_same_answer(tmp_path):
    script = """import sys
from levelscope.cli.main import main
from levelscope.runtime.compiling import ahead

def run(one, usual=ahead.Compilation.run):
    print(one.name, file=sys.stderr)
    usual(one)

ahead.worker_count, ahead._SECONDS_TO_START, ahead.Compilation.run = lambda _jobs: 2, 0, run
main(["solve", "example:crate", "--json"])"""
    environment = os.environ | {"LEVELSCOPE_CACHE": str(tmp_path)}
    first = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    assert json.loads(first.stdout)["length"] == levelscope.solve("example:crate").length
    compiled_here = set(first.stderr.split()) & {one.name for run in ahead.runs_of("solve") for one in run}
    assert 0 < len(compiled_here) < len(list(tmp_path.rglob("*.nbi"))) - 1


def test_a_first_run_says_why_it_cannot_share_its_work_and_hides_no_bug(monkeypatch):
    said = []
    monkeypatch.setattr(ahead, "_command", "solve")
    monkeypatch.setattr(ahead, "worker_count", lambda _jobs: 2)
    monkeypatch.setattr(ahead, "notify", said.append)
    monkeypatch.setattr(ahead, "SIGNATURES", Path("absent.jsonl"))
    ahead.compile_ahead(print, print)
    assert len(said) == 1 and "absent.jsonl" in said[0]
    monkeypatch.setattr(ahead, "runs_of", lambda _command: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        ahead.compile_ahead(print, print)


SMALL_JOBS = """import json, numpy, levelscope
blocks = numpy.zeros((9, 6, 9), int)
blocks[:, 0] = blocks[4, 1:4, 2:7] = 1
ends = {"start": (1, 1, 1), "end": (7, 1, 7)}
answers = [
    levelscope.solve("example:crate").moves,
    levelscope.solve("example:warehouse#1").moves,
    levelscope.isovist(blocks, sample=0.05, radius=8).to_json(),
    levelscope.access(blocks, **ends).to_json(),
]"""
MORE_SMALL_JOBS = """
answers += [
    levelscope.solve("example:lanterns#1", max_states=3).status,
    levelscope.review(blocks, **ends).to_json(),
    levelscope.explore(blocks, rules=levelscope.Rules(time_limit=3), **ends).to_json(),
    [play["sentence"] for play in levelscope.playtest("example:cellar").to_json()["plays"]],
]"""


@pytest.mark.parametrize(
    ("mode", "script"),
    [("NUMBA_DISABLE_JIT", SMALL_JOBS + MORE_SMALL_JOBS), ("LEVELSCOPE_PLAIN_NUMBA", SMALL_JOBS)],
    ids=["interpreted", "plain njit"],
)
def test_kernels_give_the_same_answers_without_our_compiler(mode, script):
    printing = script + "\nprint(json.dumps(answers))"
    output = subprocess.check_output([sys.executable, "-W", "error", "-c", printing], env=os.environ | {mode: "1"})
    exec(script, compiled := {})
    assert json.loads(output) == json.loads(json.dumps(compiled["answers"]))


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_stops_without_a_traceback(tmp_path):
    command = [sys.executable, "-m", "levelscope", "isovist", "example:village", "--sample", "1"]
    environment = os.environ | {"LEVELSCOPE_CACHE": str(tmp_path)}

    def restore_ctrl_c():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=environment, preexec_fn=restore_ctrl_c
    ) as run:
        assert "Compiling" in run.stderr.readline()
        run.send_signal(signal.SIGINT)
        assert (run.stderr.read().strip(), run.wait()) == ("Stopped.", 130)


def test_cached_properties_of_two_objects_run_side_by_side():
    both_inside = threading.Barrier(2, timeout=30)

    class Slow:
        @cached_property
        def turn(self):
            return both_inside.wait()

    assert sorted(map_batches(lambda _, thing: thing.turn, None, [Slow(), Slow()], jobs=2)) == [0, 1]


@pytest.mark.skipif(os.name == "nt", reason="sets POSIX permissions")
def test_a_private_file_stays_private_when_it_is_saved(tmp_path):
    (tmp_path / "a.txt").touch(0o600)
    write_atomically(tmp_path / "a.txt", "new")
    assert (tmp_path / "a.txt").stat().st_mode & 0o777 == 0o600
