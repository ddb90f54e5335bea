"""The themes of one subject's reviews: how often each is mentioned, its effect on the rating, and quotes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mccf.errors import MccfError, check_choice, counted
from mccf.insight.means import (
    MIN_SAMPLE_SIZE,
    Estimate,
    Reviews,
    are_significant,
    count_people_by,
    label_differences,
    safe_divide,
)
from mccf.insight.measures import Measures
from mccf.insight.periods import chart_periods, shown_periods
from mccf.insight.shares import wilson_interval
from mccf.insight.subject import Subject
from mccf.insight.text.corpus import Corpus
from mccf.insight.text.discovery import MIN_TEXTS
from mccf.insight.text.effects import theme_effects
from mccf.insight.text.lexicon import MAX_QUOTES, Theme, merge_themes, theme_of_criterion
from mccf.insight.text.masking import masked
from mccf.insight.text.texts import Texts
from mccf.messages import Message, Text

_MIN_SIDE_SHARE = 0.1  # of a discovered theme's mentions, for a side to get a row
_MIN_REVIEWS = 5  # for discovered themes
_REVIEWS_READ = 16  # for each theme's quotes
_REVIEWS_SAMPLED = 20 * _REVIEWS_READ  # among which those are picked
_MAX_REGRESSION_ROWS = 20_000
_HISTORY_COLUMNS = ["period", "start", "theme", "share", "low", "high", "reviews"]


@dataclass(frozen=True)
class _Mentions:
    """The mentions of one theme on one side: in the pros, the cons, or other text. It is one row of the table."""

    theme: Theme
    side: str
    mask: np.ndarray  # of all the reviews in the data

    @property
    def name(self) -> str:
        """The theme's name, with any side."""
        return self._with_side(self.theme.name)

    @property
    def short_name(self) -> str:
        """The theme's first word, by which a user can name it too."""
        return self._with_side(self.theme.words[0])

    def among(self, rows: np.ndarray) -> np.ndarray:
        """Return those of these rows that mention the theme."""
        return rows[self.mask[rows]]

    def _with_side(self, name: str) -> str:
        return f"{name} ({self.side})" if self.side else name


class ThemeAnalysis:
    """The themes of one subject's reviews. docs/improve.md describes the tables' columns.

    `words` are the user's own themes, and `since` is the start of the period that the figures are about.
    """

    def __init__(
        self,
        scope: Subject,
        measures: Measures,
        corpus: Corpus,
        words: dict[str, list[str]],
        since: pd.Timestamp | None,
    ) -> None:
        self._scope = scope
        self._ratings = scope.ratings
        self._gate = scope.gate
        self._measures = measures
        self._corpus = corpus
        self._custom_words = words
        self._since = since
        self._texts = Texts.of(scope.ratings)
        self._lengths = corpus.index.review_lengths
        self._has_text = self._lengths > 0
        self._rows = scope.rows(scope.is_chosen, since, self._has_text)
        self._peer_rows = scope.peer_rows(since, self._has_text)
        self._quotable_rows = scope.without_small_remainder(self._rows)

    @property
    def reviews(self) -> int:
        """The number of the subject's reviews that have text."""
        return len(self._rows)

    @property
    def peer_reviews(self) -> int:
        """The number of the peers' reviews that have text."""
        return len(self._peer_rows)

    @property
    def why_no_themes(self) -> str:
        """The reason why there are no themes, or "" if there are some. One that names an option is a `Message`."""
        data_name = self._ratings.about.name
        n_texts = int(np.count_nonzero(self._has_text))
        if not n_texts:
            return Message(f"{data_name} has no review text.", Text("If a column holds some, name it with {text}."))
        if not self._corpus.themes and not self._custom_words:
            amount = f"{data_name} has {counted(n_texts, 'review')} with any"
            need = f"It takes {MIN_TEXTS}" if n_texts < MIN_TEXTS else "No group of words recurs in them"
            return Message(
                f"There is too little text to find themes: {amount}. {need}.",
                Text("You can still define a theme with {words}."),
            )
        scope = self._scope
        if not self.reviews and scope.is_hidden(scope.is_chosen, self._since, self._has_text):
            return f"There is too little text for themes. People who wrote about {scope.name}: {self._gate.label}."
        if not self.reviews:
            return f"There is too little text for themes: no review of {scope.name} has any."
        if self.reviews < _MIN_REVIEWS and not self._custom_words:
            return f"There is too little text for themes: {scope.name} has {counted(self.reviews, 'review')} with any."
        return "" if self._mentions else "Every theme has been removed."

    # The figures

    @cached_property
    def table(self) -> pd.DataFrame:
        """The themes' figures and quotes, the most harmful first."""
        all_mentions = [] if self.why_no_themes else self._mentions
        themes = [mentions.theme for mentions in all_mentions]
        masks = [mentions.mask[self._rows] for mentions in all_mentions]
        is_mentioned = np.array(masks, bool).reshape(len(masks), self.reviews)
        counts = is_mentioned.sum(axis=1)

        ratings = Reviews.of_column(self._target[self._rows], self._ratings.users[self._rows], self._gate)
        effects = theme_effects(ratings, self._lengths[self._rows], is_mentioned)
        has_enough_people = effects.dof + 1 >= MIN_SAMPLE_SIZE
        is_significant = are_significant(effects.p_value) & has_enough_people
        is_flagged = is_significant & (effects.value < 0)
        is_unhappy = self._are_unhappy()
        unhappy_counts = is_mentioned[:, is_unhappy].sum(axis=1)
        peer_shares, standing = self._compare_with_peers(all_mentions, counts)

        columns = {
            "theme": pd.array([mentions.name for mentions in all_mentions], "str"),
            "words": pd.Series([list(theme.words) for theme in themes], dtype=object),
            "reviews": counts,
            "share": safe_divide(counts, self.reviews),
            "peers": peer_shares,
            "effect": effects.value,
            "low": effects.low,
            "high": effects.high,
            "flagged": is_flagged,
            "quotes": pd.Series(map(self._typical_quotes, all_mentions, effects.value), dtype=object),
            "verdict": label_differences(effects.value, is_significant, ("hurts", "", "helps")),
            "unhappy": safe_divide(unhappy_counts, is_unhappy.sum()),
            "standing": standing,
            "side": pd.array([mentions.side for mentions in all_mentions], "str"),
            "name": pd.array([theme.name for theme in themes], "str"),
            "is_own": np.array([theme.is_custom for theme in themes], bool),
        }
        order = np.lexsort([-counts, np.nan_to_num(effects.value, nan=np.inf), ~is_flagged])
        return pd.DataFrame(columns).take(order).reset_index(drop=True)

    @cached_property
    def history(self) -> pd.DataFrame:
        """The share of reviews that mention each theme, with a row per theme and period."""
        if self._ratings.times is None or self.why_no_themes:
            return pd.DataFrame(columns=_HISTORY_COLUMNS)
        rows = self._scope.rows(self._scope.is_chosen, None, self._has_text)
        rows = rows[~np.isnat(self._ratings.times[rows])]
        times = self._ratings.times[rows]
        users = self._ratings.users[rows]
        periods = chart_periods(times)
        n_periods = len(periods.labels)
        reviews = np.bincount(periods.codes, minlength=n_periods)
        people = count_people_by(periods.codes, users, n_periods)

        authors = Reviews.of_column(np.zeros(len(rows)), users, self._gate)
        subtotals = [] if self._since is None else [times >= self._since.to_datetime64()]
        is_shown = shown_periods(authors, periods.codes, people[:, None], subtotals)[:, 0]

        frames = []
        for mentions in self._mentions:
            counts = np.bincount(periods.codes[mentions.mask[rows]], minlength=n_periods)
            share = counts / reviews
            low, high = wilson_interval(share, people)
            columns = {
                "period": periods.labels,
                "start": periods.starts,
                "theme": mentions.name,
                "share": share,
                "low": low,
                "high": high,
                "reviews": reviews,
            }
            frames.append(pd.DataFrame(columns)[is_shown])
        return pd.concat(frames, ignore_index=True)

    @cached_property
    def _mentions(self) -> list[_Mentions]:
        """The mentions of every theme that may be shown, on each side where it is common."""
        index = self._corpus.index
        all_mentions = []
        for theme in merge_themes(self._corpus, self._custom_words):
            by_side = theme.mentions(index, self._texts)
            counts = np.count_nonzero(by_side, axis=1)
            min_count = 0.0
            if not theme.is_custom:
                rows = np.flatnonzero(by_side.any(axis=0))
                if not len(self._scope.gated(rows)):
                    continue  # its name would be a few people's words
                min_count = _MIN_SIDE_SHARE * counts.sum()
            for side, mask, count in zip(index.sides, by_side, counts, strict=True):
                if count >= min_count:
                    all_mentions.append(_Mentions(theme, side, mask))
        return all_mentions

    @cached_property
    def _target(self) -> np.ndarray:
        """The target's value in each review in the data, or NaN."""
        target = self._measures.target
        if target is None:
            return np.full(len(self._lengths), np.nan)
        column = self._measures.names.index(target)
        return self._measures.reviews.values[:, column]

    def _are_unhappy(self) -> np.ndarray:
        """Return a mask of the subject's reviews below the middle of the scale. It is all false if they are too few."""
        target = self._measures.target
        scale = self._ratings.scale if target is None else self._measures.scale(target)
        is_unhappy = self._target[self._rows] < scale.low + scale.span / 2
        people = self._scope.count_people(self._rows[is_unhappy])
        return is_unhappy & self._gate.passes(people)

    def _compare_with_peers(self, all_mentions: list[_Mentions], counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the peers' shares, and the subject's standing by a two-proportion test in which people count once."""
        peer_counts = np.array([np.count_nonzero(mentions.mask[self._peer_rows]) for mentions in all_mentions], int)
        people = self._scope.count_people(self._rows)
        peer_people = self._scope.count_people(self._peer_rows)
        smaller_group = min(people, peer_people)
        shares = safe_divide(counts, self.reviews)
        peer_shares = safe_divide(peer_counts, self.peer_reviews)

        pooled = safe_divide(counts + peer_counts, self.reviews + self.peer_reviews)
        variance = pooled * (1 - pooled) * safe_divide(people + peer_people, people * peer_people)
        dof = np.full(len(counts), people - 1.0)
        gap = Estimate(shares - peer_shares, np.sqrt(variance), dof)
        gap = gap.where(np.array(smaller_group >= MIN_SAMPLE_SIZE))
        is_common = pooled * smaller_group >= 2  # or the normal approximation fails
        is_significant = are_significant(gap.p_value) & is_common
        return peer_shares, label_differences(gap.value, is_significant, ("less", "level", "more"))

    # The figures in words

    @cached_property
    def summary(self) -> list[str]:
        """The sentences on the most harmful theme, or else the reason why there are no themes."""
        if self.why_no_themes:
            return [self.why_no_themes]
        table = self.table
        target = self._measures.target
        if target is None:
            top = table.loc[table["share"].idxmax()]
            return [f"The theme raised most is “{top['theme']}”, in {top['share']:.0%} of the reviews with text."]
        flagged = table[table["flagged"]]
        if flagged.empty:
            return [f"No theme in the {counted(self.reviews, 'review')} with text clearly goes with lower ratings."]

        worst = flagged.iloc[0]
        frequency = f"{worst['share']:.0%} of the reviews raise it"
        if not np.isnan(worst["peers"]):
            frequency += f" (peers: {worst['peers']:.0%})"
        if not np.isnan(worst["unhappy"]):
            frequency += f", and {worst['unhappy']:.0%} of the unhappy ones"
        sentences = [
            f"The most harmful theme is “{worst['theme']}”: {frequency}.",
            f"Where it is raised, the rating is {self._format_loss(worst['effect'], target)} lower.",
        ]
        total_effects = flagged["share"] * flagged["effect"]
        costliest = flagged.loc[total_effects.idxmin()]
        if costliest["theme"] != worst["theme"]:
            sentences.append(
                f"“{costliest['theme']}” costs more in all: it is in {costliest['share']:.0%} of the reviews, "
                f"which are {self._format_loss(costliest['effect'], target)} lower."
            )
        return sentences

    def _format_loss(self, effect: float, target: str) -> str:
        if self._measures.is_share(target):
            return f"{-100 * effect:.0f} percentage points"
        return f"{-effect:.2f}"

    # Whole reviews

    def matching(self, theme: str, most: int | None = None) -> pd.DataFrame:
        """Return the subject's reviews that mention a theme, the lowest rated first.

        An item or a date is given only as far as it describes a group that passes the gate.
        """
        mentions = self._find_theme(theme)
        rows = self._readable_rows(mentions)
        if not len(rows) and len(mentions.among(self._rows)):
            raise MccfError(f"People who raise “{mentions.name}”: {self._gate.label}.")
        rows = self._lowest_rated_first(rows)[:most]
        items = self._ratings.items[rows]
        is_named = self._gate.passes(self._scope.people_by_item(self._rows))[items]
        ids = self._ratings.item_ids.take(items)
        names = self._scope.items["name"].to_numpy()[items]
        texts = [masked(self._texts.text(mentions.side, row)) for row in rows]
        columns = {
            "item": pd.array(np.where(is_named, ids, None), "str"),
            "name": pd.array(np.where(is_named, names, None), "str"),
            "date": pd.array(self._coarsened_dates(rows), "str"),
            "overall": self._target[rows],
            "text": pd.array(texts, "str"),
        }
        return pd.DataFrame(columns)

    def readable(self, theme: str) -> int:
        """Count the reviews that `matching` gives, which are none if they are hidden."""
        return len(self._readable_rows(self._find_theme(theme)))

    def has_unreadable(self, theme: str) -> bool:
        """Return whether the gate keeps any review that mentions the theme from being read."""
        all_rows = self._find_theme(theme).among(self._rows)
        return self.readable(theme) < len(all_rows)

    def _find_theme(self, theme: str) -> _Mentions:
        """Look a theme up by its name or its first word."""
        if self.why_no_themes:
            raise MccfError(self.why_no_themes)
        by_name = {mentions.name: mentions for mentions in self._mentions}
        by_short_name = {mentions.short_name: mentions for mentions in self._mentions}
        lookup = by_short_name | by_name
        if theme not in lookup:
            # A discovered theme's name holds commas, so a list of those could not be read.
            custom = [name for name, mentions in by_name.items() if mentions.theme.is_custom]
            discovered = [name for name, mentions in by_short_name.items() if not mentions.theme.is_custom]
            check_choice("theme", theme, [*custom, *discovered])
        return lookup[theme]

    def _readable_rows(self, mentions: _Mentions) -> np.ndarray:
        return self._scope.gated(mentions.among(self._quotable_rows))

    def _lowest_rated_first(self, rows: np.ndarray) -> np.ndarray:
        return rows[np.argsort(self._target[rows], kind="stable")]

    def _coarsened_dates(self, rows: np.ndarray) -> np.ndarray:
        """Return each review's day, month or year: the finest in which its item has enough people, if any."""
        ratings = self._ratings
        dates = np.full(len(rows), None, object)
        if ratings.times is None:
            return dates
        same_item_rows = self._rows[np.isin(ratings.items[self._rows], ratings.items[rows])]
        positions = np.searchsorted(same_item_rows, rows)
        for unit in "YMD":
            periods = ratings.times[same_item_rows].astype(f"datetime64[{unit}]")
            period_codes, _ = pd.factorize(periods.view(np.int64))
            period_and_item = period_codes * ratings.n_items + ratings.items[same_item_rows]
            groups, distinct_groups = pd.factorize(period_and_item)
            people = count_people_by(groups, ratings.users[same_item_rows], len(distinct_groups))
            row_periods = periods[positions]
            is_safe = self._gate.passes(people[groups[positions]]) & ~np.isnat(row_periods)
            dates[is_safe] = np.datetime_as_string(row_periods[is_safe])
        return dates

    # Quotes

    def complaints(self, criterion: str) -> list[str]:
        """Quote those who score a criterion low: where they name it, or else on the theme that is closest to it."""
        scores = self._measures.select(self._quotable_rows, [criterion]).values[:, 0]
        scale = self._measures.scale(criterion)
        is_low = scores < scale.low + scale.span / 2
        rows = self._scope.gated(self._quotable_rows[is_low])
        if not len(rows):
            return []
        rows = rows[np.lexsort([self._target[rows], scores[is_low]])]

        criterion_theme = theme_of_criterion(self._corpus.index, criterion)
        forms = criterion_theme.single_word_forms
        related = [mentions.theme for mentions in self._mentions if _shares_a_stem(mentions.theme, forms)]
        quotes: list[str] = []
        for theme in [criterion_theme, *related]:
            self._add_complaints(quotes, theme, rows)
        if len(quotes) < MAX_QUOTES:  # finding the closest theme takes a regression for each
            closest = self._closest_theme(criterion)
            if closest is not None:
                self._add_complaints(quotes, closest, rows)
        return list(dict.fromkeys(quotes))[:MAX_QUOTES]

    def _add_complaints(self, quotes: list[str], theme: Theme, rows: np.ndarray) -> None:
        """Add quotes on a theme from the first of these rows, but not from their pros, until there are enough."""
        index = self._corpus.index
        for side, mask in zip(index.sides, theme.mentions(index, self._texts), strict=True):
            if side != "pros" and len(quotes) < MAX_QUOTES:
                mentions = _Mentions(theme, side, mask)
                quotes += self._quote(mentions, mentions.among(rows)[:_REVIEWS_READ])

    def _closest_theme(self, criterion: str) -> Theme | None:
        """Find the theme that goes most with a low score on a criterion, given the target, in everyone's reviews."""
        rows = np.flatnonzero(self._has_text)
        step = 1 + len(rows) // _MAX_REGRESSION_ROWS
        rows = rows[::step]
        scores = self._measures.select(rows, [criterion]).values[:, 0]
        is_complete = ~np.isnan(scores + self._target[rows])
        if is_complete.sum() < MIN_SAMPLE_SIZE or not self._mentions:
            return None
        design = np.column_stack([np.ones(len(rows)), self._target[rows]])
        coefficients, *_ = np.linalg.lstsq(design[is_complete], scores[is_complete])
        residuals = Reviews.of_column(scores - design @ coefficients, self._ratings.users[rows])
        masks = (mentions.mask[rows] for mentions in self._mentions)
        effects = theme_effects(residuals, self._lengths[rows], masks)
        is_lower = are_significant(effects.p_value) & (effects.value < 0)
        if not is_lower.any():
            return None
        closest = np.where(is_lower, effects.value, 0).argmin()
        return self._mentions[closest].theme

    def _typical_quotes(self, mentions: _Mentions, effect: float) -> list[str]:
        """Quote reviews whose rating is typical of the theme: in its lower half if it hurts, or else its upper."""
        rows = mentions.among(self._quotable_rows)
        rows = np.random.default_rng(0).choice(rows, min(len(rows), _REVIEWS_SAMPLED), replace=False)
        if len(rows) > _REVIEWS_READ:
            lowest, highest = (0.1, 0.5) if effect < 0 else (0.4, 0.8)
            quantiles = np.linspace(lowest, highest, _REVIEWS_READ)
            positions = np.unique((quantiles * len(rows)).astype(int))
            rows = self._lowest_rated_first(rows)[positions]
        return self._quote(mentions, rows)

    def _quote(self, mentions: _Mentions, rows: np.ndarray) -> list[str]:
        return mentions.theme.quotes(self._texts.text(mentions.side, row) for row in rows)


def _shares_a_stem(theme: Theme, words: set[str]) -> bool:
    """Return whether one of a theme's words is among these, or starts one of them, as "clean" does "cleanliness"."""
    stems = tuple(word for word in theme.words if len(word) > 4)
    return any(word in theme.words or word.startswith(stems) for word in words)
