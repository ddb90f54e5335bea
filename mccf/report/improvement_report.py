"""What to improve, as one HTML report to read or print: the answer, then the questions that follow it."""

from collections.abc import Callable
from html import escape
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go

from mccf.insight.findings import Findings
from mccf.report import css, theme_tables
from mccf.report import improvement_tables as grids
from mccf.report import improvement_words as words
from mccf.report.document import charts, document, paragraphs, write_document
from mccf.report.figures import improvement as figures
from mccf.report.figures import themes as theme_figures
from mccf.report.files import named_in_folder
from mccf.report.grid import Grid
from mccf.report.quotes import complaints_html, theme_html
from mccf.storage.files import PathLike

# The text is as wide on a screen as on A4 or Letter, so that a chart is printed as it was drawn.
_STYLE = """
@page { size: A4; margin: 14mm; }
body { max-width: 180mm; font-size: 0.9rem; line-height: 1.4; overflow-wrap: break-word; print-color-adjust: exact; }
h1 { font-size: 1.6rem; line-height: 1.2; margin-bottom: 0.3rem; }
h2 { font-size: 1.2rem; margin: 1.8rem 0 0.5rem; padding-bottom: 0.2rem; border-bottom: 1px solid #8886; }
h2, .lead { break-after: avoid; }
figure { margin: 0.8rem 0; }
figure, tr, li, .tiles, .mccf-quotes { break-inside: avoid; }
figure.long { break-inside: auto; }
li { margin-bottom: 0.25rem; }
.charts { display: block; }
.mccf-grid table { font-size: 0.74rem; }
.mccf-grid th, .mccf-grid td { padding: 0.2rem 0.4rem; }
.mccf-grid .number + :not(.number) { padding-left: 0.8rem; }
.mccf-caption { font-size: 0.78rem; margin-top: 0.3rem; break-before: avoid; }
.answer { font-size: 1.08rem; background: #0072b214; border-left: 4px solid #0072b2; padding: 0.7rem 1rem; }
.tiles { display: flex; flex-wrap: wrap; gap: 0.4rem; }
.tiles div { flex: 1 1 6rem; min-width: 0; border: 1px solid #8885; border-radius: 0.3rem; padding: 0.4rem 0.5rem; }
.tiles b { display: block; font-size: 1.2rem; }
.tiles small { display: block; opacity: 0.75; line-height: 1.2; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 0.15rem 1rem; break-inside: avoid; }
dt { font-weight: 600; }
dd { margin: 0; }
@media print {
  body { margin: 0 auto; padding: 0; }
  .mccf-grid { overflow: visible; }
  .mccf-grid::before, .modebar-container { display: none !important; }
  .mccf-grid td:not(.number), .mccf-grid th:first-child { overflow-wrap: anywhere; min-width: 4.2rem; }
}
"""
_ROWS_KEPT_TOGETHER = 16
_WIDEST_TABLE = 8  # columns
_MOST_SEGMENT_ROWS = 16  # of criteria by segment; beyond it, only those that differ
_FEWEST_QUOTED = 6  # themes; all that clearly hurt are quoted
_MOST_HISTORY_TABLES = 2  # beyond it, only the measures that are charted


def write_report(path: PathLike, found: Findings) -> Path:
    """In a folder, the file is named after what it is about."""
    target = named_in_folder(path, f"{found.file_stem}.html")
    write_document(target, report_html(found))
    return target


def report_html(found: Findings) -> str:
    sections = {heading: section(found) for heading, section in _SECTIONS.items()}
    return document(words.title(found), sections, _opening(found), css.QUOTES + _STYLE)


def _opening(found: Findings) -> str:
    tiles = "".join(
        f"<div>{escape(name)}<b>{escape(figure)}</b><small>{escape(detail)}</small></div>"
        for name, figure, detail in words.key_figures(found)
    )
    has_themes = not found.said.lack and not found.needs_text
    answer = " ".join([found.advice, *(found.said.summary[:2] if has_themes else [])])
    return (
        f'<p class="mccf-caption">{escape(grids.label_line(found))}</p>'
        f'<p class="answer">{escape(answer)}</p><div class="tiles">{tiles}</div>'
    )


def _criteria(found: Findings) -> str:
    if found.table.empty:
        return ""
    importance = "Further up matters more, and further left scores less. A hollow marker is the peers' score."
    return (
        _lead([words.strengths_line(found)])
        + _table(grids.criteria_grid(found))
        + _chart(found, figures.gap_chart, found.table["gap"], "A triangle is really behind or ahead of the peers.")
        + _chart(found, figures.importance_chart, found.table["importance"], importance)
    )


def _gains(found: Findings) -> str:
    gains = found.table["gain"]
    if gains.isna().all():
        return ""
    return (
        _table(grids.gain_grid(found))
        + _chart(found, figures.gain_chart, gains, "Lines are 95% intervals. These are associations, not promises.")
        + _table(grids.outcome_grid(found))
    )


def _scores(found: Findings) -> str:
    """Without gains, the figures that would stand beside them get a heading that promises none."""
    if found.table["gain"].notna().any():
        return ""
    return _table(grids.outcome_grid(found)) + _table(grids.gain_grid(found))


def _themes(found: Findings) -> str:
    if not found.has_text:
        return ""
    said = found.said
    complaints = complaints_html(found)
    if said.lack:
        return _lead([said.lack]) + complaints
    table = said.table
    quoted = table[table["flagged"] | (table.index < _FEWEST_QUOTED)]
    return (
        _lead([" ".join(said.summary)])
        + _chart(found, theme_figures.effect_chart, table["effect"], theme_figures.EFFECT_KEY)
        + _table(theme_tables.narrow_theme_grid(found))
        + complaints
        + "".join(map(theme_html, quoted.itertuples()))
        + _chart(found, theme_figures.share_chart, table["peers"], theme_figures.SHARE_KEY)
        + _chart(found, theme_figures.theme_history_chart, said.history["share"], theme_figures.HISTORY_KEY)
    )


def _segments(found: Findings) -> str:
    scores = "A triangle really differs from the other groups."
    criteria = found.segment_criteria
    gains = criteria.groupby("segment")["gain"].first()  # one a group, since a single group compares with nothing
    return (
        _lead(found.differences)
        + _table(grids.segment_grid(found))
        + _chart(found, figures.segment_chart, found.segments["overall"], scores)
        + _chart(found, figures.segment_gain_chart, gains, "What counts in each group.")
        + _table(grids.segment_criteria_grid(found, only_differences=len(criteria) > _MOST_SEGMENT_ROWS))
    )


def _trend(found: Findings) -> str:
    trend = found.trend
    has_changed = found.target in trend.index and trend.loc[found.target, "verdict"] != "steady"
    parts = trend["contribution"].drop(found.target) if has_changed else pd.Series()
    periods = grids.history_grid(found).in_parts(_WIDEST_TABLE)
    if len(periods) > _MOST_HISTORY_TABLES:
        periods = [grids.history_grid(found, figures.telling_measures(found))]
    return (
        _lead([found.trend_summary])
        + _chart(found, figures.history_chart, found.history["score"], "Bands are 95% intervals.")
        + _table(grids.trend_grid(found))
        + _chart(found, figures.contribution_chart, parts, "Which criteria account for the change.")
        + "".join(map(_table, periods))
    )


def _others(found: Findings) -> str:
    return _table(grids.rival_grid(found)) + _table(grids.league_grid(found))


def _notes(found: Findings) -> str:
    return _bullets(found.notes)


def _method(found: Findings) -> str:
    return _bullets(words.method(found))


def _about(found: Findings) -> str:
    terms = "".join(f"<dt>{escape(name)}</dt><dd>{escape(text)}</dd>" for name, text in words.about(found).items())
    return f"<dl>{terms}</dl>"


_SECTIONS: dict[str, Callable[[Findings], str]] = {
    "Where do we stand?": _criteria,
    "What would we gain?": _gains,
    "How high are the scores?": _scores,
    "What do they say?": _themes,
    "For whom?": _segments,
    "Is it getting better?": _trend,
    "Against whom?": _others,
    "Notes": _notes,
    "How this was worked out": _method,
    "What this is about": _about,
}


def _lead(sentences: list[str]) -> str:
    return f'<div class="lead">{paragraphs(sentences)}</div>' if any(sentences) else ""


def _bullets(sentences: list[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(sentence)}</li>' for sentence in sentences)}</ul>" if sentences else ""


def _table(grid: Grid) -> str:
    if not grid.rows or len(grid.header) < 2:
        return ""
    kind = "long" if len(grid.rows) > _ROWS_KEPT_TOGETHER else "short"
    return f'<figure class="{kind}">{grid.html()}</figure>'


def _chart(found: Findings, draw: Callable[[Findings], go.Figure], values: pd.Series, caption: str) -> str:
    """Nothing, unless two of the values that it would show are known."""
    if values.count() < 2:
        return ""
    return f'<figure>{charts([draw(found)])}<p class="mccf-caption">{escape(caption)}</p></figure>'
