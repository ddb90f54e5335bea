"""All that is found about one subject. Each part is worked out when it is first asked for."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.data.reading.names import names_an_outcome
from mccf.insight import league, measures, sentences
from mccf.insight.drivers import PEOPLE_PER_CRITERION, Drivers, answered, find_drivers
from mccf.insight.gate import Gate
from mccf.insight.means import Means, Reviews
from mccf.insight.measures import OVERALL, Measures
from mccf.insight.priorities import Priorities, prioritise, review_counts
from mccf.insight.segments import Split, split, split_name
from mccf.insight.shares import net_promoters, top_two
from mccf.insight.subject import Subject
from mccf.insight.text.corpus import Corpus, corpus_of
from mccf.insight.text.lexicon import Words, check_words
from mccf.insight.text.texts import has_text
from mccf.insight.text.themes import ThemeStudy
from mccf.insight.trends import Trend, find_trend, history

_TREND = ["before", "after", "change", "low", "high", "verdict", "contribution"]


class Findings:
    """docs/improve.md describes the tables. Intervals hold 95%."""

    label = staticmethod(measures.label)

    def __init__(
        self,
        scope: Subject,
        columns: Measures,
        by: str | None = None,
        words: Words | None = None,
        pools_dates: bool = False,
    ) -> None:
        """With `pools_dates`, a change in the ratings leaves no review out."""
        self.scope = scope
        self.measures = columns
        self.by = None if by is None else split_name(scope, by)
        self.words = check_words(words)
        self.pools_dates = pools_dates or scope.since is not None

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.headline}>"

    # What it is about

    @property
    def ratings(self) -> Ratings:
        return self.scope.ratings

    @property
    def subject(self) -> str:
        return self.scope.name

    @property
    def item(self) -> str | None:
        return self.scope.item

    @property
    def target(self) -> str | None:
        return self.measures.target

    @property
    def target_label(self) -> str:
        return "Mean of the criteria" if self.target is None else self.label(self.target)

    @property
    def reviews(self) -> int:
        """All that pass the filters, before and after any change. A hidden subject has none."""
        return len(self.all_rows)

    @property
    def gate(self) -> Gate:
        return self.scope.gate

    @cached_property
    def is_hidden(self) -> bool:
        """Whether the subject has reviews, but from too few people to show."""
        return not self.reviews and self.scope.is_hidden(self.scope.chosen)

    @cached_property
    def peers_are_hidden(self) -> bool:
        return not self.peer_reviews and self.scope.is_hidden(self.scope.others, self.now)

    @cached_property
    def hidden_items(self) -> np.ndarray:
        """A mask of the subject's items and its peers that have too few people to be shown alone."""
        return self.scope.hidden_items(self.scope.chosen | self.scope.others, self.now)

    @property
    def now(self) -> pd.Timestamp | None:
        """When the ratings last changed, if the advice is about the time since."""
        if self.pools_dates or self.course is None or not self.course.changes:
            return None
        return self.course.date

    @cached_property
    def all_rows(self) -> np.ndarray:
        return self.scope.rows(self.scope.chosen)

    @cached_property
    def rows(self) -> np.ndarray:
        """The reviews that the advice is about."""
        return self.scope.rows(self.scope.chosen, self.now)

    @cached_property
    def peer_rows(self) -> np.ndarray:
        return self.scope.peer_rows(self.now)

    @property
    def peer_reviews(self) -> int:
        return len(self.peer_rows)

    @property
    def peer_items(self) -> int:
        """How many peers have reviews that pass the filters."""
        return int(np.count_nonzero(np.bincount(self.ratings.items[self.peer_rows])))

    @cached_property
    def described(self) -> dict[str, str]:
        described = self.scope.described(self.now) | {"Target": self.target_label if self.target else "None"}
        if self.measures.left_out:
            described["Left out"] = ", ".join(map(self.label, self.measures.left_out))
        if self.by is not None:
            described["Split by"] = self.label(self.by)
        return described

    @cached_property
    def file_stem(self) -> str:
        choices = {
            "by": self.by,
            "for": None if self.target == OVERALL else self.target,
            "without": " ".join(self.measures.left_out),
        }
        variant = " ".join(f"{word} {choice}" for word, choice in choices.items() if choice)
        return self.scope.file_stem("improve", self.now, variant)

    # The answer

    @property
    def headline(self) -> str:
        return self._sentences[0]

    @property
    def advice(self) -> str:
        return " ".join(self._sentences)

    @cached_property
    def _sentences(self) -> list[str]:
        return sentences.advice(self)

    @cached_property
    def notes(self) -> list[str]:
        return sentences.notes(self)

    @property
    def first(self) -> list[str]:
        """One criterion, several that can't be told apart, or none."""
        return self.priorities.first

    @property
    def strengths(self) -> list[str]:
        """The criteria that are clearly ahead of the peers, the one that counts most first."""
        ahead = self.table[(self.table["standing"] == "ahead") & (self.table["note"] == "")]
        return ahead.loc[(ahead["gap"] * ahead["importance"].fillna(1)).sort_values().index[::-1], "criterion"].tolist()

    @property
    def table(self) -> pd.DataFrame:
        return self.priorities.table

    @property
    def explained(self) -> float:
        """The share of the target's variance that the weighed criteria explain."""
        return self.drivers.explained[0]

    @property
    def explained_low(self) -> float:
        return self.drivers.explained[1]

    @property
    def explained_high(self) -> float:
        return self.drivers.explained[2]

    @cached_property
    def priorities(self) -> Priorities:
        return self._prioritise(self.measures, self.drivers)

    def first_without(self, criterion: str) -> list[str]:
        """What would come first, on the same reviews."""
        fewer = replace(self.measures, criteria=[name for name in self.measures.criteria if name != criterion])
        return self._prioritise(fewer, self._find_drivers(fewer)).first

    def _prioritise(self, columns: Measures, drivers: Drivers) -> Priorities:
        own = columns.of(self.rows, columns.criteria)
        peers = self._peer_means(columns.criteria)
        fallen = self.trend.index[self.trend["verdict"] == "falling"].tolist()
        return prioritise(columns, own, peers, drivers, fallen)

    def _peer_means(self, names: list[str]) -> Means:
        return self._peers.means.columns(self.measures.positions(names))

    @cached_property
    def _peers(self) -> Reviews:
        return self.measures.reviews.take(self.peer_rows)

    def _find_drivers(self, columns: Measures) -> Drivers:
        if self.target is None or not len(self.rows):
            return Drivers.unknown(len(columns.criteria))
        return find_drivers(columns.of(self.driver_rows, [self.target, *columns.criteria]), columns.are_outcomes)

    @cached_property
    def driver_rows(self) -> np.ndarray:
        """The closest reviews that are enough for drivers: the subject's now, or ever, or else everyone's."""
        if self.target is None:
            return self.rows
        names = [self.target, *self.measures.criteria]
        everyone = np.ones(len(self.scope.items), bool)
        for items, since in [(self.scope.chosen, self.now), (self.scope.chosen, None), (everyone, None)]:
            rows = self.scope.rows(items, since)
            if answered(self.measures.of(rows, names)).people >= PEOPLE_PER_CRITERION * len(self.measures.criteria):
                return rows
        return np.arange(len(self.ratings))

    @cached_property
    def drivers(self) -> Drivers:
        return self._find_drivers(self.measures)

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """The overall rating, the target and each outcome, with their top two boxes and NPS."""
        wanted = dict.fromkeys([OVERALL, self.target, *self.measures.outcomes])
        names = [name for name in wanted if name is not None and name in self.measures.names]
        own = self.measures.of(self.rows, names)
        low, high = self.measures.ends(names)
        is_outcome = [
            names_an_outcome(self.ratings.about.roles.get(name, "")) or name in self.measures.outcomes for name in names
        ]
        nps = net_promoters(own).only(np.array(is_outcome, bool) & (high == 10) & (low >= 0))
        columns = {
            "score": own.means.value,
            "low": np.maximum(own.means.low, low),
            "high": np.minimum(own.means.high, high),
            "reviews": review_counts(own.means),
            "peers": self._peer_means(names).value,
            "top_two": top_two(own, low, high),
            "nps": nps.value,
            "nps_low": np.maximum(nps.low, -100),
            "nps_high": np.minimum(nps.high, 100),
            "is_share": (low == 0) & (high == 1),
        }
        return pd.DataFrame(columns, pd.Index(names, name="measure"))

    # Is it getting better?

    @cached_property
    def course(self) -> Trend | None:
        if self.ratings.times is None:
            return None
        reviews = self.measures.of(self.all_rows, self.measures.tracked)
        return find_trend(reviews, self.ratings.times[self.all_rows], self.target is not None)

    @cached_property
    def trend(self) -> pd.DataFrame:
        course = self.course
        if course is None:
            return pd.DataFrame(columns=_TREND).rename_axis("measure")
        change = course.change
        columns = [course.before, course.after, change.value, change.low, change.high, course.verdicts, np.nan]
        trend = pd.DataFrame(dict(zip(_TREND, columns, strict=True)), pd.Index(self.measures.tracked, name="measure"))
        parts = trend["change"][self.measures.criteria] * self.drivers.gain.value
        trend.loc[parts.index, "contribution"] = parts
        if parts.notna().any():
            trend.loc[self.target, "contribution"] = trend.loc[self.target, "change"] - parts.sum()
        return trend

    @property
    def trend_summary(self) -> str:
        return " ".join(sentences.trend(self))

    @property
    def history(self) -> pd.DataFrame:
        return self._history[0]

    @property
    def has_hidden_periods(self) -> bool:
        return self._history[1]

    @cached_property
    def _history(self) -> tuple[pd.DataFrame, bool]:
        names = self.measures.tracked
        times = self.ratings.times
        dates = np.full(self.reviews, "NaT", "datetime64[s]") if times is None else times[self.all_rows]
        return history(self.measures.of(self.all_rows, names), dates, names, self.measures.ends(names), self.course)

    @property
    def over_time(self) -> pd.DataFrame:
        """A row a period, a column a criterion."""
        scores = self.history.pivot(index="period", columns="measure", values="score")
        return scores.reindex(columns=self.measures.criteria).dropna(how="all").rename_axis(index=None, columns=None)

    # For whom?

    @cached_property
    def split(self) -> Split:
        return Split() if self.by is None else split(self.scope, self.measures, self.by, self.now, self.drivers)

    @property
    def segments(self) -> pd.DataFrame:
        return self.split.groups

    @property
    def segment_criteria(self) -> pd.DataFrame:
        return self.split.criteria

    @property
    def differences(self) -> list[str]:
        return [] if self.by is None else sentences.differences(self)

    # What do they say?

    @property
    def has_text(self) -> bool:
        return has_text(self.ratings)

    @property
    def needs_text(self) -> bool:
        """With no criteria, the themes are the advice."""
        return self.has_text and not self.measures.criteria

    @cached_property
    def said(self) -> ThemeStudy:
        return ThemeStudy(self.scope, self.measures, self._corpus(), self.words, self.now)

    @cached_property
    def complaints(self) -> dict[str, list[str]]:
        """For each criterion that comes first, quotes from those who score it low."""
        quotes = {criterion: self.said.complaints(criterion) for criterion in self.first if self.has_text}
        return {criterion: own for criterion, own in quotes.items() if own}

    def _corpus(self) -> Corpus:
        """`mccf.improve` overrides this with a cached job, which this layer can't import."""
        return corpus_of(self.ratings)

    # Against whom?

    @cached_property
    def league(self) -> pd.DataFrame:
        return league.league(self.scope, self.measures, self.now)

    @property
    def rank(self) -> int | None:
        ranks = self.league.loc[self.league["item"] == self.item, "rank"]
        return int(ranks.iloc[0]) if len(ranks) else None

    @cached_property
    def rivals(self) -> pd.DataFrame:
        return league.head_to_head(self.scope, self.measures, self.now)
