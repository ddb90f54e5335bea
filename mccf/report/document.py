"""An answer as one self-contained HTML file, which opens with no network."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby
from pathlib import Path

import plotly.graph_objects as go
from plotly.io import templates, to_html
from plotly.offline import get_plotlyjs

from mccf.report import css
from mccf.report.answer import (
    Answer,
    Block,
    Bullets,
    Chart,
    Code,
    Facts,
    Heading,
    KeyFigures,
    Quotes,
    Sentence,
    Table,
    expanded,
)
from mccf.report.terminal import printable
from mccf.storage.files import PathLike, replacing

_PLOT_CONFIG = {"displaylogo": False, "responsive": True}
_ROWS_KEPT_TOGETHER = 16  # on paper, a longer table may break across pages
_SENTENCE_CLASSES = {"plain": "lead", "headline": "answer", "caption": "mccf-caption", "notice": "lead"}


def answer_html(answer: Answer, style: str = "", widest_table: int | None = None) -> str:
    """Return the answer as a document, without its empty sections.

    `style` is further CSS. A table of more than `widest_table` columns is shown in parts.
    """
    title = escape(answer.title)
    body = f"<h1>{title}</h1>{blocks_html(answer.opening(), widest_table)}"
    for section in answer.sections:
        if content := blocks_html(section.build(), widest_table):
            body += f"<section><h2>{escape(section.title)}</h2>{content}</section>"
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title>'
        f'<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
        f"<style>{css.REPORT}{css.GRID}{css.QUOTES}{style}</style><script>{get_plotlyjs()}</script></head>"
        f"<body>{body}</body></html>"
    )


def blocks_html(blocks: Iterable[Block], widest_table: int | None = None) -> str:
    """Return the blocks as HTML. Charts that follow one another stand side by side, if there is room."""
    parts = []
    for are_charts, run in groupby(expanded(blocks), lambda block: isinstance(block, Chart)):
        content = "".join(_block_html(block, widest_table) for block in run)
        parts.append(f'<div class="charts">{content}</div>' if are_charts else content)
    return "".join(parts)


def _block_html(block: Block, widest_table: int | None) -> str:
    match block:
        case Table():
            return _table_html(block, widest_table)
        case Chart():
            caption = f'<p class="mccf-caption">{escape(block.caption)}</p>' if block.caption else ""
            return f"<figure>{_plot_html(block.draw())}{caption}</figure>"
        case Sentence() if block.text:
            return f'<p class="{_SENTENCE_CLASSES[block.style]}">{escape(block.text)}</p>'
        case Heading():
            return f"<h3>{escape(block.text)}</h3>"
        case Bullets() if block.texts:
            items = "".join(f"<li>{escape(text)}</li>" for text in block.texts)
            return f'<ol class="answer">{items}</ol>' if block.are_findings else f"<ul>{items}</ul>"
        case KeyFigures():
            return _tiles_html(block)
        case Facts():
            terms = [f"<dt>{escape(name)}</dt><dd>{escape(text)}</dd>" for name, text in block.texts.items()]
            return f"<dl>{''.join(terms)}</dl>"
        case Quotes():
            return quotes_html(block)
        case Code():
            return f"<pre>{escape(block.text)}</pre>"
    return ""


def _table_html(table: Table, widest_table: int | None) -> str:
    grid = table.grid()
    parts = grid.in_parts(widest_table) if widest_table else [grid]
    length = "long" if len(grid.rows) > _ROWS_KEPT_TOGETHER else "short"
    return "".join(f'<figure class="{length}">{part.html()}</figure>' for part in parts)


def _tiles_html(block: KeyFigures) -> str:
    tiles = ""
    for name, figure, detail in block.figures:
        tiles += f"<div>{escape(name)}<b>{escape(figure)}</b><small>{escape(detail)}</small></div>"
    return f'<div class="tiles">{tiles}</div>'


def quotes_html(block: Quotes) -> str:
    """Return people's own words as HTML, for a page or a report."""
    heading = f"<p><b>{escape(block.heading)}</b></p><small>{escape(block.detail)}</small>"
    quotes = "".join(f"<blockquote>{_marked(quote, block.marks)}</blockquote>" for quote in block.quotes)
    return f'<div class="mccf-quotes">{heading}{quotes}</div>'


def _marked(text: str, marks: Sequence[str]) -> str:
    """Return the text as HTML, with these parts of it marked."""
    pattern = "|".join(re.escape(mark) for mark in marks if mark) or "(?!)"
    parts = [escape(printable(part)) for part in re.split(f"({pattern})", text)]
    return "".join(f"<mark>{part}</mark>" if position % 2 else part for position, part in enumerate(parts))


def _plot_html(figure: go.Figure) -> str:
    # As a plain dictionary: giving a Figure its template takes a third of a second.
    plot = figure.to_dict()
    plot["layout"]["template"] = templates["plotly_white"].to_plotly_json()
    return to_html(plot, _PLOT_CONFIG, full_html=False, include_plotlyjs=False, validate=False)


def write_document(path: PathLike, text: str) -> None:
    """Write a document, which replaces any older file only once it is whole."""
    with replacing(Path(path)) as draft:
        draft.write_text(text, encoding="utf-8")
