"""All the figures about one subject. Each is computed when it is first asked for."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from mccf.data.attributes import find_name
from mccf.data.ratings import Ratings
from mccf.data.reading.headings import names_an_outcome
from mccf.insight.drivers import Drivers, find_drivers, is_ample_for_drivers
from mccf.insight.gate import Gate
from mccf.insight.league import head_to_head, league_table
from mccf.insight.means import Means, Reviews
from mccf.insight.measures import OVERALL, Measures, label
from mccf.insight.periods import History, find_history
from mccf.insight.priorities import Priorities, prioritise, review_counts
from mccf.insight.segments import Segmentation, compare_segments
from mccf.insight.shares import net_promoter_score, top_two_share
from mccf.insight.subject import Subject, split_choices
from mccf.insight.text.corpus import Corpus, corpus_of
from mccf.insight.text.lexicon import Words, check_words
from mccf.insight.text.texts import has_text
from mccf.insight.text.themes import ThemeAnalysis
from mccf.insight.trends import Trend, find_trend

_TREND_COLUMNS = ["before", "after", "change", "low", "high", "verdict", "contribution"]


class Analysis:
    """The figures about one subject, with 95% intervals. docs/improve.md describes the tables' columns.

    Parameters
    ----------
    scope
        The items and reviews that the question is about.
    measures
        The target and the criteria.
    by
        A segment or item attribute to split by.
    words
        The user's own themes.
    pools_dates
        Whether to use the reviews of all dates, even if the ratings have changed.
    """

    label = staticmethod(label)

    def __init__(
        self,
        scope: Subject,
        measures: Measures,
        by: str | None = None,
        words: Words | None = None,
        pools_dates: bool = False,
    ) -> None:
        self.scope = scope
        self.measures = measures
        by = None if by is None else scope.ratings.recipe.label_of(by)
        self.by = None if by is None else find_name("segment or item attribute", by, split_choices(scope.ratings))
        self.words = check_words(words)
        self.pools_dates = pools_dates or scope.since is not None

    # The question

    @property
    def ratings(self) -> Ratings:
        """The whole data set."""
        return self.scope.ratings

    @property
    def subject(self) -> str:
        """The subject's name, as it stands in a sentence."""
        return self.scope.name

    @property
    def item(self) -> str | None:
        """The subject's id, if it is one item."""
        return self.scope.item

    @property
    def target(self) -> str | None:
        """The measure that the criteria are to explain, if the data has one."""
        return self.measures.target

    @property
    def target_label(self) -> str:
        """The heading of the score that the league ranks by."""
        return "Mean of the criteria" if self.target is None else label(self.target)

    @property
    def gate(self) -> Gate:
        """The rule that hides small groups."""
        return self.scope.gate

    @cached_property
    def description(self) -> dict[str, str]:
        """The question in labelled lines, as they head a report."""
        lines = self.scope.description(self.now)
        lines["Target"] = self.target_label if self.target else "None"
        if self.measures.left_out:
            lines["Left out"] = ", ".join(map(label, self.measures.left_out))
        if self.by is not None:
            lines["Split by"] = label(self.by)
        return lines

    @cached_property
    def file_stem(self) -> str:
        """A file name for the question, without an extension."""
        choices = {
            "by": self.by,
            "for": None if self.target == OVERALL else self.target,
            "without": " ".join(self.measures.left_out),
        }
        variant = " ".join(f"{word} {choice}" for word, choice in choices.items() if choice)
        return self.scope.file_stem("improve", self.now, variant)

    # The reviews

    @property
    def now(self) -> pd.Timestamp | None:
        """The date when the ratings last changed, if the advice is about the time since."""
        if self.pools_dates or self.course is None or not self.course.changes:
            return None
        return self.course.date

    @cached_property
    def all_rows(self) -> np.ndarray:
        """The rows of the subject's reviews that pass the filters, before and after any change."""
        return self.scope.rows(self.scope.is_chosen)

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows of the reviews that the advice is about: the subject's, since `now`."""
        return self.scope.rows(self.scope.is_chosen, self.now)

    @cached_property
    def peer_rows(self) -> np.ndarray:
        """The rows of the peers' reviews, since `now`."""
        return self.scope.peer_rows(self.now)

    @property
    def reviews(self) -> int:
        """The number of the subject's reviews that pass the filters. A hidden subject has none."""
        return len(self.all_rows)

    @property
    def peer_reviews(self) -> int:
        """The number of the peers' reviews."""
        return len(self.peer_rows)

    @property
    def peer_items(self) -> int:
        """The number of peers with reviews that pass the filters."""
        reviews_by_item = np.bincount(self.ratings.items[self.peer_rows])
        return int(np.count_nonzero(reviews_by_item))

    @cached_property
    def is_hidden(self) -> bool:
        """Whether the subject has reviews, but from too few people to show."""
        return not self.reviews and self.scope.is_hidden(self.scope.is_chosen)

    @cached_property
    def peers_are_hidden(self) -> bool:
        """Whether the peers have reviews, but from too few people to show."""
        return not self.peer_reviews and self.scope.is_hidden(self.scope.is_peer, self.now)

    @cached_property
    def hidden_items(self) -> np.ndarray:
        """A mask of the subject's items and its peers that have too few people to be shown alone."""
        return self.scope.hidden_items(self.scope.is_chosen | self.scope.is_peer, self.now)

    @cached_property
    def _peers(self) -> Reviews:
        return self.measures.reviews.take(self.peer_rows)

    def _peer_means(self, names: list[str]) -> Means:
        return self._peers.means.select_columns(self.measures.positions(names))

    # Drivers

    @cached_property
    def drivers(self) -> Drivers:
        """The criteria's importances and gains."""
        return self._find_drivers(self.measures)

    @cached_property
    def driver_rows(self) -> np.ndarray:
        """The closest rows that are enough for drivers: the subject's now, or ever, or else everyone's."""
        if self.target is None:
            return self.rows
        names = [self.target, *self.measures.criteria]
        all_items = np.ones(len(self.scope.items), bool)
        widening_scopes = [
            (self.scope.is_chosen, self.now),
            (self.scope.is_chosen, None),
            (all_items, None),
        ]
        for items, since in widening_scopes:
            rows = self.scope.rows(items, since)
            if is_ample_for_drivers(self.measures.select(rows, names)):
                return rows
        return np.arange(len(self.ratings))

    @property
    def explained(self) -> float:
        """The share of the target's variance that the weighed criteria explain: R squared."""
        return self.drivers.explained

    @property
    def explained_low(self) -> float:
        """The lower end of the interval for `explained`."""
        return self.drivers.explained_low

    @property
    def explained_high(self) -> float:
        """The upper end of the interval for `explained`."""
        return self.drivers.explained_high

    def _find_drivers(self, measures: Measures) -> Drivers:
        if self.target is None or not len(self.rows):
            return Drivers.unknown(len(measures.criteria))
        reviews = measures.select(self.driver_rows, [self.target, *measures.criteria])
        return find_drivers(reviews, measures.is_outcome)

    # Priorities

    @cached_property
    def priorities(self) -> Priorities:
        """The criteria, ranked by what to fix first."""
        return self._prioritise(self.measures, self.drivers)

    @property
    def table(self) -> pd.DataFrame:
        """The criteria's scores, importances and gaps to the peers, in order of priority."""
        return self.priorities.table

    @property
    def first(self) -> list[str]:
        """The criteria to fix first: one, several that can't be told apart, or none."""
        return self.priorities.first

    @property
    def strengths(self) -> list[str]:
        """The criteria that are significantly ahead of the peers, the one that counts most first."""
        table = self.table
        ahead = table[(table["standing"] == "ahead") & (table["note"] == "")]
        weighted_lead = ahead["gap"] * ahead["importance"].fillna(1)
        order = weighted_lead.sort_values().index[::-1]
        return ahead.loc[order, "criterion"].tolist()

    def first_without(self, criterion: str) -> list[str]:
        """Return what would come first on the same reviews, with one criterion left out."""
        remaining = [name for name in self.measures.criteria if name != criterion]
        measures = replace(self.measures, criteria=remaining)
        return self._prioritise(measures, self._find_drivers(measures)).first

    def _prioritise(self, measures: Measures, drivers: Drivers) -> Priorities:
        reviews = measures.select(self.rows, measures.criteria)
        peers = self._peer_means(measures.criteria)
        is_falling = self.trend["verdict"] == "falling"
        return prioritise(measures, reviews, peers, drivers, self.trend.index[is_falling].tolist())

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """The means of the overall rating, the target and each outcome, with their top two boxes and NPS."""
        wanted = dict.fromkeys([OVERALL, self.target, *self.measures.outcomes])
        names = [name for name in wanted if name is not None and name in self.measures.names]
        reviews = self.measures.select(self.rows, names)
        means = reviews.means
        scale_low, scale_high = self.measures.ends(names)
        is_outcome = np.array([self._is_outcome(name) for name in names], bool)
        has_nps = is_outcome & (scale_high == 10) & (scale_low >= 0)
        nps = net_promoter_score(reviews).where(has_nps)
        columns = {
            "score": means.value,
            "low": np.maximum(means.low, scale_low),
            "high": np.minimum(means.high, scale_high),
            "reviews": review_counts(means),
            "peers": self._peer_means(names).value,
            "top_two": top_two_share(reviews, scale_low, scale_high),
            "nps": nps.value,
            "nps_low": np.maximum(nps.low, -100),
            "nps_high": np.minimum(nps.high, 100),
            "is_share": (scale_low == 0) & (scale_high == 1),
        }
        return pd.DataFrame(columns, pd.Index(names, name="measure"))

    def _is_outcome(self, measure: str) -> bool:
        """Return whether a measure is an outcome. The overall rating is one if its column was named like one."""
        source_column = self.ratings.about.roles.get(measure, "")
        return names_an_outcome(source_column) or measure in self.measures.outcomes

    # Change over time

    @cached_property
    def course(self) -> Trend | None:
        """The change points, and the comparison around the last. It is None if too few reviews have dates."""
        if self.ratings.times is None:
            return None
        reviews = self.measures.select(self.all_rows, self.measures.tracked)
        return find_trend(reviews, self.ratings.times[self.all_rows], has_target=self.target is not None)

    @cached_property
    def trend(self) -> pd.DataFrame:
        """Each measure's mean before and after, and its contribution to the change in the target."""
        comparison = self.course
        if comparison is None:
            return pd.DataFrame(columns=_TREND_COLUMNS).rename_axis("measure")
        columns = {
            "before": comparison.before,
            "after": comparison.after,
            "change": comparison.change.value,
            "low": comparison.change.low,
            "high": comparison.change.high,
            "verdict": comparison.verdicts,
            "contribution": np.nan,
        }
        table = pd.DataFrame(columns, pd.Index(self.measures.tracked, name="measure"))
        contributions = table["change"][self.measures.criteria] * self.drivers.gain.value
        table.loc[contributions.index, "contribution"] = contributions
        if contributions.notna().any():
            unexplained = table.loc[self.target, "change"] - contributions.sum()
            table.loc[self.target, "contribution"] = unexplained
        return table

    @property
    def history(self) -> pd.DataFrame:
        """The means over time, with a row per period and measure."""
        return self._history.table

    @property
    def has_hidden_periods(self) -> bool:
        """Whether `history` leaves out a period that has too few people."""
        return self._history.has_hidden_periods

    @property
    def over_time(self) -> pd.DataFrame:
        """The criteria's means, with a row per period and a column per criterion."""
        scores = self.history.pivot(index="period", columns="measure", values="score")
        criteria = scores.reindex(columns=self.measures.criteria).dropna(how="all")
        return criteria.rename_axis(index=None, columns=None)

    @cached_property
    def _history(self) -> History:
        if self.ratings.times is None:
            times = np.full(self.reviews, "NaT", "datetime64[s]")
        else:
            times = self.ratings.times[self.all_rows]
        names = self.measures.tracked
        reviews = self.measures.select(self.all_rows, names)
        subtotals = [] if self.course is None else self.course.compared_periods(times)
        return find_history(reviews, times, names, self.measures.ends(names), subtotals)

    # Segments

    @cached_property
    def segmentation(self) -> Segmentation:
        """The split into groups, which is empty without `by`."""
        if self.by is None:
            return Segmentation()
        return compare_segments(self.scope, self.measures, self.by, self.now, self.drivers)

    @property
    def segments(self) -> pd.DataFrame:
        """Each group's score on the target, and what it should fix first."""
        return self.segmentation.groups

    @property
    def segment_criteria(self) -> pd.DataFrame:
        """The scores and gains, with a row per group and criterion."""
        return self.segmentation.criteria

    # Review text

    @property
    def has_text(self) -> bool:
        """Whether the data has review text."""
        return has_text(self.ratings)

    @property
    def needs_text(self) -> bool:
        """Whether the advice must come from the themes, since there are no criteria."""
        return self.has_text and not self.measures.criteria

    @cached_property
    def said(self) -> ThemeAnalysis:
        """The themes of the subject's reviews."""
        return ThemeAnalysis(self.scope, self.measures, self._corpus(), self.words, self.now)

    @cached_property
    def complaints(self) -> dict[str, list[str]]:
        """Quotes from those who score it low, for each criterion that comes first and has any."""
        if not self.has_text:
            return {}
        quotes_by_criterion = {criterion: self.said.complaints(criterion) for criterion in self.first}
        return {criterion: quotes for criterion, quotes in quotes_by_criterion.items() if quotes}

    def _corpus(self) -> Corpus:
        """Return the indexed text. `mccf.improve` overrides this with a cached job, which this layer can't import."""
        return corpus_of(self.ratings)

    # Other items

    @cached_property
    def league(self) -> pd.DataFrame:
        """The subject's items and their peers, ranked."""
        return league_table(self.scope, self.measures, self.now)

    @property
    def rank(self) -> int | None:
        """The subject's place in the league, if it is one item and is listed."""
        ranks = self.league.loc[self.league["item"] == self.item, "rank"]
        return int(ranks.iloc[0]) if len(ranks) else None

    @cached_property
    def rivals(self) -> pd.DataFrame:
        """The gaps to each named rival, with a row per rival and measure."""
        return head_to_head(self.scope, self.measures, self.now)
