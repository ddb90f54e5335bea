"""A table for people, in each format. Whatever a user's text holds, it stays text in all of them."""

import html
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

import pandas as pd

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", '"': r'\texttt{"}', "[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX |= {"`": r"\textasciigrave{}", "±": r"$\pm$", "†": r"$\dagger$"} | {c: "\\" + c for c in "&%$#_{}"}
TIE_MARK = "†"
UNDEFINED = "n/a"
LONGEST_UNWRAPPED = 100  # characters in a cell
# What LaTeX's article class holds at 12 pt: lines of caption and rows on a page, and letters in a line.
_PAGE_LINES = 33
_CAPTION_LETTERS = 65
_PROSE_LETTERS = 36


@dataclass(frozen=True)
class Cell:
    text: str
    numeric: bool = False
    spread: str = ""
    best: bool = False
    tied: bool = False  # can't be told from the best

    @classmethod
    def of(cls, value: Any, digits: int = 4, sign: str = "") -> "Cell":
        if value is None or value is pd.NA or (isinstance(value, Real) and math.isnan(value)):
            return cls(UNDEFINED, True)
        if isinstance(value, bool) or not isinstance(value, Real):
            return cls(str(value))
        return cls(f"{value:,}" if isinstance(value, Integral) else f"{value:{sign}z.{digits}f}", True)

    @property
    def is_empty(self) -> bool:
        """Whether it holds no text, or a figure that is undefined."""
        return self.text == (UNDEFINED if self.numeric else "")

    @property
    def is_marked(self) -> bool:
        """Whether it is marked as the best, or as tied with it."""
        return self.best or self.tied

    def render(self, escape: Any, bold: str, spread: str = " ± {}", tie: str = TIE_MARK) -> str:
        text = self.text if self.numeric else escape(self.text)
        if self.best:
            text = bold.format(text)
        if self.tied:
            text += tie
        if self.spread:
            text += spread.format(self.spread)
        return text


@dataclass(frozen=True)
class Grid:
    header: list[str]
    rows: list[list[Cell]]
    caption: str = ""
    help: dict[str, str] = field(default_factory=dict)  # by header
    label: str = ""  # for LaTeX's \ref, after "tab:"
    sections: dict[int, str] = field(default_factory=dict)  # in HTML, a heading above the row of this number

    @classmethod
    def of(cls, frame: pd.DataFrame, caption: str = "", digits: int = 4) -> "Grid":
        rows = [[Cell.of(value, digits) for value in row] for row in frame.itertuples(index=False)]
        return cls([str(name) for name in frame.columns], rows, caption)

    @property
    def numeric(self) -> list[bool]:
        return [all(row[i].numeric or not row[i].text for row in self.rows) for i in range(len(self.header))]

    def column(self, index: int) -> list[Cell]:
        """Return the cells of one column."""
        return [row[index] for row in self.rows]

    def in_parts(self, most: int) -> list["Grid"]:
        """Grids of at most this many columns. Each repeats the first column, and the last has the caption."""
        others = range(1, len(self.header))
        count = math.ceil(len(others) / (most - 1))
        parts = []
        for part in range(count):
            columns = [0, *others[part * len(others) // count : (part + 1) * len(others) // count]]
            parts.append(replace(self._with_columns(columns), caption=self.caption if part == count - 1 else ""))
        return parts

    def without(self, name: str) -> "Grid":
        return self._with_columns([i for i, heading in enumerate(self.header) if heading != name])

    def _with_columns(self, columns: list[int]) -> "Grid":
        rows = [[row[i] for i in columns] for row in self.rows]
        return replace(self, header=[self.header[i] for i in columns], rows=rows)

    def markdown(self) -> str:
        lines = [[escape_markdown(name) for name in self.header], ["---:" if n else "---" for n in self.numeric]]
        lines += [[cell.render(escape_markdown, "**{}**") for cell in row] for row in self.rows]
        table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return f"{table}\n\n{escape_markdown(self.caption)}".rstrip() + "\n"

    def latex(self) -> str:
        """A table that is too tall for a page goes on in further floats of the same number."""
        pages = self._latex_pages()
        opening = [rf"\caption{{{escape_latex(self.caption)}}}"] if self.caption else []
        if self.label:
            opening.append(rf"\label{{tab:{self.label}}}")
        continued = [r"\addtocounter{table}{-1}", r"\caption[]{Continued.}"] if self.caption else []
        lines = [r"% Needs \usepackage{booktabs}. Names in other scripts need XeLaTeX or LuaLaTeX."]
        for rows in pages:
            lines += self._latex_float(rows, opening if rows is pages[0] else continued)
        return "\n".join(lines) + "\n"

    def _latex_pages(self) -> list[list[list[Cell]]]:
        pages: list[list[list[Cell]]] = [[]]
        used = math.ceil(len(self.caption) / _CAPTION_LETTERS)
        prose = [column for column in range(len(self.header)) if self._is_prose(column)]
        for row in self.rows:
            lines = max([1, *(math.ceil(len(row[column].text) / _PROSE_LETTERS) for column in prose)])
            if pages[-1] and used + lines > _PAGE_LINES:
                pages.append([])
                used = 1
            pages[-1].append(row)
            used += lines
        return pages

    def _latex_float(self, rows: list[list[Cell]], opening: list[str]) -> list[str]:
        def render(cell: Cell) -> str:
            text = cell.render(escape_latex, r"\textbf{{{}}}", r" {{\scriptsize$\pm${}}}", r"$^\dagger$")
            return text.replace("-", "$-$").replace("%", r"\%").replace("<", r"\textless{}") if cell.numeric else text

        head, *body = (" & ".join(map(render, row)) + r" \\" for row in [list(map(Cell, self.header)), *rows])
        columns = "".join(map(self._latex_column, range(len(self.header))))
        return [
            r"\begin{table}",
            r"\centering",
            *opening,
            r"% With \usepackage{graphicx}, a table that is too wide shrinks to fit.",
            rf"\sbox0{{\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}",
            r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\usebox0",
            r"\end{table}",
        ]

    def _is_prose(self, column: int) -> bool:
        return any(len(row[column].text) > LONGEST_UNWRAPPED for row in self.rows)

    def _latex_column(self, column: int) -> str:
        if self.numeric[column]:
            return "r"
        return r"p{0.6\linewidth}" if self._is_prose(column) else "l"

    def html(self, orders: Mapping[int, str] | None = None) -> str:
        """The columns in `orders` get a button to sort by. Each is "ascending", "descending" or "none" now."""
        aligns = [' class="number"' if numeric else "" for numeric in self.numeric]
        head = "".join(self._html_heading(column, align, orders or {}) for column, align in enumerate(aligns))
        body = ""
        for number, row in enumerate(self.rows):
            if number in self.sections:
                body += f'<tr class="section"><th colspan="{len(row)}">{html.escape(self.sections[number])}</th></tr>'
            texts = (_as_text(cell).render(html.escape, "<b>{}</b>", " <small>± {}</small>") for cell in row)
            cells = "".join(f"<td{align}>{text}</td>" for text, align in zip(texts, aligns, strict=True))
            body += f"<tr>{cells}</tr>"
        caption = f'<p class="mccf-caption">{html.escape(self.caption)}</p>' if self.caption else ""
        return (
            f'<div class="mccf-grid"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>{caption}'
        )

    def _html_heading(self, column: int, align: str, orders: Mapping[int, str]) -> str:
        name = self.header[column]
        attributes = f'{align} title="{html.escape(self.help.get(name, ""))}"'
        if column not in orders:
            return f"<th{attributes}>{html.escape(name)}</th>"
        button = f'<button data-column="{column}">{html.escape(name)}</button>'
        return f'<th{attributes} aria-sort="{orders[column]}">{button}</th>'


def _as_text(cell: Cell) -> Cell:
    """Return the cell so that it is escaped even if it is a figure, which may start with "<"."""
    return replace(cell, numeric=False) if "<" in cell.text else cell


def escape_markdown(text: str) -> str:
    r"""
    >>> print(escape_markdown("**A** | $5"))
    \*\*A\*\* \| \$5
    """
    return re.sub(r"([\\`*_{}\[\]<>|#~$&]|@(?!\d+$)|:(?=\S)|(?<=[wW]{3})\.)", r"\\\1", " ".join(text.splitlines()))


def escape_latex(text: str) -> str:
    escaped = "".join(_LATEX.get(c, c if c.isprintable() else " ") for c in text)
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)  # or two of these would merge into one sign
