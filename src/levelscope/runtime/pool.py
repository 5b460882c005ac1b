"""Runs batches of work side by side. Results come in the batches' order, so they never depend on the workers."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any, Protocol, TypeAlias, TypeVar, runtime_checkable

from levelscope.runtime.arguments import public
from levelscope.runtime.errors import import_extra, require_range

Shared = TypeVar("Shared")
Batch = TypeVar("Batch")
Result = TypeVar("Result")

# A number of threads, the caller's own executor, or None for a thread on each core.
Jobs: TypeAlias = int | Executor | None


@runtime_checkable
class ClusterExecutor(Protocol):
    """An executor on other machines, which has its own way of sending them what the batches share."""

    threads: int

    def map_batches(self, work: Callable[[Any, Any], Any], shared: Any, batches: Iterable[Any]) -> Iterator[Any]: ...


def worker_count(jobs: Jobs) -> int:
    if isinstance(jobs, int):
        require_range("jobs", jobs, 1, 1024)
        return jobs
    if isinstance(jobs, ClusterExecutor):
        return jobs.threads
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_batches(
    work: Callable[[Shared, Batch], Result], shared: Shared, batches: Iterable[Batch], jobs: Jobs = None
) -> Generator[Result, None, None]:
    """Yield `work(shared, batch)` for each batch. Closing the generator, or an error, drops the waiting batches.

    `work` is a module-level function and its arguments can be pickled, so that any executor can run it.
    """
    if isinstance(jobs, ClusterExecutor):
        yield from jobs.map_batches(work, shared, batches)
        return
    if type(jobs).__module__.startswith("distributed."):  # Dask's own executor would send `shared` with every batch.
        from levelscope.runtime.cluster import DaskExecutor

        with DaskExecutor(getattr(jobs, "_client", jobs)) as cluster:
            yield from cluster.map_batches(work, shared, batches)
        return
    ahead = 4 * worker_count(jobs)
    waiting: deque[Future[Result]] = deque()
    with _submitter(jobs) as submit:
        try:
            for batch in batches:
                waiting.append(submit(work, shared, batch))
                if len(waiting) >= ahead:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            for future in waiting:
                future.cancel()


@contextmanager
def _submitter(jobs: Jobs) -> Iterator[Callable[..., Future[Any]]]:
    if isinstance(jobs, Executor):
        yield jobs.submit
        return
    threads = ThreadPoolExecutor(worker_count(jobs), thread_name_prefix="levelscope")
    try:
        # The copied context carries the progress listener into the thread.
        yield lambda work, *arguments: threads.submit(copy_context().run, partial(work, *arguments))
    finally:
        threads.shutdown(wait=False)


def end_with_parent() -> None:
    """Run in a worker process, so that it stops at Ctrl-C, and whenever the process that started it is gone."""
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


@public
def cluster(address: str) -> Executor:
    """Connect to a Dask cluster, whose workers have this same Levelscope installed.

    Args:
        address: The scheduler's, as tcp://HOST:8786.

    Returns:
        An executor to pass as `jobs`. Use it in a `with` block.

    Raises:
        InputError: Dask is not installed, no scheduler answers, or it has no suitable workers.

    Example:
        >>> with levelscope.cluster("tcp://localhost:8786") as workers:  # doctest: +SKIP
        ...     found = levelscope.isovist("example:village", jobs=workers)
    """
    import_extra("distributed", "cluster", "a cluster")
    from levelscope.runtime.cluster import DaskExecutor

    return DaskExecutor.at(address)
