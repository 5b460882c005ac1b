import re
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from levelscope import InputError, Pattern
from levelscope.exprex.counting import count_matches
from levelscope.exprex.lexicon import ARCS, PLAIN_WORDS
from levelscope.exprex.nearest import nearest_pattern
from levelscope.exprex.words import Sentence, Vocabulary, parse_sentence
from levelscope.lenses.dungeon.scoring import VOCABULARY
from tests.shared import ROOT

RISES, PLEASES = "(R[0-9]*AiP.)", "(R[0-9]*A.Pi)"
SENTENCE = parse_sentence("R1AsPs R1AiPs R1AiPs R2AiPd R2AsPi R2AdPi R12AsPs")


@pytest.mark.parametrize(
    ("pasted", "matching", "other"),
    [
        ("$(R[0-9]*AiP.)+(R5AdPi)+$", "R1AiPs R4AiPd R5AdPi", "R1AiPs R5AsPi"),
        ("(R1AiPd)+((R[23]AiP.)|(R4AdP.))+(R5A.Ps)+", "R1AiPd R4AdPn R5AiPs", "R1AiPd R4AiPn R5AiPs"),
        (r"$.*(R[0-9]*AiP.)\{10\}.*$", "R1AiPs" * 10, "R1AiPs" * 9),
        (
            "\u201c. * (R[0 - 9] * A.Pd) {3} (R[0 - 9] * A.Pi) {3}.*\u201d,",
            "RAsPd" * 4 + "R7AsPi" * 3,
            "R1AsPs" * 3 + "R1AsPi" * 3,
        ),
        (". * (R1 * AiP.){3}.*", "R1AiPs" * 3, "R2AiPs" * 3),
    ],
)
def test_the_papers_patterns_work_as_pasted(pasted, matching, other):
    pattern = Pattern.of(pasted)
    assert pattern.match(parse_sentence(matching)).matched
    assert not pattern.match(parse_sentence(other)).matched


@pytest.mark.parametrize(
    ("words", "regex"),
    [
        ("arousal rises for 3s, later pleasure rises for 3s", f".*{RISES}{{3}}.*{PLEASES}{{3}}.*"),
        ("Pleasure falls for 3 seconds, then rises for 3s.", f".*(R[0-9]*A.Pd){{3}}{PLEASES}{{3}}.*"),
        ("arousal and pleasure fall for 5s", ".*(R[0-9]*AdPd){5}.*"),
        ("arousal rises or pleasure is steady in room 2 or 3", ".*(R(2|3)AiP.|R(2|3)A.Ps).*"),
        ("at first arousal rises, then arousal falls and pleasure rises in room 5 until the end", f"{RISES}+(R5AdPi)+"),
        ("arousal rises, within 4s pleasure rises", f".*{RISES}(R[0-9]*A.P.){{0,4}}{PLEASES}.*"),
        ("arousal does not rise throughout", "(R[0-9]*A[ds]P.)+"),
        ("pleasure never falls", "(R[0-9]*A.P[ins])+"),
    ],
)
def test_the_readable_spelling(words, regex):
    assert Pattern.of(words).regex == regex


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("arousal rises 3s", "arousal rises for 3s"),
        ("Arousal rises (for 3 s)?", "arousal rises for 3s"),
        ("[arousal rises], later [pleasure falls]!", "arousal rises, later pleasure falls"),
        ("AROUSAL DOESN\u2019T FALL", "arousal does not fall"),
        ("tension", "arousal rises and pleasure does not rise"),
        ("3s of calm", "arousal does not rise and pleasure does not fall for 3s"),
        ("tension builds for 2s, then eases", "tension for 2s, then arousal falls"),
        ("arousal and pleasure do not fall", "arousal does not fall and pleasure does not fall"),
        ("arousal does not fall while a ghost", "arousal does not fall and a ghost appears"),
        ("tension builds, followed by relief", "tension, then relief"),
        ("tension builds up, then release", "tension, then relief"),
        ("tension builds, then it eases", "tension, then arousal falls"),
        ("suspense -> relief, and finally joy", "tension, then relief, later joy"),
        ("calm, then ambush", "calm, then calm for 8s, then tension for 2s"),
        ("a close call, later payoff", "low health, later health rises, later tension for 2s, later joy for 2s"),
        ("no joy", "pleasure does not rise"),
        ("A slow-burn", "arousal rises over 15s"),
        ("ghosts in view for 3s", "a ghost is in view for 3s"),
        ("no ghosts in view, later low health", "ghost is out of view, later health is low"),
        ("the ghosts in view increase", "ghosts rise"),
    ],
)
def test_patterns_are_understood_as_designers_type_them(typed, meant):
    assert Pattern.of(typed, VOCABULARY).regex == Pattern.of(meant, VOCABULARY).regex


@pytest.mark.parametrize(
    ("letters", "matched"),
    [
        ("iiiii", True),
        ("isisi", True),
        ("iidii", True),
        ("dsisisd", True),
        ("ssiss", False),
        ("iidds", False),
        ("iiii", False),
        ("iinii", False),
    ],
)
def test_a_rise_over_some_seconds_is_a_net_rise_that_may_pause(letters, matched):
    sentence = parse_sentence("".join(f"R1A{letter}Ps" for letter in letters))
    pattern = Pattern.of("arousal rises over 5s")
    assert pattern.matches(sentence) == Pattern.of(pattern.regex).matches(sentence) == matched
    assert Pattern.of("arousal rises for 5s").matches(sentence) == (letters == "iiiii")


def test_the_docs_state_what_each_plain_word_and_arc_means():
    page = (ROOT / "docs" / "exprex.md").read_text(encoding="utf-8")
    meanings = dict(re.findall(r"^\| `([a-z ]+)` \| `([^`]+)` \|$", page, re.MULTILINE))
    assert meanings.keys() == {*PLAIN_WORDS, *ARCS}
    for name, meaning in meanings.items():
        assert Pattern.of(name, VOCABULARY).regex == Pattern.of(meaning, VOCABULARY).regex


@pytest.mark.parametrize(
    ("text", "spans", "explanation"),
    [
        ("arousal rises for 2s, later pleasure rises for 2s", [(1, 4), (4, 6)], "matched at 1-4, 4-6 s"),
        ("arousal rises for 5s", [(1, 4)], "arousal rose for only 3 of the 5 s, at 1-4 s"),
        ("pleasure rises, later drops", [(4, 6)], "pleasure rose at 4-6 s, but pleasure did not drop after that"),
        (
            "tension, then relief",
            [(1, 4)],
            "there was tension at 1-4 s, but there was no relief straight after that: at 4-5 s arousal did not fall",
        ),
        ("gloom", [], "there was no gloom at any time: at 5-6 s arousal fell, but pleasure did not fall"),
        (
            "fear for 2s",
            [(3, 4)],
            "there was fear for only 1 of the 2 s, at 3-4 s: at 4-7 s arousal did not rise and pleasure did not fall",
        ),
        (
            "arousal rises in room 1, within 1s joy in room 2 for 3s",
            [(1, 3), (4, 6)],
            "there was joy in room 2 for only 2 of the 3 s, at 4-6 s",
        ),
        ("at first joy", [], "there was no joy at the start"),
        ("fear at the end", [(3, 4)], "there was fear at 3-4 s, but not at the end, as the play goes on to 7 s"),
        ("pleasure never falls", [(0, 3)], "pleasure fell at 3-4 s"),
        ("arousal is steady throughout", [(0, 1)], "arousal was not steady at 1-2 s"),
        ("pleasure rises before pleasure falls", [], "pleasure did not rise before pleasure fell"),
        ("arousal falls over 6s", [], "arousal did not fall over 6 s at any time"),
        ("in room 3", [], "the player was not in room 3 at any time"),
        (".*(R[0-9]*AdP.){3}.*", [(5, 6)], "arousal fell for only 1 of the 3 s, at 5-6 s"),
        (
            "R1AsPs(R1AiP.)+",
            [(0, 1), (1, 3)],
            "arousal rose in room 1 at 1-3 s, but not at the end, as the play goes on to 7 s",
        ),
        (".*(R1A[is]P.){4}.*", [(0, 3)], "(R1A[is]P.) fitted for only 3 of the 4 s, at 0-3 s"),
        (".*R9A.*|.*R12A.*", [(6, 7)], "matched at 6-7 s"),
    ],
)
def test_a_result_shows_the_seconds_or_how_far_it_got(text, spans, explanation):
    match = Pattern.of(text).match(SENTENCE)
    assert match.spans == spans
    assert match.explanation == explanation


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (".*(R[0-9]*AxP.){3}.*", ["can never match", "character 12", "'x'", "d, i, n or s"]),
        (".*(R[0-9]*PiA.){3}.*", ["can never match", "'P'", "a digit or A"]),
        ("(AiP.){3}", ["can never match", "only R"]),
        (".*R1Ai", ["middle of a word"]),
        (".*(R1Ai){2}.*", ["cannot follow itself"]),
        ("(R1AiP.", ["character 1", "never closed"]),
        (".*(?=R1).*", ["look-around"]),
        (".{3,2}", ["smaller first"]),
        ("(.{900}){900}", ["repetition"]),
        ("arousl rises", ["did you mean 'arousal'"]),
        ("arousal soars", ["rises, falls or is steady"]),
        ("arousal rises and falls", ["can never match"]),
        ("arousal rises for 2.5s", ["whole number"]),
        ("", ["empty"]),
        ("arousal", ["say what arousal does"]),
        ("tenson", ["did you mean 'tension'"]),
        ("slow bern", ["did you mean 'slow burn'"]),
        ("calm, then ambush for 3s", ["whole arc", "calm for 8s, then tension for 2s"]),
        ("joy, then finale", ["stands alone"]),
        ("it eases", ["say which signal"]),
        ("calm falls", ["write it alone"]),
        ("arousal rises{3}", ["mixes words with {"]),
        ("(arousal rises or falls) and joy", ["brackets do not group"]),
        ("arousal rises for 2s over 5s", ["one length"]),
        ("arousal rises in 3s", ["one length"]),
        ("in room 2 over 5s", ["write 'for'"]),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(text, words, cli):
    assert cli("match", text, "--sentence", "R1AiPi").refused(*words)


def test_a_missed_mood_names_the_feeling_that_was_lacking():
    excited = parse_sentence("R1AsPs" + "R1AiPi" * 8 + "R1AdPd")
    assert Pattern.of("tension builds, then relief").match(excited).explanation == (
        "tension did not build at any time: at 1-9 s arousal rose, but pleasure rose too"
    )


def test_a_word_that_links_steps_can_still_name_a_signal():
    assert Pattern.of("the next door appears", Vocabulary({"next_door": "tf"})).signals == ("next_door",)


@pytest.mark.parametrize(
    ("text", "nearest"),
    [
        ("tension builds, then relief", "tension builds, later relief"),
        ("tension for 6s", "tension for 3s"),
        ("gloom, then calm", "arousal falls, then calm"),
        ("at first joy for 2s", "joy for 2s"),
        ("joy in room 1, within 2s relief", "joy, within 2s relief"),
        ("relief, later fear", "relief"),
        ("pleasure never falls", None),
        (".*R9A.*", None),
    ],
)
def test_the_nearest_pattern_that_matches_is_offered(text, nearest):
    assert not Pattern.of(text).matches(SENTENCE)
    found = nearest_pattern(Pattern.of(text), [SENTENCE], Vocabulary())
    assert (found and found.text) == nearest


def test_a_worst_case_sentence_is_no_trouble():
    pattern = Pattern.of(f".*{RISES}{{3}}.*{PLEASES}{{3}}.*(R[0-9]*AdP.){{3}}.*")
    match = pattern.match(parse_sentence("R1AiPi" * 50_000))
    assert (match.matched, match.steps_met) == (False, 2)


PIECES = st.recursive(
    st.sampled_from([*"R1APid.^$", ".*", "R1A", "[id]P.", RISES, "R1AdPi"]),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3).map("".join)
        | st.builds("({}|{})".format, inner, inner)
        | st.builds("({}){}".format, inner, st.sampled_from(["*", "+", "?", "{2}"]))
    ),
    max_leaves=5,
)
WORDS = ["".join(parts) for parts in product(("R", "R1"), ("Ai", "Ad"), ("Pi", "Pd"))]
SENTENCES = [parse_sentence("".join(words)) for count in (1, 2) for words in product(WORDS, repeat=count)]
END_TO_END = parse_sentence("".join(map(str, SENTENCES)))
STARTS = np.cumsum([0, *map(len, SENTENCES)])


@settings(max_examples=250)
@given(PIECES)
def test_verdicts_agree_with_pythons_own_matcher(regex):
    regex = f"({regex})"
    expected = [re.fullmatch(regex, str(sentence)) is not None for sentence in SENTENCES]
    try:
        pattern = Pattern.of(regex)
    except InputError as error:
        assert "can never match" in str(error)
        assert not any(expected)
    else:
        assert [pattern.match(sentence).matched for sentence in SENTENCES[::5]] == expected[::5]
        assert count_matches([pattern], END_TO_END, STARTS, 1)[:, 0].tolist() == expected


@pytest.mark.parametrize("raters", [1, 64, 70])
def test_a_crowd_is_counted_as_its_raters_match_one_by_one(raters):
    texts = [
        "tension for 2s, within 3s joy",
        "arousal falls over 4s at the end",
        "in room 12 for 2s",
        "joy before fear",
    ]
    patterns, random = [Pattern.of(text) for text in texts], np.random.default_rng(0)
    starts, rooms = np.array([0, 9, 10, 24]), random.choice([-1, 0, 12, 120], 12).repeat(2)
    letters = {name: random.choice(list(b"iddsn"), (24, raters)).astype(np.uint8) for name in ("arousal", "pleasure")}
    alone = [Sentence(rooms, {name: told[:, rater] for name, told in letters.items()}) for rater in range(raters)]
    expected = [
        [sum(pattern.matches(sentence.cut(start, end)) for sentence in alone) for pattern in patterns]
        for start, end in pairwise(starts)
    ]
    assert count_matches(patterns, Sentence(rooms, letters), starts, raters).tolist() == expected


TOKENS = (
    "arousal pleasure rises falls not never for 3s then later before , and or in room 2 at first within ( ) * . [ { R"
    " over tension calm ? low no ambush throughout"
)


@settings(max_examples=400)
@given(st.lists(st.sampled_from(TOKENS.split()), max_size=8))
def test_any_text_is_a_pattern_or_is_refused(tokens):
    try:
        pattern = Pattern.of(" ".join(tokens))
    except InputError as error:
        assert str(error).startswith("pattern ")
    else:
        assert pattern.match(SENTENCE).matched == pattern.matches(SENTENCE)
