"""Runs batches on a Dask cluster. The workers need Levelscope installed, and no shared disk."""

import hashlib
import pickle
import secrets
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future
from contextlib import suppress
from itertools import islice
from typing import Any

import cloudpickle
import distributed
import lz4.frame

from levelscope import __version__
from levelscope.runtime.errors import InputError

SECONDS_TO_CONNECT = 3
SECONDS_WITHOUT_WORKERS = 10
_SECONDS_PER_TASK = 0.5  # Dask spends about 16 ms on each.
_PARCELS_KEPT = 2

_delivered: dict[str, Any] = {}  # On a worker: the parcels that it holds, by name.


class _Parcel(distributed.WorkerPlugin):  # type: ignore[misc]
    """What all batches share, such as a level.

    The scheduler hands a plugin to each worker once, also to one that joins later. Scattered data would be lost with
    the worker that held it.
    """

    def __init__(self, name: str, packed: bytes) -> None:
        self.name, self._packed = name, packed

    def setup(self, worker: Any) -> None:
        _delivered[self.name] = pickle.loads(lz4.frame.decompress(self._packed))
        worker.log_event("levelscope", {"delivered": self.name})

    def teardown(self, worker: Any) -> None:
        _delivered.pop(self.name, None)


class _Opaque:
    """Dask rebuilds the lists and tuples in a task's arguments, and reads some as tasks. This hides ours."""

    def __init__(self, batches: list[Any]) -> None:
        self.batches = batches


def _run_group(work: Callable[[Any, Any], Any], parcel: str, group: _Opaque) -> tuple[list[Any], float]:
    start = time.perf_counter()
    return [work(_delivered[parcel], batch) for batch in group.batches], time.perf_counter() - start


def _version() -> str:
    return __version__


class DaskExecutor(Executor):
    """Pass it as `jobs`. Shutting it down takes its data off the workers."""

    def __init__(self, client: Any, *, close_client: bool = False) -> None:
        self._client, self._close_client = client, close_client
        self._parcels: dict[bytes, str] = {}
        self._in_use: list[str] = []
        self._seconds_per_batch: dict[str, float] = {}

    @classmethod
    def at(cls, address: str) -> "DaskExecutor":
        try:
            client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}") from error
        cluster = cls(client, close_client=True)
        try:
            cluster._require_scheduler()
            cluster._require_workers()
            versions = client.run(_version, on_error="return")
            if wrong := [worker for worker, version in versions.items() if version != __version__]:
                raise InputError(f"the worker at {wrong[0]} does not have Levelscope {__version__} installed")
        except InputError:
            cluster.shutdown()
            raise
        return cluster

    def _require_scheduler(self) -> None:
        """It unpacks the work that it hands out, so it needs Levelscope too."""
        try:
            version = self._client.run_on_scheduler(_version)
        except Exception:  # Dask raises whatever the scheduler met.
            version = None
        if version != __version__:
            raise InputError(f"the Dask scheduler does not have Levelscope {__version__} installed")

    @property
    def threads(self) -> int:
        return max(int(sum(self._client.nthreads().values())), 1)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        future: Future[Any] = self._client.get_executor(pure=False).submit(function, *arguments, **options)
        return future

    def map_batches(
        self, work: Callable[[Any, Any], Any], shared: Any, batches: Iterable[Any]
    ) -> Generator[Any, None, None]:
        """Batches travel in groups, sized by how long the last ones took."""
        parcel, remaining, ahead = self._deliver(shared), iter(batches), 3 * self.threads
        kind = f"{parcel}:{getattr(work, '__qualname__', '')}"
        waiting: deque[Any] = deque()
        self._in_use.append(parcel)
        try:
            while True:
                size = max(1, int(_SECONDS_PER_TASK / self._seconds_per_batch.get(kind, _SECONDS_PER_TASK)))
                while len(waiting) < ahead and (group := list(islice(remaining, size))):
                    waiting.append(self._client.submit(_run_group, work, parcel, _Opaque(group), pure=False))
                if not waiting:
                    return
                results, seconds = self._result(waiting.popleft())
                self._seconds_per_batch[kind] = max(seconds / len(results), 1e-3)
                yield from results
        finally:
            self._in_use.remove(parcel)
            if waiting:
                self._client.cancel(list(waiting))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with suppress(OSError):  # The scheduler has gone, and our data with it.
            while self._parcels and self._client.status == "running":
                self._client.unregister_worker_plugin(self._parcels.popitem()[1])
        if self._close_client:
            self._client.close()

    def _deliver(self, shared: Any) -> str:
        packed = lz4.frame.compress(cloudpickle.dumps(shared))
        digest = hashlib.sha256(packed).digest()
        if digest not in self._parcels:
            idle = [old for old, name in self._parcels.items() if name not in self._in_use]
            for old in idle[: max(len(idle) + 1 - _PARCELS_KEPT, 0)]:
                self._client.unregister_worker_plugin(self._parcels.pop(old))
            self._parcels[digest] = name = f"levelscope-{secrets.token_hex(8)}"
            self._client.register_plugin(_Parcel(name, packed), name=name)
        return self._parcels[digest]

    def _result(self, future: Any) -> tuple[list[Any], float]:
        while True:
            try:
                result: tuple[list[Any], float] = future.result(timeout=SECONDS_WITHOUT_WORKERS)
            except TimeoutError:
                self._require_workers()
            except (distributed.KilledWorker, distributed.CancelledError) as error:
                raise InputError(f"the cluster could not finish the job: {error}") from error
            else:
                return result

    def _require_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=SECONDS_WITHOUT_WORKERS)
        except TimeoutError as error:
            raise InputError(f"the Dask scheduler at {self._client.scheduler.address} has no workers") from error
