import numpy as np
import pytest

import levelscope
from levelscope.exprex.words import Vocabulary, sentence_of
from levelscope.model.trace import Trace

TIMES = np.arange(0, 10.01, 0.25)
WALK = Trace(
    "walk",
    TIMES,
    np.zeros((len(TIMES), 3)),
    {
        "area": abs(TIMES - 6) * 100,
        "tower": TIMES == 2.25,
        "gate": TIMES >= 7,
        "arousal": np.minimum(TIMES, 2) / 1000,
        "room": np.where(TIMES < 5, "Old Town", "market"),
    },
)


@pytest.mark.parametrize(
    ("text", "matched"),
    [
        ("the view narrows for 5s, then opens", True),
        ("the view narrows for 7s, then opens", False),
        ("the tower comes into view before the gate", True),
        ("the gate comes into view before the tower", False),
        ("the view opens and the gate is in view in the market for 3s", True),
        ("the gate is in view in old town", False),
        ("the tower never appears", False),
        ("arousal rises while the view narrows for 2s", True),
        ("(R1AiP.){2}(R[0-9]*AsPn)+", True),
        (".*(R2<area>i){4}", True),
    ],
)
def test_patterns_match_any_signal(text, matched):
    assert levelscope.match(text, WALK, aliases={"view": "area"}).matched == matched


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("the tower rises", "appears or is out of view"),
        ("the spire appears", "unknown signal 'spire'"),
        ("area falls in the docks", "unknown room 'docks'"),
        ("area falls in room 3", "the rooms are 1, 2"),
        (".*<gate>i.*", "can never match"),
    ],
)
def test_a_pattern_is_checked_against_the_signals_and_rooms(text, cause):
    with pytest.raises(levelscope.InputError, match=cause):
        levelscope.Pattern.of(text, sentence_of(WALK).vocabulary)


@pytest.mark.parametrize(
    ("values", "matched"),
    [
        ([0, 5, 5, 9, 8, 12], True),
        ([0, 1, 2, 3, 4, -20], False),
        ([0, 0, 0, 9, 9, 9], False),
        ([0, 1, 2, 3, 4, 5, -95], True),  # Each second is steady, but not all five together.
    ],
)
def test_a_net_rise_goes_by_the_numbers_where_they_are_known(values, matched):
    trace = Trace("walk", np.arange(len(values), dtype=float), np.zeros((len(values), 3)), {"area": np.array(values)})
    assert levelscope.match("the area grows over 5s", trace).matched == matched


def test_a_signal_of_the_users_own_goes_before_a_plain_word():
    trace = Trace("walk", TIMES, np.zeros((len(TIMES), 3)), {"tension": TIMES})
    assert levelscope.match("tension rises for 3s", trace).pattern.signals == ("tension",)


def test_the_default_vocabulary_is_the_papers():
    assert dict(Vocabulary().signals) == {"arousal": "idsn", "pleasure": "idsn"}
    assert "".join(sentence_of(WALK).words(["arousal", "pleasure"])[:3]) == "R1AiPnR1AiPnR1AsPn"


def test_a_table_of_signals_is_a_trace(cli, tmp_path):
    rows = "My walk\n\nTime;Room;Mean Radial;Gate\n"
    rows += "0;hall;1,5;no\n1;hall;2,5;no\n2;yard;;no\n3;yard;1;yes\n4;yard;1,01;no\n"
    (tmp_path / "walk.csv").write_text(rows)
    answer = cli("match", "mean radial rises in the hall, later gate appears", tmp_path / "walk.csv", "--json").json
    assert (
        answer["sentence"]
        == "R1<mean_radial>i<gate>fR1<mean_radial>n<gate>fR2<mean_radial>n<gate>fR2<mean_radial>s<gate>t"
    )
    assert answer["spans"] == [[0, 1], [3, 4]]
    (tmp_path / "walk.csv").write_text(rows.replace("3;yard", "1;yard"))
    assert cli("match", ".*", tmp_path / "walk.csv").refused("line 7", "time must rise")


def test_match_takes_a_sentence_as_typed(cli):
    ran = cli("match", "arousal rises for 2s", "--sentence", "r1asps, R1AiPs\nR2 Ai Pd")
    assert "R1AsPs [R1AiPs R2AiPd]" in ran.out
    assert cli("match", "arousal falls", "--sentence", "R1AsPs", "--json").json["matched"] is False
    assert cli("match", ".*", "--sentence", "R1AsPs R1AxPs").refused("word 2", "R1AxPs")
    assert cli("match", ".*").refused("a sentence or a trace")
