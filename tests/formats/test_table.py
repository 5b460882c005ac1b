import pytest

from levelscope import InputError
from levelscope.formats.tables.table import read_table


def table(tmp_path, content, required=("x", "y")):
    (tmp_path / "t.csv").write_bytes(content)
    return read_table(tmp_path / "t.csv", required)


@pytest.mark.parametrize("required", [("x", "y"), ()])
@pytest.mark.parametrize(
    "content",
    [
        b"name,x,y\na,1.5,2\nb,-3,4\n",
        b"\xef\xbb\xbfName, X ,Y\r\na,1.5,2\r\n\r\n,,\r\nb,-3,4",
        b"My points\n\nname;x;y;\na;1,5;2;\nb;-3;4;\n",
        b'name,x,y\rcaf\xe9,"1,5",2\rb,-3,4\r',
        "name\tx\ty\né\t1.5\t2\nb\t-3\t4\n".encode("utf-16"),
        "name,x,y\na,1.5,2\nb,\N{MINUS SIGN}3,4\n".encode(),
        b"name  x   y\na     1.5 2\nb     -3  4\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, content, required):
    found = table(tmp_path, content, required)
    assert (found.numbers("x").tolist(), found.numbers("y").tolist()) == ([1.5, -3], [2, 4])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"x,y\n1,2\nseven,3\n", "line 3, column x: 'seven'"),
        (b"x,y\n1,5,2\n", "line 2: 3 values"),
        (b"x\ty\n1,250\t2\n", "thousands separator"),
        (b"x;y\n1.250;2,5\n", "thousands separator"),
        (b"a,b\n1,2\n", "no header row with the columns x, y"),
    ],
)
def test_faults_name_their_place(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        table(tmp_path, content).numbers("x")


@pytest.mark.parametrize(
    "text", ["x;y\n1,200.5;1\n2,000;2\nTotal;3\n", "x;y\n1.200,5;1\n2.000;2\n", 'x,y\n"1,200.5",1\n2000,2\n']
)
def test_thousands_separators_and_a_closing_total(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert read_table(tmp_path / "a.csv", ["x"]).numbers("x").tolist() == [1200.5, 2000]


def test_a_last_row_named_mean_is_a_summary_only_among_points(tmp_path):
    (tmp_path / "a.csv").write_text("name,x\nGreedy,1\nMean,2\n")
    assert read_table(tmp_path / "a.csv").texts("name") == ["Greedy", "Mean"]
    assert read_table(tmp_path / "a.csv", ["x"]).texts("name") == ["Greedy"]
