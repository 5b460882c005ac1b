"""Starts a Dask scheduler and two one-thread workers as processes, on loopback only."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

import distributed

# Even on loopback, a worker would look up the route to a public address in order to name itself.
_DASK = """import dask.__main__, distributed.comm.inproc
distributed.comm.inproc.global_manager._ip = "127.0.0.1"
dask.__main__.main()"""


class Running(NamedTuple):
    address: str
    workers: list[subprocess.Popen]


@contextmanager
def local_cluster(folder):
    """They run in `folder`, where none of the caller's files are."""
    processes, contact = [], folder / "scheduler.json"

    def start(*arguments):
        command = [sys.executable, "-c", _DASK, *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
        return processes[-1]

    try:
        scheduler = start("scheduler", "--port", 0, "--scheduler-file", contact)
        while not (contact.exists() and contact.read_text().rstrip().endswith("}")):
            if scheduler.poll() is not None:
                raise RuntimeError("the Dask scheduler did not start")
            time.sleep(0.05)
        address = json.loads(contact.read_text())["address"]
        workers = [start("worker", address, "--nthreads", 1, "--no-nanny") for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield Running(address, workers)
    finally:
        for process in processes:
            process.kill()
            process.wait()
