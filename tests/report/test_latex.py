"""LaTeX tables fit the page, however long they are."""

import re
import subprocess

import pandas as pd
import pytest

import mccf
from mccf.report.answer import Table
from tests.helpers import ratings_frame, tool


def test_columns_come_in_the_order_asked_for():
    results = mccf.compare(ratings_frame(), ["constant"], folds=2, progress=False)
    latex = results.to_latex(metrics=["F1", "fit_seconds", "MAE"])
    assert r"Method & F1 & Fit (s) & MAE \\" in latex
    first_row = latex.partition("\\midrule")[2].split(" & ")
    assert first_row[2] == f"{results.table()['fit_seconds'].iloc[0]:.2f}"


@pytest.mark.parametrize("size", ["10pt", "12pt"])
def test_long_tables_fit_the_page(size, tmp_path):
    pairs = pd.DataFrame({"A": [f"row{number}x" for number in range(153)], "B": "Baseline estimates, tuned", "p": 0.5})
    prose = pd.DataFrame({"Fold": range(40), "Settings": "learning_rate=0.00123, " * 8})
    caption = "All that these figures depend on. " * 20
    text = "".join(Table.of(frame, caption).latex() for frame in (pairs, prose))
    (tmp_path / "t.tex").write_text(
        rf"\documentclass[{size}]{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}"
        f"\n{text}\\clearpage\\typeout{{tables: \\thetable}}\\end{{document}}"
    )
    run = subprocess.run(
        [tool("pdflatex"), "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert run.returncode == 0 and not re.search(rb"Float too large|Overfull", run.stdout), run.stdout[-900:]
    assert b"tables: 2" in run.stdout and re.findall(r"row\d+x", text) == pairs["A"].tolist()
