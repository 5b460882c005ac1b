import pytest

from levelscope.formats.settings.statements import Statement, restate, statements_in

WRITTEN = """# Mine
Deadly = "Spike*"
springs = [{ Name = "Mushroom", height = 5 }]
body = { "Jump Height" = 2.2 }

[[ends]]
name = "Door"

[levels.E1M1]
start = [1, 2, 3]

[[levels.E1M1.movers]]
name = "Lift"
by = [0, 4, 0]

[[check]]
end_reachable = true
"""
NEW = [
    Statement("deadly", "=Lava"),
    Statement("solid", "Crate"),
    Statement("springs", {"name": "Bed", "height": 2.5}),
    Statement("body", {"dash": 3}),
    Statement("ends", {"name": "Flag", "needs": ["Key"]}),
    Statement("movers", {"name": "Raft", "by": [4, 0]}),
    Statement("end", [4, 5, 6]),
]


@pytest.mark.parametrize("section", ["", "e1m1", "E1M2"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_statements_are_added_and_removed_whatever_the_spelling_and_all_else_stays(tmp_path, section, line_end):
    (path := tmp_path / "levelscope.toml").write_text(WRITTEN, newline=line_end)
    before = {one: statements_in(path, one) for one in ("", "e1m1", "E1M2")}
    assert before[""][:3] == [
        ("deadly", "Spike*"),
        ("springs", {"name": "Mushroom", "height": 5}),
        ("body", {"jump_height": 2.2}),
    ]
    restate(path, section, [], NEW)
    assert sorted(statements_in(path, section), key=str) == sorted([*before[section], *NEW], key=str)
    restate(path, section, NEW, [])
    assert {one: statements_in(path, one) for one in before} == before
    restate(path, section, before[section], [])
    assert {one: statements_in(path, one) for one in before} == before | {section: []}
    assert "# Mine" in path.read_text() and "[[check]]\nend_reachable = true" in path.read_text()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('scale = "big"', "scale: it must be a number, not 'big'"),
        ("start = [1]", "start: it has too few values, and needs at least 2"),
        ("body = 3", "body: it must be a table, not 3"),
        ("[[locks]]", "locks.0.door: it is missing"),
        ("solid = 3", "solid: it must be a list, not 3"),
    ],
)
def test_a_fault_in_a_side_file_is_told_in_plain_words(cli, tmp_path, text, words):
    (tmp_path / "side.toml").write_text(text)
    assert cli("info", "example:keep", "--side-file", tmp_path / "side.toml").err.strip().endswith(words)
