"""The registry of measures. `check`, `diff`, `place` and `breed` ask for values here, by name."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias, cast

from levelscope.features.subject import Offer, Piece, Subject
from levelscope.formats.text import plain_name
from levelscope.model.field import Field
from levelscope.runtime.errors import AskedError, require_range, unknown
from levelscope.runtime.pool import Jobs
from levelscope.runtime.registry import Registry

Value: TypeAlias = float | bool | None  # None where the level has none, or it cannot be known.


@dataclass(frozen=True)
class MeasureSettings:
    """All that a measure's value depends on, apart from the level."""

    pattern: str | None = None
    seed: int = 0
    agent: str = "utility"
    runs: int = 1
    sample: float | None = None
    radius: float | None = None
    max_states: int = 50_000_000
    forbid: tuple[str, ...] = ()  # Mechanics that no move of a puzzle may use.
    needs: tuple[str, ...] = ()  # Mechanics of which `check` asks whether a puzzle needs them.
    is_quick: bool = False  # For a search over many levels: simulate fewer raters.

    def __post_init__(self) -> None:
        require_range("seed", self.seed, 0)
        require_range("runs", self.runs, 1, 10_000)


class Measured(NamedTuple):
    """What one piece of work found. A measure that `values` leaves out has no value."""

    values: Mapping[str, Value]
    notes: Sequence[str] = ()
    why_no_value: str = ""
    detail: Any = None  # The lens's own result, for the group's `compare`.
    places: Mapping[str, Sequence[str]] = {}  # For a measure that counts faults, words for each and where it is.


class ChangeMap(NamedTuple):
    """New less old, over places on the ground."""

    title: str
    field: Field
    square: float  # The side of the square that each value stands for.
    is_sampled: bool = False  # A sample has gaps to fill. Any other map's values add up.


@dataclass
class Contrast:
    """What a group says of two versions of a level, beyond their values."""

    broken: list[str] = field(default_factory=list)
    mended: list[str] = field(default_factory=list)
    noise: dict[str, float] = field(default_factory=dict)  # The largest change in each measure that means nothing.
    where: dict[str, tuple[float, float]] = field(default_factory=dict)  # The x and z at which each changed most.
    maps: list[ChangeMap] = field(default_factory=list)


@dataclass(frozen=True)
class MeasureGroup:
    """The measures that one piece of work gives.

    Attributes:
        name: What the work is, as a plural noun.
        needs: What a subject must offer.
        measures: The meaning of each measure, by its name.
        measure: Does the work.
        compare: Sets an old version's result against a new one's.
        why_unfinishable: For the group that can tell, says why a level cannot be finished, or gives None.
    """

    name: str
    needs: Offer
    measures: Mapping[str, str]
    measure: Callable[["Measurer"], Measured]
    compare: Callable[[Measured, Measured], Contrast] = lambda _old, _new: Contrast()
    needs_pattern: bool = False
    why_unfinishable: Callable[["Measurer"], str | None] | None = None


# Each of these modules lists its groups in MEASURES. Where two groups have a measure of one name, the first that suits
# the subject gives it. `diff` shows them in this order.
MEASURES = Registry[MeasureGroup](
    "MEASURES",
    [
        "levelscope.features.solve",
        "levelscope.features.pack",
        "levelscope.features.playtest",
        "levelscope.features.access",
        "levelscope.features.settlement",
        "levelscope.features.explore",
        "levelscope.features.pacing",
        "levelscope.features.isovist",
        "levelscope.features.layout",
        "levelscope.features.viewshed",
    ],
)


def is_measure(name: str) -> bool:
    return any(plain_name(name) in group.measures for group in MEASURES)


def measure_names() -> list[str]:
    return list(dict.fromkeys(name for group in MEASURES for name in group.measures))


def require_measure(name: str) -> str:
    if not is_measure(name):
        raise unknown("measure", name, measure_names())
    return plain_name(name)


@dataclass(eq=False)
class Measurer:
    """Gives the measures with these `names` for one subject, and does each piece of work at most once."""

    subject: Subject
    settings: MeasureSettings
    names: Sequence[str]
    jobs: Jobs = 1
    _pieces: dict[Any, Any] = field(default_factory=dict, init=False)

    def once(self, work: Callable[["Measurer"], Piece]) -> Piece:
        """For work that depends on the settings. `Subject.once` is for work that does not."""
        if work not in self._pieces:
            self._pieces[work] = work(self)
        return cast(Piece, self._pieces[work])

    def reseeded(self, seed: int) -> "Measurer":
        return replace(self, settings=replace(self.settings, seed=seed))

    def group_of(self, name: str) -> MeasureGroup:
        suited = (group for group in MEASURES if self.subject.offers(group.needs))
        group = next((group for group in suited if name in group.measures), None)
        if group is None:
            known = dict.fromkeys(
                one for group in MEASURES if self.subject.offers(group.needs) for one in group.measures
            )
            raise AskedError(f"a {self.subject.kind} has no measure {name!r}; it has {', '.join(known)}")
        if group.needs_pattern and not self.settings.pattern:
            raise AskedError(f"the measure {name!r} needs a pattern")
        return group

    def measured(self, name: str) -> Measured:
        return self.measured_by(self.group_of(name))

    def measured_by(self, group: MeasureGroup) -> Measured:
        doubt = self.doubt_about(group)
        return Measured({}, why_no_value=doubt) if doubt else self.once(group.measure)

    def doubt_about(self, group: MeasureGroup) -> str:
        """Why a group's measures would mean nothing for this subject, if they would."""
        return self.subject.level.why_groundless if group.needs == "level" else ""

    def value(self, name: str) -> Value:
        return self.measured(name).values.get(name)

    @property
    def notes(self) -> list[str]:
        return distinct(note for name in self.names for note in self.measured(name).notes)

    def why_unfinishable(self) -> str | None:
        """None if the level can be finished, has no end, or if that cannot be known."""
        judges = (group.why_unfinishable for group in MEASURES if self.subject.offers(group.needs))
        return next(filter(None, judges))(self)


def distinct(notes: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(notes))
