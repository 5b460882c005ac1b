"""The difficulty curve of a pack of levels."""

from collections.abc import Collection, Sequence

from levelscope.report.figures import ACCENT, INK, QUIET, new_figure, png, styled

_MOST_NAMED = 40
_UNRATED = {"unsolvable": ("x", "unsolvable"), "limit": ("d", "at a limit"), "error": ("s", "error")}


def curve_png(levels: Sequence[tuple[str, str, int | None]], spikes: Collection[str]) -> bytes:
    """Each level is its name, its status and its difficulty. Those with none are marked along the foot."""
    from matplotlib.ticker import MaxNLocator

    rated = {place: value for place, (_, _, value) in enumerate(levels, 1) if value is not None}
    peaks = {place: rated[place] for place, (name, _, _) in enumerate(levels, 1) if name in spikes}
    is_short = len(levels) <= _MOST_NAMED
    with styled():
        figure = new_figure(9, 4.2)
        axes = figure.subplots()
        axes.plot(list(rated), sorted(rated.values()), "--", color=QUIET, linewidth=1, label="suggested order")
        dots = 4 if is_short else 1.5
        axes.plot(list(rated), list(rated.values()), "o-", color=INK, linewidth=1, markersize=dots, label="as it is")
        if peaks:
            axes.plot(list(peaks), list(peaks.values()), "^", color=ACCENT, markersize=8, label="spike")
        for status, (marker, words) in _UNRATED.items():
            if places := [place for place, (_, found, _) in enumerate(levels, 1) if found == status]:
                axes.scatter(places, [0] * len(places), 40, ACCENT, marker=marker, clip_on=False, label=words, zorder=3)
        if is_short:
            axes.set_xticks(range(1, len(levels) + 1), [name[-24:] for name, _, _ in levels], rotation=60, ha="right")
        else:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.set_xlabel("level")
        axes.set_ylim(bottom=0)
        axes.set_ylabel("difficulty")
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside upper left", ncols=6, frameon=False)
        return png(figure)
