"""A measured signal's own noise, and which of its changes are beyond that."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from levelscope.runtime.arrays import Array

FEWEST_VALUES = 20  # With fewer, noise cannot be told from change.
_FALSE_ALARMS = 0.04  # The share of plays in which noise alone may pass one test of a rise.
_FLANK = 3  # The seconds beside a stretch that help to show its level at that end.
_MEDIAN_TO_DEVIATION, _OUTLIER, _ROUNDING = 1.4826, 4, 1e-7
_SPARSE = 1.5  # With rows more seconds apart than this, the values between them are only interpolated.


class Noise(NamedTuple):
    deviation: float  # The standard deviation of one second's value.
    margin: float  # How many standard errors a change must be.
    spacing: float = 1  # The seconds between independent values.

    def least_change(self, weights: Array, seconds: int) -> float:
        """For a change over so many seconds, which is estimated by these weights on the values."""
        sparseness = min(math.sqrt(self.spacing), _SPARSE * seconds / self.spacing) if self.spacing > _SPARSE else 1
        return self.margin * self.deviation * float(np.linalg.norm(weights)) * sparseness


def deviation_of(values: Array) -> float:
    """From differences of differences, which a trend leaves at 0. A few jumps and corners are left out as outliers."""
    values = values[np.isfinite(values)]
    if len(values) < FEWEST_VALUES:
        return 0.0
    spreads = [_spread(np.diff(values, order)) / math.sqrt(math.comb(2 * order, order)) for order in (2, 4, 6)]
    # Noise is alike at each order, and a smooth curve fades from each to the next.
    deviation = next((spread for spread, higher in pairwise(spreads) if higher >= spread / 2), 0.0)
    return deviation if deviation > _ROUNDING * np.ptp(values) else 0.0


def _spread(differences: Array) -> float:
    sizes = abs(differences)
    return math.sqrt(np.mean(sizes[sizes <= _OUTLIER * _MEDIAN_TO_DEVIATION * np.median(sizes)] ** 2))


def _readings(times: Array, values: Array) -> tuple[Array, Array]:
    """A slow sensor that is logged often repeats each reading, and changes at a steady beat."""
    new = np.flatnonzero(np.diff(values, prepend=np.nan))
    if not FEWEST_VALUES <= len(new) <= 0.6 * len(values):
        return times, values
    short, usual = np.percentile(np.diff(times[new]), (10, 50))
    is_regular = short > 0.7 * usual and usual > 1.5 * np.median(np.diff(times))
    return (times[new], values[new]) if is_regular else (times, values)


def denoised(times: Array, values: Array, ends: Array) -> tuple[Array, Noise] | None:
    """The mean of the second around each of the `ends`, and its noise. None for a signal that shows no noise."""
    times, values = _readings(times[np.isfinite(values)], values[np.isfinite(values)].astype(float))
    steps = np.diff(values)
    if len(values) < FEWEST_VALUES or (steps >= 0).all() or (steps <= 0).all():  # Noise goes both ways.
        return None
    spacing, means, deviation = float(np.median(np.diff(times))), np.interp(ends, times, values), deviation_of(values)
    if spacing < 1:
        middles = ends.clip(times[0] + 0.5, max(times[-1] - 0.5, times[0] + 0.5))
        first, stop = np.searchsorted(times, [middles - 0.5, middles + 0.5])
        sums, is_held = np.append(0, np.cumsum(values - values[0])), stop > first
        means[is_held] = values[0] + (sums[stop] - sums[first])[is_held] / (stop - first)[is_held]
        # Noise that lasts for several rows shows only from second to second.
        deviation = max(deviation * math.sqrt(spacing), deviation_of(means))
    if not deviation:
        return None
    from scipy.special import stdtrit

    freedom = max(min(len(values), len(ends)), FEWEST_VALUES) / 2
    return means, Noise(deviation, float(-stdtrit(freedom, _FALSE_ALARMS / len(ends))), max(spacing, 1))


def sure_changes(changes: Array, noise: Noise, seconds: int) -> Array:
    """For the stretch from each second on: 1 for a rise beyond the noise, -1 for such a fall, and otherwise 0.

    A straight line is fitted to the stretch. It is fitted again with the level before it, and with the level after it.
    """
    values, count = np.append(0, np.cumsum(np.nan_to_num(changes))), len(changes)
    sure, flanks = np.zeros(count, np.int8), [(0, 0), (_FLANK, 0), (0, _FLANK)] if seconds > _FLANK else [(0, 0)]
    own = np.zeros(count)
    for before, after in flanks:
        ramp = np.arange(-before, seconds + after + 1).clip(0, seconds) / seconds
        if len(ramp) > len(values):
            continue
        weights = (ramp - ramp.mean()) / (len(ramp) * ramp.var())
        fitted = np.correlate(values, weights)
        stretches = slice(before, before + len(fitted))
        if not (before or after):
            own[stretches] = fitted
        is_its_own = own[stretches] * fitted > fitted**2 / 2  # And not only that of a flank.
        is_sure = is_its_own & (abs(fitted) > noise.least_change(weights, seconds))
        sure[stretches][is_sure] = np.sign(fitted[is_sure])
    return sure
