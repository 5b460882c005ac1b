"""Design gradients: try every single edit of something, and score each. Edits and scores are the caller's own."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.pool import Jobs, map_batches
from levelscope.runtime.progress import Advance, Listener, listening, task

Subject = TypeVar("Subject")
Edit = TypeVar("Edit")
Score = TypeVar("Score")
Scores = TypeVar("Scores")
Edits = TypeVar("Edits", bound=Sequence[Any] | Array)


def try_edits(
    evaluate: Callable[[Subject, Edits], Scores],
    subject: Subject,
    edits: Edits,
    *,
    batch_size: int = 1,
    jobs: Jobs = None,
    label: str = "Edits tried",
) -> Generator[tuple[Edits, Scores], None, None]:
    """Yield each slice of `edits`, in order, with `evaluate(subject, slice)`.

    `evaluate` and its arguments can be pickled. Closing the generator, or a listener that raises, drops the waiting
    edits, and stops those running on threads at their next report of progress.
    """
    batches: list[Any] = [edits[first : first + batch_size] for first in range(0, len(edits), batch_size)]
    with task(label, len(edits)) as advance:
        watch = _Watch(advance)
        shared = (evaluate, subject, watch)
        if jobs == 1 or (len(batches) == 1 and isinstance(jobs, int | None)):
            results = (_evaluate(shared, batch) for batch in batches)
        else:
            results = map_batches(_evaluate, shared, batches, jobs)
        try:
            with closing(results):
                for batch, scores in zip(batches, results, strict=True):
                    advance(len(batch))
                    yield batch, scores
        finally:
            watch.stopped = True


@dataclass(frozen=True)
class OneByOne(Generic[Subject, Edit, Score]):
    """The evaluator for a function that scores one edit at a time."""

    score: Callable[[Subject, Edit], Score]

    def __call__(self, subject: Subject, edits: Sequence[Edit]) -> list[Score]:
        return [self.score(subject, edit) for edit in edits]


def outward(rows: Array, centre: float) -> Array:
    """The order that takes edits row by row away from `centre`, where the changes that matter most tend to be."""
    return np.argsort(2 * np.abs(rows - centre) + (rows > centre), kind="stable")


class _Watch(Listener):
    """Hears the progress within each edit. It shows none of it, but takes each report as a chance to stop."""

    def __init__(self, advance: Advance | None = None) -> None:
        self.stopped = False
        self._advance = advance

    def __reduce__(self) -> tuple[Any, ...]:
        return _Watch, ()  # In another process there is nobody to tell.

    @contextmanager
    def task(self, label: str, total: float | None) -> Iterator[Advance]:
        yield self._check

    def _check(self, _amount: float) -> None:
        if self.stopped:
            raise CancelledError
        if self._advance:
            self._advance(0)


def _evaluate(shared: tuple[Callable[[Any, Any], Scores], Any, _Watch], batch: Any) -> Scores:
    evaluate, subject, watch = shared
    with listening(watch):
        return evaluate(subject, batch)
