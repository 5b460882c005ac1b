"""What must not change a level's verdicts, and may change its measures only a little.

TOLERANCES are those that docs/workbench.md states.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import Phase, given, settings, strategies as st

import levelscope
from levelscope import Body, Prop, Scene
from levelscope.features.measures import MEASURES, Measurer, MeasureSettings
from levelscope.features.subject import open_subject

VERDICTS = (
    "end_reachable",
    "every_door_reachable",
    "unreachable_doors",
    "unreachable_floors",
    "unreachable_objects",
    "pits",
    "chokepoints",
    "dead_ends",
)
# As shares of the value, with the power of length that each measure has.
TOLERANCES = {"reachable_area": (0.1, 2), "path_length": (0.1, 1), "coverage": (0.25, 0)}
TOLERANCES |= {"area": (0.15, 2), "perimeter": (0.1, 2), "real_perimeter": (0.15, 2), "reachability": (0.15, 2)}
TOLERANCES |= {"mean_radial": (0.1, 1), "vista": (0.1, 1), "occlusivity": (0.1, 0), "openness": (0.15, 0)}
RADIUS = 12
FEW = settings(max_examples=10)


class Plan(NamedTuple):
    """Two walled yards on some ground, with a wall between them that may have a gap."""

    props: tuple[Prop, ...]
    start: tuple[float, float, float]
    end: tuple[float, float, float]
    is_open: bool
    scale: float = 1

    def scene(self):
        return Scene(start=self.start, end=self.end, props=list(self.props))

    def mapped(self, place, size=tuple):
        props = tuple(replace(prop, at=place(prop.at), size=size(prop.size)) for prop in self.props)
        return self._replace(props=props, start=place(self.start), end=place(self.end))

    def measures(self):
        body = Body(2 * self.scale, 0.5 * self.scale, step=0.75 * self.scale, speed=3.5 * self.scale)
        how = MeasureSettings(runs=8, sample=0.5, radius=RADIUS * self.scale)
        measurer = Measurer(open_subject(self.scene(), {"body": body}), how, [*VERDICTS, *TOLERANCES])
        return {name: measurer.value(name) for name in measurer.names}


@st.composite
def plans(draw):
    width, depth = draw(st.integers(24, 36)), draw(st.integers(16, 24))
    gap, middle = draw(st.sampled_from([2.0, 0.0, 3.0, 0.3])), draw(st.integers(10, 14))
    props = [Prop("Ground", (width / 2, -1, depth / 2), (width + 2, 1, depth + 2), tags="ground")]
    walls = [((width / 2, z), (width + 2, 1)) for z in (-0.5, depth + 0.5)]
    walls += [((x, depth / 2), (1, depth)) for x in (-0.5, width + 0.5)]
    walls += [((middle, 3), (1, 6)), ((middle, (depth + 6 + gap) / 2), (1, depth - 6 - gap))]
    props += [Prop("Wall", (x, 0, z), (wide, 3, deep)) for (x, z), (wide, deep) in walls]
    props.append(Prop("Tower", (width - 5, 0, draw(st.integers(3, 6))), (2, 9, 2), tags="landmark"))
    props.append(Prop("Door", (width - 2, 0, depth / 2), (0.2, 2, 1)))
    if draw(st.booleans()):
        props.append(Prop("Ceiling", (middle / 2, 3, depth / 2), (middle + 2, 0.5, depth + 2)))
    return Plan(tuple(props), (2, 0, 2), (width - 3, 0, depth - 3), gap >= 1)


def assert_alike(plan, changed, exactly=False):
    before, after = plan.measures(), changed.measures()
    assert before["end_reachable"] is plan.is_open
    assert {name: after[name] for name in VERDICTS} == {name: before[name] for name in VERDICTS}
    for name, (tolerance, power) in TOLERANCES.items():
        expected = before[name] and pytest.approx(
            before[name] * changed.scale**power, rel=1e-9 if exactly else tolerance
        )
        assert after[name] == expected, name


@FEW
@given(plans(), st.tuples(*[st.floats(-500, 500)] * 3))
def test_moving_a_level(plan, offset):
    assert_alike(plan, plan.mapped(lambda at: tuple(np.add(at, offset))))


@FEW
@given(plans())
def test_turning_a_level_by_a_quarter(plan):
    assert_alike(plan, plan.mapped(lambda at: (-at[2], at[1], at[0]), lambda size: size[::-1]))


@FEW
@given(plans(), st.sampled_from([0.1, 0.5, 3, 28, 100]))
def test_scaling_a_level_with_its_body(plan, scale):
    def scaled(lengths):
        return tuple(scale * length for length in lengths)

    assert_alike(plan, plan.mapped(scaled, scaled)._replace(scale=scale))


@FEW
@given(plans(), st.sampled_from([1, 20, 150, 700]))
def test_widening_the_empty_ground(plan, more):
    """Ground outside the walls is a floor that cannot be reached, so both versions have some."""

    def widened(by):
        ground, *others = plan.props
        return plan._replace(props=(replace(ground, size=np.add(ground.size, (by, 0, by))), *others))

    assert_alike(widened(8), widened(8 + more))


@FEW
@given(
    plans(),
    st.sampled_from([(9, 170, 9), (400, 0, 9), (-3000, 40, 5000), (9, -300, 90_000)]),
    st.sampled_from([1, 8, 20]),
    st.booleans(),
)
def test_adding_a_far_prop(plan, at, size, passable):
    prop = Prop("Rock", at, (size, size, size), passable=passable)
    assert_alike(plan, plan._replace(props=(*plan.props, prop)), exactly=True)


@settings(FEW, phases=[Phase.generate])  # Each example is too slow to shrink.
@given(plans(), st.integers(0, 9))
def test_check_diff_and_each_lens_agree_on_every_measure(tmp_path_factory, plan, seed):
    folder = tmp_path_factory.mktemp("agree")
    path, pattern = plan.scene().save(folder / "a.scene"), "the tower is in view"
    names = [name for group in MEASURES if group.needs == "level" for name in group.measures]
    rule = f'[[check]]\nlevels = "a.scene"\nseed = {seed}\nradius = {RADIUS}\npattern = "{pattern}"\n'
    (folder / "levelscope.toml").write_text(rule + "".join(f"{name} = {{ min = 0 }}\n" for name in names))
    checked = {verdict.measure: verdict.value for verdict in levelscope.check(folder).verdicts}

    other = plan._replace(props=(*plan.props, Prop("Crate", (5, 0, 9), (1, 1, 1)))).scene()
    as_old = levelscope.diff(path, other, goal=pattern, radius=RADIUS, runs=1, seed=seed)
    as_new = levelscope.diff(other, path, goal=pattern, radius=RADIUS, runs=1, seed=seed)
    assert (
        {one.measure: one.old for one in as_old.changes} == checked == {one.measure: one.new for one in as_new.changes}
    )

    found = levelscope.access(path)
    own = levelscope.isovist(path, radius=RADIUS, seed=seed).mean
    own |= {"end_reachable": found.end_is_reachable, "every_door_reachable": not found.doors, "pits": len(found.pits)}
    own["soft_locks"] = len(found.soft_locks) if plan.is_open else None
    own |= {f"unreachable_{kind}": len(found.places()[kind]) for kind in ("doors", "floors", "objects")}
    own["reachable_area"] = found.reachable_area
    laid_out = levelscope.layout(path)
    own |= laid_out.mean | {kind: len(some) for kind, some in laid_out.places().items()}
    own["longest_sightline"] = laid_out.sightlines[0].length
    own["deepest_dead_end"] = max((one.depth for one in laid_out.dead_ends), default=0)
    own["visible_share"] = levelscope.viewshed(path, "end").visible_share
    if plan.is_open:
        own |= levelscope.explore(path, seed=seed).runs[0].measures()
        ((_, match),) = levelscope.pacing(path, pattern, seed=seed, radius=RADIUS).matches
        own |= {"matches": match.matched, "progress": 1 if match.matched else match.steps_met / (match.steps + 1)}
    assert {name: own.get(name) for name in names} == checked
