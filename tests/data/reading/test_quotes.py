"""Quotes that run over lines, and stray ones."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mccf
from mccf.data.reading.delimited import last_row_end
from mccf.data.reading.sheets import open_table
from tests.data.reading.conftest import CASES
from tests.helpers import real_data


def reviews(texts, delimiter=",", position=3):
    """Written with no quoting at all, as a script that joins its cells does."""
    rows = [["user", "item", "overall"], *([f"u{number}", "Ox", "4"] for number in range(len(texts)))]
    for row, text in zip(rows, ["review", *texts], strict=True):
        row.insert(position, text)
    return "".join(delimiter.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("delimiter", [",", "\t", ", "])
@pytest.mark.parametrize("position", [1, 3])
@pytest.mark.parametrize("between", [0, 3, 200])
@pytest.mark.parametrize("closer", ['the TV is 32" only', 'the TV is 32"', '"', '"fine"', "fine"])
def test_a_stray_quote_never_swallows_rows(read_cells, delimiter, position, between, closer):
    texts = [*["fine"] * 120, '"Best stay ever', *["quiet"] * between, closer, "fine"]
    with pytest.raises(mccf.MccfError, match=r"line 122, a (stray )?quote"):
        read_cells(reviews(texts, delimiter, position))


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ('user,item,overall,"review\na,x,5,32"\nb,x,4,fine\n', 1),
        ('review,item,overall\nfine,x,3\n"Best,x,5\n32",y,4\n', 3),
        ('user,item,overall,review\na,"x,Good,fine\nb,y,Poor,32"\n', 2),
        ('user,item,overall,review,more\na,x,5,"Best\nb,x,4\nc,x,3,32" TV\n', 2),
    ],
)
def test_a_stray_quote_in_the_header_or_among_worded_or_short_rows(read_cells, content, line):
    with pytest.raises(mccf.MccfError, match=f"line {line}, a stray quote"):
        read_cells(content)


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_text_of_several_lines_is_one_cell(read_cells, delimiter, line_end):
    texts = ['A "good" stay.\n\nClean, quiet, cheap, near', "Rooms\n1, 2, 3, and 4", "Pros:\nbed,bath,view,bar", "ok"]
    frame = pd.DataFrame({"user": "a", "item": "Ox", "overall": "4", "review": texts * 30})
    cells = read_cells(frame.to_csv(index=False, sep=delimiter, lineterminator=line_end))
    assert cells.to_dict("list") == frame.to_dict("list")


def test_an_inch_mark_does_not_upset_the_quoted_lines_after_it(read_cells):
    cells = read_cells(reviews(['a 32" TV', *['"one\ntwo\nthree"'] * 90]))
    assert cells["review"].tolist() == ['a 32" TV', *["one\ntwo\nthree"] * 90]


@given(st.lists(st.sampled_from(["a", ",", '"', '"', "\n", ", "]), max_size=30).map("".join))
def test_a_block_ends_where_the_csv_module_ends_a_row(text):
    lines = io.StringIO(text[: text.rfind("\n") + 1]).readlines()
    reader = csv.reader([*lines, "end\n"], skipinitialspace=True)
    last_line = max((reader.line_num for _ in reader if reader.line_num <= len(lines)), default=0)
    assert last_row_end(text.encode(), ",") == len("".join(lines[:last_line]))


@pytest.mark.parametrize(("folder", "name"), [("lounges", "lounge.csv"), ("tripadvisor-text", "ratings.csv")])
def test_real_reviews_are_all_read(folder, name):
    path = real_data(folder) / name
    assert len(open_table(path)) == len(pd.read_csv(path))


def test_the_case_file():
    with pytest.raises(mccf.MccfError, match=r"line 2, a stray quote.*line 6"):
        mccf.read_ratings(CASES / "files" / "stray-quotes.tsv")
