"""All the figures about one subject. Each is computed when it is first asked for."""

from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.data.reading.headings import names_an_outcome
from mccf.insight.drivers import Drivers, find_drivers, is_ample_for_drivers
from mccf.insight.gate import Gate
from mccf.insight.league import head_to_head, league_table
from mccf.insight.means import LARGE_GROUP, Means, Reviews
from mccf.insight.measures import OVERALL, Measures, find_column
from mccf.insight.mixes import small_segments
from mccf.insight.peers import SAME_PERIODS, Benchmark, Peers
from mccf.insight.periods import History, find_history
from mccf.insight.priorities import Priorities, prioritise, review_counts
from mccf.insight.segments import Segmentation, compare_segments
from mccf.insight.shares import answer_shares, net_promoter_score, top_two_share
from mccf.insight.subject import Subject, split_choices
from mccf.insight.text.corpus import Corpus, corpus_of
from mccf.insight.text.lexicon import ThemeChoices
from mccf.insight.text.texts import has_text
from mccf.insight.text.themes import ThemeAnalysis
from mccf.insight.trends import Trend, find_trend

_TREND_COLUMNS = ["before", "after", "change", "low", "high", "verdict", "contribution", "mix"]
# The advice is about the time since a change only if that is long, and holds enough of the reviews.
_MIN_TIME_SINCE_A_CHANGE = np.timedelta64(90, "D")
_MIN_SHARE_SINCE_A_CHANGE = 0.2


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
    theme_choices
        The user's own themes, names and encoder.
    pools_dates
        Whether to use the reviews of all dates, even if the ratings have changed.
    title
        What the report is called.
    """

    def __init__(
        self,
        scope: Subject,
        measures: Measures,
        by: str | None = None,
        theme_choices: ThemeChoices | None = None,
        pools_dates: bool = False,
        title: str | None = None,
    ) -> None:
        self.scope = scope
        self.measures = measures
        if by is not None:
            by = find_column(
                "segment or item attribute", by, split_choices(scope.ratings), scope.ratings, measures.labels
            )
        self.by = by
        self.theme_choices = theme_choices or ThemeChoices()
        self.words = self.theme_choices.words
        self.pools_dates = pools_dates or scope.since is not None
        self.title = " ".join(str(title or "").split()) or f"What to improve: {scope.name}"

    # The question

    def label(self, name: str) -> str:
        """Return a measure's or a segment's name as it stands in a heading."""
        return self.measures.label(name)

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
        return "Mean of the criteria" if self.target is None else self.label(self.target)

    @property
    def gate(self) -> Gate:
        """The rule that hides small groups."""
        return self.scope.gate

    @cached_property
    def description(self) -> dict[str, str]:
        """The question in labelled lines, as they head a report."""
        lines = self.scope.description(self.now)
        lines["Target"] = self.target_label if self.target else "None"
        if self.benchmark.periods == SAME_PERIODS:
            lines["Peers"] += ", over the same periods"
        if self.ratings.weights is not None:
            lines["Weights"] = f"Every figure is weighted by {self.ratings.about.roles.get('weight', 'weight')}"
        if self.measures.left_out:
            lines["Left out"] = ", ".join(map(self.label, self.measures.left_out))
        if self.by is not None:
            lines["Split by"] = self.label(self.by)
        return lines

    @cached_property
    def file_stem(self) -> str:
        """A file name for the question, without an extension."""
        return self.file_stem_for(self.by, self.title)

    def file_stem_for(self, by: str | None, title: str) -> str:
        """Return a file name for the same question, with this split and title."""
        choices = {
            "by": by,
            "for": None if self.target == OVERALL else self.target,
            "without": " ".join(self.measures.left_out),
        }
        variant = " ".join(f"{word} {choice}" for word, choice in choices.items() if choice)
        themes = self.theme_choices
        unspoken = (title or self.title, themes.words, themes.names, themes.encoder, self.measures.labels)
        return self.scope.file_stem("improve", self.now, variant, unspoken)

    # The reviews

    @cached_property
    def now(self) -> pd.Timestamp | None:
        """The date of the last lasting change in the ratings, if the advice is about the time since."""
        if self.pools_dates or self.course is None or self.ratings.times is None or not self.course.changes:
            return None
        times = self.ratings.times[self.all_rows]
        last_day = np.nanmax(times).astype("datetime64[D]")
        for change in reversed(self.course.changes):
            is_long = last_day + 1 - change.date >= _MIN_TIME_SINCE_A_CHANGE
            if is_long and np.mean(times >= change.date) >= _MIN_SHARE_SINCE_A_CHANGE:
                return pd.Timestamp(change.date)
        return None

    @cached_property
    def all_rows(self) -> np.ndarray:
        """The rows of the subject's reviews that pass the filters, before and after any change."""
        return self.scope.rows(self.scope.is_chosen)

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows of the reviews that the advice is about: the subject's, since `now`."""
        return self.scope.rows(self.scope.is_chosen, self.now)

    @cached_property
    def peers(self) -> Peers:
        """The peers' reviews, since `now`."""
        return Peers(self.scope, self.measures, self.scope.peer_items(self.now), self.now)

    @cached_property
    def benchmark(self) -> Benchmark:
        """The peers' means, like for like."""
        return self.peers.benchmark(self.rows)

    @cached_property
    def answered(self) -> Reviews:
        """The reviews that the advice is about, with all the measures."""
        return self.measures.reviews.take(self.rows)

    def means(self, names: list[str]) -> Means:
        """Return the subject's means of these measures."""
        return self.answered.means.select_columns(self.measures.positions(names))

    @property
    def reviews(self) -> int:
        """The number of the subject's reviews that pass the filters. A hidden subject has none."""
        return len(self.all_rows)

    @property
    def peer_reviews(self) -> int:
        """The number of the peers' reviews."""
        return int(self.scope.item_sizes(self.now)[0][self.peers.items].sum())

    @property
    def peer_items(self) -> int:
        """The number of peers with reviews that pass the filters."""
        return int(np.count_nonzero(self.peers.items))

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

    def _peer_means(self, names: list[str]) -> Means:
        return self.benchmark.means.select_columns(self.measures.positions(names))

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
            if is_ample_for_drivers(self.measures.select(rows[:LARGE_GROUP], names)):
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
        names = [self.target, *measures.criteria]

        def find() -> Drivers:
            return find_drivers(measures.select(self.driver_rows, names), measures.is_outcome, measures.midpoints)

        are_everyones = len(self.driver_rows) == self.scope.item_sizes()[0].sum()
        return self.scope.remember(("drivers", measures.version, tuple(names)), find) if are_everyones else find()

    # Priorities

    @cached_property
    def priorities(self) -> Priorities:
        """The criteria, ranked by what to fix first."""
        return self._prioritise(self.measures, self.drivers)

    @property
    def table(self) -> pd.DataFrame:
        """The criteria's scores, importances and gaps to the peers, in order of priority."""
        return self.priorities.table

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The share of answers at each level, with a row per criterion and a column per level."""
        names = self.table["criterion"].tolist()
        criteria = self.measures.criteria
        shares = answer_shares(self._criteria_reviews(self.measures), *self.measures.ends(criteria))
        return shares.set_axis(pd.Index(criteria, name="criterion")).loc[names]

    @property
    def inverse_criteria(self) -> list[str]:
        """The criteria of which less is better."""
        return list(compress(self.measures.criteria, self.drivers.is_inverse))

    @property
    def first(self) -> list[str]:
        """The criteria to fix first: one, several that can't be told apart, or none."""
        return self.priorities.first

    @property
    def strengths(self) -> list[str]:
        """The criteria that are significantly ahead of the peers, the one that counts most first."""
        table = self.table
        ahead = table[(table["standing"] == "ahead") & (table["note"] == "")]
        weighted_lead = ahead["gap"].abs() * ahead["importance"].fillna(1)
        order = weighted_lead.sort_values().index[::-1]
        return ahead.loc[order, "criterion"].tolist()

    def first_without(self, criterion: str) -> list[str]:
        """Return what would come first on the same reviews, with one criterion left out."""
        remaining = [name for name in self.measures.criteria if name != criterion]
        measures = replace(self.measures, criteria=remaining)
        return self._prioritise(measures, self._find_drivers(measures)).first

    def _prioritise(self, measures: Measures, drivers: Drivers) -> Priorities:
        peers = self._peer_means(measures.criteria)
        worse = np.where(self.trend.index.isin(self.inverse_criteria), "rising", "falling")
        worsening = self.trend.index[self.trend["verdict"] == worse].tolist()
        return prioritise(measures, self._criteria_reviews(measures), peers, drivers, worsening)

    def _criteria_reviews(self, measures: Measures) -> Reviews:
        return self.answered.select_columns(measures.positions(measures.criteria))

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """The means of the overall rating, the target and each outcome, with their top two boxes and NPS."""
        wanted = dict.fromkeys([OVERALL, self.target, *self.measures.outcomes])
        names = [name for name in wanted if name is not None and name in self.measures.names]
        reviews = self.answered.select_columns(self.measures.positions(names))
        means = self.means(names)
        scale_low, scale_high = self.measures.ends(names)
        is_outcome = np.array([self._is_outcome(name) for name in names], bool)
        has_nps = is_outcome & (scale_high == 10) & (scale_low >= 0)
        nps = (net_promoter_score(reviews) if has_nps.any() else means).where(has_nps)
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
        segments = {name: values.codes[self.all_rows] + 1 for name, values in small_segments(self.ratings).items()}
        return find_trend(reviews, self.ratings.times[self.all_rows], self.target is not None, segments)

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
            "mix": comparison.mix if comparison.within or comparison.within_segment else np.nan,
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
        return ThemeAnalysis(self.scope, self.measures, self._corpus(), self.theme_choices, self.now)

    @cached_property
    def complaints(self) -> dict[str, list[str]]:
        """Quotes from those who score it low, for each criterion that comes first and has any."""
        if not self.has_text:
            return {}
        quotes_by_criterion = {name: self.said.complaints(name, name in self.inverse_criteria) for name in self.first}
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
        return head_to_head(self.scope, self.measures, self.now, self.inverse_criteria)
