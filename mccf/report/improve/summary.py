"""What stands before and after the questions: the advice, its key figures and picture, and the method."""

from collections.abc import Iterator
from functools import partial
from importlib.metadata import version

import pandas as pd

from mccf.errors import counted
from mccf.insight.findings import Findings
from mccf.insight.labels import together
from mccf.report.answer import Block, Bullets, Chart, Facts, KeyFigure, KeyFigures, Section, Sentence, label_line
from mccf.report.figures import improvement as figures
from mccf.report.figures.intervals import MOST_ROWS
from mccf.report.improve import themes
from mccf.report.improve.wording import by_scale, download_labels, target_format

_OPENING_THEMES = 8
_EXPLAINED_FORMAT = "z.0%"


def opening(findings: Findings) -> Iterator[Block]:
    """Yield the first page: what it is about, at most three findings, the key figures, and a picture."""
    yield Facts(_about(findings))
    for doubt in findings.doubts:
        yield Sentence(doubt, "notice", topic="Check")
    yield Bullets(findings.key_findings, topic="Finding", are_findings=True)
    yield KeyFigures(key_figures(findings))
    if chart := opening_chart(findings):
        yield chart


def _about(findings: Findings) -> dict[str, str]:
    description = findings.description
    about = {name: description[name] for name in ("Subject", "Peers", "Period")} | {"Scales": _scales(findings)}
    about |= {name: description[name] for name in ("Filters", "Weights") if description.get(name, "None") != "None"}
    return {name: text for name, text in about.items() if text}


def _scales(findings: Findings) -> str:
    """Name the scales of the target and the criteria. Of several, the one with most criteria goes unlisted."""
    groups = by_scale(findings, findings.measures.tracked)
    if len(groups) < 2:
        return "".join(map(str, groups))
    usual = max(reversed(groups), key=lambda scale: len(groups[scale]))
    parts = [f"{together(map(findings.label, names))}: {scale}" for scale, names in groups.items() if scale != usual]
    return "; ".join([*parts, f"the rest: {usual}"])


def subject_line(findings: Findings) -> str:
    """Return one line that names the subject, filters, period and data set."""
    return label_line(download_labels(findings))


def theme_summary(findings: Findings) -> list[str]:
    """Return the sentences on what the reviews say that the advice doesn't already hold."""
    if not findings.has_text or not findings.reviews:
        return []
    return [sentence for sentence in [*findings.said.summary, *findings.said.notes] if sentence not in findings.advice]


def opening_chart(findings: Findings, with_themes: bool = True) -> Chart | None:
    """Return the picture of the advice: of the criteria, or of the themes where they are the advice."""
    criteria = findings.table
    has_scores = criteria["score"].notna().any()
    if has_scores:
        # Those on the scale of the most urgent one.
        scored = criteria.dropna(subset="score")
        names = next(iter(by_scale(findings, scored["criterion"]).values()))
        weighed = scored[scored["criterion"].isin(names)].dropna(subset="importance")
        if len(weighed) > 1:
            names = weighed["criterion"].tolist()[: figures.MOST_LABELS]
            key = _importance_key(findings) + _not_shown(len(names), len(scored))
            return Chart(partial(figures.importance_chart, findings, names), "importance", key)
        names = names[:MOST_ROWS]
        key = "Lines are 95% intervals." + _not_shown(len(names), len(scored))
        return Chart(partial(figures.score_chart, findings, names), "scores", key)
    if not (with_themes and findings.needs_text) or findings.said.why_no_themes:
        return None
    return themes.complaints_chart(findings, _OPENING_THEMES, "worst-themes")


def _not_shown(n_shown: int, n_criteria: int) -> str:
    return f" It shows {n_shown} of the {n_criteria} criteria." if n_shown < n_criteria else ""


def _importance_key(findings: Findings) -> str:
    sentences = ["Lines are 95% intervals."]
    if findings.first:
        sentences.append("◆ comes first.")
    if findings.table["peers"].notna().any():
        sentences.append("○ is the peers' score.")
    return " ".join(sentences)


def key_figures(findings: Findings) -> list[KeyFigure]:
    """Return the target's score, trend and rank, where there are any, and what they rest on."""
    makers = (_score_figure, _trend_figure, _rank_figure, _explained_figure, _reviews_figure)
    made = [make(findings) for make in makers]
    return [figure for figure in made if figure is not None]


def _score_figure(findings: Findings) -> KeyFigure | None:
    if pd.isna(findings.outcomes["score"].get(findings.target)):
        return None
    target = findings.outcomes.loc[findings.target]
    number_format = target_format(findings)
    interval = _interval(target["low"], target["high"], number_format)
    return KeyFigure(findings.target_label, format(target["score"], number_format), interval)


def _trend_figure(findings: Findings) -> KeyFigure | None:
    if pd.isna(findings.trend["change"].get(findings.target)):
        return None
    trend = findings.trend.loc[findings.target]
    number_format = target_format(findings)
    change = f"from {trend['before']:{number_format}} to {trend['after']:{number_format}}"
    verdict = "No clear change" if trend["verdict"] == "steady" else trend["verdict"].capitalize()
    return KeyFigure("Trend", verdict, change)


def _rank_figure(findings: Findings) -> KeyFigure | None:
    if findings.rank is None:
        return None
    league = findings.league
    subject = league[league["is_subject"]].iloc[0]
    best, worst = subject["rank_low"], subject["rank_high"]
    doubt = f"could be {best:,.0f} to {worst:,.0f}" if best < worst else ""
    return KeyFigure("Rank", f"{findings.rank:,} of {len(league):,}", doubt)


def _explained_figure(findings: Findings) -> KeyFigure | None:
    if pd.isna(findings.explained):
        return None
    interval = _interval(findings.explained_low, findings.explained_high, _EXPLAINED_FORMAT)
    return KeyFigure("Criteria explain", format(findings.explained, _EXPLAINED_FORMAT), interval)


def _reviews_figure(findings: Findings) -> KeyFigure:
    if findings.peers_are_hidden:
        peers = f"peers: {findings.gate.label}"
    elif findings.peer_items:
        peers = f"{counted(findings.peer_items, 'peer')} with {counted(findings.peer_reviews, 'review')}"
    else:
        peers = "no peers"
    if findings.is_hidden:
        return KeyFigure("People", findings.gate.label, peers)
    return KeyFigure("Reviews", f"{len(findings.rows):,}" if findings.reviews else "none", peers)


def _interval(low: float, high: float, number_format: str) -> str:
    return f"95% interval {low:{number_format}} to {high:{number_format}}" if pd.notna(low) else ""


def appendix(findings: Findings) -> list[Section]:
    """Return the sections that let a file be read on its own: the notes, the method, and what it is about."""
    return [
        Section("Notes", lambda: [Sentence(findings.advice, topic="Answer"), Bullets(findings.notes, topic="Note")]),
        Section("How this was worked out", lambda: [Bullets(list(_method(findings)), topic="Method")]),
        Section("What this is about", lambda: [_facts(findings)]),
    ]


def _facts(findings: Findings) -> Facts:
    credits = {"Data credit": findings.ratings.about.credit, "Made with": f"mccf {version('mccf')}"}
    facts = findings.description | download_labels(findings) | credits
    on_first_page = _about(findings)
    return Facts({name: text for name, text in facts.items() if text and text != on_first_page.get(name)})


def _method(findings: Findings) -> Iterator[str]:
    """Yield how each kind of figure that is shown was worked out."""
    criteria = findings.table
    yield (
        "A score is a mean of the answers given. An interval holds the true value 95% of the time, "
        "if those who answered are like those who didn't."
    )
    if criteria["importance"].notna().any():
        yield (
            "Importance is Johnson's relative weight: it shares out what the criteria explain together, "
            "and stays stable when they overlap."
        )
    if criteria["gain"].notna().any():
        yield (
            "A gain is a regression slope, with the other criteria held constant. "
            "It is an association in these reviews, and only a trial can show a cause."
        )
    if criteria["gap_low"].notna().any():
        yield "A gap's interval holds the peers' uncertainty as well as the subject's."
    if findings.gate.min_people > 1:
        yield (
            f"No group of under {findings.gate.min_people} people is shown. Where subtraction from a total would "
            "reveal one, the next smallest group's score is withheld too."
        )
    if len(findings.segments):
        yield "Groups are said to differ only after allowing for the number of comparisons."
    if len(findings.trend):
        yield (
            "A trend compares earlier reviews with later ones, like for like. With no start date given, the other "
            "figures are about the time since a change, if that is 90 days or more and holds a fifth of the reviews."
        )
    if len(findings.league):
        yield "The league draws each mean toward the average, the more so the fewer its reviews."
    if len(findings.said.table):
        yield (
            "A theme is a set of words that are used together. A review complains of it if a clause on that theme has "
            "a negative tone, which a model judges, and sometimes wrongly. A cost is an association too. "
            "E-mail addresses and phone numbers in quotes are masked."
        )
