"""`cached_property`, without Python 3.11's lock.

That one lock serves all instances of a class, so threads that each work on their own level would take turns.
"""

import functools
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):  # noqa: N801
        def __init__(self, function: object) -> None:
            super().__init__(function)
            self.lock = nullcontext()
