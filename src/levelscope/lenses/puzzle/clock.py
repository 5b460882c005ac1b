"""The clock that time limits go by. It stands still while a kernel is compiled, so a first run answers as any other."""

import threading
import time


class _Clock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stops, self._stopped_at, self._seconds_stopped = 0, 0.0, 0.0

    def now(self) -> float:
        """In seconds, from no particular time."""
        with self._lock:
            return (self._stopped_at if self._stops else time.monotonic()) - self._seconds_stopped

    def stop(self) -> None:
        """Stops may overlap, and the clock goes on after the last of them."""
        with self._lock:
            if not self._stops:
                self._stopped_at = time.monotonic()
            self._stops += 1

    def go_on(self) -> None:
        with self._lock:
            if self._stops == 1:
                self._seconds_stopped += time.monotonic() - self._stopped_at
            self._stops = max(self._stops - 1, 0)  # A compilation may have begun before the clock was told of any.


clock = _Clock()
