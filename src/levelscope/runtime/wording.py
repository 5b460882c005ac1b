"""Numbers and places, as messages and reports show them."""

import math
import numbers
from collections.abc import Iterable


def readable(value: object) -> str:
    """A number with about three figures and thousands separators, a dash for a missing one, or else plain text."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, numbers.Integral) or (isinstance(value, float) and abs(value) >= 999):
        return f"{value:,.0f}"
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def place(position: Iterable[float]) -> str:
    """A position as it would be typed into an option."""
    return ",".join(f"{round(float(part), 3) + 0.0:.12g}" for part in position)
