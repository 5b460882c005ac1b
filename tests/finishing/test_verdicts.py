"""The same small corridors in every format: it says yes when it should, and no when it should."""

import numpy as np
import pytest

import levelscope
from tests.finishing.corridors import BED, WRITERS, Stretch, corridor, saved


@pytest.fixture(params=WRITERS)
def written(request, tmp_path):
    """Writes a corridor. A format with no jump of its own gets one, in its side file."""
    name = request.param

    def write(*stretches, stem=""):
        path = saved(tmp_path, stem + name, WRITERS[name](corridor(*stretches)))
        if not (body := levelscope.load(path).body).jumps:
            jump = f"[body]\njump_height = {0.75 * body.height}\njump_distance = {2 * body.height}\n"
            path.with_suffix(".levelscope.toml").write_text(jump)
        return path

    write.body = levelscope.load(write("start", "end")).body
    return write


def actions(found):
    return [step.action for step in found.route]


def test_a_key_opens_its_door_and_the_route_fetches_it(written):
    found = levelscope.access(written("blue key", "", "start", "blue door", "end"))
    assert found.end_is_reachable and actions(found) == ["take", "open", "finish"] and found.soft_locks == []
    assert "key" in found.route[0].name.lower() and found.route[0].at[0] < found.start[0] < found.route[1].at[0]


def test_a_key_behind_its_own_door(written):
    found = levelscope.access(written("start", "blue door", "blue key", "end"))
    assert found.end_is_reachable is False and found.route == [] and found.jump_needed is None
    assert "needs the" in found.obstacle and "which lies beyond it" in found.obstacle


def test_the_wrong_key(written):
    found = levelscope.access(written("start", "red key", "blue door", "end"))
    assert found.end_is_reachable is False and "the level has none" in found.obstacle


def test_a_switch_opens_its_door_unless_it_is_beyond_it(written):
    assert actions(levelscope.access(written("switch", "start", "gate", "end"))) == ["press", "finish"]
    found = levelscope.access(written("start", "gate", "switch", "end"))
    assert found.end_is_reachable is False and "which lies beyond it" in found.obstacle


@pytest.mark.parametrize(("share", "passes"), [(0.92, True), (1.08, False)])
class TestJustWithinAndJustPast:
    def test_a_step(self, written, share, passes):
        rise = share * max(written.body.step, written.body.jump_height) / written.body.height
        found = levelscope.access(written("start", Stretch(floor=rise), Stretch("end", rise)))
        assert found.end_is_reachable is passes
        assert passes or found.space.gap.rise == pytest.approx(rise * written.body.height, rel=0.05)

    def test_a_gap(self, written, share, passes):
        width = share * written.body.jump_distance / written.body.height
        found = levelscope.access(written("start", Stretch(floor=BED, length=width), "", "end"))
        assert found.end_is_reachable is passes
        assert actions(found) == ["jump", "finish"] * passes
        assert [lock.is_pit for lock in found.soft_locks] == [True] * passes

    def test_a_ceiling(self, written, share, passes):
        found = levelscope.access(written("start", Stretch(ceiling=1 / share), "end"))
        assert found.end_is_reachable is passes and (passes or "a ceiling only" in found.obstacle)


DROP_BEFORE_THE_KEY = ("blue key", "start", Stretch(floor=-3), Stretch("blue door", -3, length=0.5), Stretch("end", -3))


def test_a_one_way_drop_before_a_needed_key_is_a_soft_lock(written):
    found = levelscope.access(written(*DROP_BEFORE_THE_KEY))
    (lock,) = found.soft_locks
    assert found.end_is_reachable and actions(found) == ["take", "drop", "open", "finish"]
    assert (lock.action, lock.is_pit) == ("drop", False) and "key" in lock.words.lower()
    assert lock.at[0] - found.start[0] == pytest.approx(1.5 * written.body.height, rel=0.3)


def test_a_key_below_the_drop_is_no_soft_lock(written):
    found = levelscope.access(written("start", Stretch("blue key", -3), *DROP_BEFORE_THE_KEY[3:]))
    assert found.end_is_reachable and found.soft_locks == []


def test_every_agent_fetches_the_key_before_it_drops(written):
    path = written(*DROP_BEFORE_THE_KEY)
    key = levelscope.access(path).route[0].at
    for run in levelscope.explore(path, agent="all").runs:
        assert run.reached_end, run.agent
        assert np.abs(run.trace.positions[:, 0] - key[0]).min() < 1.5 * written.body.height, run.agent


def test_check_and_diff_know_soft_locks(written, tmp_path):
    sound = written("start", Stretch("blue key", -3), *DROP_BEFORE_THE_KEY[3:], stem="sound-")
    locked = written(*DROP_BEFORE_THE_KEY, stem="locked-")
    rules = f'[[check]]\nlevels = ["{sound.name}", "{locked.name}"]\nsoft_locks = 0\n'
    checked = levelscope.check(saved(tmp_path, "levelscope.toml", rules))
    assert {verdict.level: verdict.status for verdict in checked.verdicts} == {
        sound.name: "passed",
        locked.name: "failed",
    }
    assert any("new soft lock" in words for words in levelscope.diff(sound, locked, sample=0.01, runs=1).broken)


def test_what_lies_outside_the_area_is_not_called_out_of_reach():
    whole = levelscope.access("example:village")
    part = levelscope.access("example:village", area=(60, 80, 120, 140))
    assert (part.doors, part.objects) == (whole.doors, []) == ([], [])
    assert 0 < part.door_count < whole.door_count
