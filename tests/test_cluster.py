"""A real Dask scheduler and two worker processes, on loopback."""

import re
import shutil
import socket
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import distributed
import pytest

import levelscope
from benchmarks.dask_processes import local_cluster
from levelscope.lenses.puzzle.proposing import campaign
from levelscope.runtime.pool import map_batches
from levelscope.runtime.progress import Listener, listening
from tests.formats.builders import chunk, world
from tests.puzzle.test_games import GUIDE
from tests.shared import ROOT


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with local_cluster(tmp_path_factory.mktemp("workers")) as running:
        yield running


def deliveries(dask):
    with distributed.Client(dask.address, set_as_default=False) as client:
        return Counter((event["delivered"], event["worker"]) for _, event in client.get_events("levelscope"))


def test_isovists_equal_one_machine_and_the_level_travels_once(dask, cli):
    command = ("isovist", "example:village", "--sample", 0.02, "--json")
    before = deliveries(dask)
    assert cli(*command, "--cluster", dask.address).json == cli(*command).json
    assert list((deliveries(dask) - before).values()) == [1, 1]


def test_batches_gradients_and_evolution_equal_one_machine(dask, cli, tmp_path, monkeypatch):
    """The paths are relative, so the workers cannot find the files."""
    monkeypatch.chdir(tmp_path)
    for name, count in (("small", 1), ("large", 2)):
        world(tmp_path / name, [chunk(x) for x in range(count)])
    Path("levelscope.toml").write_text('[[check]]\nlevels = ["small", "large"]\nreachable_area = { min = 1 }')
    for command in (
        "compare small large --agent naive",
        "explore large --agent naive --runs 2",
        "check --fresh",
        "gradient example:first-bite --place spike",
        "place large landmark --grid 2 --measure reachable_area",
        "evolve --goal R1.* --population 6 --generations 1 --levels 1 --out evolved",
    ):
        alone = cli(*command.split(), "--json").json
        shutil.rmtree("evolved", ignore_errors=True)
        assert cli(*command.split(), "--json", "--cluster", dask.address).json == alone, command


def test_proposals_for_a_game_in_python_equal_one_machine(dask, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(campaign, "_MOST_ROUNDS", 1)
    for name in ("ice.py", "pond.txt"):
        Path(name).write_text(GUIDE[name])
    alone = levelscope.propose("pond.txt", game="ice.py", moves=[6, 9]).to_json()["levels"]
    command = "propose pond.txt --game ice.py --moves 6,9 --out new --json --cluster"
    answer = cli(*command.split(), dask.address).json
    lengths = [levelscope.solve(file, game="ice.py").length for file in answer["files"]]
    assert answer["levels"] == alone and lengths == [level["length"] for level in alone] and len(lengths) == 2


def test_the_example_in_the_docs(dask):
    example = re.search(r"```py\n(.*?)```", (ROOT / "docs/workbench.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    example, addresses = re.subn(r"tcp://[\d.:]+", dask.address, example)
    assert addresses == 1
    exec(example, names := {"levelscope": levelscope})
    assert names["result"].table.equals(levelscope.isovist("example:village", sample=0.02).table)


def test_dasks_own_executor_works_too(dask):
    with distributed.Client(dask.address, set_as_default=False) as client:
        assert list(map_batches(pow, 2, range(50), client.get_executor())) == [2**power for power in range(50)]


def test_a_killed_worker_changes_nothing(tmp_path):
    class Killer(Listener):
        @contextmanager
        def task(self, label, total):
            yield lambda _amount: label == "Measuring isovists" and dask.workers[0].kill()

    with local_cluster(tmp_path) as dask, levelscope.cluster(dask.address) as executor, listening(Killer()):
        spread = levelscope.isovist("example:village", sample=0.05, jobs=executor)
        assert dask.workers[0].wait(10) != 0
    assert spread.table.equals(levelscope.isovist("example:village", sample=0.05).table)


def test_an_unreachable_scheduler_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        command = [sys.executable, "-m", "levelscope", "isovist", "example:village", "--cluster", address]
        done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, f"error: no Dask scheduler answers at {address}\n")


def test_a_scheduler_without_levelscope_is_named(cli):
    program = """import sys, time, distributed
sys.modules["levelscope"] = None
local = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
cluster = distributed.LocalCluster(n_workers=1, processes=False, **local)
print(cluster.scheduler_address, flush=True)
time.sleep(100)"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as scheduler:
        try:
            ran = cli("gradient", "example:orchard", "--cluster", scheduler.stdout.readline().strip())
        finally:
            scheduler.kill()
    assert ran.refused("scheduler does not have Levelscope")
