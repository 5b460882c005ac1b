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


def traced(times, **signals):
    return Trace("play", times, np.zeros((len(times), 3)), signals)


@pytest.mark.parametrize("text", ["pleasure never rises", "tension", "pleasure does not fall", "(R[0-9]*A.P[sn])+"])
def test_a_signal_that_is_not_there_is_an_error(text):
    for play in ({"trace": WALK}, {"sentence": "R1AiPn R1AsPn"}):
        with pytest.raises(levelscope.InputError, match="no data for pleasure"):
            levelscope.match(text, **play)


@pytest.mark.parametrize(("rate", "repeats"), [(1, 1), (10, 1), (1, 10)])
def test_a_rise_must_be_beyond_the_noise(rate, repeats):
    random, times = np.random.default_rng(7), np.arange(60 * rate * repeats) / (rate * repeats)
    pattern = levelscope.Pattern.of("hr rises over 5s", Vocabulary({"hr": "idsn"}))

    def share(rise):
        ramps = rise * (times[::repeats] - random.uniform(0, 54, (200, 1))).clip(0, 5) / 5
        plays = (70 + 3 * (ramps + random.normal(size=ramps.shape))).repeat(repeats, axis=1)
        return np.mean([pattern.matches(sentence_of(traced(times, hr=values))) for values in plays])

    assert share(0) <= 0.1
    assert share(5) >= 0.9


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("tide", np.sin(np.arange(60) * 0.6)),
        ("health", np.repeat([100, 80, 75, 100, 30, 55], 10)),
        ("score", np.random.default_rng(0).integers(0, 9, 60).cumsum() ** 2),
        ("arousal", np.random.default_rng(0).normal(size=60)),
    ],
)
def test_curves_steps_counts_and_ratings_are_not_taken_for_noise(name, values):
    play = traced(np.arange(60.0), **{name: values})
    assert sentence_of(play).words([name]) == sentence_of(play, exact=[name]).words([name])


def test_a_match_on_a_table_has_its_chance_rate(cli, data):
    assert not cli("match", "hr rises over 5s", data.parent / "cases/telemetry/noise.csv", "--json").json["matched"]
    times = np.arange(60.0)
    play = traced(times, hr=np.random.default_rng(0).normal(size=60) + 2 * (times - 30).clip(0, 5))
    found = levelscope.match("hr rises over 5s", play)
    assert found.matched and found.chance <= 0.1
    # Of the six orders of a fall, a rise and a rest, three have the fall first.
    dip = traced(np.arange(4.0), health=np.array([9, 1, 9, 9]))
    assert levelscope.match("health falls, later health rises", dip).chance == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("text", "matched"),
    [
        ("health is below 50", True),
        ("health drops under 40", False),
        ("health is at most 40, later is over 99.5", True),
        ("health is below 50 for 2s", False),
        ("health is above 50 throughout", False),  # It dips for only a part of a second.
        ("health is above -1 throughout", True),
        ("health is not below 50 throughout", False),
        ("health never falls below 30", True),
        ("health is below 50 before the gate", True),
        (".*<health_below_50>t.*", True),
    ],
)
def test_thresholds(text, matched):
    assert (
        levelscope.match(text, traced(TIMES, health=np.where(TIMES == 2.5, 40, 100), gate=TIMES > 7)).matched == matched
    )


def test_only_numbers_have_thresholds():
    with pytest.raises(levelscope.InputError, match="no threshold"):
        levelscope.match("arousal is above 2", sentence="R1AiPs")


HEALTH = {"ann": "90 40 80", "bo": "90 40 40", "cy": "90 90 90", "di": "  ", "ed": "90 30 99"}
DIP = "health is below 50, later health rises"


def rows_of(names, *more):
    return "".join(
        f"{';'.join([name, *more])};{second};{HEALTH[name].split(' ')[second]}\n"
        for second in range(3)
        for name in names
    )


def test_many_players_in_one_table(cli, tmp_path):
    rows = "Player;Build;Time;Health\n" + rows_of(["bo", "cy", "di"], "old") + rows_of(["ann", "ed"], "new")
    (tmp_path / "all.csv").write_text(rows.replace(";2;", ";2,5;").replace("bo;old;1", "Bo;OLD;1"))
    found = cli("match", DIP, tmp_path / "all.csv", "--json").json
    assert [(one["name"], one["matched"]) for one in found["players"]] == [
        *[("bo", False), ("cy", False), ("di", None)],
        *[("ann", True), ("ed", True)],
    ]
    assert (found["matched"], found["share"]) == (False, 0.5)
    assert found["interval"] == pytest.approx([0.15, 0.85], abs=1e-3)
    assert [(stop["steps_met"], stop["players"]) for stop in found["stops"]] == [(0, 1), (1, 1)]
    assert (found["comparison"]["difference"], found["comparison"]["p"]) == (1, pytest.approx(1 / 3))
    assert "Unknown for 1 player, with no data for health: di" in cli("match", DIP, tmp_path / "all.csv").out
    assert cli("match", "arousal never rises", tmp_path / "all.csv").refused("no data for arousal")
    assert cli("match", DIP, tmp_path / "all.csv", "--by", "bild").refused("did you mean 'build'")


def test_folders_and_tables_are_groups(cli, tmp_path):
    for build, names in {"old": ["bo", "cy"], "new": ["ann", "ed"]}.items():
        (tmp_path / "plays" / build).mkdir(parents=True)
        (tmp_path / f"{build}.csv").write_text("player;time;health\n" + rows_of(names))
        for name in names:
            (tmp_path / "plays" / build / f"{name}.csv").write_text("who;time;health\n" + rows_of([name]))
    for given in (["plays"], ["plays/new", "plays/old"], ["new.csv", "old.csv"]):
        groups = cli("match", "health falls, later rises", *(tmp_path / one for one in given), "--json").json["groups"]
        assert [(group["group"], group["matching"]) for group in groups] == [("new", 2), ("old", 0)]
    assert [one.name for one in levelscope.match(DIP, tmp_path / "plays/old").players] == ["bo", "cy"]


def test_a_room_is_the_same_for_every_player():
    plays = [
        traced(np.arange(3.0), room=np.array(rooms)) for rooms in (["hall", "yard", "yard"], ["yard", "hall", "hall"])
    ]
    assert [one.matched for one in levelscope.match("in the hall, later in the yard", plays).players] == [True, False]
