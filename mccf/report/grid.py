"""A table's formatted cells, as Markdown, LaTeX and HTML. Whatever a user's text holds, it stays text in all three."""

import html
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

import pandas as pd

TIE_MARK = "†"
UNDEFINED = "n/a"
LONGEST_UNWRAPPED = 100  # characters in a cell

_LATEX_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "`": r"\textasciigrave{}",
    '"': r'\texttt{"}',
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "†": r"$\dagger$",
    **{character: "\\" + character for character in "&%$#_{}"},
}
_LATEX_FIGURE_ESCAPES = str.maketrans({"-": "$-$", "%": r"\%"})
# What LaTeX's article class holds at 12 pt: lines of caption and rows on a page, and letters in a line.
_PAGE_LINES = 33
_CAPTION_LETTERS = 65
_PROSE_LETTERS = 36

_MARKDOWN_SIGNS = re.compile(
    r"""(
        [\\`*_{}\[\]<>|\#~$&]
        | @(?!\d+$)          # an e-mail address, but not the cut-off in "NDCG@10"
        | :(?=\S)            # a URL or an emoji's code
        | (?<=[wW]{3})\.     # a link that starts with "www."
    )""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Cell:
    """One formatted value, with its marks."""

    text: str
    numeric: bool = False
    spread: str = ""  # what follows "±"
    best: bool = False
    tied: bool = False  # can't be told from the best

    @classmethod
    def of(cls, value: Any, digits: int = 4) -> "Cell":
        """Format a value by its type: as text, a whole number, or a decimal with this many digits."""
        if value is None or value is pd.NA:
            return cls(UNDEFINED, numeric=True)
        if isinstance(value, bool) or not isinstance(value, Real):
            return cls(str(value))
        if isinstance(value, Integral):
            return cls(f"{value:,}", numeric=True)
        return cls(UNDEFINED if math.isnan(value) else f"{value:z.{digits}f}", numeric=True)

    @property
    def is_empty(self) -> bool:
        """Whether it holds no text, or a figure that is undefined."""
        return self.text == (UNDEFINED if self.numeric else "")

    @property
    def is_marked(self) -> bool:
        """Whether it is marked as the best, or as tied with it."""
        return self.best or self.tied

    def render(self, escape: Callable[[str], str], bold: str, spread: str = " ± {}", tie: str = TIE_MARK) -> str:
        """Return the escaped text with its marks. `bold` and `spread` are templates with one placeholder."""
        text = escape(self.text)
        if self.best:
            text = bold.format(text)
        if self.tied:
            text += tie
        if self.spread:
            text += spread.format(self.spread)
        return text


@dataclass(frozen=True)
class Grid:
    """The cells of a table as people see them. `mccf.report.answer.Table.grid` makes one."""

    header: list[str]
    rows: list[list[Cell]]
    caption: str = ""
    help: dict[str, str] = field(default_factory=dict)  # by heading
    label: str = ""  # for LaTeX's \ref, after "tab:"
    sections: dict[int, str] = field(default_factory=dict)  # in HTML, a heading above the row of this number

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds only figures, and so is aligned to the right."""
        return [_are_figures(self.column(index)) for index in range(len(self.header))]

    def column(self, index: int) -> list[Cell]:
        """Return the cells of one column."""
        return [row[index] for row in self.rows]

    def in_parts(self, most: int) -> list["Grid"]:
        """Split it evenly into grids of at most this many columns. Each has the first, and the last has the caption."""
        if len(self.header) <= most:
            return [self]
        others = range(1, len(self.header))
        count = math.ceil(len(others) / (most - 1))
        parts = []
        for part in range(count):
            start = part * len(others) // count
            end = (part + 1) * len(others) // count
            caption = self.caption if part == count - 1 else ""
            parts.append(replace(self._with_columns([0, *others[start:end]]), caption=caption))
        return parts

    def _with_columns(self, indexes: list[int]) -> "Grid":
        columns = [self.column(index) for index in indexes]
        rows = [list(row) for row in zip(*columns, strict=True)]
        return replace(self, header=[self.header[index] for index in indexes], rows=rows)

    def markdown(self) -> str:
        """Return the table as Markdown, with its caption below."""
        lines = [
            [escape_markdown(heading) for heading in self.header],
            ["---:" if is_numeric else "---" for is_numeric in self.numeric],
        ]
        for row in self.rows:
            lines.append([cell.render(str if cell.numeric else escape_markdown, "**{}**") for cell in row])
        table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return f"{table}\n\n{escape_markdown(self.caption)}".rstrip() + "\n"

    def latex(self) -> str:
        """Return the table as a LaTeX float. One that is too tall for a page goes on in floats of the same number."""
        opening = []
        continuation = []
        if self.caption:
            opening.append(rf"\caption{{{escape_latex(self.caption)}}}")
            continuation = [r"\addtocounter{table}{-1}", r"\caption[]{Continued.}"]
        if self.label:
            opening.append(rf"\label{{tab:{self.label}}}")

        first_page, *later_pages = self._latex_pages()
        lines = [r"% Needs \usepackage{booktabs}. Names in other scripts need XeLaTeX or LuaLaTeX."]
        lines += self._latex_float(first_page, opening)
        for rows in later_pages:
            lines += self._latex_float(rows, continuation)
        return "\n".join(lines) + "\n"

    def _latex_pages(self) -> list[list[list[Cell]]]:
        """Return the rows of each page, judging their heights by the length of their prose."""
        prose_columns = [index for index in range(len(self.header)) if self._is_prose(index)]
        pages: list[list[list[Cell]]] = [[]]
        lines_used = math.ceil(len(self.caption) / _CAPTION_LETTERS)
        for row in self.rows:
            longest = max((len(row[index].text) for index in prose_columns), default=0)
            lines = max(math.ceil(longest / _PROSE_LETTERS), 1)
            if pages[-1] and lines_used + lines > _PAGE_LINES:
                pages.append([])
                lines_used = 1
            pages[-1].append(row)
            lines_used += lines
        return pages

    def _latex_float(self, rows: list[list[Cell]], opening: list[str]) -> list[str]:
        alignments = "".join(map(self._latex_alignment, range(len(self.header))))
        return [
            r"\begin{table}",
            r"\centering",
            *opening,
            r"% With \usepackage{graphicx}, a table that is too wide shrinks to fit.",
            rf"\sbox0{{\begin{{tabular}}{{{alignments}}}",
            r"\toprule",
            _latex_row([Cell(heading) for heading in self.header]),
            r"\midrule",
            *map(_latex_row, rows),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\usebox0",
            r"\end{table}",
        ]

    def _is_prose(self, index: int) -> bool:
        return any(len(cell.text) > LONGEST_UNWRAPPED for cell in self.column(index))

    def _latex_alignment(self, index: int) -> str:
        if _are_figures(self.column(index)):
            return "r"
        return r"p{0.6\linewidth}" if self._is_prose(index) else "l"

    def html(self, orders: Mapping[int, str] | None = None) -> str:
        """Return the table as HTML, with its caption below.

        The columns in `orders` get a button to sort by. Each is "ascending", "descending" or "none" now.
        """
        classes = [' class="number"' if is_numeric else "" for is_numeric in self.numeric]
        head = ""
        for index, css_class in enumerate(classes):
            head += self._html_heading(index, css_class, orders or {})
        body = ""
        for number, row in enumerate(self.rows):
            if number in self.sections:
                body += f'<tr class="section"><th colspan="{len(row)}">{html.escape(self.sections[number])}</th></tr>'
            body += f"<tr>{''.join(map(_html_cell, row, classes))}</tr>"
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        caption = f'<p class="mccf-caption">{html.escape(self.caption)}</p>' if self.caption else ""
        return f'<div class="mccf-grid">{table}</div>{caption}'

    def _html_heading(self, index: int, css_class: str, orders: Mapping[int, str]) -> str:
        heading = self.header[index]
        attributes = f'{css_class} title="{html.escape(self.help.get(heading, ""))}"'
        if index not in orders:
            return f"<th{attributes}>{html.escape(heading)}</th>"
        button = f'<button data-column="{index}">{html.escape(heading)}</button>'
        return f'<th{attributes} aria-sort="{orders[index]}">{button}</th>'


def _are_figures(cells: list[Cell]) -> bool:
    return all(cell.numeric or not cell.text for cell in cells)


def _html_cell(cell: Cell, css_class: str) -> str:
    text = cell.render(html.escape, "<b>{}</b>", " <small>± {}</small>")
    return f"<td{css_class}>{text}</td>"


def _latex_row(cells: list[Cell]) -> str:
    return " & ".join(map(_latex_cell, cells)) + r" \\"


def _latex_cell(cell: Cell) -> str:
    escape = str if cell.numeric else escape_latex
    text = cell.render(escape, r"\textbf{{{}}}", r" {{\scriptsize$\pm${}}}", r"$^\dagger$")
    return text.translate(_LATEX_FIGURE_ESCAPES) if cell.numeric else text


def escape_markdown(text: str) -> str:
    r"""Return the text on one line, escaped so that Markdown shows it as it is.

    >>> print(escape_markdown("**A** | $5"))
    \*\*A\*\* \| \$5
    """
    return _MARKDOWN_SIGNS.sub(r"\\\1", " ".join(text.splitlines()))


def escape_latex(text: str) -> str:
    """Return the text escaped so that LaTeX shows it as it is. What can't be printed becomes a space."""
    printable = (character if character.isprintable() else " " for character in text)
    escaped = "".join(_LATEX_ESCAPES.get(character, character) for character in printable)
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)  # or two of these would merge into one sign
