import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from levelscope import InputError, Pattern
from levelscope.exprex.pattern import count_matches
from levelscope.exprex.words import parse_sentence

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
    ("text", "spans", "explanation"),
    [
        ("arousal rises for 2s, later pleasure rises for 2s", [(1, 3), (4, 6)], "matched at 1-3, 4-6 s"),
        ("arousal rises for 5s", [(1, 4)], "got 3 of 5, at 1-4 s"),
        ("pleasure rises, later pleasure falls", [(4, 5)], "step 2 of 2"),
        ("R1AsPs(R1AiP.)+", [(0, 1), (1, 3)], "goes on to 7 s"),
        (".*R9A.*|.*R12A.*", [(6, 7)], "matched"),
        ("arousal falls for 2s", [(5, 6)], "got 1 of 2"),
    ],
)
def test_a_result_shows_the_seconds_or_how_far_it_got(text, spans, explanation):
    match = Pattern.of(text).match(SENTENCE)
    assert match.spans == spans
    assert explanation in match.explanation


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
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(text, words, cli):
    assert cli("match", text, "--sentence", "R1AiPi").refused(*words)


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
        assert count_matches([pattern], [str(sentence).encode() for sentence in SENTENCES]) == [sum(expected)]


TOKENS = (
    "arousal pleasure rises falls not never for 3s then later before , and or in room 2 at first within ( ) * . [ { R"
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
