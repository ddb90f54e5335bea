"""`mccf.improve` and `mccf.themes`, which say what to fix first and what the reviews are about."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mccf.api.corpora import corpus_for
from mccf.api.views import as_view, view_name, with_view
from mccf.data.attributes import Where
from mccf.data.datasets.catalogue import read_ratings
from mccf.data.datasets.saved_work import SavedWork, change_saved_work, saved_work
from mccf.data.reading.options import ReadOptions
from mccf.errors import MccfError
from mccf.insight.findings import Findings
from mccf.insight.gate import MIN_PEOPLE
from mccf.insight.measures import find_measures
from mccf.insight.subject import find_subject
from mccf.insight.text.corpus import Corpus
from mccf.insight.text.lexicon import Words, check_words
from mccf.storage.files import PathLike

_SUBJECT_KEYWORDS = ("item", "where", "peers", "rivals", "since", "until", "min_people")


class Improvement(Findings):
    """The findings of `improve`. `advice` is the answer in words, and docs/improve.md describes the tables."""

    question: dict[str, Any]  # the keywords that it was asked with

    def save(self, view: str | None = None) -> None:
        """Keep the given themes and labels with the data set, and with `view`, the question under that name.

        Raises
        ------
        MccfError
            If the ratings came from a DataFrame, and so have no place to keep it.
        """
        question = dict(self.question)
        words = check_words(question.pop("words", None))
        recipe = self.ratings.recipe
        labels = dict(self.ratings.spec.options.get("labels") or {})
        labels |= {recipe.label_of(name): label for name, label in (question.pop("labels", None) or {}).items()}
        views = {} if view is None else {view_name(view): as_view(question)}

        def add(work: SavedWork) -> SavedWork:
            return replace(work, themes=work.themes | words, labels=work.labels | labels, views=work.views | views)

        change_saved_work(self.ratings, add)

    def _corpus(self) -> Corpus:
        return corpus_for(self.ratings)

    def report(self, path: PathLike) -> Path:
        """Write one HTML file, which opens with no network and prints well. In a folder, it is named `file_stem`.

        Raises
        ------
        MccfError
            If the file can't be written, or is one that ratings were read from.
        """
        from mccf.report.improve.exports import write_report

        return write_report(path, self)

    def to_excel(self, path: PathLike) -> Path:
        """Write a workbook with a sheet a table. In a folder, it is named `file_stem`.

        Raises
        ------
        MccfError
            If the file can't be written, or is one that ratings were read from.
        """
        from mccf.report.improve.exports import write_workbook

        return write_workbook(path, self)


def improve(
    ratings: Any,
    item: Any = None,
    where: Where | None = None,
    peers: str | None = None,
    *,
    rivals: Any = None,
    since: Any = None,
    until: Any = None,
    by: str | None = None,
    target: str | None = None,
    without: Any = None,
    words: Words | None = None,
    min_people: int = MIN_PEOPLE,
    title: str | None = None,
    labels: Mapping[str, str] | None = None,
    view: str | None = None,
) -> Improvement:
    """Find what to fix first, what that would gain, for whom, whether it is getting better, and against whom.

    The criterion that comes first lags its peers most, weighted by its importance to the overall rating. That is an
    association, not a cause. No model is trained. Data with no criteria or no overall rating gets the answers that
    it can support.

    Parameters
    ----------
    ratings
        `Ratings`, or anything that `read_ratings` takes.
    item
        One item, by id or name. With neither this nor `where`, the subject is all the data.
    where
        Filters. Those on item attributes choose the subject's items. Those on segments choose reviews, of the
        subject and of its peers.
    peers
        An item attribute, such as a town or a postcode. Peers are the other items that share it, or by default
        all the other items.
    rivals
        Items, by id or name, to be the peers. Each is also compared head to head.
    since, until
        The first and last day, month or year, such as "2024-03". Without `since`, ratings that changed for at least
        90 days and a fifth of the reviews are judged by the reviews since the change.
    by
        A segment or item attribute to split by.
    target
        An outcome to explain in place of the overall rating.
    without
        Criteria to leave out.
    words
        Themes of your own, as for `themes`.
    min_people
        The fewest distinct people whose scores or words are shown: as the subject, the peers, a rival, a period,
        a segment or a row of the league. `is_hidden` says whether the subject has fewer. 1 shows everything.
    title
        What the report and the workbook are called.
    labels
        What to call some criteria or segments in the advice, by their names.
    view
        The name of a question that was saved with the data set. Other arguments overrule its parts.

    Returns
    -------
    Improvement
        `advice` is the answer in words, and `first` the criteria that it names. `table`, `outcomes`, `trend`,
        `history`, `segments`, `league` and `rivals` have the figures. `report` and `to_excel` write them to a file.

    Raises
    ------
    MccfError
        If a name is unknown, no item matches, `item` names several, or a date can't be read.

    Examples
    --------
    >>> findings = improve("demo", "h001")
    >>> findings.table.columns.tolist()[:3]
    ['criterion', 'score', 'score_low']
    >>> 0.7 < findings.explained < 0.9
    True
    """
    question = {"item": item, "where": where, "peers": peers, "rivals": rivals, "since": since, "until": until}
    question |= {"by": by, "target": target, "without": without, "words": words, "min_people": min_people}
    return answer(ratings, view, pools_dates=False, **question, title=title, labels=labels)


def answer(ratings: Any, view: str | None = None, pools_dates: bool = True, **given: Any) -> Improvement:
    """Answer a question in the keywords of `improve`, laid over any view and the data set's saved work.

    With `pools_dates`, all the reviews that pass the filters count, even if the ratings have changed.
    """
    ratings = read_ratings(ratings)
    work = saved_work(ratings)
    question = with_view(given, work, view)
    ReadOptions(labels=question.get("labels"))  # which checks them
    subject = find_subject(ratings, **{name: question[name] for name in _SUBJECT_KEYWORDS if name in question})
    labels = work.labels | dict(question.get("labels", {}))
    measures = find_measures(ratings, subject.gate, question.get("target"), question.get("without"), labels)
    words = work.themes | check_words(question.get("words"))
    findings = Improvement(subject, measures, question.get("by"), words, pools_dates, question.get("title"))
    findings.question = question
    return findings


def themes(
    ratings: Any,
    item: Any = None,
    where: Where | None = None,
    peers: str | None = None,
    *,
    rivals: Any = None,
    since: Any = None,
    until: Any = None,
    target: str | None = None,
    words: Words | None = None,
    min_people: int = MIN_PEOPLE,
) -> pd.DataFrame:
    """Find the themes in the reviews' text, with how often each is raised and how it is rated.

    Large data is read once, as a cached job. `improve(...).said` also has the shares over time, and whole reviews.

    Parameters
    ----------
    ratings, item, where, peers, rivals, since, until, target, min_people
        As for `improve`. All the reviews that pass the filters count, even if the ratings have changed.
    words
        Themes of your own, such as {"waiting": ["queue", "wait"]}. A word also finds its usual endings, and "wait*"
        any ending. A found theme's name corrects that theme, or with no words removes it.

    Returns
    -------
    DataFrame
        A row a theme, the most harmful first: `theme`, `words`, `reviews`, `share`, the `peers`' share, the `effect`
        on the rating with `low` and `high`, whether it is `flagged` as clearly harmful, and `quotes`.

    Raises
    ------
    MccfError
        If there is too little text, or it is from too few people, or for the reasons that `improve` has.

    Examples
    --------
    >>> reviews = pd.DataFrame({"overall": [1, 5], "comment": ["We waited an hour.", "Lovely soup."]})
    >>> themes(reviews, words={"waiting": ["queue", "wait"]}, min_people=1)[["theme", "share", "quotes"]]
         theme  share                quotes
    0  waiting    0.5  [We waited an hour.]
    """
    findings = answer(
        ratings,
        item=item,
        where=where,
        peers=peers,
        rivals=rivals,
        since=since,
        until=until,
        target=target,
        words=words,
        min_people=min_people,
    )
    if findings.said.why_no_themes:
        raise MccfError(findings.said.why_no_themes)
    return findings.said.table
