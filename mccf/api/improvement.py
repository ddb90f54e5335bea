"""`mccf.improve`, `mccf.themes` and `mccf.mentions`, which say what to fix first and what the reviews are about."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mccf.api.corpora import corpus_for, usable_encoder
from mccf.api.views import as_view, view_name, with_view
from mccf.data.attributes import Where
from mccf.data.datasets.catalogue import read_ratings
from mccf.data.datasets.saved_work import SavedWork, change_saved_work, saved_work
from mccf.data.reading.options import ReadOptions
from mccf.data.spec import IN_MEMORY
from mccf.errors import MccfError
from mccf.insight.findings import Findings
from mccf.insight.gate import MIN_PEOPLE
from mccf.insight.measures import find_measures
from mccf.insight.subject import find_subject
from mccf.insight.text.corpus import Corpus
from mccf.insight.text.encoder import encoder_name
from mccf.insight.text.lexicon import ThemeChoices, Words, check_names, check_words
from mccf.insight.text.themes import ThemeAnalysis
from mccf.storage.files import PathLike

_SUBJECT_KEYWORDS = ("item", "where", "peers", "rivals", "since", "until", "min_people")
_log = logging.getLogger("mccf")


class Improvement(Findings):
    """The findings of `improve`. `advice` is the answer in words, and docs/improve.md describes the tables."""

    question: dict[str, Any]  # the keywords that it was asked with

    def save(self, view: str | None = None) -> None:
        """Keep the given themes, names and labels with the data set, and with `view`, the question under that name.

        Raises
        ------
        MccfError
            If the ratings came from a DataFrame, and so have no place to keep it.
        """
        question = dict(self.question)
        words = check_words(question.pop("words", None))
        question.pop("names", None)
        names = self.theme_choices.names
        recipe = self.ratings.recipe
        labels = dict(self.ratings.spec.options.get("labels") or {})
        labels |= {recipe.label_of(name): label for name, label in (question.pop("labels", None) or {}).items()}
        views = {} if view is None else {view_name(view): as_view(question)}

        def add(work: SavedWork) -> SavedWork:
            work = replace(work, themes=work.themes | words, theme_names=work.theme_names | names)
            return replace(work, labels=work.labels | labels, views=work.views | views)

        change_saved_work(self.ratings, add)

    def _corpus(self) -> Corpus:
        """Read the text. Once a newly chosen encoder has worked, the data set remembers it."""
        chosen = self.theme_choices.encoder
        is_new = chosen is not None and chosen != saved_work(self.ratings).encoder
        encoder = usable_encoder(self.ratings, chosen, is_remembered=not is_new)
        corpus = corpus_for(self.ratings, encoder)
        if is_new and encoder and self.ratings.spec.source != IN_MEMORY:
            change_saved_work(self.ratings, lambda work: replace(work, encoder=encoder))
        return corpus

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
    names: Mapping[str, str] | None = None,
    encoder: str | PathLike | bool | None = None,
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
    words, names, encoder
        As for `themes`.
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
    return answer(ratings, view, False, encoder, **question, title=title, labels=labels, names=names)


def answer(
    ratings: Any, view: str | None = None, pools_dates: bool = True, encoder: Any = None, **given: Any
) -> Improvement:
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
    words = check_words(question.get("words"))
    first_names = {name: first for first, name in work.theme_names.items()}
    names = {first_names.get(old, old): new for old, new in check_names(question.get("names")).items()}
    choices = ThemeChoices(
        words=work.themes | words,
        names=work.theme_names | names,
        saved=frozenset({*work.themes, *work.theme_names} - {*words, *names}),
        encoder=work.encoder if encoder is None else encoder_name(encoder),
    )
    findings = Improvement(subject, measures, question.get("by"), choices, pools_dates, question.get("title"))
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
    names: Mapping[str, str] | None = None,
    encoder: str | PathLike | bool | None = None,
) -> pd.DataFrame:
    """Find what the reviews complain of and praise, and what each complaint costs. Each criterion is a theme too.

    Large data is read once, as a cached job. `improve(...).said` also has the shares over time, and whole reviews.

    Parameters
    ----------
    ratings, item, where, peers, rivals, since, until, target, min_people
        As for `improve`. All the reviews that pass the filters count, even if the ratings have changed.
    words
        Themes of your own, such as {"waiting": ["queue", "wait"]}. A word also finds its usual endings, and "wait*"
        any ending. A found theme's name corrects that theme, or with no words removes it.
    names
        New names for some themes, by their present names.
    encoder
        A sentence encoder that reads tone better, widens the themes, and joins languages: a model's name on Hugging
        Face, which is downloaded, or a folder, or True for the default. The data set remembers it. None uses the
        data set's choice, and False none.

    Returns
    -------
    DataFrame
        A row a theme, the costliest first: `theme`, `words`, the shares of the reviews with `complaints` and `praise`,
        the `cost` in rating, whether it is `flagged` as clearly costly, and `quotes`. docs/improve.md has the rest.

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
        names=names,
        encoder=encoder,
    )
    if findings.said.why_no_themes:
        raise MccfError(findings.said.why_no_themes)
    return _said(findings).table


def mentions(
    ratings: Any,
    item: Any = None,
    where: Where | None = None,
    *,
    since: Any = None,
    until: Any = None,
    words: Words | None = None,
    min_people: int = MIN_PEOPLE,
    names: Mapping[str, str] | None = None,
    encoder: str | PathLike | bool | None = None,
) -> pd.DataFrame:
    """List the clauses of the reviews, with their themes and tones. The arguments are those of `themes`.

    Returns
    -------
    DataFrame
        A row for each clause and theme: `row` (its position in `ratings.texts`), `column`, `theme`, `text`, `tone`
        from -1 to 1, and `stance`: "complaint", "praise" or "neutral". A clause with no theme has one row, whose
        theme is None.

    Raises
    ------
    MccfError
        If there is no text, or it is from too few people, or for the reasons that `improve` has.

    Examples
    --------
    >>> reviews = pd.DataFrame({"overall": [2, 5], "comment": ["Good view, but a dirty bath.", "Lovely soup."]})
    >>> mentions(reviews, words={"bath": ["bath"]}, min_people=1)[["theme", "text", "stance"]]
      theme               text     stance
    0  None         Good view,     praise
    1  bath  but a dirty bath.  complaint
    2  None       Lovely soup.     praise
    """
    question = {"item": item, "where": where, "since": since, "until": until, "min_people": min_people}
    return _said(answer(ratings, encoder=encoder, **question, words=words, names=names)).mentions()


def _said(findings: Improvement) -> ThemeAnalysis:
    """Return the themes for a caller who gets only a table, and so must be told of any reviews that are left out."""
    if findings.said.left_out:
        _log.warning(findings.said.notes[-1])
    return findings.said
