"""The figures of one subject's themes: how many complain and praise, what that costs, and how it compares."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from mccf.errors import counted
from mccf.insight.labels import together
from mccf.insight.means import (
    MIN_SAMPLE_SIZE,
    Estimate,
    Reviews,
    are_significant,
    count_people_by,
    label_differences,
    label_standings,
    safe_divide,
)
from mccf.insight.peers import Peers
from mccf.insight.periods import chart_periods, shown_periods
from mccf.insight.shares import wilson_interval
from mccf.insight.text.clauses import COMPLAINT_BELOW
from mccf.insight.text.effects import complaint_effects, theme_effects
from mccf.insight.text.mentions import Mentions, ThemeMentions
from mccf.insight.text.quotes import CANDIDATES

_HISTORY_COLUMNS = ["period", "start", "theme", "share", "low", "high", "reviews"]
_HISTORY_COLUMNS += ["complaints", "complaints_low", "complaints_high"]
_LISTED_COMPLAINTS = 3


class _Group:
    """Some reviews with their weights, of which shares are taken."""

    def __init__(self, rows: np.ndarray, weights: np.ndarray, people: int) -> None:
        self._rows = rows
        self._weights = weights
        self._is_even = not len(weights) or not np.ptp(weights)
        efficiency = 1.0 if self._is_even else weights.sum() ** 2 / (weights @ weights) / len(weights)
        self.size = people * efficiency  # Kish's effective number of people

    def counts(self, masks: list[np.ndarray]) -> np.ndarray:
        """Count the reviews that each mask of all the data selects."""
        is_member = np.zeros(len(masks[0]) if masks else self._rows.max(initial=0) + 1, bool)
        is_member[self._rows] = True
        return np.array([np.count_nonzero(mask & is_member) for mask in masks], int)

    def shares(self, masks: list[np.ndarray]) -> np.ndarray:
        """Return the share of the reviews that each mask of all the data selects."""
        if self._is_even:
            return safe_divide(self.counts(masks), len(self._rows))
        return safe_divide(np.array([self._weights @ mask[self._rows] for mask in masks]), self._weights.sum())

    def compare(self, other: "_Group", masks: list[np.ndarray], labels: tuple[str, str, str]) -> np.ndarray:
        """Label each share against the other group's, by a two-proportion test in which people count once."""
        shares, other_shares = self.shares(masks), other.shares(masks)
        smaller = min(self.size, other.size)
        pooled = safe_divide(shares * self.size + other_shares * other.size, self.size + other.size)
        variance = np.maximum(pooled * (1 - pooled), 0.01) * safe_divide(self.size + other.size, self.size * other.size)
        gap = Estimate(shares - other_shares, np.sqrt(variance), np.full(len(masks), max(smaller - 1.0, 1)))
        gap = gap.where(np.array(smaller >= MIN_SAMPLE_SIZE))
        is_common = pooled * smaller >= 2  # or the normal approximation fails
        # A rare complaint that doubles is not level, however few points of the share that is.
        spans = np.minimum(1, 8 * pooled)
        return label_standings(gap, are_significant(np.where(is_common, gap.p_value, np.nan)), labels, spans)


class ThemeAnalysis(ThemeMentions):
    """The themes of one subject's reviews. docs/improve.md describes the tables' columns."""

    @property
    def peer_reviews(self) -> int:
        """The number of the peers' reviews that have text."""
        return len(self._peer_rows)

    @cached_property
    def _peer_rows(self) -> np.ndarray:
        return self._scope.peer_rows(self._since, self._has_text)

    def label(self, theme: str) -> str:
        """Return a theme's name as people see it, which for a criterion is its label."""
        return self._measures.label(theme) if theme in self._measures.criteria else theme

    @cached_property
    def table(self) -> pd.DataFrame:
        """The themes' figures and quotes, the costliest first."""
        all_mentions = [] if self.why_no_themes else self._mentions
        themes = [mentions.theme for mentions in all_mentions]
        raises = [mentions.raises for mentions in all_mentions]
        complains = [mentions.complains for mentions in all_mentions]
        praises = [mentions.praises for mentions in all_mentions]
        subject = self._group(self._rows)
        peers = self._peers()

        ratings, lengths = self._rated_reviews(), self._lengths[self._rows]
        gaps = theme_effects(ratings, lengths, (mask[self._rows] for mask in raises))
        complaint_gaps = complaint_effects(ratings, lengths, map(self._complaint_lengths, all_mentions))
        complaints = subject.shares(complains)
        costs = -complaints * complaint_gaps.value
        columns = {
            "theme": pd.array([theme.name for theme in themes], "str"),
            "words": pd.Series([list(theme.words) for theme in themes], dtype=object),
            "reviews": subject.counts(raises),
            "share": subject.shares(raises),
            "peers": peers.shares(raises),
            "effect": gaps.value,
            "low": gaps.low,
            "high": gaps.high,
            "flagged": _are_clear(complaint_gaps, np.where(complaint_gaps.value > 0, 1, complaint_gaps.p_value / 2)),
            "quotes": None,
            "complaints": complaints,
            "praise": subject.shares(praises),
            "cost": costs,
            "complaining": subject.counts(complains),
            "praising": subject.counts(praises),
            "complaint_effect": complaint_gaps.value,
            "complaint_low": complaint_gaps.low,
            "complaint_high": complaint_gaps.high,
            "peer_complaints": peers.shares(complains),
            "standing": subject.compare(peers, complains, ("less", "level", "more")),
            "trend": self._trends(complains),
            "verdict": label_differences(gaps.value, _are_clear(gaps, gaps.p_value), ("hurts", "", "helps")),
            "unhappy": self._group(self._unhappy_rows()).shares(raises),
            "source": pd.array([theme.source for theme in themes], "str"),
            "is_own": np.array([theme.is_custom for theme in themes], bool),
        }
        table = pd.DataFrame(columns).sort_values(["cost", "complaints", "share"], ascending=False, kind="stable")

        ranked = [all_mentions[position] for position in table.index]
        praise = [self._clearest(mentions, 1, self._is_quotable) for mentions in ranked]
        leading = [self._leading_clauses(*pair) for pair in zip(ranked, praise, strict=True)]
        themes = [mentions.theme for mentions in ranked]
        table = table.reset_index(drop=True)
        table["quotes"] = pd.Series(self._quote(themes, leading), dtype=object)
        table["praise_quotes"] = pd.Series(self._quote(themes, praise), dtype=object)
        return table

    def _group(self, rows: np.ndarray, factors: np.ndarray | float = 1.0) -> _Group:
        weights = self._ratings.weights
        row_weights = factors * (np.ones(len(rows)) if weights is None else weights[rows])
        return _Group(rows, row_weights, self._scope.count_people(rows[row_weights > 0]))

    def _peers(self) -> _Group:
        """Return the peers' reviews, weighted to the subject's periods if enough people are then left."""
        peers = Peers(self._scope, self._measures, self._scope.peer_items(self._since), self._since)
        factors = peers.month_factors(self._rows)[0][peers.months[self._peer_rows]]
        is_shown = len(self._scope.gated(self._peer_rows[factors > 0])) > 0
        return self._group(self._peer_rows, factors if is_shown else 1.0)

    def _rated_reviews(self) -> Reviews:
        rows = self._rows
        ratings = Reviews.of_column(self._target[rows], self._ratings.users[rows], self._gate)
        weights = None if self._ratings.weights is None else self._ratings.weights[rows]
        return replace(ratings, weights=weights, items=self._ratings.items[rows])

    def _complaint_lengths(self, mentions: Mentions) -> np.ndarray:
        """Count the words that complain of a theme, in each of the subject's reviews."""
        own = np.flatnonzero(self._is_own[mentions.rows] & (mentions.tones < COMPLAINT_BELOW))
        lengths = self._corpus.lengths[mentions.clauses[own]]
        return np.bincount(self._positions[mentions.rows[own]], lengths, self.reviews)

    @cached_property
    def _is_own(self) -> np.ndarray:
        return np.bincount(self._rows, minlength=len(self._lengths)) > 0

    @cached_property
    def _positions(self) -> np.ndarray:
        """Each of the subject's reviews' position among them, by row."""
        return np.cumsum(self._is_own) - 1

    def _unhappy_rows(self) -> np.ndarray:
        """Return the subject's reviews below the middle of the scale, or none if they are too few."""
        return self._scope.gated(self._rows[self._satisfaction[self._rows] < 0])

    def _trends(self, masks: list[np.ndarray]) -> np.ndarray:
        """Compare each share in the later half of the subject's dated reviews with that in the earlier half."""
        times = self._ratings.times
        rows = self._rows[:0] if times is None else self._rows[~np.isnat(times[self._rows])]
        if times is None or not len(rows):
            return np.full(len(masks), "")
        is_later = times[rows] > np.sort(times[rows])[(len(rows) - 1) // 2]
        earlier, later = (self._group(self._scope.gated(rows[half])) for half in (~is_later, is_later))
        return later.compare(earlier, masks, ("shrinking", "steady", "growing"))

    def _leading_clauses(self, mentions: Mentions, praise: np.ndarray) -> np.ndarray:
        """Return a theme's clearest complaints. If nobody has any, return its praise, or else its neutral mentions."""
        if (mentions.complains & self._is_own).any():
            return self._clearest(mentions, -1, self._is_quotable)
        return praise if len(praise) else mentions.clauses[self._is_quotable[mentions.rows]][:CANDIDATES]

    @cached_property
    def history(self) -> pd.DataFrame:
        """The shares of reviews that mention each theme and that complain of it, with a row per theme and period."""
        if self._ratings.times is None or self.why_no_themes:
            return pd.DataFrame(columns=_HISTORY_COLUMNS)
        rows = self._scope.rows(self._scope.is_chosen, None, self._has_text)
        rows = rows[~np.isnat(self._ratings.times[rows])]
        times = self._ratings.times[rows]
        users = self._ratings.users[rows]
        weights = np.ones(len(rows)) if self._ratings.weights is None else self._ratings.weights[rows]
        periods = chart_periods(times)
        n_periods = len(periods.labels)
        reviews = np.bincount(periods.codes, minlength=n_periods)
        people = count_people_by(periods.codes, users, n_periods)
        totals = np.bincount(periods.codes, weights, n_periods)
        sizes = people * safe_divide(totals**2, reviews * np.bincount(periods.codes, weights**2, n_periods))

        authors = Reviews.of_column(np.zeros(len(rows)), users, self._gate)
        subtotals = [] if self._since is None else [times >= self._since.to_datetime64()]
        is_shown = shown_periods(authors, periods.codes, people[:, None], subtotals)[:, 0]

        def with_interval(mask: np.ndarray) -> tuple[np.ndarray, ...]:
            share = safe_divide(np.bincount(periods.codes, weights * mask[rows], n_periods), totals)
            return share, *wilson_interval(share, sizes)

        frames = []
        for mentions in self._mentions:
            values = [periods.labels, periods.starts, mentions.theme.name, *with_interval(mentions.raises)]
            values += [reviews, *with_interval(mentions.complains)]
            frames.append(pd.DataFrame(dict(zip(_HISTORY_COLUMNS, values, strict=True)))[is_shown])
        return pd.concat(frames, ignore_index=True)

    # The figures in words

    @property
    def has_complaints(self) -> bool:
        """Whether any review complains of any theme."""
        return bool(self.table["complaining"].any())

    @cached_property
    def summary(self) -> list[str]:
        """The sentences on the costliest and the commonest complaints, or else the reason why there are no themes."""
        if self.why_no_themes:
            return [self.why_no_themes]
        table = self.table
        if not self.has_complaints:
            return [f"None of the {counted(self.reviews, 'review')} with text complains of any theme.", *self._praise()]
        commonest = table[table["complaining"] > 0].sort_values("complaints", ascending=False, kind="stable")
        flagged = table[table["flagged"]]
        if flagged.empty:
            top = commonest.head(_LISTED_COMPLAINTS)
            listed = together(f"{self._named(row.theme)} ({row.complaining:,})" for row in top.itertuples())
            sentences = [f"Of {counted(self.reviews, 'review')} with text, the most complain of {listed}."]
            if self._measures.target is not None:
                sentences.append("No complaint's cost can be told from chance.")
            return sentences + self._praise()

        worst = flagged.iloc[0]
        share = f"{worst['complaints']:.0%} of the reviews have it"
        if not np.isnan(worst["peer_complaints"]):
            share += f" (peers: {worst['peer_complaints']:.0%})"
        loss = self._format_loss(worst["complaint_effect"])
        sentences = [
            f"The costliest complaint is about {self._named(worst['theme'])}: {share}, and they rate {loss} lower."
        ]
        if worst["trend"] in ("growing", "shrinking"):
            sentences.append(f"It is {worst['trend']}.")
        first = commonest.iloc[0]
        if first["theme"] != worst["theme"]:
            sentences.append(f"The commonest is about {self._named(first['theme'])}, in {first['complaints']:.0%}.")
        return sentences + self._praise()

    def _praise(self) -> list[str]:
        best = self.table.loc[self.table["praise"].idxmax()]
        if not best["praising"]:
            return []
        return [f"The most praise goes to {self._named(best['theme'])}, in {best['praise']:.0%}."]

    def _named(self, theme: str) -> str:
        return f"“{self.label(theme)}”"

    def _format_loss(self, effect: float) -> str:
        if self._measures.is_share(str(self._measures.target)):
            return f"{-100 * effect:.0f} percentage points"
        return f"{-effect:.2f}"


def _are_clear(effects: Estimate, p_values: np.ndarray) -> np.ndarray:
    """Tell which effects are significant, and rest on enough people."""
    return are_significant(p_values) & (effects.dof + 1 >= MIN_SAMPLE_SIZE)
